"""Support vector machines on the codes, for classes, numbers and survival, kept as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.optimize import minimize
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from ...cohort import Outcome, blocks
from ...cohort.folds import stratified_folds
from ...jobs import run_jobs
from ...stats.survival import concordance
from .centres import group_means

COSTS = (0.1, 1.0, 10.0, 100.0)
N_FOLDS = 5
# The ranking machine's limits, which make it linear in the number of samples.
N_LANDMARKS, N_RIVALS = 200, 200
MOST_CENTRES, RIDGE = 300, 1e-6


@dataclass(frozen=True)
class Predictor:
    """Gaussian kernels about `support`, weighted into one output, or one for each pair of `classes`.

    A machine's support vectors are patients. So what is kept is its least-squares copy on means of groups.
    """

    support: np.ndarray
    gamma: float
    weights: np.ndarray
    intercepts: np.ndarray
    # Positions among the outcome's classes; empty for other outcomes.
    classes: np.ndarray

    @classmethod
    def learn(cls, codes: np.ndarray, outcome: Outcome, cost: float, seed: int) -> Self:
        codes, classes = codes.astype(np.float64), np.empty(0, np.int64)
        gamma = 1 / (codes.shape[1] * (float(codes.var()) or 1))
        if outcome.classes:
            classes = np.unique(outcome.values).astype(np.int64)
            support, weights, intercepts = _classifier(codes, outcome.values, gamma, cost)
        elif outcome.kind == "survival":
            support, weights, intercepts = _ranker(codes, outcome, gamma, cost, seed)
        else:
            support, weights, intercepts = _regressor(codes, outcome.values, gamma, cost)
        outputs = cls(support, gamma, weights, intercepts, classes)._outputs(codes)
        centres = group_means(codes, outputs, MOST_CENTRES).astype(np.float32)
        copy = Ridge(RIDGE * len(codes) / len(centres)).fit(rbf_kernel(codes, centres, gamma=gamma), outputs)
        weights = np.ascontiguousarray(copy.coef_.reshape(-1, len(centres)).T)
        return cls(centres, gamma, weights, copy.intercept_, classes)

    def predict(self, codes: np.ndarray) -> np.ndarray:
        """A number, a risk, or the position of the class whose narrowest win is the widest."""
        if not len(self.classes):
            return self._outputs(codes)[:, 0]
        return self.classes[np.nanmin(self._contests(codes), axis=2).argmax(axis=1)]

    def margins(self, codes: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The narrowest win of each sample's class over any other."""
        contests = self._contests(codes)[np.arange(len(codes)), np.searchsorted(self.classes, classes)]
        return np.nanmin(contests, axis=1)

    def class_scores(self, codes: np.ndarray, n_classes: int) -> np.ndarray:
        """Samples x classes: each one's mean win over the others. One that it has not seen comes last."""
        wins = np.nanmean(self._contests(codes), axis=2)
        scores = np.repeat(wins.min(axis=1, keepdims=True), n_classes, axis=1)
        scores[:, self.classes] = wins
        return scores

    def _contests(self, codes: np.ndarray) -> np.ndarray:
        """Samples x classes x classes: by how much the first beats the second; NaN against itself."""
        contests = np.full((len(codes), len(self.classes), len(self.classes)), np.nan)
        (first, second), outputs = np.triu_indices(len(self.classes), 1), self._outputs(codes)
        contests[:, first, second], contests[:, second, first] = outputs, -outputs
        return contests

    def _outputs(self, codes: np.ndarray) -> np.ndarray:
        outputs = np.tile(self.intercepts, (len(codes), 1))
        for rows in blocks(len(codes), len(self.support)) if len(self.support) else []:
            kernel = rbf_kernel(codes[rows].astype(np.float64), self.support, gamma=self.gamma)
            outputs[rows] += kernel @ self.weights
        return outputs


def held_out_folds(subjects: np.ndarray, outcome: Outcome | None, seed: int) -> list[np.ndarray]:
    strata = [] if outcome is None else [outcome.values, outcome.events]
    return stratified_folds(len(subjects), N_FOLDS, seed, strata=strata, subjects=subjects)


