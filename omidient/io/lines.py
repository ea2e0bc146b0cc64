"""The lines of a text table or a workbook, split into cells."""

import csv
import gzip
import io
import re
import subprocess
import sys
import zlib
from collections import Counter, deque
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from .choices import report

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# "!" opens the lines of notes in a GEO series matrix.
COMMENT_MARKS = ("#", "!")
# How much of a file its encoding is told from.
HEAD_BYTES = 2**23
BLOCK_CHARACTERS = 2**17


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(COMMENT_MARKS)


class TextLines(Iterator[Line]):
    """The lines of a text file that are not empty. A faster parser may take them unsplit, in blocks."""

    def __init__(self, path: Path) -> None:
        self._path, self._blocks, self._number = path, _blocks(path), 0
        self._ahead: deque[str] = deque()
        top = _top(iter(self._next_text, ""))
        self._ahead.extendleft(reversed(top))
        self.delimiter, self._number = _delimiter(top), 0

    def __next__(self) -> Line:
        while text := self._next_text():
            line = Line(self._number, self._split(text))
            if any(map(str.strip, line.cells)):
                return line
        raise StopIteration

    def take(self, size: int) -> tuple[str, range]:
        """Return whole lines of about `size` characters, and their numbers."""
        text = "".join(chain(self._ahead, islice(self._blocks, 1 + size // BLOCK_CHARACTERS)))
        self._ahead.clear()
        first, self._number = self._number + 1, self._number + text.count("\n")
        return text, range(first, self._number + 1)

    def put_back(self, text: str) -> None:
        """Undo `take`."""
        self._ahead.extend(io.StringIO(text))
        self._number -= len(self._ahead)

    def _next_text(self) -> str:
        if not self._ahead:
            self._ahead.extend(io.StringIO(next(self._blocks, "")))
        self._number += 1
        return self._ahead.popleft() if self._ahead else ""

    def _split(self, line: str) -> list[str]:
        delimiter, number = self.delimiter, self._number
        if delimiter != " " and ('"' not in line or line.startswith(COMMENT_MARKS)):
            return line.rstrip("\n").split(delimiter)
        end, rest = line.rfind('"') + 1, []
        if delimiter != " " and line.count('"', 0, end) % 2 == 0 and line.startswith(delimiter, end):
            # R quotes only the ids, and the numbers after them are split faster without the csv module.
            line, rest = line[:end], line[end + 1 :].rstrip("\n").split(delimiter)
        # A quoted cell may run on over the next lines.
        record = chain([line], iter(self._next_text, ""))
        try:
            return next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True)) + rest
        except csv.Error as error:
            raise ValueError(
                f"{self._path}, line {number}: a quotation mark is out of place ({error})."
            ) from error


def read_lines(path: Path) -> tuple[str, Iterator[Line]]:
    """Return the delimiter ("" for a workbook or Parquet) and the lines that are not empty."""
    if not path.is_file() and not path.is_fifo():
        raise FileNotFoundError(f"There is no file {path}.")
    if (suffix := path.suffix.lower()) not in (*WORKBOOKS, ".parquet"):
        return (text := TextLines(path)).delimiter, text
    lines = _sheet(path) if suffix in WORKBOOKS else _parquet(path)
    return "", (line for line in lines if any(map(str.strip, line.cells)))


def read_text(path: Path) -> str:
    return "".join(_blocks(path))


def _blocks(path: Path) -> Iterator[str]:
    """The file's text in blocks of whole lines, each of which ends in a line feed."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else io.FileIO
    no_text = f"{path} is not text in one encoding, or holds NUL bytes. "
    no_text += "Save it as 'CSV UTF-8' or as .xlsx; "
    no_text += "a workbook's name must end in .xlsx, and a gzip file's in .gz."
    try:
        with io.BufferedReader(opener(path), HEAD_BYTES) as file:
            encoding = UnicodeDammit(file.peek(), user_encodings=["utf-8", "cp1252"]).original_encoding
            with io.TextIOWrapper(file, encoding or "utf-8") as text:
                while block := text.read(BLOCK_CHARACTERS) + text.readline():
                    if "\0" in block:
                        raise ValueError(no_text)
                    yield block.removeprefix("\ufeff") + ("" if block.endswith("\n") else "\n")
    except UnicodeError as error:
        raise ValueError(no_text) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(
            f"{path} is not a complete gzip file ({error}). Copy or download it again."
        ) from error


def _top(text: Iterator[str]) -> list[str]:
    """Take enough lines to judge the delimiter by, and fewer where they are very long."""
    top, size = [], 0
    for line in text:
        top.append(line)
        size += 0 if line.startswith(COMMENT_MARKS) else max(len(line), 5_000)
        if size > 500_000:
            break
    return top + list(islice(text, 3))


def _delimiter(top: list[str]) -> str:
    """Pick the delimiter that gives the most lines one width."""
    text = "".join(line for line in top if line.strip() and not line.startswith(COMMENT_MARKS))
    # Text between quotes holds no delimiter.
    lines = [line.strip(" ") for line in re.sub('"[^"]*"', "x", text).splitlines()]

    def agreement(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return max(counts.values(), default=0)

    # Spaces and bars are common inside names, so they count only where nothing else fits.
    usual = max("\t;,", key=agreement)
    return usual if 2 * agreement(usual) >= len(lines) else max((usual, *"| "), key=agreement)


def _parquet(path: Path) -> Iterator[Line]:
    # A damaged file can make polars abort, so it runs in a process of its own.
    convert = "import sys, polars; polars.read_parquet(sys.stdin.buffer.read()).write_csv(sys.stdout.buffer)"
    with path.open("rb") as file:
        run = subprocess.run(
            [sys.executable, "-P", "-c", convert], stdin=file, capture_output=True, check=False
        )
    fault = (
        f"{path} cannot be read as a Parquet table of text and numbers. Copy it again, or export it as CSV."
    )
    if run.returncode:
        raise ValueError(fault)
    try:
        rows = csv.reader(io.TextIOWrapper(io.BytesIO(run.stdout), "utf-8", newline=""))
        yield from (Line(number, cells) for number, cells in enumerate(rows, start=1))
    except (csv.Error, UnicodeError) as error:
        raise ValueError(fault) from error


def _sheet(path: Path) -> Iterator[Line]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            # A cover sheet of notes has one column.
            sheet = next((sheet for sheet in sheets if sheet.width > 1), None)
    except CalamineError as error:
        raise ValueError(
            f"{path} cannot be opened as a workbook ({error}). If it is text, end its name in .csv or .tsv."
        ) from error
    if sheet is None:
        return
    if len(names) > 1:
        report(path, f"reading {sheet.name!r}, of {len(names)} sheets.")
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        yield Line(number, [_as_typed(value) for value in row])


def _as_typed(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
