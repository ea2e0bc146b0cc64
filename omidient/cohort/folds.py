"""The one splitter: held-out samples that are like the rest, with each subject's samples kept together."""

from collections.abc import Sequence

import numpy as np

from ..wording import InputError, Option
from .subjects import has_repeats, is_constant_within


def stratified_folds(
    n_samples: int,
    n_folds: int,
    seed: int,
    *,
    strata: Sequence[np.ndarray] = (),
    subjects: np.ndarray | None = None,
) -> list[np.ndarray]:
    """A mask for each fold. Subjects are sorted by `strata`, last key first, and go to the folds in turn.

    >>> classes = np.array([0, 0, 0, 0, 1, 1])
    >>> [classes[fold].tolist() for fold in stratified_folds(6, 2, seed=0, strata=[classes])]
    [[0, 0, 1], [0, 0, 1]]
    """
    ranks = _stratified_ranks(n_samples, seed, strata, subjects)
    if (n_subjects := ranks.max(initial=-1) + 1) < n_folds:
        raise InputError(f"{n_subjects} subjects cannot fill {n_folds} folds. Lower ", Option("n_folds"), ".")
    return [ranks % n_folds == number for number in range(n_folds)]


def stratified_holdout(
    n_samples: int,
    n_held: int,
    seed: int,
    *,
    strata: Sequence[np.ndarray],
    subjects: np.ndarray | None = None,
) -> np.ndarray:
    """A mask of about `n_held` samples: whole subjects, evenly spaced in the order of `strata`."""
    ranks = _stratified_ranks(n_samples, seed, strata, subjects)
    n_subjects = ranks.max() + 1
    n_held = round(n_held * n_subjects / n_samples)
    return np.isin(ranks, np.arange(n_held) * n_subjects // max(1, n_held))


def shuffled(
    values: np.ndarray, count: int, rng: np.random.Generator, subjects: np.ndarray | None
) -> np.ndarray:
    """`count` rows of `values` as they might be by chance. Whole subjects trade theirs.

    Values that differ within a subject go to a subject with as many samples, in any order.

    >>> np.unique(shuffled(np.array([1, 1, 2]), 20, np.random.default_rng(0), np.array([0, 0, 1])), axis=0)
    array([[1, 1, 2],
           [2, 2, 1]])
    """
    if subjects is None or not has_repeats(subjects):
        return rng.permuted(np.tile(values, (count, 1)), axis=1)
    _, first, subject, sizes = np.unique(subjects, return_index=True, return_inverse=True, return_counts=True)
    if is_constant_within(values, subjects):
        return shuffled(values[first], count, rng, None)[:, subject]
    result, order = np.empty((count, len(values)), values.dtype), np.argsort(subject, kind="stable")
    for size in np.unique(sizes):
        rows = order[sizes[subject[order]] == size].reshape(-1, size)
        result[:, rows] = rng.permuted(values[rows][shuffled(np.arange(len(rows)), count, rng, None)], axis=2)
    return result


def _stratified_ranks(
    n_samples: int, seed: int, strata: Sequence[np.ndarray], subjects: np.ndarray | None
) -> np.ndarray:
    subjects = np.arange(n_samples) if subjects is None else subjects
    _, first, subject = np.unique(subjects, return_index=True, return_inverse=True)
    keys = [np.random.default_rng(seed).random(len(first)), *(key[first] for key in strata)]
    return np.lexsort(keys).argsort()[subject]
