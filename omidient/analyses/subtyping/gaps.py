"""Whether a gap parts a subtype from its neighbours, judged on samples that did not place the border."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from ...stats.kmeans import excess_distances
from .stability import Candidate, Resamples

N_NEIGHBOURS = 3
# A gap is at most half as dense as the thinner of its two sides, and unlikely to be so by chance.
GAP_OVERLAP, GAP_PVALUE = 0.5, 0.05
# A dip is a hint of a gap: enough to guide the choice of k, but no verdict.
DIP_OVERLAP, DIP_PVALUE = 0.8, 0.2
# Where a gap is looked for, on the way from one subtype's median to the other's.
WINDOWS = np.array([(1 / 3, 2 / 3), (0.2, 0.8), (0.1, 0.9), (0.2, 0.5), (0.5, 0.8)]).T
# A subtype's own density is taken without this share of it at either end.
TAIL = 0.15
NO_GAP = 1.0, 1.0


class Borders(NamedTuple):
    """For each subtype, at the worst of its borders with its nearest neighbours."""

    pvalue: np.ndarray
    overlap: np.ndarray

    @property
    def has_gap(self) -> np.ndarray:
        return (self.pvalue < GAP_PVALUE) & (self.overlap < GAP_OVERLAP)

    @property
    def has_dip(self) -> np.ndarray:
        return (self.pvalue < DIP_PVALUE) & (self.overlap < DIP_OVERLAP)


def borders(points: np.ndarray, found: Candidate, resamples: Resamples) -> Borders:
    distances, labels = _held_out(points, found, resamples)

    @cache
    def between(a: int, b: int) -> np.ndarray:
        # A difference of squared distances is a position on the line through the two centres.
        lines = distances[..., a] - distances[..., b]
        rounds = [_valley(line[own == a], line[own == b]) for line, own in zip(lines, labels, strict=True)]
        return np.sort(rounds, axis=0)[len(rounds) // 2]

    centres = found.centres[0] - found.centres[0].mean(axis=0)
    by_nearness = excess_distances(centres, centres).argsort(axis=1, kind="stable")
    worst = [
        np.max([between(min(a, b), max(a, b)) for b in others[others != a][:N_NEIGHBOURS]], axis=0)
        for a, others in enumerate(by_nearness)
    ]
    return Borders(*np.transpose(worst))


def _held_out(points: np.ndarray, found: Candidate, resamples: Resamples) -> tuple[np.ndarray, np.ndarray]:
    """By the fold that left a sample out: its distances (rounds x samples x k) and its subtype."""
    n_rounds, n_folds, n_samples = found.relabelled.shape
    k, points = len(found.jaccard), points - points.mean(axis=0)
    distances, labels = np.zeros((n_rounds, n_samples, k)), np.zeros((n_rounds, n_samples), int)
    for turn, fold in np.ndindex(n_rounds, n_folds):
        kept, left_out = resamples.kept_rows[turn, fold], resamples.is_left_out[turn, fold]
        members = np.eye(k)[found.relabelled[turn, fold, kept]]
        centres = members.T @ points[kept] / np.maximum(members.sum(axis=0), 1)[:, None]
        distances[turn, left_out] = excess_distances(points[left_out], centres)
        labels[turn, left_out] = found.relabelled[turn, fold][left_out]
    return distances, labels


def _valley(left: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """The p-value and overlap of the emptiest window between two groups on a line.

    On a continuum with one peak, a window is at least as dense as one of its sides. So with n samples in a
    window of width w, and m in a side of width v, both sides must reject n ~ Binomial(n + m, w / (w + v)).
    The overlap is (n / w) / (m / v), for the thinner side.
    """
    if min(len(left), len(right)) < 3:
        return NO_GAP
    left, right = np.sort(left), np.sort(right)
    start, span = left[len(left) // 2], right[len(right) // 2] - left[len(left) // 2]
    if span <= 0:
        return NO_GAP
    edges = start + span * WINDOWS
    inside = np.diff(left.searchsorted(edges) + right.searchsorted(edges), axis=0)[0]
    width, pvalues, overlaps = edges[1] - edges[0], [], []
    for side in left, right:
        cut = int(TAIL * len(side))
        count, extent = len(side) - 2 * cut - 1, side[-1 - cut] - side[cut] + 1e-9 * span
        pvalues.append(bdtr(inside, inside + count, width / (width + extent)))
        overlaps.append(inside / width / (count / extent))
    best = np.maximum(*pvalues).argmin()
    return np.maximum(*pvalues)[best], np.maximum(*overlaps)[best]
