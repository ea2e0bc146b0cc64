"""Finding the table in a file: its header, and rows that match it cell for cell."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from ..cohort import quoted
from ..wording import InputError, Option
from .lines import Line, read_lines
from .numbers import is_number, is_text

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Table:
    """A table that is read as `rows` is consumed. Only the first name of `header` can be blank."""

    path: Path
    delimiter: str
    header: list[str]
    # The file's first lines, of which the one at `start` is the header, and the lines after them.
    top: list[Line]
    start: int
    rest: Iterator[Line]
    # Where each column of `header` is in a line, how many cells a line has, and which must be empty.
    positions: list[int]
    width: int
    unnamed: list[int]
    # How many cells a line needs, if it may leave out trailing empty ones.
    least: int | None = None

    @property
    def notes(self) -> list[Line]:
        """The titles and comments above the header."""
        return self.top[: self.start]

    @property
    def body(self) -> list[Line]:
        return self.top[self.start + 1 :]

    @cached_property
    def first_rows(self) -> list[Line]:
        """Enough rows to judge the table by. Unlike `rows`, they are not checked."""
        padded = (
            Line(n, cells + [""] * (self.width - len(cells)))
            for n, cells in self._without_comments(self.body[:200])
        )
        return [Line(number, [cells[i] for i in self.positions]) for number, cells in padded]

    @property
    def rows(self) -> Iterator[Line]:
        return self.fitted(chain(self.body, self.rest))

    def read_all(self) -> list[Line]:
        """Return every row, and hold the lines so that they can be read again."""
        self.top.extend(self.rest)
        return list(self.rows)

    def glimpse(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.first_rows[:100]]

    def select(self, columns: Sequence[int], names: Sequence[str] | None = None) -> "Table":
        header = [self.header[i] for i in columns] if names is None else list(names)
        return replace(self, header=header, positions=[self.positions[i] for i in columns])

    def split_off(self, n_rows: int) -> tuple[list[Line], "Table"]:
        """Return the first rows, and the table without them."""
        if not n_rows:
            return [], self
        top, body = self.top[: self.start + 1], iter(self.body)
        rows = list(islice(self.fitted(chain(body, self.rest)), n_rows))
        return rows, replace(self, top=[*top, *body, *islice(self.rest, min(n_rows, 100))])

    def holding(self, header: list[str], rows: Iterable[Line]) -> "Table":
        """A table of the same file with other contents."""
        rest, columns = iter(rows), list(range(len(header)))
        top = [Line(0, header), *take_top(rest)]
        return Table(self.path, self.delimiter, header, top, 0, rest, columns, len(header), [])

    def headed_at(self, start: int) -> "Table":
        return _table(self.path, self.delimiter, self.top, start, self.rest)

    def fitted(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Give each line the cells of `header`, and refuse one that does not fit."""
        width, whole = self.width, self.positions == list(range(self.width))
        for line in self._without_comments(lines):
            cells = line.cells if len(line.cells) == width and not self.unnamed else self._completed(line)
            kept = whole and cells is line.cells
            yield line if kept else Line(line.number, [cells[i] for i in self.positions])

    def _without_comments(self, lines: Iterable[Line]) -> Iterator[Line]:
        """A full line is a row, even if its id starts as a comment does."""
        width = self.width
        return (
            line for line in lines if not line.is_comment or (len(line.cells) >= width and line.n_filled > 1)
        )

    def _completed(self, line: Line) -> list[str]:
        cells, place = line.cells, f"{self.path}, line {line.number}"
        if len(cells) < (self.least or self.width):
            raise ValueError(
                f"{place} ({cells[0][:40]!r}) has {len(cells):,} cells, but the header has {self.width:,}. "
                "Complete the line, or delete it if it is a note; was the file cut short?"
            )
        cells = cells + [""] * (self.width - len(cells))
        for i in (*self.unnamed, *range(self.width, len(cells))):
            if cells[i].strip():
                raise ValueError(
                    f"{place}: {cells[i][:40]!r} is in column {i + 1:,}, which has no name. "
                    "Name the column, or put quotes round a cell that holds the delimiter."
                )
        return cells

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([list(map(tidy, row.cells)) for row in self.rows], columns=pd.Index(self.header))

    def find(self, *names: str) -> int | None:
        """The column with the first of `names` that the header has, whatever its case and punctuation."""
        return next((self._places[key] for key in map(plain, names) if key in self._places), None)

    def require(self, name: str, option: str) -> int:
        """The column that the user has named in `option`."""
        if (column := self.header.index(name) if name in self.header else self.find(name)) is None:
            raise InputError(
                Option(option),
                f" names {name!r}, which {self.path} lacks. Its columns are {quoted(self.header, most=20)}.",
            )
        return column

    @cached_property
    def _places(self) -> dict[str, int]:
        # Columns with a role stand near an edge, and a matrix may have very many others.
        near = [i for i in range(len(self.header)) if not 500 <= i < len(self.header) - 500]
        return {plain(self.header[i]): i for i in reversed(near)}


def plain(name: str) -> str:
    """A column's name without what R, or another release of a tool, would change in it.

    >>> plain("Protein.Group") == plain("protein group")
    True
    """
    return re.sub(r"[\W_]+", "", name).lower()


