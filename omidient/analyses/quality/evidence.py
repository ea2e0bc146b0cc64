"""From measures of likeness to the log likelihood ratio that two samples are of one patient."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .likeness import Pair

# The share of labels that a calibration allows to be wrong.
WRONG = 0.05
# How many strangers each sample is set against: the most alike, and as many others.
RIVALS = 12
# The prior standard deviation of a measure's weight, for a measure in standard deviations of strangers.
WIDEST_WEIGHT = 4.0


@dataclass(frozen=True)
class Evidence:
    """`between[a, b][i, j]` is for sample i's omic a and sample j's omic b; 0 if either is lacking."""

    between: dict[tuple[str, str], np.ndarray]
    subjects: np.ndarray

    @classmethod
    def weigh(cls, pairs: Mapping[tuple[str, str], Pair], subjects: np.ndarray) -> Self:
        between = {}
        for (a, b), pair in pairs.items():
            between[a, b] = np.zeros((len(subjects),) * 2, np.float32)
            between[a, b][np.ix_(pair.first.rows, pair.second.rows)] = _log_ratios(pair, subjects)
            # Any sample of its subject vouches for a label.
            among_kin = np.where(subjects[:, None] == subjects, between[a, b], -np.inf)
            np.fill_diagonal(between[a, b], np.maximum(among_kin.max(axis=0), among_kin.max(axis=1)))
            between[b, a] = between[a, b].T
        return cls(between, subjects)

    def without(self, omics: set[str]) -> Self:
        return type(self)({pair: r for pair, r in self.between.items() if not omics & {*pair}}, self.subjects)

    @property
    def omics(self) -> list[str]:
        return sorted({name for name, _ in self.between})

    def against_others(self, omic: str, rows: np.ndarray) -> np.ndarray:
        """For sample i's `omic` and all the other omics of sample j. What these repeat counts once."""
        parts = np.stack([ratios for (name, _), ratios in self.between.items() if name == omic])
        if len(parts) == 1:
            return parts[0]
        weights = _calibrate(parts, rows, rows, self.subjects[rows], [(0, 1)] * len(parts) + [(0, 0)])
        return np.tensordot(weights[:-1], parts, 1)

    def of_third_omics(self, omic: str, other: str, sample: int, source: int) -> float:
        """For `sample`'s `omic` and the omics of `source` other than these two."""
        thirds = (ratios for (a, b), ratios in self.between.items() if a == omic and b != other)
        return float(sum(ratios[sample, source] for ratios in thirds))


def _log_ratios(pair: Pair, subjects: np.ndarray) -> np.ndarray:
    (a, b), measures = pair.shared, pair.measures()
    measures -= measures.mean(axis=(1, 2), keepdims=True)
    measures /= np.maximum(measures.std(axis=(1, 2), keepdims=True), 1e-9)
    bounds = [(0, np.inf)] * len(measures) + [(-np.inf, np.inf)]
    weights = _calibrate(measures, a, b, subjects[pair.first.rows[a]], bounds)
    return np.tensordot(weights[:-1], measures, 1) + weights[-1]


def _calibrate(
    measures: np.ndarray, a: np.ndarray, b: np.ndarray, subjects: np.ndarray, bounds: list
) -> np.ndarray:
    """Logistic regression of "one label or two" on the measures m, over all pairs of n samples.

    P(one label) = (1 - WRONG) expit(w'm + c - log n) + WRONG / n, so w'm + c is the log likelihood ratio.
    The samples are the rows `a` and the columns `b` of each measure. Returns w and then c.
    """
    n, k = len(a), min(RIVALS, (len(a) - 1) // 2)
    strangers = subjects[:, None] != subjects
    ranked = np.argsort(np.where(strangers, -measures.sum(axis=0)[a][:, b], np.inf), axis=1)
    # The less alike are many and matter little, so some stand for the rest.
    steps = np.append(np.arange(k), np.unique(np.geomspace(k, n, k + 1).round().astype(int)))
    rivals = ranked[:, (steps[:-1] + steps[1:] - 1) // 2]
    counts = np.append(np.ones(n), np.take_along_axis(strangers, rivals, axis=1) * np.diff(steps))
    design = np.hstack([measures[:, a, b], measures[:, a[:, None], b[rivals]].reshape(len(measures), -1)])
    design, same = np.vstack([design, np.ones(len(counts))]), np.arange(len(counts)) < n
    precision = np.append(np.full(len(measures), WIDEST_WEIGHT**-2), 0)
    signed = np.where(same, -counts, counts) * (1 - WRONG)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chance = expit(weights @ design - np.log(n))
        one_label = (1 - WRONG) * chance + WRONG / n
        seen = np.where(same, one_label, 1 - one_label)
        slope = design @ (signed / seen * chance * (1 - chance))
        return -counts @ np.log(seen) + precision @ weights**2 / 2, slope + precision * weights

    start = np.append(np.full(len(measures), 0.5), -2).clip(*np.transpose(bounds))
    return minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x.astype(np.float32)
