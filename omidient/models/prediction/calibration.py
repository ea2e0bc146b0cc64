"""From class scores to calibrated probabilities, and to the set of classes that cannot be ruled out."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ...cohort.disclosure import FEWEST_PATIENTS

LEVEL = 0.95
SEPARATOR = " | "
# Errors that are added to the held-out ones, so that a cohort without any is not taken to be certain.
UNSEEN_ERRORS = 0.5
# The prior variance of a class's bias.
BIAS_VARIANCE = 0.25
MOST_QUANTILES = 100


def learnt_classes(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Which classes have enough patients to be learnt. A smaller one would point at its own."""
    return np.bincount(labels, minlength=n_classes) >= FEWEST_PATIENTS


@dataclass(frozen=True)
class ClassCalibration:
    """p = softmax(slope * scores + bias) over the `learnt` classes, as held-out patients bore it out.

    A class of fewer than five patients is not learnt: it has the probability `rare` in everyone.
    """

    classes: list[str]
    learnt: np.ndarray
    rare: float
    slope: float
    bias: np.ndarray
    # The share `shares[i]` of patients gave their true class less than `quantiles[i]`.
    shares: np.ndarray
    quantiles: np.ndarray

    @classmethod
    def learn(
        cls, scores: np.ndarray, labels: np.ndarray, classes: list[str], learnt: np.ndarray | None = None
    ) -> Self:
        """From out-of-fold `scores` (samples x classes) and the true `labels`, as positions in `classes`."""
        labels = labels.astype(int)
        if learnt is None:
            learnt = learnt_classes(labels, len(classes))
        rare = min(FEWEST_PATIENTS / 2 / len(labels), 0.5 / max(1, int((~learnt).sum())))
        used = learnt[labels]
        slope, bias = _temperature(scores[used][:, learnt], np.cumsum(learnt)[labels[used]] - 1)
        draft = cls(list(classes), learnt, rare, slope, bias, np.empty(0), np.empty(0))
        of_truth = np.sort(draft.probabilities(scores)[np.arange(len(labels)), labels])
        # An order statistic is one patient's value, so means of five or more neighbours stand in.
        groups = np.array_split(
            np.arange(len(labels)), np.clip(len(labels) // FEWEST_PATIENTS, 1, MOST_QUANTILES)
        )
        shares = np.array([(group.mean() + 1) / (len(labels) + 1) for group in groups])
        quantiles = np.array([np.exp(np.log(of_truth[group] + 1e-300).mean()) for group in groups])
        return replace(draft, shares=shares, quantiles=quantiles)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Samples x classes. A row of NaN scores stays NaN."""
        shares = softmax(self.slope * np.asarray(scores, float)[:, self.learnt] + self.bias, axis=1)
        result = np.full((len(scores), len(self.classes)), self.rare)
        result[:, self.learnt] = shares * (1 - self.rare * (~self.learnt).sum())
        result[np.isnan(shares).any(axis=1)] = np.nan
        return result

    def likeliest(self, probabilities: np.ndarray) -> np.ndarray:
        return np.where(self.learnt, probabilities, -1).argmax(axis=1)

    def sets(self, probabilities: np.ndarray, level: float = LEVEL) -> np.ndarray:
        """Samples x classes: the likeliest class, and each that is as likely as `level` of true ones were."""
        least = np.interp(1 - level, [0, *self.shares], [0, *self.quantiles])
        # Where the scores say nothing, probabilities tie, and rounding must not decide.
        inside = probabilities >= least * (1 - 1e-9)
        inside[np.arange(len(inside)), self.likeliest(probabilities)] = True
        return inside

    def columns(self, scores: np.ndarray, level: float = LEVEL) -> dict[str, Any]:
        """For `predict`: the likeliest `label`, its `probability`, and the `class_set`, likeliest first."""
        probabilities = self.probabilities(scores)
        best, inside = self.likeliest(probabilities), self.sets(probabilities, level)
        known, names = ~np.isnan(probabilities[:, 0]), np.array(self.classes, object)
        orders = np.argsort(np.where(self.learnt, -probabilities, 0), axis=1, kind="stable")
        sets = [SEPARATOR.join(names[order[row[order]]]) for row, order in zip(inside, orders, strict=True)]
        return {
            "label": pd.Categorical.from_codes(np.where(known, best, -1), pd.Index(names)),
            "probability": probabilities[np.arange(len(best)), best],
            "class_set": np.where(known, np.array(sets, object), np.nan),
        }


def _temperature(scores: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope >= 0 and the biases of least log loss.

    logits = slope * scores + tilt * log(class shares) + shift. At slope 0 the shares remain, and scores that
    are right already need neither other term. The shifts, one for each class, are held near zero.
    """
    n, n_classes = scores.shape
    prior = (np.bincount(labels, minlength=n_classes) + 0.5) / (n + n_classes / 2)
    targets = (np.eye(n_classes)[labels] * n + UNSEEN_ERRORS * prior) / (n + UNSEEN_ERRORS)
    scores, log_prior = np.asarray(scores, float) - scores.mean(axis=1, keepdims=True), np.log(prior)
    spread = scores.std() or 1.0
    scores, precision = scores / spread, np.r_[0, 1, np.full(n_classes, 1 / BIAS_VARIANCE)]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(weights[0] * scores + weights[1] * log_prior + weights[2:], axis=1)
        by_class = (excess := np.exp(log_p) - targets).sum(axis=0)
        gradient = np.r_[(excess * scores).sum(), by_class @ log_prior, by_class]
        return precision @ weights**2 / 2 - (targets * log_p).sum(), gradient + precision * weights

    bounds = [(0, None), *[(None, None)] * (n_classes + 1)]
    weights = minimize(loss, np.r_[1.0, np.zeros(n_classes + 1)], jac=True, bounds=bounds).x
    return float(weights[0] / spread), weights[1] * log_prior + weights[2:]
