"""One clinical table, with a row for each sample or patient."""

import re
import warnings
from collections.abc import Collection

import pandas as pd

from ..cohort import UNKNOWN, quoted
from ..wording import Argument, InputError
from .cells import PathLike, open_table
from .choices import Choices, report
from .column_types import typed
from .numbers import is_text
from .portals import firehose, gdc, geo

# HDF5 keeps a table's column names in one attribute of at most 64 kB.
MAX_COLUMNS = 3000
# A column in which a sheet lists the samples' files.
FILE_COLUMN = re.compile(
    r"(.*[\W_])?(files?|paths?|folder|dir|directory)([\W_]?(name|path|id))?|run|quant", re.IGNORECASE
)
_OF_FILES = re.compile(rf"{FILE_COLUMN.pattern}|data.(category|type|format)|md5(sum)?|size", re.IGNORECASE)
_ID = re.compile(r"(sample|patient|case|submitter)[\W_]?(id|barcode)$", re.IGNORECASE)


class SampleTable:
    def __init__(self, path: PathLike, choices: Choices | None = None) -> None:
        self.table, self.choices = open_table(path), choices or Choices()
        self.path = self.table.path
        # Whether it has been found to name the files of an omic.
        self.lists_files = False
        cells = geo.samples(self.table) if geo.is_series_matrix(self.table) else self.table.to_frame()
        # Firehose and LinkedOmics put the patients in columns.
        if firehose.CORNER.fullmatch(corner := cells.columns[0]) or corner == "attrib_name":
            cells = _turned(cells).drop(columns="Composite Element REF", errors="ignore")
        self._hold(gdc.without_biotab_headers(cells))

    def _hold(self, cells: pd.DataFrame) -> None:
        if cells.shape[1] > MAX_COLUMNS:
            raise ValueError(
                f"{self.path} has {cells.shape[1]:,} columns; a sample table may have {MAX_COLUMNS:,}. "
                "If it holds measurements, pass it as an omic."
            )
        cells = gdc.tumour_rows(self._named_apart(cells))
        self.by_case = gdc.has_rows_by_case(cells)
        if self.by_case:
            cells = gdc.settled(cells, self.path, self.choices)
        first = next((name for name in cells if name), "")
        # The columns that may hold sample ids.
        self.id_columns = [
            name
            for name, column in cells.items()
            if name == first
            or (_ID.search(str(name)) and (self.by_case or column.is_unique))
            or (column.is_unique and any(map(is_text, column)))
        ]
        self.cells = cells

    @property
    def ids(self) -> set[str]:
        return {cell for name in self.id_columns for cell in self.cells[name]} - {""}

    def typed(self, cells: pd.DataFrame) -> pd.DataFrame:
        return typed(cells, self.table, self.choices)

    def face(self, ids: Collection[str]) -> None:
        """Turn the table if it is its header, and none of its columns, that holds some of `ids`."""
        in_header = self.cells.columns[1:].isin(ids).sum()
        if 2 * in_header > self.cells.shape[1] and not self.cells.isin(ids).any(axis=None):
            report(self.path, "its samples are in columns.")
            self._hold(_turned(self.cells))

    def _named_apart(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Number the columns that repeat a name, and drop those that repeat its cells as well."""
        if not cells.columns.has_duplicates:
            return cells
        columns: dict[str, pd.Series] = {}
        for name, column in cells.items():
            new, number = str(name), 1
            while (new in columns and not columns[new].equals(column)) or (number > 1 and new in cells):
                new = f"{name}_{(number := number + 1)}"
            if new != name:
                report(self.path, f"a further column {name!r} is stored as {new!r}.")
            columns[new] = column
        return pd.DataFrame(columns)

    def rows_for(self, keys: pd.Series, ids: pd.Series, *, merge: bool) -> pd.DataFrame:
        """Return, for each of `keys`, the text of the row that has it among `ids`.

        Several rows for one key are an error, unless `merge` keeps the cells that they agree on.
        """
        kept = (ids != "") & ~self.cells[self.id_columns].isin(self.choices.exclude).any(axis=1)
        known = kept & ids.isin(keys)
        if len(others := ids[kept & ~known]):
            report(self.path, f"left out {quoted(others.unique(), most=3)}, which no omic has.")
        if len(absent := keys.index[~keys.isin(ids[known])]):
            report(self.path, f"there is no row for {quoted(absent, most=3)}.")
        cells = self.cells[known].set_axis(ids[known].tolist()).drop(columns=ids.name)
        if self.lists_files:
            cells = cells.drop(columns=[name for name in cells.columns if _OF_FILES.fullmatch(name)])
        if cells.index.has_duplicates:
            repeated = quoted(cells.index[cells.index.duplicated()].unique(), most=3)
            found = f"{self.path} has several rows for {repeated} in column {ids.name!r}"
            if not (merge or self.by_case or self.lists_files):
                raise InputError(
                    f"{found}. Keep one row for each sample (the tumour, say), or keep what the rows "
                    "agree on with ",
                    Argument("match_by", ids.name),
                    ".",
                )
            groups = cells.mask(cells.map(str.lower).isin(UNKNOWN)).groupby(level=0)
            disputed = groups.nunique() > 1
            cells = groups.first().mask(disputed).fillna("")
            if len(columns := cells.columns[disputed.any()]) and not self.lists_files:
                warnings.warn(
                    f"{found}. Where they differ, in {quoted(columns)}, it is missing.", stacklevel=4
                )
        return cells.reindex(keys, fill_value="").set_axis(keys.index)


def _turned(cells: pd.DataFrame) -> pd.DataFrame:
    header, *rows = zip(cells.columns, *cells.to_numpy().tolist(), strict=True)
    return pd.DataFrame(rows, columns=pd.Index(header))
