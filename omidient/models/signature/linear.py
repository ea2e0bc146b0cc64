"""The choice of features, and a linear score on them. x is samples x features, of clipped z-scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...cohort import Outcome
from ...stats.survival import RiskSets

# So strong a ridge lets a second feature of the same signal in, which steadies the first.
PENALTY = 3.0
PENALTY_OF_ALL = 30.0
MOST_CANDIDATES = 3_000


@dataclass(frozen=True)
class Linear:
    """scores = x weights + intercepts: one for each class, or else one. Calibration gives them their unit."""

    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def learn(cls, x: np.ndarray, outcome: Outcome, penalty: float = PENALTY) -> Self:
        """Ridge regression; for classes, linear discriminants with that ridge on the pooled covariance."""
        mean = x.mean(axis=0)
        x = x - mean
        if not outcome.classes:
            weights = _ridge(x, x.T @ _targets(outcome) / len(x), penalty)
            return cls(weights, (outcome.kind != "survival") * outcome.values.mean() - mean @ weights)
        members = np.eye(len(outcome.classes), dtype=np.float32)[outcome.values.astype(int)]
        centres = x.T @ members / np.maximum(members.sum(axis=0), 1)
        weights = _ridge(x - members @ centres.T, centres, penalty)
        return cls(weights, -((centres / 2 + mean[:, None]) * weights).sum(axis=0))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights + self.intercepts


def forward_selection(x: np.ndarray, outcome: Outcome, usable: np.ndarray, n_features: int) -> np.ndarray:
    """Columns in order of entry: each is the one most correlated with what a ridge on those before leaves."""
    targets = residuals = _targets(outcome)
    strengths, candidates = np.square(x.T @ targets).sum(axis=1), np.flatnonzero(usable)
    candidates = candidates[
        np.argsort(-strengths[candidates], kind="stable")[: max(MOST_CANDIDATES, n_features)]
    ]
    x, chosen = x[:, candidates] - x[:, candidates].mean(axis=0), list[int]()
    for _ in range(min(n_features, len(candidates))):
        gains = np.square(x.T @ residuals).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        taken = x[:, chosen]
        residuals = targets - taken @ _ridge(taken, taken.T @ targets / len(x), PENALTY)
    return candidates[chosen]


def _targets(outcome: Outcome) -> np.ndarray:
    """Samples x scores, centred: class indicators, the values, or a time's martingale residuals."""
    if outcome.classes:
        targets = np.eye(len(outcome.classes))[outcome.values.astype(int)]
    elif outcome.kind == "survival":
        sets = RiskSets.of(outcome.values, outcome.events)
        targets = (outcome.events - np.cumsum(sets.deaths / sets.at_risk)[sets.index])[:, None]
    else:
        targets = outcome.values[:, None]
    return (targets - targets.mean(axis=0)).astype(np.float32)


def _ridge(a: np.ndarray, b: np.ndarray, penalty: float) -> np.ndarray:
    """(a'a / n + penalty I)^-1 b, through the smaller of a's two Gram matrices."""
    n, width = a.shape
    if width <= n:
        return np.linalg.solve(a.T @ a / n + penalty * np.eye(width), b).astype(np.float32)
    dual = np.linalg.solve(a @ a.T + n * penalty * np.eye(n), a @ b).astype(np.float32)
    return (b - a.T @ dual) / penalty
