"""Scattered gaps within one omic: the Gaussian conditional mean, given the sample's other entries."""

import torch
from torch import Tensor

from ..components import leading_components

# A sample covariance overstates what features say of each other; twice their own noise offsets that.
NOISE_FACTOR = 2.0
NOISE_FLOOR = 0.03
TOLERANCE = 1e-8
MAX_ITERATIONS = 200


class GapFiller:
    """Models an omic's z-scores as N(0, rows' rows / n + noise), with a noise variance for each feature."""

    def __init__(self, rows: Tensor, n_samples: int) -> None:
        rows = rows / n_samples**0.5
        strongest = leading_components(rows, max(1, min(40, n_samples // 8))).T @ rows
        self.noise_sd = (NOISE_FACTOR * ((1 - strongest.square().sum(0)).clamp(min=0) + NOISE_FLOOR)).sqrt()
        self.factors = rows / self.noise_sd
        precision = (self.factors @ self.factors.T).double() + torch.eye(len(rows))
        self.preconditioner = torch.cholesky_inverse(torch.linalg.cholesky(precision)).float()

    def fill(self, scores: Tensor) -> Tensor:
        """Return `scores` with each NaN replaced; a row that is all NaN becomes zero."""
        filled, gaps = scores.nan_to_num(), scores.isnan()
        for rows in partly_missing(scores).split(256):
            expected = self._weights(filled[rows] / self.noise_sd, (~gaps[rows]).float()) @ self.factors
            filled[rows] += gaps[rows] * expected * self.noise_sd
        return filled

    def _weights(self, values: Tensor, seen: Tensor) -> Tensor:
        """Solve each row's ridge problem by conjugate gradients: no matrix is built for a row's own gaps."""
        residual = values @ self.factors.T
        weights, direction = torch.zeros_like(residual), residual @ self.preconditioner
        error = (residual * direction).sum(1, keepdim=True)
        goal = TOLERANCE * error
        for _ in range(MAX_ITERATIONS):
            # Each row stops by itself, so its result does not depend on its batch.
            active = error > goal
            if not active.any():
                break
            image = ((direction @ self.factors) * seen) @ self.factors.T + direction
            step = torch.where(active, error / (direction * image).sum(1, keepdim=True), 0)
            weights += step * direction
            residual -= step * image
            steepest = residual @ self.preconditioner
            previous, error = error, (residual * steepest).sum(1, keepdim=True)
            direction = steepest + torch.where(active, error / previous, 0) * direction
        return weights


def has_omic(scores: Tensor) -> Tensor:
    """Which rows have at least one measured value."""
    return ~scores.isnan().all(1)


def partly_missing(scores: Tensor) -> Tensor:
    """Indices of the rows that have the omic, but not all of it."""
    gaps = scores.isnan()
    return (gaps.any(1) & ~gaps.all(1)).nonzero()[:, 0]


def fill_training_gaps(scores: Tensor, n_folds: int = 5, rank: int = 512) -> Tensor:
    """Fill each training sample from the other folds: a covariance that holds the sample only echoes it."""
    filled = scores.nan_to_num()
    gapped = partly_missing(scores)
    present = has_omic(scores)
    # Later folds learn from earlier ones; the first folds get a second turn to do the same.
    for fold in [*range(n_folds), *range(n_folds // 2)]:
        rows = gapped[fold::n_folds]
        if len(rows):
            others = filled[present.index_fill(0, rows, False)]
            n_others = len(others)
            if n_others > 2 * rank:
                others = leading_components(others, rank).T @ others
            filled[rows] = GapFiller(others, n_others).fill(scores[rows])
    return filled
