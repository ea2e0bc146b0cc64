"""The covariance of a training cohort, and imputation from it."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ..components import leading_components
from .gaps import GapFiller, has_omic, partly_missing
from .regression import Rows, predict_omic

MAX_RANK, MIN_RANK = 1024, 256
STORED_VALUES = 50_000_000
# Far outliers among the inputs would be extrapolated.
MAX_SCORE = 6.0


@dataclass(frozen=True)
class Imputer:
    """The training z-scores rotated onto their principal axes: their covariance, but not their rows."""

    rows: list[Tensor]
    # Each feature's variance along the axes that a large cohort has beyond those kept.
    variance_cut: list[Tensor]
    # There an omic predicts from its own axes only: those that the target chose would flatter chance ties.
    own_axes: list[Tensor]
    n_samples: list[int]
    # For each omic, the map from `rows` to centred rows of just the samples that had it, and to their mean.
    # Empty where every sample had it.
    subsets: list[Tensor]
    centres: list[Tensor]
    # A feature whose variance comes from one or two patients, as a rare mutation's does, co-varies by
    # chance: its predictions shrink by one over the effective number of patients behind it.
    reliabilities: list[Tensor]

    @classmethod
    def learn(cls, filled: list[Tensor], present: Tensor, *, rotate: bool = True) -> Self:
        """Learn from z-scores without gaps, zero where `present` (omics x samples) is false.

        The rotation changes no prediction, so an imputer that is never stored may skip it.
        """
        axes, own_axes = _axes(filled, rotate)
        subsets, centres = [], []
        for has in present:
            centre = axes[has].mean(0)
            subset = torch.empty(0)
            if not has.all():
                centred = axes[has] - centre
                subset = leading_components(centred, MAX_RANK).T @ centred
            subsets.append(subset)
            centres.append(centre)
        rows, reliabilities = [axes.T @ omic for omic in filled], [_reliability(omic) for omic in filled]
        n_samples = present.sum(1).tolist()
        variance_cut = [
            (omic.square().sum(0) - kept.square().sum(0)).clamp(min=0) / n
            for omic, kept, n in zip(filled, rows, n_samples, strict=True)
        ]
        return cls(rows, variance_cut, own_axes, n_samples, subsets, centres, reliabilities)

    def fill_gaps(self, scores: list[Tensor]) -> list[Tensor]:
        """Fill scattered gaps from the same omic; an absent omic becomes zero."""
        return self._fill(scores, self._fillers(scores))

    def impute(self, scores: list[Tensor]) -> list[Tensor]:
        """Predict each omic from the sample's other omics, then correct that by its own measured entries."""
        fillers = self._fillers(scores)
        filled = self._fill(scores, fillers)
        present = torch.stack([has_omic(omic) for omic in scores], dim=1)
        imputed = []
        for target, omic in enumerate(scores):
            expected = torch.zeros_like(omic)
            sources = present & omic.isnan().any(1, keepdim=True)
            sources[:, target] = False
            for pattern in sources[sources.any(1)].unique(dim=0):
                samples = (sources == pattern).all(1)
                known = {source: filled[source][samples] for source in pattern.nonzero()[:, 0].tolist()}
                expected[samples] = self._predict(target, known)
            expected += self._fill([omic - expected], [fillers[target]])[0]
            imputed.append(torch.where(omic.isnan(), expected * self.reliabilities[target], omic))
        return imputed

    def _fillers(self, scores: list[Tensor]) -> list[GapFiller | None]:
        return [
            GapFiller(rows, n_samples) if len(partly_missing(omic)) else None
            for omic, rows, n_samples in zip(scores, self.rows, self.n_samples, strict=True)
        ]

    @staticmethod
    def _fill(scores: list[Tensor], fillers: list[GapFiller | None]) -> list[Tensor]:
        return [
            filler.fill(omic) if filler else omic.nan_to_num()
            for omic, filler in zip(scores, fillers, strict=True)
        ]

    def _predict(self, target: int, known: dict[int, Tensor]) -> Tensor:
        n_samples, subset = self.n_samples[target], self.subsets[target]

        def of_target_samples(values: Tensor, rest: Tensor) -> Rows:
            return Rows(subset @ values if subset.numel() else values, n_samples * rest)

        inputs, rests, new = [], [], []
        for source, scores in known.items():
            rows, own = self.rows[source], self.own_axes[source]
            inputs.append(own @ (own.T @ rows) if own.numel() else rows)
            dropped = (rows - inputs[-1]).square().sum(0) / self.n_samples[source]
            rests.append(self.variance_cut[source] + dropped)
            new.append(scores.clamp(-MAX_SCORE, MAX_SCORE) - self.centres[target] @ rows)
        return predict_omic(
            of_target_samples(torch.cat(inputs, dim=1), torch.cat(rests)),
            of_target_samples(self.rows[target], self.variance_cut[target]),
            n_samples,
            torch.cat(new, dim=1),
        )


def _axes(filled: list[Tensor], rotate: bool) -> tuple[Tensor, list[Tensor]]:
    """Return orthonormal axes among the samples, and if they are not all, those that each omic chose."""
    n_features = sum(omic.shape[1] for omic in filled)
    rank = min(MAX_RANK, max(MIN_RANK, STORED_VALUES // n_features))
    if min(len(filled[0]), n_features) <= rank:
        rotate |= len(filled[0]) > n_features
        axes = leading_components(torch.cat(filled, dim=1), rank) if rotate else torch.eye(len(filled[0]))
        return axes, [torch.empty(0) for _ in filled]
    chosen = [leading_components(omic, rank // len(filled)) for omic in filled]
    axes = leading_components(torch.cat(chosen, dim=1), rank)
    return axes, [axes.T @ own for own in chosen]


def _reliability(scores: Tensor) -> Tensor:
    squares = scores.square()
    total = squares.sum(0)
    return 1 - squares.square_().sum(0) / total.square().clamp(min=1e-30)
