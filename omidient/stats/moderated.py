"""A linear model for each feature, and its moderated t-test (Smyth, 2004), as limma's `eBayes` has it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma, stdtr

# A column that keeps less than this share of its sum of squares repeats the earlier ones.
TOLERANCE = 1e-9


class LinearFits(NamedTuple):
    """Groups x features. A coefficient's variance is `variance / information`."""

    coef: np.ndarray
    information: np.ndarray
    variance: np.ndarray
    df: np.ndarray


def fit_groups(
    y: np.ndarray,
    seen: np.ndarray,
    members: np.ndarray,
    covariates: np.ndarray,
    weights: np.ndarray | None = None,
) -> LinearFits:
    """Fit `feature ~ covariates + group` for each feature and each group, on the samples that have it.

    Shapes: `y` and `seen` samples x features, `members` samples x groups, `covariates` samples x terms.
    `y` is 0 where not `seen`, and centred, because its sums of squares are subtracted from each other.
    """
    spread = np.where(np.ptp(covariates, axis=0) > 0, covariates.std(axis=0), np.inf)
    design = np.column_stack([np.ones(len(y)), (covariates - covariates.mean(axis=0)) / spread, members])
    if weights is not None:
        design, y = (part * np.sqrt(weights)[:, None] for part in (design, y))
    fits = _eliminate(design, y, (design.T @ design)[..., None], members.shape[1], np.array([len(y)]))
    if len(gapped := np.flatnonzero(~seen.all(axis=0))):
        gram = np.stack([(design.T * term) @ seen[:, gapped] for term in design.T])
        fits[..., gapped] = _eliminate(
            design, y[:, gapped], gram, members.shape[1], seen[:, gapped].sum(axis=0)
        )
    return LinearFits(*fits)


def _eliminate(
    design: np.ndarray, y: np.ndarray, gram: np.ndarray, n_groups: int, counts: np.ndarray
) -> np.ndarray:
    """Take the covariates out of the normal equations, by Gaussian elimination for all features at once.

    `gram` is X'X, terms x terms x features (or x 1 if all features share it). What is left for a group g is
    g'g and g'y, so that coef = g'y / g'g and RSS = y'y - coef g'y.
    """
    cross, rss, df = design.T @ y, np.einsum("ij,ij->j", y, y), counts.astype(float)
    least = TOLERANCE * np.einsum("iif->if", gram)
    n_covariates = len(gram) - n_groups
    for term in range(n_covariates):
        estimable, later = gram[term, term] > least[term], slice(term + 1, None)
        pivot = np.where(estimable, gram[term, term], np.inf)
        slopes = gram[later, term] / pivot
        rss -= cross[term] ** 2 / pivot
        cross[later] -= slopes * cross[term]
        gram[later, later] -= slopes[:, None] * gram[term, later]
        df -= estimable
    information = np.einsum("iif->if", gram)[n_covariates:]
    estimable = information > least[n_covariates:]
    information = np.where(estimable, information, np.nan)
    coef, df = cross[n_covariates:] / information, df - estimable
    rss = np.maximum(rss - np.nan_to_num(coef) * cross[n_covariates:], 0)
    return np.stack(np.broadcast_arrays(coef, information, rss / np.where(df > 0, df, np.nan), df))


def moderated_t(fits: LinearFits) -> tuple[np.ndarray, np.ndarray]:
    """The t-statistics and their degrees of freedom, with each variance shrunk towards the prior's:

    posterior = (d0 s0^2 + d s^2) / (d0 + d),  t = coef / sqrt(posterior / information)
    """
    prior_df, prior = np.array([_prior(*own) for own in zip(fits.variance, fits.df, strict=True)]).T[
        ..., None
    ]
    total = fits.df + prior_df
    weight = fits.df / np.where(total > 0, total, np.nan)
    posterior = weight * np.nan_to_num(fits.variance) + (1 - weight) * prior
    statistic = fits.coef * np.sqrt(fits.information / np.where(posterior > 0, posterior, np.nan))
    return statistic, np.minimum(total, fits.df.sum(axis=1, keepdims=True))


def pooled(strata: Sequence[LinearFits]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The coefficient, t and degrees of freedom from independent fits, each weighed by its precision w:

    coef = sum(w coef) / sum(w),  t = coef sqrt(sum(w)),  df = sum(w)^2 / sum(w^2 / df)    (Satterthwaite)
    """
    if len(strata) == 1:
        return strata[0].coef, *moderated_t(strata[0])
    roots, df = np.stack(
        [moderated_t(fits._replace(coef=np.ones_like(fits.coef))) for fits in strata], axis=1
    )
    weights = np.nan_to_num(roots**2)
    total = np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
    coef = np.nansum(weights * [fits.coef for fits in strata], axis=0) / total
    return coef, coef * np.sqrt(total), total**2 / np.sum(weights**2 / np.maximum(df, 1), axis=0)


def two_sided(statistic: np.ndarray, df: np.ndarray) -> np.ndarray:
    return 2 * stdtr(df, -np.abs(statistic))


def _prior(variance: np.ndarray, df: np.ndarray) -> tuple[float, float]:
    """d0 and s0^2 of the scaled F distribution whose logarithm has the mean and variance of log s^2."""
    variance, df = variance[df > 0], df[df > 0]
    if len(variance) < 2:
        return 0, 0
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or 1))
    counts = np.bincount(df.astype(int))
    halves = np.maximum(np.arange(len(counts)), 1) / 2
    logs = np.log(variance) - (digamma(halves) - np.log(halves))[df.astype(int)]
    excess = logs.var(ddof=1) - counts @ polygamma(1, halves) / len(df)
    if excess <= 1e-12:
        return np.inf, variance.mean()
    half = np.exp(brentq(lambda x: np.log(polygamma(1, np.exp(x)) / excess), -20, 30))
    return 2 * half, np.exp(logs.mean() + digamma(half) - np.log(half))
