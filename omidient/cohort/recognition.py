"""Telling from an omic's values what they are. No single value, and no single sample, decides."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Omic
from .disclosure import FEWEST_PATIENTS

# How far arithmetic upstream may have pushed a value past 0 or 1.
ROUND_OFF = 1e-6
LARGEST_LOGARITHM = 30
NEGATIVE_SHARE, BACKGROUND_SHARE = 0.01, 0.25
MANY_CELLS = 1000
# Of the positive values, so many are whole in counts, and so many even in a quantifier's estimates.
WHOLE_SHARE, ESTIMATED_SHARE = 0.99, 0.4
# An omic with hardly a value below the first holds intensities, or a panel's counts up to the second.
LEAST_INTENSITY, MOST_COUNTS = 1000, 100_000
# No count but 0 fills so much of a sample as its ploidy does. A tumour seldom has more mutations in one gene.
AT_PLOIDY, MOST_MUTATIONS = 0.45, 3
# The standard deviation of log depth that is worth removing: from whole numbers, from others, and from what
# only looks like logarithms of counts. Normalised data stays below these.
SLIGHT_DEPTH, CLEAR_DEPTH, GROSS_DEPTH = 0.1, 0.15, 0.25
# Counts come back from their logarithms to within this of a whole number. By chance 4% of values do.
NEARLY_WHOLE, LATTICE_SHARE = 0.02, 0.25
MOST_ROWS, MOST_COLUMNS, SMALL_PANEL = 300, 600, 50


class Transform(NamedTuple):
    """What was done to counts plus a pseudo-count, and its inverse."""

    done: Callable[[np.ndarray], np.ndarray]
    undone: Callable[[np.ndarray], np.ndarray]


# The bounds keep data in other units finite, so that it can be refused.
TRANSFORMS = {
    "log2_counts": Transform(np.log2, lambda x: np.exp2(np.minimum(x, 60))),
    "ln_counts": Transform(np.log, lambda x: np.exp(np.minimum(x, 42))),
    "log10_counts": Transform(np.log10, lambda x: 10 ** np.minimum(x, 18)),
    "sqrt_counts": Transform(np.sqrt, np.square),
}


def recognise(omic: Omic, values: np.ndarray) -> str:
    """The scale of an omic, of which `values` are some features."""
    values = values[~np.isnan(values).all(axis=1)]
    if not (seen := values[~np.isnan(values)]).size:
        return "linear"
    lowest, highest = omic.extremes
    if lowest >= -ROUND_OFF and highest <= 1 + ROUND_OFF:
        return "binary" if (seen == np.round(seen)).all() else "proportion"
    if kind := transform_behind(values):
        counts = TRANSFORMS[kind].undone(_thinned(values).astype(float)) - pseudo_count(kind, values)
        if depth_spread(counts) > CLEAR_DEPTH and _of_amounts(counts.round(), len(counts)) == "counts":
            return kind
    # Subtracting a background leaves a few intensities below zero, and more of a panel's counts.
    if (negative := (seen < -ROUND_OFF).mean()) >= NEGATIVE_SHARE:
        slight = negative < negative_share(omic) and -np.quantile(seen, 0.002) < np.median(seen)
        return "counts" if slight and depth_spread(values) > CLEAR_DEPTH else "linear"
    if (kind := _of_amounts(values, omic.present.sum())) != "linear" or mostly_whole(seen):
        return kind
    # Logarithms of counts that were scaled by gene length leave no whole numbers, only their zeros.
    zeros = lowest == 0 and np.mean(seen == 0) > 0.001 and 8 < np.quantile(seen, 0.999) < LARGEST_LOGARITHM
    deep = zeros and depth_spread(TRANSFORMS["log2_counts"].undone(values) - 1, sure=0.8) > GROSS_DEPTH
    return "log2_counts" if deep else "linear"


def negative_share(omic: Omic) -> float:
    """How many of an omic's counts may be negative. High ones are no logarithms or z-scores in disguise."""
    return BACKGROUND_SHARE if omic.extremes[1] > LEAST_INTENSITY else NEGATIVE_SHARE


def transform_behind(values: np.ndarray) -> str | None:
    """The transform whose inverse gives whole numbers, if any does."""
    values = _thinned(values)
    if not (seen := values[~np.isnan(values)]).size or mostly_whole(seen):
        return None
    smallest = _smallest(seen)
    shares = {kind: _on_lattice(smallest, kind, pseudo_count(kind, seen)) for kind in TRANSFORMS}
    return max(shares, key=shares.__getitem__) if max(shares.values()) > LATTICE_SHARE else None


