"""Cross-validated k-NN. The neighbours are found once, and then score any number of labellings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..cohort.folds import shuffled, stratified_folds
from ..cohort.subjects import has_repeats
from ..stats.contingency import cross_tables, f1_scores, recalls
from ..wording import NotApplicableError

N_FOLDS = 5


def folds_by_class(codes: np.ndarray, seed: int, subjects: np.ndarray | None = None) -> list[np.ndarray]:
    """The rows of each fold."""
    subjects = np.arange(len(codes)) if subjects is None else subjects
    sizes = np.bincount(np.unique([codes, subjects], axis=1)[0])
    if np.count_nonzero(sizes) < 2 or sizes.max() < N_FOLDS:
        unit = "subjects" if has_repeats(subjects) else "samples"
        raise NotApplicableError(
            f"Scoring needs two or more classes, one with at least {N_FOLDS} {unit}, but the labelled "
            f"{unit} with a latent make classes of {sizes[sizes > 0].tolist()}. Label more {unit}."
        )
    folds = stratified_folds(len(codes), N_FOLDS, seed, strata=[codes], subjects=subjects)
    return [np.flatnonzero(fold) for fold in folds]


@dataclass(frozen=True)
class Neighbours:
    """For each sample, the `nearest` ones outside its own fold."""

    folds: list[np.ndarray]
    nearest: np.ndarray

    @classmethod
    def find(cls, points: np.ndarray, folds: list[np.ndarray], n_neighbors: int) -> Self:
        if n_neighbors > (most := len(points) - max(map(len, folds))):
            raise NotApplicableError(
                f"{n_neighbors} neighbours are too many: a training fold has only {most} samples."
            )
        nearest = np.empty((len(points), n_neighbors), int)
        for test in folds:
            train = np.delete(np.arange(len(points)), test)
            # A tree search resets the warning filters, which the other threads of a job share.
            search = NearestNeighbors(n_neighbors=n_neighbors, algorithm="brute").fit(points[train])
            nearest[test] = train[search.kneighbors(points[test], return_distance=False)]
        return cls(folds, nearest)

    def score(self, codes: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """For each labelling (a row of `codes`): means over the folds, and each class's scores over all."""
        tables, votes = (
            np.stack(part) for part in zip(*(self._tally(codes, f) for f in self.folds), strict=True)
        )
        overall = {
            "knn_accuracy": (np.trace(tables, axis1=2, axis2=3) / tables.sum(axis=(2, 3))).mean(axis=0),
            "macro_f1": _mean(_mean(f1_scores(tables), axis=2), axis=0),
            "auc_roc": _mean(_mean(_auc(votes), axis=2), axis=0),
        }
        pooled = tables.sum(axis=0)
        return overall, {
            "recall": recalls(pooled),
            "f1": f1_scores(pooled),
            "auc_roc": _auc(votes.sum(axis=0)),
        }

    def accuracy(self, codes: np.ndarray) -> float:
        """The `knn_accuracy` of one labelling, without the cost of the other scores."""
        votes = np.eye(codes.max() + 1)[codes[self.nearest]].sum(axis=1)
        right = votes.argmax(axis=1) == codes
        return float(np.mean([right[fold].mean() for fold in self.folds]))

    def _tally(self, codes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Confusion tables; and for each class, outsiders and members counted by their votes for it."""
        classes, truth = np.arange(codes.max() + 1), codes[:, rows]
        votes = np.zeros((*truth.shape, len(classes)), np.int32)
        for neighbour in self.nearest[rows].T:
            votes += codes[:, neighbour, None] == classes
        shape = len(codes), len(classes), 2, self.nearest.shape[1] + 1
        cells = np.arange(len(codes))[:, None, None] * len(classes) + classes
        cells = (2 * cells + (truth[..., None] == classes)) * shape[3] + votes
        counts = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
        return cross_tables(truth, votes.argmax(axis=2), len(classes)), counts


def _auc(votes: np.ndarray) -> np.ndarray:
    outsiders, members = np.moveaxis(votes, -2, 0)
    wins = (members * (outsiders.cumsum(axis=-1) - outsiders / 2)).sum(axis=-1)
    pairs = members.sum(axis=-1) * outsiders.sum(axis=-1)
    return wins / np.where(pairs > 0, pairs, np.nan)


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean of what is not NaN, without numpy's warning where that is nothing."""
    return np.ma.masked_invalid(values).mean(axis=axis).filled(np.nan)


def shuffle_within(
    folds: list[np.ndarray],
    codes: np.ndarray,
    count: int,
    seed: list[int],
    subjects: np.ndarray | None = None,
) -> np.ndarray:
    """`count` labellings that leave each fold its mix of classes, as the stratified folds have it."""
    rng, labellings = np.random.default_rng(seed), np.tile(codes, (count, 1))
    for rows in folds:
        labellings[:, rows] = shuffled(codes[rows], count, rng, None if subjects is None else subjects[rows])
    return labellings
