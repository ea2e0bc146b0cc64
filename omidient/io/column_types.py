"""From clinical columns as text to the types that an .h5mu file can hold."""

import re
import unicodedata
import warnings
from collections import Counter

import numpy as np
import pandas as pd

from ..cohort import UNKNOWN, quoted
from .cells import Table
from .choices import Choices, report
from .h5mu import storable_names
from .numbers import NumberFormat, evident_decimal, is_number, is_text

# Codes that a number would not give back: 007, or more digits than a float holds.
_CODE = re.compile(r"0\d+|\d{16,}")
# In ids and in genotypes such as Aa, letter case may tell two things apart.
_ID_COLUMN = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[Dd]$|(?i:barcode)")
_HETEROZYGOUS = re.compile(r"(?=[A-Z][a-z])(?i:(.)\1)")
_MOST_CLASSES = 100


def typed(cells: pd.DataFrame, table: Table, choices: Choices, *, warn: bool = True) -> pd.DataFrame:
    """Type the columns of `cells`, which come from `table`."""
    cells = storable_names(cells, str(table.path))
    marks = {name: choices.decimal or evident_decimal(column.unique()) for name, column in cells.items()}
    # A column that leaves its decimal mark open follows the others, if they agree.
    evident = set(marks.values()) - {None}
    agreed = evident.pop() if len(evident) == 1 else None
    columns = {
        name: _typed(column, table, marks[name] or agreed, choices, warn) for name, column in cells.items()
    }
    return pd.DataFrame(columns, index=cells.index)


def _typed(column: pd.Series, table: Table, decimal: str | None, choices: Choices, warn: bool) -> pd.Series:
    where, cells = f"{table.path}, column {column.name!r}", column.tolist()
    lower, distinct = column.str.lower(), list(dict.fromkeys(cells))
    missing = lower.isin(UNKNOWN)
    if not missing.all() and lower[~missing].isin(["true", "false"]).all():
        return (lower == "true").astype("boolean").mask(missing) if missing.any() else lower == "true"
    n_numbers = column.isin(list(filter(is_number, distinct))).sum()
    numeric = 2 * n_numbers > (~missing).sum() or not any(map(is_text, distinct))
    if numeric and not any(map(_CODE.fullmatch, distinct)):
        numbers = NumberFormat.of(distinct, table.delimiter, decimal, where)
        unread = [cell for cell in distinct if not numbers.reads(cell)]
        if not unread and (n_numbers or missing.all()):
            values = pd.Series(numbers.parse(cells, np.float64), column.index)
            whole = values.abs().lt(2**53).all() and (values % 1 == 0).all()
            return values.astype(np.int64) if whole else values
        if warn and any(map(numbers.reads, filter(is_number, distinct))):
            warnings.warn(
                f"{where} is kept as text, because it has {quoted(unread, most=3)} among its numbers. "
                "To use it as a number, replace those with numbers or NA.",
                stacklevel=2,
            )
    if "spellings" not in choices.verbatim and (respelt := _respellings(column[~missing])):
        changes = f"{quoted(respelt, most=3)} as {quoted(respelt.values(), most=3)}"
        report(table.path, f"in column {column.name!r}, read {changes}.", undo="spellings")
        column = column.map(lambda cell: respelt.get(cell, cell))
    return column.mask(missing).astype("category")


def _respellings(labels: pd.Series) -> dict[str, str]:
    """Map each class to the commonest one that differs from it only in its way of writing."""
    counts = Counter(labels.tolist())
    if len(counts) > _MOST_CLASSES or _ID_COLUMN.search(str(labels.name)):
        return {}
    if any(map(_HETEROZYGOUS.fullmatch, counts)):
        return {}
    usual: dict[str, str] = {}
    spelling = {
        label: usual.setdefault(_class_key(label), label)
        for label in sorted(counts, key=lambda label: (-counts[label], label))
    }
    return {label: new for label, new in spelling.items() if label != new}


def _class_key(label: str) -> str:
    """A class without its letter case, its spaces and a closing full stop.

    >>> _class_key("Stage  II.") == _class_key("stageII"), _class_key("1 2") == _class_key("12")
    (True, False)
    """
    return re.sub(r"(?<!\d) | (?!\d)|(?<=[^\W\d])\.$", "", unicodedata.normalize("NFKC", label)).casefold()
