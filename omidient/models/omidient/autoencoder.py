"""The whole auto-encoder, on arrays: reduction, shared latent, Dirichlet groups and their fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import pandas as pd
import torch
from torch import Tensor

from ..blocked import Blocked
from ..training import Trainer
from .completion import Completion
from .fusion import Fusion
from .groups import GroupNetwork
from .reduction import N_COMPONENTS, Reduction
from .relevance import Relevance
from .shared import SharedNetwork


class Training(NamedTuple):
    """The training samples. `present` is omics x samples; `batches` is samples x batches, one-hot."""

    # Each omic's z-scores without gaps, and its features' standard deviations.
    filled: list[Blocked]
    sds: list[Tensor]
    present: Tensor
    batches: Tensor
    # For a fit that is to be kept, each omic's stored axes. All that is learnt of its features lies in them.
    axes: list[Tensor] | None = None


class Settings(NamedTuple):
    n_shared: int
    group_shape: tuple[int, int]
    # Without steps, the fit is its closed-form start.
    n_steps: int
    rate: float
    decay: float
    omic_weights: Tensor


class Trace(NamedTuple):
    """What the fit made of its training samples, as omics x samples x columns."""

    x: Tensor
    # What the shared latent leaves of `x`, and the groups' posterior means.
    residuals: Tensor
    means: Tensor
    # Each omic's term of the joint latent, which is their sum.
    terms: Tensor
    stages: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class AutoEncoder:
    reductions: list[Reduction]
    completion: Completion
    shared: SharedNetwork
    groups: GroupNetwork
    fusion: Fusion

    @classmethod
    def learn(cls, data: Training, settings: Settings, trainer: Trainer) -> tuple[Self, Trace]:
        """Groups follow the shared latent, and get only what it leaves."""
        present, reductions = data.present, []
        x = torch.zeros(*present.shape, N_COMPONENTS)
        for omic, (z_scores, sd, has) in enumerate(zip(data.filled, data.sds, present, strict=True)):
            axes = data.axes[omic] if data.axes else None
            reduction, x[omic, has] = Reduction.learn(z_scores.rows(has), sd, data.batches[has], axes)
            reductions.append(reduction)
        n_shared, group_shape, n_steps, rate, decay, omic_weights = settings
        group_steps = -(-n_steps // 4)
        shared, first = SharedNetwork.learn(x, present, n_shared, n_steps - group_steps, rate, decay, trainer)
        residuals = x - shared.shared_part(x, present)
        groups, second = GroupNetwork.learn(x, residuals, present, group_shape, group_steps, trainer)
        means = groups.posterior(x).mean.flatten(2)

        relevance = Relevance.measure(x, present, reductions)
        agreed = relevance.evening * relevance.agreement * omic_weights.sqrt()[:, None, None]
        completion = Completion.learn(x, agreed, present)
        completed = completion.apply(x, present)
        encoded = completed, shared.encode(completed, present), means, present
        fusion = Fusion.learn(*encoded, groups, relevance, omic_weights)
        trace = Trace(x, residuals, means, fusion.apply(*encoded)[0], {"shared": first, "groups": second})
        return cls(reductions, completion, shared, groups, fusion), trace

    @property
    def loadings(self) -> list[Tensor]:
        """The linear part of `reduce`: features x components, for each omic."""
        return [reduction.loadings for reduction in self.reductions]

    def reduce(self, filled: list[Tensor], present: Tensor, batches: Tensor) -> Sequence[Tensor]:
        omics = zip(self.reductions, filled, present, strict=True)
        return [reduction.apply(z_scores, batches) * has[:, None] for reduction, z_scores, has in omics]

    def encode_reduced(self, reduced: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the joint and shared latents, and each omic's posterior means (the prior's if absent)."""
        x = self.completion.apply(torch.stack(list(reduced)), present)
        means = self.groups.posterior(x).mean
        terms, shared = self.fusion.apply(x, self.shared.encode(x, present), means.flatten(2), present)
        return terms.sum(0), shared, torch.where(present[..., None], means.flatten(2), 1 / means.shape[3])
