"""Taking back the noise that a correction adds to the differences that it keeps.

Where kept classes are spread unevenly over the batches, their differences are estimated with more noise,
by the variance inflation factor. limma writes that noise into every feature along the same labels, and over
thousands of features it adds up to clusters (Nygaard, Rodland and Hovig, 2016).
"""

import numpy as np
from scipy import stats
from scipy.linalg import orth

from ...cohort import blocks
from ...stats.pvalues import FDR, adjusted

# Gaps can leave a feature without some batch or class.
RIDGE = 1e-10


def deflate(corrected: np.ndarray, kept: np.ndarray, removed: np.ndarray) -> None:
    """Shrink, in place, the kept differences in `corrected` (samples x features) that may be noise.

    Along a kept contrast with inflation v, a feature's effect has the variance (s + v) * noise, where s is
    the signal. Without batches it would be (s + 1) * noise, so it is scaled by sqrt((s + 1) / (s + v)).
    s is pooled over the features that do not differ significantly. Those that do keep limma's result.
    """
    contrasts, batches = orth(kept - kept.mean(axis=0), 1e-7), orth(removed, 1e-7)
    beyond = contrasts - batches @ (batches.T @ contrasts)
    # Turned so that the contrasts' estimates are independent.
    precision, turn = np.linalg.eigh(beyond.T @ beyond)
    if not len(precision):
        return
    contrasts = contrasts @ turn
    plain = np.column_stack([contrasts, np.full(len(kept), len(kept) ** -0.5)])
    columns = blocks(corrected.shape[1], len(corrected) + (plain.shape[1] + batches.shape[1]) ** 2)
    parts = [_effects(corrected[:, block], plain, batches) for block in columns]
    effects, pvalues, inflation = np.concatenate(parts, axis=2)
    for contrast, effect, pvalue, v in zip(contrasts.T, effects, pvalues, inflation, strict=True):
        if not (doubtful := adjusted(pvalue) > FDR).any():
            continue
        # The mean square of a z-score is 1 + s / v.
        surplus = np.square(stats.norm.isf(pvalue[doubtful] / 2)).mean() - 1
        signal = max(surplus, 0) / np.mean(1 / v[doubtful])
        excess = np.where(doubtful, effect * (1 - np.sqrt((signal + 1) / (signal + v))), 0)
        for block in columns:
            corrected[:, block] -= np.outer(contrast, excess[block])


def _effects(values: np.ndarray, plain: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Effects, their p-values and their inflation (3 x contrasts x features), over measured values.

    `plain` holds the contrasts and then the intercept.
    """
    seen, design, own = ~np.isnan(values), np.hstack([plain, batches]), plain.shape[1]
    values = np.where(seen, values, 0).astype(float)
    # X'X for each feature, or one for all if there are no gaps.
    weights = seen[:, :1] if seen.all() else seen
    grams = np.tensordot(weights.T.astype(float), design[:, :, None] * design[:, None], 1)
    grams += RIDGE * np.eye(design.shape[1])
    with_batches, without = np.linalg.inv(grams), np.linalg.inv(grams[:, :own, :own])
    # The batches are gone from the values, so the plain fit finds limma's effects and residuals.
    fitted = (without @ (values.T @ plain)[..., None])[..., 0].T
    df = np.maximum(seen.sum(axis=0) - design.shape[1], 1)
    noise = np.maximum(np.square(values - seen * (plain @ fitted)).sum(axis=0) / df, 1e-30)
    variance, least = (inverse.diagonal(axis1=1, axis2=2).T[: own - 1] for inverse in (with_batches, without))
    pvalues = 2 * stats.t.sf(np.abs(fitted[:-1]) / np.sqrt(noise * variance), df)
    # A feature that does not vary has nothing to test.
    pvalues[:, noise <= 1e-12 * np.square(values).mean(axis=0) + 1e-30] = np.nan
    return np.stack(np.broadcast_arrays(fitted[:-1], pvalues, variance / least))
