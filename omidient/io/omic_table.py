"""One omic's table, before it is known which axis holds the samples."""

import logging
import re
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice
from operator import iadd
from pathlib import Path

import numpy as np
import pandas as pd

from ..cohort import UNKNOWN, quoted
from ..wording import InputError, Message
from .cells import PathLike, Table, open_table, take_top, tidy
from .lines import Line
from .numbers import DECIMAL_REMEDY, NumberFormat, is_number, is_text
from .portals import as_matrix

logger = logging.getLogger("omidient.io")

# Larger omics come as .h5mu or Zarr.
MAX_VALUES = 1_000_000_000

BATCH_CELLS = 5_000
_ENTREZ = re.compile(r"entrez([ _.]?gene)?([ _.]?id)?", re.IGNORECASE)
# Columns that describe a row although they may hold numbers or nothing (cBioPortal, GISTIC, featureCounts).
_ANNOTATION = re.compile(
    rf"{_ENTREZ.pattern}|(gene|locus)[ _.]?id|chr|chrom|chromosome|start|end|strand|length|position"
    r"|genomic[ _.]coordinate|description|cytoband|gene[ _.]symbol|transcript[ _.]id",
    re.IGNORECASE,
)
# HTSeq and STAR count the reads of no gene in rows of their own.
_UNASSIGNED = (
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
)
_TOTALS = ("total", "totals", "sum", "grand total")


@dataclass(frozen=True)
class OmicTable:
    path: Path
    # The name in the header's first cell.
    corner: str
    # What describes each row, indexed by the row's id.
    rows: pd.DataFrame
    columns: pd.Index
    values: np.ndarray


def read_omic_table(path: PathLike, decimal: str | None) -> OmicTable:
    table = as_matrix(open_table(path))
    top = take_top(table.rows)
    described = _annotation_columns(table.header, top)
    skipped = set(described)
    columns = [name for i, name in enumerate(table.header) if i not in skipped]
    if not columns or not top:
        raise ValueError(
            f"{table.path} has no column of numbers. An omic needs one header, ids in the first column and "
            "numbers in the rest; code mutations as 0 and 1."
        )
    glimpse = [cell for row in top for i, cell in enumerate(row.cells[:1000]) if i not in skipped]
    numbers = NumberFormat.of(glimpse, table.delimiter, decimal, str(table.path))

    labels: list[list[str]] = [[] for _ in described]
    line_numbers, values, lines = [], [], chain(top, table.rows)
    # Parsing a row at a time would cost a narrow table half of its time.
    while batch := list(islice(lines, 1 + BATCH_CELLS // len(columns))):
        line_numbers += [row.number for row in batch]
        for i, cells in zip(reversed(described), reversed(labels), strict=True):
            cells += [tidy(row.cells.pop(i)) for row in batch]
        try:
            parsed = numbers.parse(reduce(iadd, (row.cells for row in batch), []))
        except ValueError:
            raise _not_a_number(table, batch, columns, numbers) from None
        values.append(parsed.reshape(len(batch), -1))
        if len(line_numbers) * len(columns) > MAX_VALUES:
            raise ValueError(
                f"{table.path} has more than {MAX_VALUES:,} values, which is the limit. "
                "Keep its most variable features."
            )
    rows = pd.DataFrame(dict(enumerate(labels)), line_numbers).set_axis(
        [table.header[i] for i in described], axis=1
    )
    for kind, name in (("row", labels[0][-1]), ("column", columns[-1])):
        if name.lower() in _TOTALS:
            raise ValueError(
                f"{table.path} ends with a {kind} {name!r}. Delete it, or rename it if it is data."
            )
    rows, matrix = _index_by_id(table, rows), np.concatenate(values)
    if (unassigned := rows.index.isin(_UNASSIGNED)).any():
        logger.info("%s: left out %s, which are no genes.", table.path, quoted(rows.index[unassigned]))
        rows, matrix = rows[~unassigned], matrix[~unassigned]
    return OmicTable(table.path, table.header[0], rows, pd.Index(columns), matrix)


def _annotation_columns(header: list[str], top: list[Line]) -> list[int]:
    """Find the columns that hold no values: the ids, well-known annotations, and those of text alone."""

    def holds_text(i: int) -> bool:
        cells = (row.cells[i] for row in top)
        return not any(map(is_number, cells)) and any(is_text(row.cells[i]) for row in top)

    return [i for i, name in enumerate(header) if i == 0 or _ANNOTATION.fullmatch(name) or holds_text(i)]


def _index_by_id(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Turn the first column into the index; `rows` comes indexed by line number."""
    numbering = ([str(i + start) for i in range(len(rows))] for start in (0, 1))
    # R's write.csv and pandas put unnamed row numbers before the ids.
    if rows.shape[1] > 1 and not table.header[0] and rows.iloc[:, 0].tolist() in numbering:
        rows = rows.iloc[:, 1:]
    ids, rows = rows.iloc[:, 0], rows.iloc[:, 1:]
    for name, cells in rows.items():
        if not _ANNOTATION.fullmatch(str(name)) and cells.map(is_number).mean() > 0.5:
            raise ValueError(
                f"{table.path}: column {name!r} starts with text ({next(filter(is_text, cells))!r}) and "
                "goes on with numbers. Write NA for what is missing."
            )
    entrez = next((name for name in rows if _ENTREZ.fullmatch(str(name))), None)
    if entrez is not None:
        rows = rows.rename(columns={entrez: "entrez"})
        # cBioPortal leaves the symbol out where a gene has none.
        ids = ids.mask(ids.str.lower().isin(UNKNOWN), rows["entrez"])
        # It also gives one symbol to several genes.
        shared = rows["entrez"].groupby(ids).transform("nunique") > 1
        ids = ids.mask(shared, ids + "|" + rows["entrez"])
    if (ids == "").any():
        raise ValueError(f"{table.path}, line {(ids == '').idxmax()} has no id. Give it one, or delete it.")
    return rows.set_axis(pd.Index(ids.tolist()))


def _not_a_number(table: Table, rows: list[Line], columns: list[str], numbers: NumberFormat) -> ValueError:
    cells = ((row, *pair) for row in rows for pair in zip(columns, row.cells, strict=True))
    row, column, cell = next(place for place in cells if not numbers.reads(place[2]))
    remedy = "put the ids first, then numbers under a single header, with NA for what is missing."
    if is_number(cell):
        remedy = Message("write all numbers in one way, or ", DECIMAL_REMEDY)
    place = f"{table.path}, line {row.number}, column {column!r}"
    return InputError(f"{place}: cannot read {cell[:40]!r} as a number; ", remedy)
