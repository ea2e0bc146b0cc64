"""Exact tests of many 2 x 2 tables: Fisher's, or with strata the exact Cochran-Mantel-Haenszel test."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

BLOCK_VALUES = 1_000_000


class Tables(NamedTuple):
    """Counts, each strata x features: altered or not, inside the group or outside it."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray
    d: np.ndarray

    @property
    def margins(self) -> np.ndarray:
        """All samples, those inside, and those that are altered."""
        return np.array([self.a + self.b + self.c + self.d, self.a + self.b, self.a + self.c])


def odds_ratio(tables: Tables, padding: np.ndarray | float = 0) -> np.ndarray:
    """Mantel and Haenszel's, which for one stratum is ad / bc. The strata share each cell's `padding`."""
    a, b, c, d = (cell + padding / len(cell) for cell in tables)
    n = np.maximum(a + b + c + d, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (a * d / n).sum(axis=0) / (b * c / n).sum(axis=0)


def z_score(tables: Tables) -> np.ndarray:
    """Observed less expected alterations in the group, in standard deviations; NaN if they cannot vary."""
    n, inside, altered = tables.margins.astype(float)
    expected = inside * altered / np.maximum(n, 1)
    variance = (expected * (n - inside) * (n - altered) / np.maximum(n * (n - 1), 1)).sum(axis=0)
    return (tables.a - expected).sum(axis=0) / np.sqrt(np.where(variance > 0, variance, np.nan))


def exact_test(tables: Tables) -> np.ndarray:
    """Given the margins, the chance of all totals of `a` that are no likelier than the observed one.

    >>> exact_test(Tables(*np.array([3, 0, 0, 3]).reshape(4, 1, 1))).round(3).tolist()
    [0.1]
    """
    margins, observed = tables.margins, tables.a.sum(axis=0)
    # Most features share their table with others.
    cases, back = np.unique(np.vstack([observed, *margins]), axis=1, return_inverse=True)
    log_factorial = gammaln(np.arange(margins.max(initial=0) + 1) + 1)
    width = margins[1:].min(axis=0).max(axis=1, initial=0).sum() + 1
    pvalues = []
    for block in np.array_split(cases, 1 + cases.shape[1] * width // BLOCK_VALUES, axis=1):
        chances = np.ones((1, block.shape[1]))
        for stratum in block[1:].reshape(3, len(tables.a), -1).transpose(1, 0, 2):
            chances = _convolved(chances, _hypergeometric(stratum, log_factorial))
        own = chances[block[0], np.arange(block.shape[1])]
        # The slack keeps totals that are equally likely but for rounding.
        pvalues.append(np.sum(chances, axis=0, where=chances <= own * (1 + 1e-7)))
    return np.minimum(np.concatenate(pvalues), 1)[back.ravel()]


def _hypergeometric(margins: np.ndarray, log_factorial: np.ndarray) -> np.ndarray:
    """The chance that a = 0, 1, ... (rows) for each table (columns). It goes as 1 / (a! b! c! d!)."""
    n, inside, altered = margins
    a = np.arange(np.minimum(inside, altered).max(initial=0) + 1)[:, None]
    cells = np.broadcast_arrays(a, inside - a, altered - a, n - inside - altered + a)
    logs = -sum(np.where(cell < 0, np.inf, log_factorial.take(cell, mode="clip")) for cell in cells)
    weights = np.exp(logs - np.max(logs, axis=0))
    return weights / weights.sum(axis=0)


def _convolved(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    short, long = sorted([first, second], key=len)
    total = np.zeros((len(short) + len(long) - 1, long.shape[1]))
    for shift, chance in enumerate(short):
        total[shift : shift + len(long)] += chance * long
    return total
