"""Weighing the sparse and the dense fits by how they predict held-out samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

from .design import Target
from .em import COVARIATE_RIDGE
from .likelihoods import CONTINUOUS, COUNT

# The precision of the total weight, which keeps it finite if classes separate; and of each mixing weight.
TOTAL_PRECISION, MIXING_PRECISION = 0.02, 5.0


def likelihood(targets: Sequence[Target], eta: np.ndarray) -> tuple[np.ndarray, ...]:
    """Like `Target.at`, for columns x samples. Several targets are classes, which a softmax joins."""
    if len(targets) == 1:
        deviance, score, curvature = targets[0].at(eta[0])
        return deviance, score[None], curvature
    y, log_p = np.array([target.response.y for target in targets]), special.log_softmax(eta, axis=0)
    p = np.exp(log_p)
    return -2 * (y * log_p).sum(axis=0), y - p * y.sum(axis=0), (p * (1 - p)).mean(axis=0) + 1e-6


@dataclass(frozen=True)
class Stack:
    """eta = fixed @ covariates + sum(weights * members) + mixing @ sum(mean_weights * members)

    `mixing` lets one class borrow the score of another. Least squares alone cannot pick out a class that
    lies between two others.
    """

    fixed: np.ndarray  # columns x (the intercept and covariates)
    weights: np.ndarray
    mixing: np.ndarray  # columns x columns
    mean_weights: np.ndarray
    # The weights of members of equal spread, adding up to 1.
    shares: np.ndarray

    @classmethod
    def learn(
        cls,
        targets: Sequence[Target],
        covariates: np.ndarray,
        members: np.ndarray | None = None,
        prior: np.ndarray | None = None,
    ) -> Self:
        """`members` are held-out predictors, members x columns x samples, the sparse one first.

        Their shares have the Dirichlet `prior`. Without members, this is the fit of the covariates alone.
        """
        k, (c, n), family = len(targets), covariates.shape, targets[0].response.family
        members = np.empty((0, k, n)) if members is None else members.astype(float)
        m, unit = len(members), targets[0].response.y.std() if family == CONTINUOUS else 1.0
        spread = np.sqrt(members.var(axis=2).mean(axis=1))
        scales = np.divide(1, spread, out=np.zeros(m), where=spread > 1e-9 * unit)
        members = members * scales[:, None, None]
        mean_weights = (np.arange(m) > 0) * (k > 1) / max(m - 1, 1)
        inputs = np.vstack([covariates, np.tensordot(mean_weights, members, 1)])
        precision = np.r_[0, np.full(c - 1, COVARIATE_RIDGE), np.full(k, MIXING_PRECISION)]
        prior = np.empty(0) if prior is None else prior
        baseline, flat = np.array([[target.baseline] for target in targets]), members.reshape(m, k * n)

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            logs, free = parameters[:m], parameters[m:].reshape(k, -1)
            weights = np.exp(logs)
            deviance, score, _ = likelihood(
                targets, baseline + unit * (free @ inputs + (weights @ flat).reshape(k, n))
            )
            value, score = deviance.sum() / 2, score * unit
            if family in (CONTINUOUS, COUNT):
                # The dispersion is unknown, and profiled out.
                value += 1e-9 * n * unit**2
                value, score = n / 2 * np.log(value / unit**2), score * n / 2 / value
            value += (precision * free**2).sum() / 2
            slopes = -weights * (flat @ score.ravel())
            if m:
                # The last term keeps the total above zero, and so the samples in order, on little evidence.
                total = weights.sum()
                value += prior @ (np.log(total) - logs)
                value += TOTAL_PRECISION * total**2 / 2 - np.log(total) / 2
                slopes += prior.sum() * weights / total - prior
                slopes += weights * (TOTAL_PRECISION * total - 0.5 / total)
            return value, np.r_[slopes, (precision * free - score @ inputs.T).ravel()]

        start = np.r_[np.log(prior / prior.sum()), np.zeros(k * len(inputs))]
        bounds = [(-20, 5)] * m + [(None, None)] * (len(start) - m)
        best = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-7}).x
        weights, (fixed, mixing) = np.exp(best[:m]), np.hsplit(unit * best[m:].reshape(k, -1), [c])
        fixed[:, :1] += baseline
        shares = weights * (scales > 0)
        return cls(
            fixed, unit * weights * scales, mixing, mean_weights * scales, shares / (shares.sum() or 1)
        )

    def coefficients(self, members: np.ndarray) -> np.ndarray:
        """Columns x terms, from the members' own: members x columns x terms."""
        joined, mean = np.tensordot([self.weights, self.mean_weights], members, 1)
        joined += self.mixing @ mean
        joined[:, : self.fixed.shape[1]] = self.fixed
        return joined
