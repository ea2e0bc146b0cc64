"""Whether a gene set follows a dimension from sample to sample.

Shuffling genes takes them to be independent, so a co-expressed set stands out in almost any ranking. Here the
samples are the replicates. A set is a finding only if it passes both tests.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse, special

from ...cohort import blocks
from ...cohort.subjects import has_repeats, renumbered
from .ranking import Target, correlate

# In mean absolute deviations: 2.4 standard deviations of a normal score.
WINSOR = 3


def set_scores(membership: sparse.csc_array, genes: Iterable[np.ndarray]) -> np.ndarray:
    """Each set's mean z-score in each sample, less that of all genes: samples x sets.

    `membership` is sets x genes, and `genes` are blocks of samples x genes. Subtracting the mean of all genes
    takes out what moves them all, such as a sample's quality, which would otherwise hide most sets.
    """
    start, sums, total = 0, np.zeros(()), np.zeros(())
    for block in genes:
        seen = ~np.isnan(block)
        z = np.where(seen, block, 0).astype(np.float64)
        z = (z - z.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)) * seen
        z /= np.maximum(np.linalg.norm(z, axis=0), 1e-30)
        sums = sums + membership[:, start : start + z.shape[1]] @ z.T
        start, total = start + z.shape[1], total + z.sum(axis=1)
    return (sums / membership.sum(axis=1)[:, None] - total / start).T


def of_targets(targets: Sequence[Target], scores: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Two-sided p-values of the correlations (targets x sets), with the signs of those."""
    # Without this, one wild sample in a small class makes a set significant.
    for columns in blocks(scores.shape[1], len(scores)):
        deviations = scores[:, columns] - np.median(scores[:, columns], axis=0)
        limit = WINSOR * np.abs(deviations).mean(axis=0)
        scores[:, columns] = deviations.clip(-limit, limit)
    r = np.nan_to_num(correlate(targets, scores.round(12)))
    sizes = np.broadcast_arrays(*(_effective_size(target.values, scores, subjects) for target in targets))
    df = np.maximum(np.array(sizes) - 2, 1)
    return np.copysign(special.betainc(df / 2, 0.5, (1 - r**2).clip(0)), r)


def _effective_size(values: np.ndarray, scores: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """The number of independent samples that would give each correlation its variance.

    With c the sum of products over pairs of one subject's samples, in a centred column of length 1:

    n / (1 + c(values) c(scores) n / number of such pairs)
    """
    known = np.isfinite(values)
    if not has_repeats(subjects[known]):
        return np.array([known.sum()])
    whose, both = renumbered(subjects[known]), np.column_stack([values[known], scores[known]])
    both -= both.mean(axis=0)
    both /= np.maximum(np.linalg.norm(both, axis=0), 1e-30)
    sums = sparse.csr_array((np.ones(n := len(whose)), (whose, np.arange(n)))) @ both
    c, n_pairs = np.square(sums).sum(axis=0) - 1, np.square(np.bincount(whose)).sum() - n
    return n / np.maximum(1 + c[0] * c[1:] * n / n_pairs, 1)


def of_statistics(z: np.ndarray, membership: sparse.csc_array, scores: np.ndarray) -> np.ndarray:
    """The same from the genes' z-statistics alone (lists x genes), as in camera (Wu and Smyth 2012).

    With w the weights of a set's score, and R the correlations of the genes, w'z has variance w'Rw when there
    is nothing to find. That is the sum of squares of the set's scores.
    """
    centred = np.nan_to_num(z - np.nanmean(z, axis=1, keepdims=True))
    shift = (membership @ centred.T).T / membership.sum(axis=1)
    shift /= np.maximum(np.linalg.norm(scores, axis=0), 1e-6)
    return np.copysign(2 * special.ndtr(-np.abs(shift)), shift)
