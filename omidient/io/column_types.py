"""From clinical columns as text to the types that an .h5mu file can hold."""

import re
import warnings

import numpy as np
import pandas as pd

from ..cohort import UNKNOWN, quoted
from ..cohort.spellings import respellings
from .cells import Table
from .choices import Choices, report
from .h5mu import storable_names
from .numbers import NumberFormat, evident_decimal, is_number, is_text

# Codes that a number would not give back: 007, or more digits than a float holds.
_CODE = re.compile(r"0\d+|\d{16,}")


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
    respelt = respellings(column := column.mask(missing))
    if "spellings" in choices.verbatim:
        # Analyses leave the spellings of ordered categories alone.
        return column.astype(pd.CategoricalDtype(ordered=bool(respelt)))
    if respelt:
        changes = f"{quoted(respelt, most=3)} as {quoted(respelt.values(), most=3)}"
        report(table.path, f"in column {column.name!r}, read {changes}.", undo="spellings")
    return column.replace(respelt).astype("category")
