"""The one splitter: held-out samples that are like the rest, with each subject's samples kept together."""

from collections.abc import Sequence

import numpy as np

from ..wording import InputError, Option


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


def stratified_holdout(n_samples: int, n_held: int, seed: int, *, strata: Sequence[np.ndarray]) -> np.ndarray:
    """A mask of `n_held` samples, evenly spaced in the order of `strata`."""
    places = np.arange(n_held) * n_samples // max(1, n_held)
    return np.isin(_stratified_ranks(n_samples, seed, strata, None), places)


def _stratified_ranks(
    n_samples: int, seed: int, strata: Sequence[np.ndarray], subjects: np.ndarray | None
) -> np.ndarray:
    subjects = np.arange(n_samples) if subjects is None else subjects
    _, first, subject = np.unique(subjects, return_index=True, return_inverse=True)
    keys = [np.random.default_rng(seed).random(len(first)), *(key[first] for key in strata)]
    return np.lexsort(keys).argsort()[subject]
