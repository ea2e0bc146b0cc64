"""The covariance of a training cohort, and imputation from it."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ..components import leading_components
from .gaps import GapFiller, partly_missing
from .regression import predict_omic

MAX_RANK, MIN_RANK = 1024, 256
STORED_VALUES = 50_000_000
# Far outliers among the inputs would be extrapolated.
MAX_SCORE = 6.0


@dataclass(frozen=True)
class Imputer:
    """The training z-scores rotated onto their principal axes: the covariance, without a patient's row."""

    rows: list[Tensor]
    n_samples: list[int]
    # For each omic, the map from `rows` to centred rows of just the samples that had it, and to their mean.
    # Empty where every sample had it.
    subsets: list[Tensor]
    centres: list[Tensor]
    # A feature whose variance comes from one or two patients, as a rare mutation's does, co-varies by
    # chance: its predictions shrink by one over the effective number of patients behind it.
    reliabilities: list[Tensor]

    @classmethod
    def learn(cls, filled: list[Tensor], present: Tensor) -> Self:
        """Learn from z-scores without gaps, zero where `present` (omics x samples) is false."""
        balanced = torch.cat([omic / omic.shape[1] ** 0.5 for omic in filled], dim=1)
        rank = min(MAX_RANK, max(MIN_RANK, STORED_VALUES // balanced.shape[1]))
        axes = leading_components(balanced, rank)
        subsets, centres = [], []
        for has in present:
            centre = axes[has].mean(0)
            subset = torch.empty(0)
            if not has.all():
                centred = axes[has] - centre
                subset = leading_components(centred, rank).T @ centred
            subsets.append(subset)
            centres.append(centre)
        rows, reliabilities = [axes.T @ omic for omic in filled], [_reliability(omic) for omic in filled]
        return cls(rows, present.sum(1).tolist(), subsets, centres, reliabilities)

    def fill_gaps(self, scores: list[Tensor]) -> list[Tensor]:
        """Fill scattered gaps from the same omic; an absent omic becomes zero."""
        return self._fill(scores, self._fillers(scores))

    def impute(self, scores: list[Tensor]) -> list[Tensor]:
        """Predict each omic from the sample's other omics, then correct that by its own measured entries."""
        fillers = self._fillers(scores)
        filled = self._fill(scores, fillers)
        present = torch.stack([~omic.isnan().all(1) for omic in scores], dim=1)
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
        inputs = torch.cat([self.rows[source] for source in known], dim=1)
        targets = self.rows[target]
        new = torch.cat(list(known.values()), dim=1).clamp(-MAX_SCORE, MAX_SCORE)
        new -= self.centres[target] @ inputs
        if self.subsets[target].numel():
            subset = self.subsets[target]
            inputs, targets = subset @ inputs, subset @ targets
        return predict_omic(inputs, targets, self.n_samples[target], new)


def _reliability(scores: Tensor) -> Tensor:
    squares = scores.square()
    total = squares.sum(0)
    return 1 - squares.square_().sum(0) / total.square().clamp(min=1e-30)
