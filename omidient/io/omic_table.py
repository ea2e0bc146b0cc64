"""One omic's table, before it is known which axis holds the samples."""

import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..cohort import UNKNOWN, quoted
from ..wording import Argument, InputError
from . import annotation
from .cells import Table, tidy
from .choices import FEATURES_IN_ROWS, SAMPLES_IN_ROWS, Choices, report
from .column_types import typed
from .numbers import is_number, is_text
from .values import parse_rows

_TOTALS = ("total", "totals", "sum", "grand total")
_SAMPLE = re.compile(r"(sample|patient|subject|case)[\W_]*(id|name|barcode)?", re.IGNORECASE)
_ID = re.compile(r"^$|id$|name|gene|probe|feature|sample|patient|subject|case|entrez", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"|#|no\.?|nr\.?|row|index|x|unnamed: 0|\.\.\.1", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """A table with one header and one measure, and what its tool's format says about it."""

    table: Table
    orientation: str | None = None
    # How many leading columns describe the rows, and leading rows the columns. None: judge by their cells.
    n_described: int | None = None
    n_note_rows: int | None = None
    zero_is_missing: bool = False
    # Whether a row without an id is left out, and not an error.
    skip_nameless: bool = False
    # Whether it is a guess from the header's words, which gives way if the rows prove to be samples.
    tentative: bool = False
    # How many rows the file says that it has.
    n_rows: int | None = None


@dataclass(frozen=True)
class OmicTable:
    path: Path
    # The name of the column of ids.
    corner: str
    # What describes each row, indexed by the row's id.
    rows: pd.DataFrame
    columns: pd.Index
    values: np.ndarray
    # Which way round it is, if its format says so.
    orientation: str | None = None
    # The names in `exclude` that have been applied already.
    excluded: frozenset[str] = frozenset()
    # How its source combines features of one name, if it does.
    combine: str | None = None
    tentative: bool = False
    # What describes the columns, by position.
    column_notes: pd.DataFrame | None = None


def parse(layout: Layout, choices: Choices) -> OmicTable:
    table, n_described = _ids_first(layout, choices)
    n_notes = layout.n_note_rows
    notes, table = table.split_off(
        annotation.count_note_rows(table, n_described, choices) if n_notes is None else n_notes
    )
    if n_described == len(table.header) or not table.first_rows:
        raise ValueError(
            f"{table.path} has no column of numbers. An omic needs one header, ids in the first column and "
            "numbers in the rest; code mutations as 0 and 1."
        )
    line_numbers, labels, values = parse_rows(table, n_described, choices.decimal)
    if layout.n_rows not in (None, len(values)):
        found = f"announces {layout.n_rows:,} rows, but has {len(values):,}"
        warnings.warn(f"{table.path} {found}. Was it cut short, or filtered?", stacklevel=2)
    names = table.header[n_described:]
    for kind, name in (("row", labels[0][-1]), ("column", names[-1])):
        if name.lower() in _TOTALS:
            raise ValueError(
                f"{table.path} ends with a {kind} {name!r}. Delete it, or rename it if it is data."
            )
    rows = pd.DataFrame(dict(enumerate(labels))).set_axis(table.header[:n_described], axis=1)
    rows = _index_by_id(table, rows, layout, choices)
    if "" in rows.index:
        if not layout.skip_nameless:
            line = line_numbers[rows.index.tolist().index("")]
            raise ValueError(f"{table.path}, line {line} has no id. Give it one, or delete it.")
        named = rows.index != ""
        report(table.path, f"left out {(~named).sum():,} rows that have no id.")
        if not named.any():
            raise ValueError(f"{table.path} has no row with an id.")
        rows, values = rows[named], values[named]
    if layout.zero_is_missing and "zeros" not in choices.verbatim and (zeros := values == 0).any():
        report(table.path, f"{zeros.sum():,} zeros mean 'not quantified', and are missing.", undo="zeros")
        values[zeros] = np.nan
    cells = {
        tidy(row.cells[0]) or f"line {row.number}": map(tidy, row.cells[n_described:])
        for row in notes
        if row.n_filled > 1 or row.cells[0] in choices.annotation
    }
    described = pd.DataFrame({name: list(row) for name, row in cells.items()})
    named_way = FEATURES_IN_ROWS if choices.feature_column else choices.sample_column and SAMPLES_IN_ROWS
    omic = OmicTable(
        table.path, table.header[0], rows, pd.Index(names), values, layout.orientation or named_way or None
    )
    column_notes = typed(described, table, choices, warn=False) if cells else None
    return replace(omic, tentative=layout.tentative, column_notes=column_notes)


def _ids_first(layout: Layout, choices: Choices) -> tuple[Table, int]:
    """Order the columns: the ids, the others that describe rows, and the values. Count the first two."""
    table = layout.table
    described = list(range(layout.n_described or 0)) or annotation.describing_columns(table, choices)
    described += [i for i, name in enumerate(table.header) if name in choices.annotation]
    if choices.feature_column:
        ids = table.require(choices.feature_column, "feature_column")
    elif choices.sample_column:
        ids = table.require(choices.sample_column, "sample_column")
    else:
        ids = 0 if layout.n_described else _id_column(table, described, choices)
    if ids and _numbers_the_rows(table):
        taken, described = {0}, [i for i in described if i]
    else:
        taken = set()
        if ids and not _holds_values(table):
            described.append(0)
    if ids and table.header[0] and not (choices.feature_column or choices.sample_column):
        remedy = (Argument("feature_column"), " or ", Argument("sample_column"))
        report(table.path, f"the ids are in column {table.header[ids]!r}; ", *remedy, " names another.")
    taken |= {ids, *described}
    # Tools repeat an annotation after each sample.
    firsts = {
        table.header[i]: i for i in sorted(described, reverse=True) if table.header[i] != table.header[ids]
    }
    leading = [ids, *sorted(firsts.values())]
    return table.select([*leading, *(i for i in range(len(table.header)) if i not in taken)]), len(leading)


def _id_column(table: Table, described: list[int], choices: Choices) -> int:
    """The first column, unless it is plain that another one names the rows."""
    cells = {i: list(map(tidy, table.glimpse(i))) for i in (0, *described[:200])}
    distinct = [i for i, ids in cells.items() if i and len(set(ids)) == len(ids) and all(ids)]
    known = {i: len(choices.known_samples.intersection(cells[i])) for i in (0, *distinct)}
    numbered = _numbers_the_rows(table)
    if not (numbered and not table.header[0]) and (known[0] or any(known.values())):
        return 0 if known[0] else max(known, key=known.__getitem__)
    named = [i for i in distinct if _SAMPLE.fullmatch(table.header[i])]
    if named and (numbered or _holds_values(table) or len(set(cells[0])) < len(cells[0])):
        return named[0]
    # R's write.csv and pandas put unnamed row numbers before the ids.
    if numbered and not table.header[0]:
        return next((i for i in described if i), 0)
    return distinct[0] if distinct and (numbered or _holds_values(table)) else 0


def _numbers_the_rows(table: Table) -> bool:
    cells = list(map(tidy, table.glimpse(0)))
    numberings = ([str(i + start) for i in range(len(cells))] for start in (0, 1))
    return bool(_ROW_NUMBER.fullmatch(table.header[0])) and cells in numberings


def _holds_values(table: Table) -> bool:
    """Whether the first column is one of several of numbers, as where Perseus puts the ids last."""
    if _ID.search(table.header[0]) or annotation.describes_features(table.header[0]) or len(table.header) < 3:
        return False
    return all(
        any(map(is_number, cells)) and not any(map(is_text, cells)) for cells in map(table.glimpse, (0, 1))
    )


def _index_by_id(table: Table, rows: pd.DataFrame, layout: Layout, choices: Choices) -> pd.DataFrame:
    """Turn the first column into the index."""
    ids, rows = rows.iloc[:, 0], rows.iloc[:, 1:]
    for name, cells in rows.items() if layout.n_described is None else ():
        guessed = name not in choices.annotation and not annotation.describes_features(str(name))
        if guessed and not any(map(is_number, cells[:10])) and cells.map(is_number).mean() > 0.5:
            raise InputError(
                f"{table.path}: column {name!r} starts with text "
                f"({quoted([cell for cell in cells if is_text(cell)][:1])}) and goes on with numbers. "
                "Write NA for what is missing, or pass ",
                Argument("annotation", name),
                ".",
            )
    entrez = next((name for name in rows if annotation.ENTREZ.fullmatch(str(name))), None)
    if entrez is not None:
        rows = rows.drop(columns={"entrez"} - {entrez}, errors="ignore").rename(columns={entrez: "entrez"})
        # cBioPortal leaves the symbol out where a gene has none.
        ids = ids.mask(ids.str.lower().isin(UNKNOWN), rows["entrez"])
        # It also gives one symbol to several genes.
        shared = rows["entrez"].groupby(ids).transform("nunique") > 1
        ids = ids.mask(shared, ids + "|" + rows["entrez"])
    return rows.set_axis(pd.Index(ids.tolist()))
