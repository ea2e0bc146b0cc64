"""Moderated t-tests of an omic of measurements."""

import numpy as np
from scipy.special import gammaincc

from ...cohort import Omic, Scale
from ...cohort.subjects import has_repeats, renumbered, subject_means
from ...stats.moderated import LinearFits, fit_groups, pooled, two_sided

# Blocks this small stay in the processor's cache.
BLOCK_VALUES = 100_000
# In standard errors, a skewness that normal values do not reach.
CLEAR_SKEW = 4


def compare_means(
    omic: Omic,
    scale: Scale,
    members: np.ndarray,
    covariates: np.ndarray,
    subjects: np.ndarray,
    *,
    tested: bool,
    robust: bool,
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
        fits.append(_strata(values, seen, members, covariates, subjects))
        squares = np.square(values)
        moments.append(np.vstack([sums, counts, squares.sum(axis=0), np.einsum("ij,ij->j", squares, values)]))
    joined = np.hstack(moments)
    (sums, counts), (second, third) = np.split(joined[:-2], 2), joined[-2:]
    effect, statistic, df = pooled([LinearFits(*stratum) for stratum in np.concatenate(fits, axis=-1)])
    inside, n = counts[:-1], counts[-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        pvalue = two_sided(statistic, df) if tested else np.full_like(statistic, np.nan)
        if robust:
            skew, n_subjects = third * n**0.5 / second**1.5, n * len(np.unique(subjects)) / len(subjects)
            pvalue = np.maximum(pvalue, _skewed_tail(statistic, skew, inside / n, n_subjects))
        return {
            "effect": effect,
            "statistic": statistic,
            "pvalue": pvalue,
            "mean": sums[:-1] / inside,
            "mean_others": (sums[-1] - sums[:-1]) / (n - inside),
            "n_samples": np.tile(n.astype(int), (len(inside), 1)),
        }


def _strata(
    y: np.ndarray, seen: np.ndarray, members: np.ndarray, covariates: np.ndarray, subjects: np.ndarray
) -> list[LinearFits]:
    """With repeated samples, two independent fits: of the subjects' means, and of the departures from those.

    Groups of patients differ only in the first, and pairs of tumour and normal only in the second.
    """
    if not has_repeats(subjects):
        return [fit_groups(y, seen, members, covariates)]
    whose, design = renumbered(subjects), np.hstack([members, covariates])
    means, usual = subject_means(np.where(seen, y, np.nan), whose), subject_means(design, whose)
    has, departures, sizes = ~np.isnan(means), np.where(seen, y - means[whose], 0), np.bincount(whose)
    # A mean of k samples has the variance 1 - u + u / k, where u is the share that lies within subjects.
    spreads = np.square(departures).sum(axis=0) / np.maximum(seen.sum(axis=0) - has.sum(axis=0), 1)
    u = min(1, np.median(spreads * seen.sum(axis=0) / (np.square(y).sum(axis=0) + 1e-30)))
    k, changes = members.shape[1], (design - usual[whose]).round(9)
    between = fit_groups(
        np.nan_to_num(means), has, usual[:, :k], usual[:, k:].round(12), 1 / (1 - u + u / sizes)
    )
    within = fit_groups(departures, seen, changes[:, :k], changes[:, k:])
    # Each subject's mean has taken a degree of freedom, where the fit counted one for all.
    df = np.maximum(within.df - has.sum(axis=0) + 1, 0)
    return [
        between,
        within._replace(variance=within.variance * within.df / np.where(df > 0, df, np.nan), df=df),
    ]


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
