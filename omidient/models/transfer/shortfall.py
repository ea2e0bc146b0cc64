"""How far the latent from some of the omics lies from the one that all of them give.

latent of all = offset + slope x latent of some + an error, whose covariance is measured in training
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from ...cohort import Cohort

LEAST_SAMPLES, MOST_SAMPLES = 10, 300
# Of more omics than this, only each alone and all but each are measured.
MOST_FOR_EVERY_SET = 3
# Errors are larger in new patients than in training, by so many times dimensions over patients.
OPTIMISM = 2


@dataclass(frozen=True)
class Shortfall:
    # Sets x omics; the first set is empty.
    given: np.ndarray
    slopes: np.ndarray
    # For each set: the offset, and then rows whose sums of products are the error's covariance.
    errors: np.ndarray

    @classmethod
    def learn(cls, cohort: Cohort, embed: Callable[[Cohort], np.ndarray]) -> Self | None:
        """From the training samples that have the most omics; None if there are too few."""
        present = np.array([omic.present for omic in cohort.omics.values()]).T
        if len(present) < LEAST_SAMPLES:
            return None
        counts = present.sum(axis=1)
        rows = spaced(np.flatnonzero(counts >= np.sort(counts)[-LEAST_SAMPLES]), MOST_SAMPLES)
        samples, sets = cohort.take(rows), []
        whole = embed(samples).astype(float)
        inflation = 1 + OPTIMISM * whole.shape[1] / len(present)
        for given in _sets(len(cohort.omics)):
            if (has := present[rows][:, given].all(axis=1)).sum() >= LEAST_SAMPLES:
                part = embed(_only(samples.take(has), given)) if given.any() else np.zeros_like(whole)
                sets.append((given, *_regression(whole[has], part, inflation)))
        return cls(*map(np.array, zip(*sets, strict=True)))

    def of(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's best set, or -1 for all omics, and the share of the variance that its gaps lose."""
        # Unexplained variance, as a share of the whole.
        left = np.square(self.errors[:, 1:]).sum(axis=(1, 2))
        left /= left[0] + 1e-12
        within = (shares == 0) @ self.given.T == 0
        best = np.where((shares > 0).all(axis=1), -1, np.where(within, left, np.inf).argmin(axis=1))
        alone = self.given.sum(axis=1) == 1
        worth = (shares > 0) * (1e-3 + (1 - left[alone]).clip(0) @ self.given[alone])
        return best, (worth * (1 - shares)).sum(axis=1) / np.maximum(worth.sum(axis=1), 1e-12)

    def table(self, sets: np.ndarray) -> pd.DataFrame:
        """The offset and the error rows of these sets and of the empty one."""
        sets, (_, n_rows, width) = np.union1d(sets[sets >= 0], [0]), self.errors.shape
        table = pd.DataFrame(
            self.errors[sets].reshape(-1, width), columns=[f"dim_{i + 1}" for i in range(width)]
        )
        return table.assign(set=sets.repeat(n_rows), slope=self.slopes[sets].repeat(n_rows))


def spaced(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _sets(n_omics: int) -> np.ndarray:
    if n_omics <= MOST_FOR_EVERY_SET:
        return np.array(list(product([False, True], repeat=n_omics))[:-1])
    alone = np.eye(n_omics, dtype=bool)
    return np.vstack([np.zeros(n_omics, bool), alone, ~alone])


def _only(cohort: Cohort, given: np.ndarray) -> Cohort:
    nowhere = np.full(len(cohort.samples), -1)
    omics = {
        name: omic if kept else replace(omic, rows=nowhere, present=nowhere >= 0)
        for (name, omic), kept in zip(cohort.omics.items(), given, strict=True)
    }
    return replace(cohort, omics=omics)


def _regression(whole: np.ndarray, part: np.ndarray, inflation: float) -> tuple[float, np.ndarray]:
    x, y = part - part.mean(axis=0), whole - whole.mean(axis=0)
    slope = float((x * y).sum() / (np.square(x).sum() + 1e-12))
    errors = y - slope * x
    variances, axes = np.linalg.eigh(inflation * errors.T @ errors / len(errors))
    offset = whole.mean(axis=0) - slope * part.mean(axis=0)
    return slope, np.vstack([offset, (axes * np.sqrt(variances.clip(0))).T]).astype(np.float32)
