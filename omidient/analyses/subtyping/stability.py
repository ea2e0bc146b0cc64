"""How well each partition holds up when a third of the cohort is left out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...cohort.folds import stratified_folds
from ...jobs import run_jobs
from ...stats.contingency import adjusted_rand, cross_tables
from ...stats.kmeans import nearest, partitions
from .verdicts import fewest_members

N_FOLDS, N_ROUNDS = 3, 5
N_STARTS, N_STARTS_OF_RESAMPLE = 30, 4
# Every draw is fixed, so that the subtypes depend on the latent alone.
SEED = 0


@dataclass(frozen=True)
class Resamples:
    """By round and fold. The folds of a round leave out each sample in turn."""

    kept_rows: np.ndarray
    is_left_out: np.ndarray

    @classmethod
    def draw(cls, n_samples: int) -> Self:
        folds = np.array([stratified_folds(n_samples, N_FOLDS, SEED + turn) for turn in range(N_ROUNDS)])
        # `partitions` takes sets of one size, so some go without one more sample.
        return cls(folds.argsort(axis=2, kind="stable")[..., : (~folds).sum(axis=2).min()], folds)


@dataclass(frozen=True)
class Candidate:
    """A partition, largest subtype first, and what each resample makes of it."""

    # Those of the whole cohort, then their matches in each resample: (1 + resamples) x k x dimensions.
    centres: np.ndarray
    labels: np.ndarray
    # Every sample's subtype by each resample's centres: rounds x folds x samples.
    relabelled: np.ndarray
    # Each subtype's mean Jaccard index with its match.
    jaccard: np.ndarray
    # The mean adjusted Rand index between two folds of a round, and that of a cohort without clusters.
    stability: float
    null_stability: float

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.jaccard))


def candidates(points: np.ndarray, resamples: Resamples, max_k: int) -> dict[int, Candidate]:
    """A partition for each k from 2 up."""
    clusterless = _without_clusters(points)
    folds = points[np.concatenate(resamples.kept_rows)], clusterless[resamples.kept_rows[0]]
    jobs = [(points[None], N_STARTS), *((sets, N_STARTS_OF_RESAMPLE) for sets in folds)]
    whole, resampled, null = run_jobs(_cluster, [(*job, range(2, max_k + 1), len(points)) for job in jobs])
    return {
        k: _candidate(points, whole[k][0], resampled[k], _agreement(nearest(clusterless, null[k]), k))
        for k in whole
    }


def jaccard_in(points: np.ndarray, resamples: Resamples, labels: np.ndarray, k: int) -> np.ndarray:
    """Each subtype's mean Jaccard index with its best match in resamples of another latent of the samples.

    k - 1 clusters count too: where a rare subtype is lost, k of them would have to halve a sound one.
    """
    sets = points[np.concatenate(resamples.kept_rows)]
    found = _cluster(sets, N_STARTS_OF_RESAMPLE, range(max(2, k - 1), k + 1), len(points))
    tables = [_jaccard(labels, nearest(points, centres), k) for centres in found.values()]
    return np.max(tables, axis=(0, 3)).mean(axis=0)


def _cluster(sets: np.ndarray, n_starts: int, sizes: range, n_samples: int) -> dict[int, np.ndarray]:
    # A resample may by chance keep only half of a small subtype.
    least = fewest_members(n_samples) / (1 if sets.shape[1] == n_samples else 2)
    return partitions(sets, sizes, n_starts, least, np.random.default_rng(SEED))


def _candidate(points: np.ndarray, centres: np.ndarray, resampled: np.ndarray, null: float) -> Candidate:
    k = len(centres)
    centres = centres[np.argsort(-np.bincount(nearest(points, centres), minlength=k), kind="stable")]
    labels = nearest(points, centres)
    tables = _jaccard(labels, nearest(points, resampled), k)
    matches = np.stack([linear_sum_assignment(table, maximize=True)[1] for table in tables])[..., None]
    jaccard = np.take_along_axis(tables, matches, axis=2).mean(axis=(0, 2))
    resampled = np.take_along_axis(resampled, matches, axis=1)
    relabelled = nearest(points, resampled).reshape(-1, N_FOLDS, len(points))
    all_centres = np.concatenate([centres[None], resampled])
    return Candidate(all_centres, labels, relabelled, jaccard, _agreement(relabelled, k), null)


def _jaccard(labels: np.ndarray, others: np.ndarray, k: int) -> np.ndarray:
    """Of each subtype with each cluster of the `others` (partitions x samples): partitions x k x k."""
    common = cross_tables(labels, others, k)
    return common / np.maximum(common.sum(1, keepdims=True) + common.sum(2, keepdims=True) - common, 1)


def _agreement(by_fold: np.ndarray, k: int) -> float:
    return float(adjusted_rand(cross_tables(by_fold, np.roll(by_fold, 1, axis=-2), k)).mean())


def _without_clusters(points: np.ndarray) -> np.ndarray:
    """As many points, from one Gaussian with their covariance."""
    root = np.linalg.qr(points - points.mean(axis=0), mode="r") / np.sqrt(len(points))
    return np.random.default_rng(SEED).standard_normal((len(points), len(root))) @ root
