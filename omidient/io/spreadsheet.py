"""Writing a CSV file that is safe to open in a spreadsheet."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` without its index; text that a spreadsheet would run as a formula gets a leading '."""
    columns = {_inert(name): _cells(column) for name, column in table.items()}
    pd.DataFrame(columns).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _cells(column: pd.Series) -> pd.Series:
    if column.dtype == np.float32:
        # By way of text, so that 0.1 is not written as 0.10000000149011612.
        return pd.Series(column.to_numpy().astype(str).astype(float), column.index)
    return column if is_numeric_dtype(column) else column.astype(object).map(_inert)


def _inert(cell: object) -> object:
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
