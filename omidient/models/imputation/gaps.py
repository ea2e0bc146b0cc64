"""Scattered gaps within one omic: the Gaussian conditional mean, given the sample's other entries."""

from functools import cached_property

import torch
from scipy import sparse
from torch import Tensor

from ...cohort import Omic, Scaler
from ...cohort.arrays import empty_rows
from ..blocked import Blocked, panel
from ..components import eigen, leading_components

# A sample covariance overstates what features say of each other; twice their own noise offsets that.
NOISE_FACTOR = 2.0
NOISE_FLOOR = 0.03
# Of the squared residual. What fills a training sample need not repeat to the last digit.
TOLERANCE, TRAINING_TOLERANCE = 1e-8, 1e-4
MAX_ITERATIONS = 200
N_FOLDS, RANK, MANY_GAPS = 5, 512, 0.05
# Of the entries of held-out patients.
HIDDEN_SHARE = 0.3


class GapFiller:
    """Models an omic's z-scores as N(0, rows' rows / n + noise), with a noise variance for each feature."""

    def __init__(self, rows: Tensor, n_samples: int) -> None:
        self.rows, self.n_samples, self.panel = rows, n_samples, panel(rows.shape[1])
        rows = rows[:, self.panel] / n_samples**0.5
        strongest = leading_components(rows, max(1, min(40, n_samples // 8))).T @ rows
        self.noise_sd = (NOISE_FACTOR * ((1 - strongest.square().sum(0)).clamp(min=0) + NOISE_FLOOR)).sqrt()
        self.factors = rows / self.noise_sd
        precision = (self.factors @ self.factors.T).double() + torch.eye(len(rows))
        self.preconditioner = torch.cholesky_inverse(torch.linalg.cholesky(precision)).float()

    def error_variance(self, seen: Tensor) -> Tensor:
        """Of each entry, for samples of which a share q is `seen`: its noise, and the doubt on the axes.

        noise_j + sum_k rows_kj^2 / (n (1 + q strength_k)), in the eigenvectors k of the whitened covariance
        """
        strengths, squares, noise = self._spectrum
        # No error is promised to be smaller than those that the intervals were calibrated on.
        share = seen.float().mean(1, keepdim=True).clamp(max=1 - HIDDEN_SHARE)
        return (1 / (1 + share * strengths)) @ squares + noise

    @cached_property
    def _spectrum(self) -> tuple[Tensor, Tensor, Tensor]:
        strengths, vectors = eigen(self.factors @ self.factors.T)
        squares = (vectors.T @ self.rows).square_() / self.n_samples
        n_strongest = max(1, min(40, self.n_samples // 8, squares.shape[1] // 8))
        noise = (1 - squares[-n_strongest:].sum(0)).clamp(min=0)
        return strengths.clamp(min=0), squares, noise + NOISE_FLOOR

    def weights(self, scores: Tensor, tolerance: float = TOLERANCE) -> Tensor:
        """The combination of `rows` that is expected for each sample."""
        parts = scores[:, self.panel].split(256)
        weights = [
            self._solve(part.nan_to_num() / self.noise_sd, (~part.isnan()).float(), tolerance)
            for part in parts
        ]
        return torch.cat(weights) / self.n_samples**0.5

    def _solve(self, values: Tensor, seen: Tensor, tolerance: float) -> Tensor:
        """Solve each row's ridge problem by conjugate gradients: no matrix is built for a row's own gaps."""
        residual = values @ self.factors.T
        weights, direction = torch.zeros_like(residual), residual @ self.preconditioner
        error = (residual * direction).sum(1, keepdim=True)
        goal = tolerance * error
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
    return torch.from_numpy(~empty_rows(scores.numpy()))


def partly_missing(scores: Tensor) -> Tensor:
    """Indices of the rows that have the omic, but not all of it."""
    return (scores.sum(1).isnan() & has_omic(scores)).nonzero()[:, 0]


def training_scores(omic: Omic, scaler: Scaler) -> Blocked:
    """The z-scores of training samples without gaps, and zero for a sample that lacks the omic."""
    scores = Blocked.scores(omic, scaler).held()
    if omic.complete:
        return scores if omic.present.all() else scores.map(lambda block, _: block.nan_to_num()).held()
    present, chosen = torch.from_numpy(omic.present), panel(scores.shape[1])
    if chosen.step == 1:
        seen = scores.whole()
        return Blocked.of(_fill_by_folds(seen, present, partly_missing(seen))[0])
    _, folds = _fill_by_folds(scores.take(chosen), present, present.nonzero()[:, 0])

    def fills_of(block: Tensor) -> sparse.csc_array:
        gaps, block = block.isnan() & present[:, None], block.nan_to_num()
        # A probe that failed in every sample stays zero.
        gapped = (gaps.any(0) & block.any(0)).nonzero()[:, 0]
        known, fills = block[:, gapped], torch.zeros_like(block)
        for rows, weights, basis in folds:
            fills[rows[:, None], gapped] = torch.linalg.multi_dot([weights, basis, known])
        return sparse.csc_array(fills.mul_(gaps).numpy())

    fills = sparse.hstack([fills_of(block) for _, block in scores], "csc")

    def filled(block: Tensor, columns: slice) -> Tensor:
        block, part = block.nan_to_num(), fills[:, columns].tocoo()
        block.numpy()[part.row, part.col] = part.data
        return block

    return scores.map(filled).held()


def _fill_by_folds(
    scores: Tensor, present: Tensor, gapped: Tensor
) -> tuple[Tensor, list[tuple[Tensor, ...]]]:
    """Fill each training sample from the other folds: a covariance that holds the sample only echoes it.

    Also returns each fold's rows, and two factors of the matrix that predicts them from all the samples.
    """
    filled, folds = scores.nan_to_num(), {}
    # Later folds learn from earlier ones; with many gaps, the first folds get a second turn to do the same.
    many = scores[gapped].isnan().sum() > MANY_GAPS * present.sum() * scores.shape[1]
    for fold in [*range(N_FOLDS), *range(N_FOLDS // 2 if many else 0)]:
        if len(rows := gapped[fold::N_FOLDS]):
            others = present.index_fill(0, rows, False)
            known, n_others = filled[others], int(others.sum())
            axes = leading_components(known, RANK).T if n_others > 2 * RANK else torch.eye(n_others)
            known = axes @ known if n_others > 2 * RANK else known
            weights = GapFiller(known, n_others).weights(scores[rows], TRAINING_TOLERANCE)
            filled[rows] = torch.where(scores[rows].isnan(), weights @ known, scores[rows])
            basis = torch.zeros(len(axes), len(scores))
            basis[:, others] = axes
            folds[fold] = rows, weights, basis
    return filled, list(folds.values())
