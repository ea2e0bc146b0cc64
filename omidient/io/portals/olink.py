"""Olink's exports of NPX values: the wide workbook, and the long CSV or Parquet file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ...cohort import quoted
from .. import long_table, measures
from ..cells import Table, plain, tidy
from ..choices import Choices, report
from ..lines import Line
from ..numbers import is_number
from ..omic_table import Layout

_CONTROL_SAMPLE = re.compile(
    r"control[ _]sample|(neg(ative)?|plate|sample)[ _](ctrl|control)|ipc\b", re.IGNORECASE
)
_CONTROL_ASSAY = re.compile(r"\b(ctrl|control)\b", re.IGNORECASE)
_FOOTER = re.compile(
    r"(max|plate)?lod|missing(data)?freq|normali[sz]ation|assaywarning|[lu]loq|(low|high)estquantif.*"
)


def layout(table: Table, choices: Choices) -> Layout | None:
    labels = [plain(line.cells[0]) for line in table.top[:12]]
    if "olinkid" in labels and "assay" in labels:
        table = table.holding(["SampleID", "Assay", "OlinkID", "UniProt", "NPX"], _melted(table, labels))
    sample, assay, code = (table.find(name) for name in ("SampleID", "Assay", "OlinkID"))
    if sample is None or assay is None or code is None:
        return None
    if choices.sample_column:
        sample = table.require(choices.sample_column, "sample_column")
    numeric = [name for i, name in enumerate(table.header) if any(map(is_number, table.glimpse(i)))]
    offered = [name for name in numeric if re.search("npx|count|quantified", name.lower())]
    measure = measures.choose(table, offered or table.header, choices, usual=["NPX", "Quantified_value"])
    rows = table.rows if "controls" in choices.verbatim else _without_controls(table, sample, assay)
    pivoted = long_table.pivot(
        table.holding(table.header, rows), sample, code, table.header.index(measure), choices
    )
    return pivoted if choices.feature_column else _named_by_assay(pivoted)


def _melted(table: Table, labels: list[str]) -> Iterator[Line]:
    """The wide form describes the assays above the samples, and their limits of detection below."""
    above = dict(zip(labels, (line.cells for line in table.top), strict=False))
    codes = above["olinkid"]
    described = zip(above["assay"], codes, above.get("uniprotid", [""] * len(codes)), strict=False)
    assays = {i: cells for i, cells in enumerate(described) if cells[1].startswith("OID")}
    for line in chain(table.top[labels.index("olinkid") + 1 :], table.rest):
        if plain(line.cells[0]) in ("unit", "panel", "assay", "uniprotid"):
            continue
        if _FOOTER.fullmatch(plain(line.cells[0])):
            continue
        if len(line.cells) <= max(assays, default=0):
            raise ValueError(f"{table.path}, line {line.number} lacks some assays; was the file cut short?")
        for i, cells in assays.items():
            yield Line(line.number, [line.cells[0], *cells, line.cells[i].replace("No Data", "")])


def _without_controls(table: Table, sample: int, assay: int) -> Iterator[Line]:
    sample_type, assay_type = table.find("SampleType"), table.find("AssayType")
    controls: dict[str, None] = {}
    for row in table.rows:
        cells = row.cells
        if _CONTROL_SAMPLE.match(cells[sample]) or (sample_type and "control" in cells[sample_type].lower()):
            controls[cells[sample]] = None
        elif _CONTROL_ASSAY.search(cells[assay]) or (assay_type and "ctrl" in cells[assay_type].lower()):
            controls[cells[assay]] = None
        else:
            yield row
    if controls:
        report(table.path, f"left out the controls {quoted(controls, most=3)}.", undo="controls")


def _named_by_assay(pivoted: Layout) -> Layout:
    """Name each row by its gene, with its OlinkID where several panels have that gene: IL6|OID00482."""
    table = pivoted.table
    rows, assay = list(table.rows), table.require("Assay", "feature_column")
    genes = [tidy(row.cells[assay]) for row in rows]
    counts = Counter(genes)
    named = (
        Line(row.number, [gene if counts[gene] == 1 else f"{gene}|{row.cells[0]}", *row.cells])
        for gene, row in zip(genes, rows, strict=True)
    )
    table = table.holding(["protein", *table.header], named)
    return replace(pivoted, table=table, n_described=1 + (pivoted.n_described or 0))
