"""Samples that a pipeline has named after their files."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from . import measures
from .choices import FEATURES_IN_ROWS, Choices, report
from .omic_table import OmicTable

_RAW_FILE = re.compile(r".+\.(bam|sam|cram|d|raw|mzml|wiff|dia|htrms|cel|cel\.gz)", re.IGNORECASE)
_ENDING = re.compile(
    r"(?:\.(?:bam|sam|cram|d|raw|mzml|wiff|dia|htrms|cel|gz|txt|tsv|csv|xlsx?|sf|tab|out|genes|isoforms|results)"
    r"|[._](?:sorted|sortedByCoord|markdup|dedup|counts?|htseq|featureCounts|quant)"
    r"|[._]?(?:Aligned|ReadsPerGene)|^quant|^abundance)$",
    re.IGNORECASE,
)
# GDC names a file by a random id, and then by its pipeline.
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=\.)")


def stem(name: str) -> str:
    """A file's name without what tools append to a sample's.

    >>> stem("P1.T_Aligned.sortedByCoord.out.bam"), stem("quant.sf")
    ('P1.T', '')
    """
    while ending := _ENDING.search(name):
        name = name[: ending.start()]
    return uuid[0] if (uuid := _UUID.match(name)) else name


def from_paths(paths: Sequence[str], known: Collection[str]) -> list[str]:
    """Name each file by its stem or its folder, or by whichever part of its path other tables use."""
    parts = [["", "", *re.split(r"[\\/]", path)] for path in paths]
    ways = [
        [stem(path[-1]) for path in parts],
        *([stem(path[-depth]) for path in parts] for depth in (2, 3)),
        list(paths),
        *([path[-depth] for path in parts] for depth in (1, 2, 3)),
        [path[-1].rpartition(".")[0] for path in parts],
        [path[-1].partition(".")[0] for path in parts],
    ]
    distinct = [names for names in ways if all(names) and len(set(names)) == len(names)]
    return max(distinct, key=lambda names: sum(name in known for name in names), default=list(paths))


def shortened(table: OmicTable, known: Collection[str], choices: Choices) -> OmicTable:
    """Rename columns such as /runs/P1.bam, or P1_TPM where other tables say P1."""
    ids = table.columns
    files = [name for name in ids[:5000] if _RAW_FILE.fullmatch(name)]
    if "paths" in choices.verbatim or not len(ids):
        return table
    if 2 * len(files) > len(ids):
        new = dict(zip(files, from_paths(files, known), strict=True))
    elif len(ids) <= 5000 and known and not any(name in known for name in ids):
        found = [columns for columns in measures.split(ids).values() if 2 * len(columns) > len(ids)]
        new = {ids[i]: name for columns in found for i, name in columns.items()}
        new = new if any(name in known for name in new.values()) else {}
    else:
        return table
    if changed := next(((old, name) for old, name in new.items() if old != name), None):
        report(table.path, "shortened the samples' names, {!r} to {!r}.".format(*changed), undo="paths")
    table = replace(table, columns=pd.Index([new.get(name, name) for name in ids]))
    return replace(table, orientation=FEATURES_IN_ROWS) if new else table