def cross_validate(
    codes: np.ndarray, outcome: Outcome, subjects: np.ndarray, costs: Sequence[float], seed: int
) -> np.ndarray:
    """The score of each cost."""
    folds = held_out_folds(subjects, outcome, seed)
    jobs = [(codes[~held], outcome.of(outcome.samples[~held]), codes[held], costs, seed) for held in folds]
    held_out = outcome.of(outcome.samples[np.nonzero(folds)[1]])
    return score(held_out, np.concatenate(run_jobs(predict_at_costs, jobs)))


def predict_at_costs(
    codes: np.ndarray, outcome: Outcome, new: np.ndarray, costs: Sequence[float], seed: int
) -> np.ndarray:
    """Predictions for the codes `new`, a column for each cost."""
    return np.column_stack([Predictor.learn(codes, outcome, cost, seed).predict(new) for cost in costs])


def metric(outcome: Outcome) -> str:
    return "accuracy" if outcome.classes else "concordance" if outcome.kind == "survival" else "r2"


def score(outcome: Outcome, predictions: np.ndarray) -> np.ndarray:
    """The `metric` of each column of predictions. Higher is better."""
    if outcome.classes:
        return (predictions == outcome.values[:, None]).mean(axis=0)
    if outcome.kind == "survival":
        scores = [concordance(outcome.values, outcome.events, risk) for risk in predictions.T]
        return np.nan_to_num(scores, nan=0.5)
    return np.array([r2_score(outcome.values, values) for values in predictions.T])


def _classifier(codes: np.ndarray, labels: np.ndarray, gamma: float, cost: float) -> tuple[np.ndarray, ...]:
    machine = SVC(C=cost, gamma=gamma).fit(codes, labels)
    owner, n_classes = np.repeat(*zip(*enumerate(machine.n_support_), strict=True)), len(machine.classes_)
    # libsvm gives each support vector a coefficient against every class but its own.
    weights = [
        (owner == first) * machine.dual_coef_[second - 1] + (owner == second) * machine.dual_coef_[first]
        for first, second in combinations(range(n_classes), 2)
    ]
    # For two classes alone, scikit-learn turns the sign in favour of the second.
    sign = -1 if n_classes == 2 else 1
    return machine.support_vectors_, sign * np.column_stack(weights), sign * machine.intercept_


def _regressor(codes: np.ndarray, values: np.ndarray, gamma: float, cost: float) -> tuple[np.ndarray, ...]:
    """Fitted on z-scores, so that the cost and the tube mean the same in any unit."""
    mean, sd = values.mean(), values.std() or 1
    machine = SVR(C=cost, gamma=gamma, epsilon=0.1).fit(codes, (values - mean) / sd)
    return machine.support_vectors_, sd * machine.dual_coef_.T, mean + sd * machine.intercept_


def _ranker(
    codes: np.ndarray, outcome: Outcome, gamma: float, cost: float, seed: int
) -> tuple[np.ndarray, ...]:
    """A risk that puts each event ahead of those who outlast it, by a squared hinge loss on the pairs."""
    times, events = outcome.values, outcome.events > 0
    rng, n_rivals = np.random.default_rng(seed), min(N_RIVALS, len(codes))
    early = np.flatnonzero(events).repeat(n_rivals)
    late = np.concatenate([rng.choice(len(codes), n_rivals, replace=False) for _ in range(events.sum())])
    comparable = (times[late] > times[early]) | ((times[late] == times[early]) & ~events[late])
    early, late = early[comparable], late[comparable]
    kernel = Nystroem(gamma=gamma, n_components=min(N_LANDMARKS, len(codes)), random_state=seed).fit(codes)
    features, weight = kernel.transform(codes), cost / n_rivals

    def objective(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        risk = features @ slopes
        short = np.maximum(1 - risk[early] + risk[late], 0)
        pull = np.bincount(late, short, len(risk)) - np.bincount(early, short, len(risk))
        return (slopes @ slopes + weight * short @ short) / 2, slopes + weight * pull @ features

    slopes = minimize(objective, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
    centre = (features @ slopes).mean(keepdims=True)
    return kernel.components_, kernel.normalization_.T @ slopes[:, None], -centre
