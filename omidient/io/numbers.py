"""Numbers and missing values as tables spell them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import fastnumbers
import numpy as np

from ..cohort import UNKNOWN
from ..wording import Argument, InputError, Message

# Missing among numbers only: among text, "-" is a negative test and "None" a treatment.
MISSING_NUMBER = UNKNOWN | {
    "-",
    "--",
    "\N{EN DASH}",
    "\N{EM DASH}",
    ".",
    "?",
    "none",
    "unknown",
    "not reported",
    "filtered",
}

_OTHER = {".": ",", ",": "."}
_PLAIN = re.compile(r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{decimal}]\d*)?"
_THOUSANDS = {mark: re.compile(_GROUPED.format(group=other, decimal=mark)) for mark, other in _OTHER.items()}
_SPACED = re.compile(_GROUPED.format(group=" '", decimal=".,"))
DECIMAL_REMEDY = Message("say which mark is the decimal one with ", Argument("decimal", "."), " or ','.")


def _simplified(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("\N{MINUS SIGN}", "-")
    return text.replace(" ", "").replace("'", "") if _SPACED.fullmatch(text) else text


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    if fastnumbers.check_float(cell, strict=False):
        return True
    text = _simplified(cell)
    return any(pattern.fullmatch(text) for pattern in (_PLAIN, *_THOUSANDS.values()))


def is_text(cell: str) -> bool:
    return not is_number(cell) and cell.strip().lower() not in MISSING_NUMBER


def holds_words(cells: Collection[str]) -> bool:
    return not any(map(is_number, cells)) and any(map(is_text, cells))


def evident_decimal(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that the first telling cell shows.

    >>> evident_decimal(["12", "1,234", "0,5"]), evident_decimal(["1,234,567"]), evident_decimal(["1,234"])
    (',', '.', None)
    """
    for cell in cells:
        marks = [mark for mark in cell if mark in _OTHER]
        if not marks or not is_number(cell):
            continue
        last = marks[-1]
        grouping = _THOUSANDS[_OTHER[last]].fullmatch(_simplified(cell))
        if not grouping:
            return last
        if len(marks) > 1:
            return _OTHER[last]
    return None


@dataclass(frozen=True)
class NumberFormat:
    decimal: str
    # Marks between thousands are read only once the decimal mark is certain.
    certain: bool

    @classmethod
    def of(cls, cells: list[str], delimiter: str, decimal: str | None, where: str) -> Self:
        """Learn the format from `cells`, unless `decimal` is given; refuse one that reads two ways."""
        if decimal := decimal or evident_decimal(cells):
            # A workbook's true numbers reach us with a point, which is then never between thousands.
            return cls(decimal, certain=bool(delimiter) or decimal == ".")
        usual = "," if delimiter == ";" else "."
        if doubtful := next((cell for cell in cells if _OTHER[usual] in cell and is_number(cell)), None):
            raise InputError(f"{where}: {doubtful!r} may be a decimal or thousands; ", DECIMAL_REMEDY)
        return cls(usual, certain=False)

    def parse(self, cells: list[str], dtype: type[np.floating] = np.float32) -> np.ndarray:
        """Return `cells` as an array with NaN for what is missing; raise ValueError at any other text."""
        if self.decimal == ".":
            return fastnumbers.try_array(cells, dtype=dtype, on_fail=self._parse_remembered)
        joined = "\0".join(cells)
        if "." not in joined:
            return _WITH_POINT.parse(joined.replace(",", ".").split("\0"), dtype)
        return np.array([self._parse_cell(cell) for cell in cells], dtype)

    @cached_property
    def _parse_remembered(self) -> Callable[[str], float]:
        # A table spells its gaps in few ways, many times over.
        return lru_cache(self._parse_cell)

    def _parse_cell(self, cell: str) -> float:
        text = _simplified(cell)
        if text in MISSING_NUMBER:
            return np.nan
        if self.certain and _THOUSANDS[self.decimal].fullmatch(text):
            text = text.replace(_OTHER[self.decimal], "")
        if _OTHER[self.decimal] in text or not _PLAIN.fullmatch(text):
            raise ValueError(f"{cell!r} is not a number")
        return float(text.replace(",", "."))

    def reads(self, cell: str) -> bool:
        try:
            self.parse([cell])
        except ValueError:
            return False
        return True


_WITH_POINT = NumberFormat(".", certain=False)
