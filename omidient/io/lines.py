"""The lines of a text table or a workbook, split into cells."""

import csv
import gzip
import logging
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

logger = logging.getLogger("omidient.io")

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# "!" opens the lines of notes in a GEO series matrix.
COMMENT_MARKS = ("#", "!")


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(COMMENT_MARKS)


def read_lines(path: Path) -> tuple[str, Iterator[Line]]:
    """Return the delimiter ("" for a workbook) and the lines that are not empty."""
    if not path.is_file() and not path.is_fifo():
        raise FileNotFoundError(f"There is no file {path}.")
    if path.suffix.lower() in WORKBOOKS:
        delimiter, lines = "", _sheet(path)
    else:
        text = _text(path)
        top = _top(text)
        delimiter = _delimiter(top)
        lines = _split(path, chain(top, text), delimiter)
    return delimiter, (line for line in lines if any(map(str.strip, line.cells)))


def _text(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx; "
            "a gzip file's name must end in .gz."
        ) from error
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


def _split(path: Path, text: Iterator[str], delimiter: str) -> Iterator[Line]:
    numbered = enumerate(text, start=1)
    for number, line in numbered:
        if delimiter != " " and ('"' not in line or line.startswith(COMMENT_MARKS)):
            yield Line(number, line.rstrip("\n").split(delimiter))
            continue
        end, rest = line.rfind('"') + 1, []
        if delimiter != " " and line.count('"', 0, end) % 2 == 0 and line.startswith(delimiter, end):
            # R quotes only the ids, and the numbers after them are split faster without the csv module.
            line, rest = line[:end], line[end + 1 :].rstrip("\n").split(delimiter)
        # A quoted cell may run on over the next lines.
        record = chain([line], (more for _, more in numbered))
        try:
            cells = next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise ValueError(f"{path}, line {number}: a quotation mark is out of place ({error}).") from error
        yield Line(number, cells + rest)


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
        logger.info("%s has %d sheets; reading %r.", path, len(names), sheet.name)
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        yield Line(number, [_as_typed(value) for value in row])


def _as_typed(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
