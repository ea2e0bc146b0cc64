"""Samples that stand out within one omic."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from .problems import Problem
from .profiles import Profiles

FEWEST_SAMPLES, FEWEST_FEATURES = 12, 20
# An outlier is so many robust standard deviations out, and so many times as far as the typical sample.
OUTLYING, FAR = 4.0, 2.0


def outliers(name: str, omic: Profiles, samples: pd.Index) -> Iterator[Problem]:
    """Samples far from the cohort's centre, by the mean absolute z-score, which a few features cannot sway."""
    if len(omic.rows) < FEWEST_SAMPLES or len(omic.features) < FEWEST_FEATURES:
        return
    measured = np.count_nonzero(~np.isnan(omic.scores), axis=1)
    judged = measured >= FEWEST_FEATURES
    if judged.sum() < FEWEST_SAMPLES:
        return
    distance = np.log(np.maximum(np.nansum(np.abs(omic.scores), axis=1)[judged] / measured[judged], 1e-6))
    distance -= np.median(distance)
    z = distance / max(median_abs_deviation(distance, scale="normal"), 0.02)
    for k in np.flatnonzero((z > OUTLYING) & (distance > np.log(FAR))):
        note = f"{np.exp(distance[k]):.1f} times as far from the centre as the typical sample"
        yield Problem(samples[omic.rows[judged][k]], name, "outlier", None, z[k], note)
