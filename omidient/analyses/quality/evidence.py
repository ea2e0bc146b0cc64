"""From measures of likeness to the log likelihood ratio that two samples are of one patient."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .likeness import Pair

# The share of labels that the fit allows to be wrong.
WRONG = 0.05
# How many strangers each sample is set against: the most alike, and as many others.
RIVALS = 12
# The prior standard deviation of a measure's weight, for a measure in standard deviations of strangers.
WIDEST_WEIGHT = 4.0


@dataclass(frozen=True)
class Evidence:
    """`between[a, b][i, j]` is for sample i's omic a and sample j's omic b; 0 if either is lacking."""

    between: dict[tuple[str, str], np.ndarray]

    @classmethod
    def weigh(cls, pairs: dict[tuple[str, str], Pair], subjects: np.ndarray) -> "Evidence":
        between = {}
        for (a, b), pair in pairs.items():
            between[a, b] = np.zeros((len(subjects),) * 2, np.float32)
            between[a, b][np.ix_(pair.first.rows, pair.second.rows)] = log_ratios(pair, subjects)
            between[b, a] = between[a, b].T
        return cls(between)

    @property
    def omics(self) -> list[str]:
        return sorted({name for name, _ in self.between})

    def against_others(self, omic: str) -> np.ndarray:
        """For sample i's `omic` and all the other omics of sample j."""
        return np.sum([ratios for (name, _), ratios in self.between.items() if name == omic], axis=0)

    def of_third_omics(self, omic: str, other: str, sample: int, source: int) -> float:
        """For `sample`'s `omic` and the omics of `source` other than these two."""
        thirds = (ratios for (a, b), ratios in self.between.items() if a == omic and b != other)
        return float(sum(ratios[sample, source] for ratios in thirds))


def log_ratios(pair: Pair, subjects: np.ndarray) -> np.ndarray:
    """Logistic regression of "one label or two" on the measures m, over all pairs of the n shared samples.

    P(one label) = (1 - WRONG) expit(w'm + c - log n) + WRONG / n, and w'm + c is the log likelihood ratio.
    """
    (a, b), measures = pair.shared, pair.measures()
    n, rng = len(a), np.random.default_rng(pair.seed)
    measures -= measures.mean(axis=(1, 2), keepdims=True)
    measures /= np.maximum(measures.std(axis=(1, 2), keepdims=True), 1e-9)
    own = subjects[pair.first.rows[a]]
    strangers = own[:, None] != own
    k = min(RIVALS, (n - 1) // 2)
    alike = np.where(strangers, measures.sum(axis=0)[a][:, b], -np.inf)
    ranked = np.argpartition(-alike, k, axis=1)
    others = np.take_along_axis(ranked, rng.integers(k, n, (n, k)), axis=1)
    rivals = np.column_stack([ranked[:, :k], others])
    counts = np.take_along_axis(strangers, rivals, axis=1) * np.repeat([1, (n - k) / k], k)
    design = np.concatenate([measures[:, a, b], measures[:, a[:, None], b[rivals]].reshape(3, -1)], axis=1)
    design = np.vstack([design, np.ones(design.shape[1])])
    counts, same = np.append(np.ones(n), counts), np.arange(design.shape[1]) < n
    precision = np.append(np.full(len(measures), WIDEST_WEIGHT**-2), 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chance = expit(weights @ design - np.log(n))
        one_label = (1 - WRONG) * chance + WRONG / n
        seen = np.where(same, one_label, 1 - one_label)
        slope = counts * np.where(same, -1, 1) / seen * (1 - WRONG) * chance * (1 - chance)
        return -counts @ np.log(seen) + precision @ weights**2 / 2, design @ slope + precision * weights

    bounds = [(0, None)] * len(measures) + [(None, None)]
    fitted = minimize(loss, [0.7, 0.7, 0.7, -2], jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    return np.tensordot(fitted[:-1].astype(np.float32), measures, 1) + np.float32(fitted[-1])
