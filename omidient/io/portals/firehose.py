"""The Broad's Firehose, whose tables name each column's measure in a second header."""

import re

from .. import measures
from ..cells import Table, tidy
from ..choices import FEATURES_IN_ROWS, Choices
from ..numbers import is_text
from ..omic_table import Layout

CORNER = re.compile(r"(hybridization|sample)[ .]ref", re.IGNORECASE)
_PROBE_NOTES = ("Gene_Symbol", "Chromosome", "Genomic_Coordinate")


def layout(table: Table, choices: Choices) -> Layout | None:
    if not CORNER.fullmatch(table.header[0]) or not table.first_rows:
        return None
    second = list(map(tidy, table.first_rows[0].cells))
    offered = [name for name in dict.fromkeys(second[1:]) if name not in _PROBE_NOTES]
    if not offered or not all(map(is_text, second[1:])):
        return None
    measure = measures.choose(table, offered, choices, usual=offered)
    described = [0, *(second.index(name) for name in _PROBE_NOTES if name in second)]
    values = [i for i, name in enumerate(second) if i and name == measure]
    header = [second[i] for i in described] + [table.header[i] for i in values]
    return Layout(
        table.split_off(1)[1].select([*described, *values], header), FEATURES_IN_ROWS, len(described)
    )
