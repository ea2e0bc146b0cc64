"""Wording shared by error messages."""

from collections.abc import Iterable

import numpy as np
import pandas as pd


def quoted(names: Iterable[object], most: int = 5) -> str:
    """List names in a message, cutting a long list short.

    >>> quoted("abc", most=2)
    "'a', 'b' and 1 more"
    """
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def first_entry(values: np.ndarray, flagged: np.ndarray, samples: pd.Index, features: pd.Index) -> str:
    """Quote the first flagged entry of a samples x features matrix, with its place."""
    row, column = divmod(int(flagged.argmax()), values.shape[1])
    value = values[row, column]
    shown = repr(str(value)) if isinstance(value, str) else str(value)
    return f"{shown} for sample {samples[row]!r}, feature {features[column]!r}"
