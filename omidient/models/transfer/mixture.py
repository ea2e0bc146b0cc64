"""How a study's mix of patients differs from the training one.

Each feature's mean holds the answer, but a real platform's offsets also lie along the model's axes. The shape
of the study's cloud is free of offsets: it must be the training groups, in other shares.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import orth
from scipy.special import logsumexp, softmax

from ...cohort.disclosure import FEWEST_PATIENTS
from ...stats.kmeans import excess_distances, k_means

MOST_AXES, MOST_GROUPS, SAMPLES_PER_GROUP = 10, 10, 12
MOST_SAMPLES, N_ROUNDS = 1_000, 15
# Of a study's mean score on an axis.
PRIOR_VARIANCE = 0.3
# In log-likelihood per sample: from where to where a loss discredits the means, and a gain credits the shape.
IMPLAUSIBLE, TELLING = (1.5, 3.0), (0.15, 0.5)


@dataclass(frozen=True)
class Mixture:
    """The training patients' leading scores, as Gaussian groups with one covariance."""

    centres: np.ndarray
    shares: np.ndarray
    whitening: np.ndarray

    @classmethod
    def learn(cls, scores: np.ndarray, strengths: np.ndarray) -> Self:
        scores, k = scores[:, :MOST_AXES], max(1, min(MOST_GROUPS, len(scores) // SAMPLES_PER_GROUP))
        groups = k_means(scores * strengths[:MOST_AXES], k, 3, np.random.default_rng(0))
        members = np.eye(k)[groups][:, np.bincount(groups, minlength=k) >= FEWEST_PATIENTS]
        centres = members.T @ scores / members.sum(axis=0)[:, None]
        within = (scores - members @ centres)[members.any(axis=1)]
        covariance = within.T @ within / len(within) + 0.02 * np.eye(scores.shape[1])
        return cls(centres, members.sum(axis=0) / len(within), np.linalg.cholesky(np.linalg.inv(covariance)))

    def shift(self, scores: np.ndarray, by_means: np.ndarray | None) -> np.ndarray:
        """The mean that a study's centred scores should have. `by_means` counts unless its shape objects."""
        scores = scores[:: -(-len(scores) // MOST_SAMPLES), :MOST_AXES]
        by_shape = self.shares @ self.centres
        unmoved = self._fit(scores + by_shape)[0]
        for _ in range(N_ROUNDS):
            likelihood, by_shape = self._fit(scores + by_shape)
        by_shape *= np.interp(likelihood - unmoved, TELLING, (0, 1))
        if by_means is None:
            return by_shape
        doubt = np.interp(unmoved - self._fit(scores + by_means)[0], IMPLAUSIBLE, (0, 1))
        return doubt * by_shape + (1 - doubt) * by_means

    def _fit(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean log-likelihood with the groups' best shares, and the mean that those shares give."""
        white, shares = scores @ self.whitening, self.shares
        densities = (
            -0.5 * (excess_distances(white, self.centres @ self.whitening).T + np.square(white).sum(1)).T
        )
        relative = softmax(densities, axis=1)
        for _ in range(N_ROUNDS):
            shares = (shares * (relative.T @ (1 / (relative @ shares))) + self.shares) / (len(scores) + 1)
        return float(logsumexp(densities, b=shares, axis=1).mean()), shares @ self.centres


def shift_by_means(means: np.ndarray, trained: np.ndarray, gains: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The study's mean scores, from: its means = a + b x training means + gains x (axes @ shift) + offsets.

    It is a ridge regression, whose penalty is the offsets' variance over the shift's.
    """
    # Features of a wide spread have wide offsets too.
    weights = 1 / np.hypot(gains, np.median(gains))[:, None]
    platform = orth(np.column_stack([np.ones(len(means)), trained]) * weights)
    both = np.column_stack([means, gains[:, None] * axes[:, :MOST_AXES]]) * weights
    both = both - platform @ (platform.T @ both)
    design, target = both[:, 1:], both[:, 0]
    left = target - design @ np.linalg.lstsq(design, target)[0]
    offsets = left @ left / max(1, len(means) - 2 - design.shape[1]) + 1e-12
    return np.linalg.solve(
        design.T @ design + offsets / PRIOR_VARIANCE * np.eye(design.shape[1]), design.T @ target
    )