def pseudo_count(kind: str, values: np.ndarray) -> float:
    """What was added to the counts: that which their zeros show, or else the usual one that fits best."""
    if kind == "sqrt_counts" or not (seen := values[~np.isnan(values)]).size:
        return 0.0
    if (
        np.mean(seen == seen.min()) > 0.001
        and (floor := TRANSFORMS[kind].undone(np.array(seen.min(), float))) < 1.01
    ):
        return round(float(floor), 3)
    smallest = _smallest(seen[:: -(-seen.size // 20_000)])
    return max([1.0, 0.5], key=lambda pseudo: _on_lattice(smallest, kind, pseudo))


def _of_amounts(values: np.ndarray, n_samples: int) -> str:
    """Counts if there is depth to remove, else a logarithm for skewed amounts, and else nothing."""
    seen = values[~np.isnan(values)]
    if not (positive := seen[seen > 0]).size:
        return "linear"
    median, upper, tail = np.quantile(seen, [0.5, 0.9, 0.999])
    peaks = np.sort(np.fmax.reduce(values, axis=1, initial=0))
    top = peaks[-min(FEWEST_PATIENTS, -(-len(peaks) // 4))]
    whole, tail = mostly_whole(positive), min(tail, top)
    skewed = tail >= max(LARGEST_LOGARITHM, 20 * median)
    if np.mean(positive < LEAST_INTENSITY) < 0.01:
        if median < MOST_COUNTS and depth_spread(values) > (SLIGHT_DEPTH if whole else GROSS_DEPTH):
            return "counts"
        return "log" if skewed or top >= 30 * median else "linear"
    # Copy number gathers near the ploidy, whatever a few amplifications reach.
    narrow = upper <= 3 * median and np.mean(seen == 0) < 0.1 and (whole or not skewed)
    if 1 <= median <= 8 and (narrow or (whole and _share_at_median(values) > AT_PLOIDY)):
        return "linear"
    # The burden of a few hypermutated tumours is no depth.
    if whole and np.median(peaks) <= MOST_MUTATIONS and n_samples < MANY_CELLS:
        return "linear"
    # Estimated counts are whole where reads map uniquely. A few mixed measures may have whole columns too.
    if whole or (values.shape[1] >= 10 and (positive == 1).any() and mostly_whole(positive, ESTIMATED_SHARE)):
        # Chromatin peaks seldom count high, but higher than genotypes.
        sparse = median == 0 and top >= 5 and n_samples >= MANY_CELLS
        if sparse or top >= max(LARGEST_LOGARITHM, 30 * median):
            return "counts"
        # Percentages are no counts.
        return "counts" if tail >= 8 and top != 100 and depth_spread(values) > SLIGHT_DEPTH else "linear"
    # Counts are fitted with a pseudo-count of 1, which would flatten small amounts. Percentages overshoot.
    if (skewed or tail > 200) and np.median(positive) >= 5 and depth_spread(values) > CLEAR_DEPTH:
        return "counts"
    return "log" if skewed else "linear"


def depth_spread(values: np.ndarray, sure: float = 0.6) -> float:
    """The standard deviation of a log factor that a sample's features share, and that its total follows.

    Each half of the features measures the factor, so the covariance of the two is its variance.
    """
    values = np.maximum(_thinned(values), 0).astype(float)
    seen = ~np.isnan(values)
    values = np.where(seen, values, 0)
    means = values.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    # The better measured half of the features, or all those of a small panel.
    used = np.flatnonzero((means >= np.median(means) * (len(means) > SMALL_PANEL)) & (means > 0))
    if len(used) < 4 or len(values) < FEWEST_PATIENTS:
        return 0.0
    # Roots keep a few high features from speaking for all.
    levels = [
        np.square(
            np.sqrt(values[:, half] / means[half]).sum(axis=1) / np.maximum(seen[:, half].sum(axis=1), 1)
        )
        for half in (used[::2], used[1::2])
    ]
    logs = np.log(np.array([*levels, values.sum(axis=1) / np.maximum(seen @ means, 1e-30)]) + 1e-3)
    covariance = np.cov(logs.clip(*np.quantile(logs, [0.05, 0.95], axis=1, keepdims=True)))
    sd = np.sqrt(covariance.diagonal()) + 1e-12
    r = covariance / np.outer(sd, sd)
    shared = r[0, 1] > np.clip(4 / np.sqrt(len(values)), 0.4, 0.7) and r[2, :2].mean() > sure
    return float(min(np.sqrt(covariance[0, 1]), sd[2])) if shared else 0.0


def _thinned(values: np.ndarray) -> np.ndarray:
    """Samples are taken evenly by their totals, so that their order does not matter."""
    values = values[:, :: -(-values.shape[1] // MOST_COLUMNS)]
    return values[np.argsort(np.nansum(values, axis=1))[:: -(-len(values) // MOST_ROWS)]]


def _share_at_median(values: np.ndarray) -> float:
    """How many of the usual sample's values equal its median."""
    values = _thinned(values)
    at_median = values == np.nanmedian(values, axis=1, keepdims=True)
    return float(np.median(at_median.sum(axis=1) / (~np.isnan(values)).sum(axis=1)))


def _smallest(seen: np.ndarray) -> np.ndarray:
    """The values just above the floor, where rounding blurs counts least. Whole ones would prove nothing."""
    above = np.sort(seen[(seen > seen.min()) & (seen != np.round(seen))]).astype(float)
    return above[: max(200, len(above) // 5)]


def _on_lattice(smallest: np.ndarray, kind: str, pseudo: float) -> float:
    counts = TRANSFORMS[kind].undone(smallest) - pseudo
    whole = (np.abs(counts - counts.round()) < NEARLY_WHOLE) & (counts > 0.5) & (counts < 1e5)
    # One or two values may be whole by chance, however often they repeat.
    return (
        float(whole.mean()) if whole.any() and (whole.all() or len(np.unique(smallest[whole])) > 2) else 0.0
    )


def mostly_whole(values: np.ndarray, share: float = WHOLE_SHARE) -> bool:
    return bool(np.mean(values == np.round(values)) >= share)
