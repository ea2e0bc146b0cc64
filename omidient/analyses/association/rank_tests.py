"""Tests of many columns, and of sets of columns, against one variable. Each returns effects and p-values.

The columns are ranks or indicators, so no skewed dimension or stray sample can carry a test.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import stats
from scipy.linalg import orth
from scipy.special import gammaln

from ...stats.survival import RiskSets
from ...stats.survival.cox import derivatives
from ...stats.survival.curves import quadratic_form


def against_design(
    x: np.ndarray, sets: Sequence[np.ndarray], design: np.ndarray, shuffles: np.ndarray | None = None
) -> np.ndarray:
    """Pillai's trace with `design`, for each column of `x` and then each set: a row of effect and p-value.

    That is Spearman's test for a ranked variable, Kruskal and Wallis's for classes, and their multivariate
    forms. The effect is the correlation, or the root mean square of the canonical correlations.
    Where not every order of the samples is as likely, `shuffles` has some that are, as rows of positions.
    """
    x, design, least = _unit_columns(x), _unit_columns(design), _least_pvalue(design)
    y, bases = _basis(design), [_basis(x[:, columns]) for columns in sets]
    columns, ends = np.hstack([x, *bases]), np.cumsum([0, *[1] * x.shape[1], *(b.shape[1] for b in bases)])

    def trace_with(y: np.ndarray) -> np.ndarray:
        squares = np.square(y.T @ columns).sum(axis=0)
        return np.append(squares[: x.shape[1]], [squares[a:b].sum() for a, b in pairwise(ends[x.shape[1] :])])

    trace = trace_with(y)
    rank = np.append(x.any(axis=0), [basis.shape[1] for basis in bases])
    leverage = np.append(np.square(np.square(x)).sum(axis=0), [_leverage(basis) for basis in bases])
    rank = np.where((rank > 0) & (y.shape[1] > 0), rank, np.nan)
    most = np.minimum(rank, y.shape[1])
    mean, variance = _permutation_moments(len(x), rank, leverage, y.shape[1], _leverage(y))
    if shuffles is not None:
        null = np.array([trace_with(y[order]) for order in shuffles])
        mean, variance = null.mean(axis=0), null.var(axis=0, ddof=1)
    mean, variance, share = mean / most, variance / most**2, np.minimum(trace / most, 1)
    size = mean * (1 - mean) / np.where(variance > 1e-12 * mean**2, variance, np.nan) - 1
    effect = np.sqrt(share)
    if y.shape[1] == 1:
        effect[: x.shape[1]] *= np.sign(design[:, -1] @ x)
    pvalue = stats.beta.sf(share, mean * size, (1 - mean) * size)
    return np.column_stack([effect, np.maximum(pvalue, least)])


def against_survival(
    x: np.ndarray, sets: Sequence[np.ndarray], time: np.ndarray, event: np.ndarray
) -> np.ndarray:
    """The score test of Cox's model. The effect estimates the log hazard ratio for a standard deviation."""
    _, score, variance = derivatives(
        RiskSets.of(time, event), _unit_columns(x) * len(x) ** 0.5, np.zeros(x.shape[1])
    )
    alone = np.where(np.diag(variance) > 1e-9, np.diag(variance), np.nan)
    joint, df = np.reshape([quadratic_form(score[s], variance[np.ix_(s, s)]) for s in sets], (-1, 2)).T
    effect = np.append(score / alone, np.sqrt(joint / np.where(df > 0, event.sum(), np.nan)))
    pvalue = np.append(stats.chi2.sf(score**2 / alone, 1), stats.chi2.sf(joint, df))
    return np.column_stack([effect, pvalue])


def _permutation_moments(
    n: int, p: np.ndarray, leverage_x: np.ndarray, q: int, leverage_y: float
) -> tuple[np.ndarray, np.ndarray]:
    """The exact mean and variance of the trace over all orders of the samples.

    A beta distribution with these holds its level for rare classes, where the usual chi-squared does not.
    """
    kurtosis_x = n * (n + 1) * leverage_x - (n - 1) * p * (p + 2)
    kurtosis_y = n * (n + 1) * leverage_y - (n - 1) * q * (q + 2)
    normal = 2 * p * (n - 1 - p) * q * (n - 1 - q) / (n - 1)
    variance = (normal + kurtosis_x * kurtosis_y / n / (n - 3)) / (n + 1) / (n - 1) / (n - 2)
    return p * q / (n - 1), variance


def _least_pvalue(design: np.ndarray) -> float:
    """The chance that a shuffle leaves the variable as it is, or merely swaps classes of one size."""
    sizes = np.unique(design @ np.arange(1, design.shape[1] + 1), return_counts=True)[1]
    swaps = np.bincount(sizes) if design.shape[1] > 1 else np.zeros(0)
    return np.exp(gammaln(sizes + 1).sum() + gammaln(swaps + 1).sum() - gammaln(len(design) + 1))


def _unit_columns(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return centred / np.where(np.ptp(values, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)


def _basis(values: np.ndarray) -> np.ndarray:
    return orth(values, rcond=1e-9)


def _leverage(basis: np.ndarray) -> float:
    return np.square(np.square(basis).sum(axis=1)).sum()
