"""The dense part: ridge regressions, for a signal to which many features each add a little.

Each is one Newton step from the fit of the covariates alone. With scores s, curvatures H and a prior variance
V for each feature, b = V X' (X V X' + penalty / H)^-1 s / H. Its size is left to the stack.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import linalg

from .design import Design

# A feature's prior variance is its squared covariance with the outcome, to a power: 0 is plain ridge. The
# higher the power, the fewer features have enough of the variance to count.
MOST_BY_POWER = {0: None, 1: 1000, 2: 300}
# Relative to the prior variance of a sample's predictor.
PENALTIES, OMIC_PENALTIES = (0.15, 0.8, 4.0), (0.7,)
# No system of equations is larger.
LARGEST_SYSTEM = 2000


def relevance(x: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each term's squared covariance with the `scores` (columns x samples), all columns alike."""
    units = scores / np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-300)
    return np.square(x @ units.T.astype(np.float32)).sum(axis=1)


def strongest(sizes: np.ndarray, most: int | None) -> np.ndarray:
    """The positions of the `most` largest, in rising order."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def prior_shares(of_powers: Sequence[float], of_omics: float, n_omics: int) -> np.ndarray:
    """Deal out shares to the members of `ridge_fits`."""
    alone = np.full(n_omics if n_omics > 1 else 0, of_omics / n_omics)
    return np.r_[np.repeat(of_powers, len(PENALTIES)) / len(PENALTIES), alone]


def ridge_fits(design: Design, scores: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Members x columns x terms: all omics at each power and penalty, then each omic alone."""
    first, root = design.edges[1], np.sqrt(curvature / curvature.mean()).astype(np.float32)
    x, response = design.beyond_covariates(root), scores / root
    edges, response = design.edges[1:] - first, (response / (response.std() or 1)).astype(np.float32)
    # Midway between equal features and equal omics.
    balance = np.repeat(np.maximum(np.diff(edges), 1) ** -0.5, np.diff(edges))
    signal = relevance(x, response).astype(float)
    members = [_ridge(x, response, balance * signal**p, most, PENALTIES) for p, most in MOST_BY_POWER.items()]
    for start, end in pairwise(edges if len(edges) > 2 else ()):
        own = np.zeros(len(x))
        own[start:end] = signal[start:end]
        members.append(_ridge(x, response, own, MOST_BY_POWER[1], OMIC_PENALTIES))
    return np.pad(np.concatenate(members), [(0, 0), (0, 0), (first, 0)])


def _ridge(
    x: np.ndarray, response: np.ndarray, variance: np.ndarray, most: int | None, penalties: tuple[float, ...]
) -> np.ndarray:
    """Penalties x columns x terms, through the samples' or the terms' Gram matrix, whichever is smaller."""
    n, fits = x.shape[1], np.zeros((len(penalties), len(response), len(x)), np.float32)
    if n > LARGEST_SYSTEM and most is None:
        most, order = LARGEST_SYSTEM, relevance(x, response)
    else:
        order = variance
    used = strongest(order, most)
    if not len(used := used[variance[used] > 1e-12 * variance.max(initial=0)]):
        return fits
    root = np.sqrt(variance[used] / variance[used].sum()).astype(np.float32)
    scaled, by_sample = x[used] * root[:, None], n < len(used)
    gram, right = (scaled.T @ scaled, response.T) if by_sample else (scaled @ scaled.T, scaled @ response.T)
    # In a large cohort the penalty must still outweigh the rounding of the Gram matrix.
    unit = np.trace(gram) / min(n, LARGEST_SYSTEM) + 1e-12
    for fit, penalty in zip(fits, penalties, strict=True):
        system = gram.copy()
        system.flat[:: len(gram) + 1] += penalty * unit
        factor = linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        solution = linalg.cho_solve(factor, right, check_finite=False)
        fit[:, used] = (scaled @ solution if by_sample else solution).T * root
    return fits
