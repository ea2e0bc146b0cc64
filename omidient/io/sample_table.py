"""One clinical table: its rows, and types that an .h5mu file can hold."""

import logging
import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..cohort import UNKNOWN, quoted
from ..wording import Argument, InputError
from .cells import PathLike, open_table
from .h5mu import storable_names
from .numbers import NumberFormat, evident_decimal, is_number, is_text
from .portals import as_sample_sheet

logger = logging.getLogger("omidient.io")

# HDF5 keeps a table's column names in one attribute of at most 64 kB.
MAX_COLUMNS = 3000
# Codes that a number would not give back: 007, or more digits than a float holds.
_CODE = re.compile(r"0\d+|\d{16,}")


class SampleTable:
    def __init__(self, path: PathLike, exclude: Sequence[str] = ()) -> None:
        table = open_table(path)
        self.path, self.delimiter, self.cells = table.path, table.delimiter, as_sample_sheet(table)
        if self.cells.shape[1] > MAX_COLUMNS:
            raise ValueError(
                f"{table.path} has {self.cells.shape[1]:,} columns; a sample table may have {MAX_COLUMNS:,}. "
                "If it holds measurements, pass it as an omic."
            )
        first = next(name for name in self.cells if name)
        # The columns that may hold sample ids.
        self.id_columns = [
            name
            for name, cells in self.cells.items()
            if name == first or (cells.is_unique and any(map(is_text, cells)))
        ]
        self.cells = self.cells[~self.cells[self.id_columns].isin(exclude).any(axis=1)]

    def rows_for(self, keys: pd.Series, ids: pd.Series, *, merge: bool) -> pd.DataFrame:
        """Return, for each of `keys`, the text of the row that has it among `ids`.

        Several rows for one key are an error, unless `merge` keeps the cells that they agree on.
        """
        known = ids.isin(keys) & (ids != "")
        if len(others := ids[~known & (ids != "")]):
            logger.info("%s: left out %s, which no omic has.", self.path, quoted(others.unique(), most=3))
        if len(absent := keys.index[~keys.isin(ids[known])]):
            logger.info("%s has no row for %s.", self.path, quoted(absent, most=3))
        cells = self.cells[known].set_axis(ids[known].tolist()).drop(columns=ids.name)
        if cells.index.has_duplicates:
            repeated = quoted(cells.index[cells.index.duplicated()].unique(), most=3)
            report = f"{self.path} has several rows for {repeated} in column {ids.name!r}"
            if not merge:
                raise InputError(
                    f"{report}. Keep one row for each sample (the tumour, say), or keep what the rows "
                    "agree on with ",
                    Argument("match_by", ids.name),
                    ".",
                )
            groups = cells.mask(cells.map(str.lower).isin(UNKNOWN)).groupby(level=0)
            disputed = groups.nunique() > 1
            cells = groups.first().mask(disputed).fillna("")
            if len(columns := cells.columns[disputed.any()]):
                warnings.warn(
                    f"{report}. Where they differ, in {quoted(columns)}, it is missing.", stacklevel=4
                )
        return cells.reindex(keys, fill_value="").set_axis(keys.index)

    def typed(self, cells: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
        cells = storable_names(cells, str(self.path))
        marks = {name: decimal or evident_decimal(column) for name, column in cells.items()}
        # A column that leaves its decimal mark open follows the others, if they agree.
        evident = set(marks.values()) - {None}
        agreed = evident.pop() if len(evident) == 1 else None
        columns = {name: self._typed(column, marks[name] or agreed) for name, column in cells.items()}
        return pd.DataFrame(columns, index=cells.index)

    def _typed(self, column: pd.Series, decimal: str | None) -> pd.Series:
        where, cells = f"{self.path}, column {column.name!r}", column.tolist()
        lower = column.str.lower()
        missing = lower.isin(UNKNOWN)
        if not missing.all() and lower[~missing].isin(["true", "false"]).all():
            return (lower == "true").astype("boolean").mask(missing) if missing.any() else lower == "true"
        n_numbers = sum(map(is_number, cells))
        if (2 * n_numbers > (~missing).sum() or not any(map(is_text, cells))) and not any(
            map(_CODE.fullmatch, cells)
        ):
            numbers = NumberFormat.of(cells, self.delimiter, decimal, where)
            unread = [cell for cell in dict.fromkeys(cells) if not numbers.reads(cell)]
            if not unread and (n_numbers or missing.all()):
                values = pd.Series(numbers.parse(cells, np.float64), column.index)
                whole = values.abs().lt(2**53).all() and (values % 1 == 0).all()
                return values.astype(np.int64) if whole else values
            if any(map(numbers.reads, filter(is_number, cells))):
                warnings.warn(
                    f"{where} is kept as text, because it has {quoted(unread, most=3)} among its numbers. "
                    "To use it as a number, replace those with numbers or NA.",
                    stacklevel=2,
                )
        return column.mask(missing).astype("category")
