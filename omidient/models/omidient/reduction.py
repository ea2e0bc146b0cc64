"""An omic's leading components: the network's input, whatever the number of features."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ..components import leading_components

N_COMPONENTS = 64
# One wild value must not make a component of its own.
MAX_SCORE = 4.0
# Features that co-vary with the other omics weigh more, but the rest keep this much of the average.
RELEVANCE_FLOOR = 0.5


@dataclass(frozen=True)
class Reduction:
    """A linear map from z-scores to centred components whose variances average 1, padded with zeros."""

    loadings: Tensor
    centre: Tensor
    # Squared lengths under this metric, averaged over samples, are shares of the omic's whole variance.
    metric: Tensor

    @classmethod
    def learn_all(cls, filled: list[Tensor], sds: list[Tensor], present: Tensor) -> list[Self]:
        """Learn each omic's map from z-scores that are zero where `present` is false."""
        # Centring and scaling a whole omic keeps variable features ahead of flat ones.
        sds = [sd / sd.max() for sd in sds]
        sketches = [_sketch(omic) for omic in filled]
        reductions = []
        for index, (omic, sd, has) in enumerate(zip(filled, sds, present, strict=True)):
            others = torch.cat(sketches[:index] + sketches[index + 1 :], dim=1)
            relevance = (others.T @ omic).square().sum(0)
            relevance /= relevance.mean().clamp(min=1e-30)
            reductions.append(cls._learn(omic[has], sd, sd * (relevance + RELEVANCE_FLOOR).sqrt()))
        return reductions

    @classmethod
    def _learn(cls, scores: Tensor, sd: Tensor, weights: Tensor) -> Self:
        scores = scores.clamp_(-MAX_SCORE, MAX_SCORE)
        mean = scores.mean(0)
        scores -= mean
        directions = scores.T @ leading_components(scores * weights, N_COMPONENTS)
        loadings = normalize(directions * weights[:, None], dim=0) * weights[:, None]
        components = scores @ loadings
        unit = components.square().mean().sqrt()
        # Regressing the features on the components, which are all but orthogonal, maps them back.
        patterns = (components.T @ scores) * sd * unit / components.square().sum(0)[:, None]
        metric = patterns @ patterns.T / (scores.square().mean(0) @ sd.square())
        spare = N_COMPONENTS - loadings.shape[1]
        loadings = pad(loadings / unit, (0, spare))
        return cls(loadings, mean @ loadings, pad(metric, (0, spare, 0, spare)))

    def apply(self, scores: Tensor) -> Tensor:
        return scores.clamp(-MAX_SCORE, MAX_SCORE) @ self.loadings - self.centre


def _sketch(scores: Tensor) -> Tensor:
    """The strongest patterns among the samples, scaled so that each omic counts alike."""
    axes = leading_components(scores, 16)
    return axes * (axes.T @ scores).norm(dim=1) / scores.norm()


def trust(present: Tensor) -> Tensor:
    """How far each component of each omic is believed: a small cohort determines only its first few."""
    samples_per_component = 6
    return torch.exp(
        -((torch.arange(N_COMPONENTS) * samples_per_component / present.sum(1)[:, None, None]) ** 2) / 2
    )
