"""The clinical table: matched to the samples, and given types that an .h5mu file can hold."""

import logging
import re
import warnings

import numpy as np
import pandas as pd

from ..cohort import quoted
from .cells import PathLike, open_table
from .h5mu import storable_names
from .numbers import MISSING, NumberFormat, evident_decimal, is_number, is_text

logger = logging.getLogger("omidient.io")

# HDF5 keeps a table's column names in one attribute of at most 64 kB.
MAX_COLUMNS = 3000
# Codes that a number would not give back: 007, or more digits than a float holds.
_CODE = re.compile(r"0\d+|\d{16,}")


class SampleTable:
    def __init__(self, path: PathLike) -> None:
        table = open_table(path)
        if len(table.header) > MAX_COLUMNS:
            raise ValueError(
                f"{table.path} has {len(table.header):,} columns; a sample table may have {MAX_COLUMNS:,}. "
                "If it holds measurements, pass it as an omic."
            )
        self.path, self.delimiter, self.cells = table.path, table.delimiter, table.to_frame()

    def possible_ids(self) -> set[str]:
        """The cells that may be sample ids: the first named column, and columns of distinct text."""
        first = next(name for name in self.cells if name)
        return {
            cell
            for name, cells in self.cells.items()
            if name == first or (cells.is_unique and any(map(is_text, cells)))
            for cell in cells
        }

    def ids(self, samples: pd.Index) -> pd.Series:
        """Return the column that names the most of `samples`."""
        # An unnamed column may be mere row numbers, so it loses a tie.
        best = max(self.cells, key=lambda name: (samples.isin(self.cells[name]).sum(), bool(name)))
        ids = self.cells[best]
        if not ids.isin(samples).any():
            raise ValueError(
                f"No column of {self.path} holds the omics' sample ids: they look like "
                f"{quoted(samples, most=3)}, its column {best!r} like {quoted(ids, most=3)}. It needs a row "
                "for each sample, with the omics' id (same separators and letter case, no aliquot suffix)."
            )
        if best in samples:
            raise ValueError(f"{self.path} starts with sample {best!r}. Add a header that names the columns.")
        if len(repeated := ids[ids.duplicated() & ids.isin(samples)].unique()):
            raise ValueError(
                f"{self.path} has several rows for {quoted(repeated)} in column {best!r}. "
                "Keep one row for each sample (the tumour, say)."
            )
        return ids

    def annotate(self, samples: pd.Index, ids: pd.Series, decimal: str | None) -> pd.DataFrame:
        """Return the other columns, typed, with a row for each of `samples`."""
        known = ids.isin(samples)
        if not known.all():
            logger.info("%s: left out %s, which no omic has.", self.path, quoted(ids[~known], most=3))
        if len(absent := samples[~samples.isin(ids)]):
            logger.info("%s has no row for %s.", self.path, quoted(absent, most=3))
        cells = self.cells[known].set_axis(ids[known].tolist()).drop(columns=ids.name)
        cells = storable_names(cells.reindex(samples, fill_value=""), str(self.path))
        marks = {name: decimal or evident_decimal(column) for name, column in cells.items()}
        # A column that leaves its decimal mark open follows the others, if they agree.
        evident = set(marks.values()) - {None}
        agreed = evident.pop() if len(evident) == 1 else None
        columns = {name: self._typed(column, marks[name] or agreed) for name, column in cells.items()}
        return pd.DataFrame(columns, index=samples)

    def _typed(self, column: pd.Series, decimal: str | None) -> pd.Series:
        where, cells = f"{self.path}, column {column.name!r}", column.tolist()
        lower = column.str.lower()
        missing = lower.isin(MISSING)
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