def tidy(cell: str) -> str:
    """Give text that looks the same one spelling, whatever its spaces and accents are made of."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def tidy_all(cells: list[str]) -> list[str]:
    """`tidy` each cell. Most ids need nothing, which is quick to see of all at once."""
    joined = "".join(cells)
    return (
        cells if joined.isascii() and joined.isprintable() and " " not in joined else list(map(tidy, cells))
    )


def read_cells(path: PathLike) -> pd.DataFrame:
    """Read a CSV, TSV, gzip or Excel table as text; an empty cell is "", and "NA" stays "NA".

    Titles and comments above the header are skipped, and empty rows and columns dropped.
    """
    cells = open_table(path).to_frame()
    if cells.columns.has_duplicates:
        repeated = quoted(cells.columns[cells.columns.duplicated()].unique())
        raise ValueError(f"{path} has several columns named {repeated}. Give each column a name of its own.")
    return cells


def open_table(path: PathLike, *, allow_empty: bool = False) -> Table:
    path = Path(path).expanduser()
    delimiter, lines = read_lines(path)
    top = take_top(lines)
    start = _find_header(top)
    if start is None and allow_empty and top:
        start = len(top) - 1
    if start is None:
        raise ValueError(
            f"{path} holds no table. Expected a header and at least one row, with two or more columns "
            "separated by commas, semicolons or tabs."
        )
    return _table(path, delimiter, top, start, lines)


def _table(path: Path, delimiter: str, top: list[Line], start: int, rest: Iterator[Line]) -> Table:
    names, body = tidy_all(list(top[start].cells)), top[start + 1 :]
    # R's write.table gives the column of row names no place in the header.
    longer = [line for line in body if len(line.cells) == len(names) + 1]
    if 2 * len(longer) > len(body) and any(line.cells[-1].strip() for line in longer):
        names.insert(0, "")
    first = min(next(i for i, cell in enumerate(line.cells) if cell.strip()) for line in top[start:])
    end = max(i for i, name in enumerate(names) if name) + 1
    unnamed = [i for i in range(end) if not names[i] and i != first]
    positions = [i for i in range(end) if names[i] or i == first]
    header, least = [names[i] for i in positions], 1 if delimiter != " " and _is_ragged(body, end) else None
    return Table(path, delimiter, header, top, start, rest, positions, end, unnamed, least)


def _is_ragged(body: list[Line], width: int) -> bool:
    """Whether trailing empty cells were left out: several lines are short, and none ends in an empty cell."""
    lines = [line.cells for line in body if not line.is_comment]
    if sum(1 < len(cells) < width for cells in lines) < 2 or not all(cells[-1] for cells in lines):
        return False
    # Among numbers that have no other gaps, a short line has more likely lost a cell.
    return any("" in cells or (len(cells) == width and is_text(cells[-1])) for cells in lines)


def take_top(lines: Iterator[Line]) -> list[Line]:
    """Take enough lines to judge a table by, and fewer where they are very wide."""
    top, n_lines, n_cells = [], 0, 0
    for line in lines:
        top.append(line)
        if not line.is_comment:
            n_lines, n_cells = n_lines + 1, n_cells + line.n_filled
        if n_lines >= 100 or (n_lines >= 10 and n_cells > 200_000):
            break
    return top


def _find_header(top: list[Line]) -> int | None:
    width = max((line.n_filled for line in top if not line.is_comment), default=0)
    wide = [i for i, line in enumerate(top) if 2 * line.n_filled > width > 1]
    # Several full lines of comments describe the columns (cBioPortal); one alone is the header ("#id").
    commented = [i for i in wide if top[i].is_comment]
    if len(commented) == 1 and commented == wide[:1] and not top[wide[0]].cells[0].startswith("# "):
        return commented[0] if len(wide) > 1 else None
    for i, line in enumerate(top[:-1]):
        if line.is_comment or _outranks(top[i + 1], line, top[i + 2 :]):
            continue
        # Over one column of values, a header may hold a single name, as a title does.
        if i in wide or (width == 2 and not _is_title(line, top[i + 1])):
            return i
    return None


def _outranks(line: Line, above: Line, below: list[Line]) -> bool:
    """Whether `line` makes the better header: it is fuller, and has names where rows have numbers."""
    if line.n_filled <= above.n_filled:
        return False
    columns = zip(
        line.cells[1:100], *(row.cells[1:] for row in below[:3] if not row.is_comment), strict=False
    )
    numeric = [(name, any(map(is_number, cells))) for name, *cells in columns]
    over_numbers = [name for name, has_numbers in numeric if has_numbers]
    # R and pandas name every column but the first. Only over a matrix can such a line be a row of groups.
    names = above.cells[1:]
    names_all_but_first = all(names) and 1 < len(set(names)) == len(names) == line.n_filled - 1
    if names_all_but_first and len(over_numbers) < len(numeric):
        return False
    return 2 * sum(map(is_text, over_numbers)) > len(over_numbers)


def _is_title(line: Line, below: Line) -> bool:
    return bool(line.cells[0]) and (len(line.cells) > 1 or not is_number(below.cells[-1]))
