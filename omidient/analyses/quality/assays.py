"""Samples that stand out within one omic."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...cohort import Cohort
from ...cohort.blanks import failed_table
from ...cohort.repeats import repeated_pairs
from .problems import Problem
from .profiles import Profiles, unit_rows

FEWEST_SAMPLES, FEWEST_FEATURES = 12, 20
MOST_COMPONENTS = 15
# The correlation that no two tumours reach in so many features; more in an omic of few components.
IDENTICAL, IDENTICAL_IF_NARROW, WIDE, NARROW = 0.88, 0.97, 50, 8
# Samples that are unusual in a smaller share of the features must be outright copies.
LEAST_DIFFUSE, COPIED = 0.1, 0.999
# An outlier is so many robust standard deviations out, and so many times as far as nine samples in ten.
OUTLYING, FAR = 5.0, 1.7


def failures(cohort: Cohort) -> Iterator[Problem]:
    for sample, name in failed_table(cohort).to_numpy():
        yield Problem(
            sample, name, "failed", None, np.nan, "next to nothing was detected, so it counts as absent"
        )


def duplicates(cohort: Cohort, profiles: Mapping[str, Profiles], subjects: pd.Series) -> Iterator[Problem]:
    """Two tumours may be alike by chance in one omic. In two omics, or to this degree, they are not."""
    pairs = [
        (sample, partner, name, correlation)
        for name, omic in cohort.omics.items()
        if name in profiles
        for sample, partner, correlation in repeated_pairs(Cohort(cohort.samples, {name: omic})).to_numpy()
        if subjects[sample] != subjects[partner]
    ]
    n_omics = Counter(pair[:2] for pair in pairs)
    for sample, partner, name, correlation in pairs:
        omic = profiles[name]
        least = IDENTICAL if omic.breadth >= NARROW else IDENTICAL_IF_NARROW
        if not all(_is_diffuse(omic, cohort.samples == own) for own in (sample, partner)):
            least = COPIED
        if n_omics[sample, partner] > 1 or (correlation > least and len(omic.features) >= WIDE):
            yield Problem(sample, name, "duplicate", partner, correlation, "nearly identical to the partner")


def _is_diffuse(omic: Profiles, is_sample: np.ndarray) -> bool:
    """Whether a sample differs from the usual in many features. Two quiet genomes may share their one gain.

    The effective share of the features is mean(z^2)^2 / mean(z^4): a third for a Gaussian.
    """
    z = omic.scores[is_sample[omic.rows]]
    squares = np.square(z[~np.isnan(z)])
    return squares.sum() ** 2 > LEAST_DIFFUSE * len(squares) * np.square(squares).sum()


def outliers(name: str, omic: Profiles, samples: pd.Index) -> Iterator[Problem]:
    """Samples far from the centre, or from the leading components, along which sound ones differ too."""
    measured = ~np.isnan(omic.scores)
    judged = measured.sum(axis=1) >= FEWEST_FEATURES
    if judged.sum() < FEWEST_SAMPLES:
        return
    scores, measured = np.nan_to_num(omic.scores[judged]), measured[judged]
    axes = unit_rows(omic.spectrum[1][:, : min(MOST_COMPONENTS, min(scores.shape) // 6)].T @ omic.normal)
    # A few wild features cannot sway a mean of absolute values.
    sums = [np.abs(part).sum(axis=1, where=measured) for part in (scores, scores - scores @ axes.T @ axes)]
    distance = np.log(np.maximum(sums / measured.sum(axis=1), 1e-3))
    distance -= np.median(distance, axis=1, keepdims=True)
    # The spread of the upper side: where most genomes are quiet, the unstable ones are all far out.
    upper = np.quantile(distance, 0.9, axis=1, keepdims=True, method="lower")
    z = np.where(distance > upper + np.log(FAR), distance / np.maximum(upper / ndtri(0.9), 0.02), 0)
    for k in np.flatnonzero(z.max(axis=0) > OUTLYING):
        note = f"{np.exp(distance[:, k].max()):.1f} times as far from the others as the typical sample"
        yield Problem(samples[omic.rows[judged][k]], name, "outlier", None, z[:, k].max(), note)
