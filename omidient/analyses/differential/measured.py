"""Moderated t-tests of an omic of measurements."""

import numpy as np
from scipy.special import gammaincc

from ...cohort import Omic, Scale
from ...stats.moderated import LinearFits, fit_groups, moderated_t, two_sided

# Blocks this small stay in the processor's cache.
BLOCK_VALUES = 100_000
# In standard errors, a skewness that normal values do not reach.
CLEAR_SKEW = 4


def compare_means(
    omic: Omic, scale: Scale, members: np.ndarray, covariates: np.ndarray, *, tested: bool, robust: bool
) -> dict[str, np.ndarray]:
    """Columns of the result, each groups x features, for each group of `members` against the rest."""
    depth, fits, moments, step = scale.depth(omic), [], [], max(BLOCK_VALUES // len(members), 64)
    sides = np.column_stack([members, np.ones(len(members))]).T
    for start in range(0, omic.shape[1], step):
        values = scale.apply(omic.block(slice(start, start + step)), depth, np.float64)
        if scale.logarithmic:
            values /= np.log(2)
        seen = ~np.isnan(values)
        counts = np.tile(sides.sum(axis=1, keepdims=True), values.shape[1]) if seen.all() else sides @ seen
        np.copyto(values, 0, where=~seen)
        sums = sides @ values
        np.subtract(values, sums[-1] / np.maximum(counts[-1], 1), out=values, where=seen.all() or seen)
        fits.append(fit_groups(values, seen, members, covariates))
        squares = np.square(values)
        moments.append(np.vstack([sums, counts, squares.sum(axis=0), np.einsum("ij,ij->j", squares, values)]))
    fitted, joined = LinearFits(*np.concatenate(fits, axis=-1)), np.hstack(moments)
    (sums, counts), (second, third) = np.split(joined[:-2], 2), joined[-2:]
    statistic, df = moderated_t(fitted)
    inside, n = counts[:-1], counts[-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        pvalue = two_sided(statistic, df) if tested else np.full_like(statistic, np.nan)
        if robust:
            pvalue = np.maximum(pvalue, _skewed_tail(statistic, third * n**0.5 / second**1.5, inside / n, n))
        return {
            "effect": fitted.coef,
            "statistic": statistic,
            "pvalue": pvalue,
            "mean": sums[:-1] / inside,
            "mean_others": (sums[-1] - sums[:-1]) / (n - inside),
            "n_samples": np.tile(n.astype(int), (len(inside), 1)),
        }


def _skewed_tail(statistic: np.ndarray, skew: np.ndarray, share: np.ndarray, n: np.ndarray) -> np.ndarray:
    """P-values on the long side of clearly skewed features, where the t distribution is too bold; else 0.

    A small group that happens to hold a few extreme values gets a large t. Over all shuffles of the labels,
    the difference in means has the skewness g = skew(feature) skew(labels) sqrt(n - 1) / (n - 2). The tail is
    that of a standardised gamma distribution with this skewness, whose shape is 4 / g^2.
    """
    g = np.sign(statistic) * skew * (1 - 2 * share) / np.sqrt(share * (1 - share)) * np.sqrt(n - 1) / (n - 2)
    bold = (g > 1e-3) & (np.abs(skew) > CLEAR_SKEW * np.sqrt(6 / n))
    shape, pvalue = 4 / g[bold] ** 2, np.zeros_like(statistic)
    pvalue[bold] = 2 * gammaincc(shape, shape + np.abs(statistic[bold]) * np.sqrt(shape))
    return pvalue
