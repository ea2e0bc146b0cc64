"""The whole auto-encoder, on arrays: reduction, shared latent, Dirichlet groups and their fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd
import torch
from torch import Tensor

from ..blocked import Blocked
from ..training import Trainer
from .diagnostics import Summary
from .fusion import Fusion
from .groups import GroupNetwork
from .reduction import Reduction
from .shared import SharedNetwork


@dataclass(frozen=True)
class AutoEncoder:
    reductions: list[Reduction]
    shared: SharedNetwork
    groups: GroupNetwork
    fusion: Fusion

    @classmethod
    def learn(
        cls,
        filled: list[Blocked],
        sds: list[Tensor],
        present: Tensor,
        *,
        n_shared: int,
        group_shape: tuple[int, int],
        n_steps: int,
        rate: float,
        decay: float,
        trainer: Trainer,
    ) -> tuple[Self, Summary]:
        """Learn from z-scores without gaps. Groups follow the shared latent, and get only what it leaves."""
        reductions = [
            Reduction.learn(z.rows(has), sd) for z, sd, has in zip(filled, sds, present, strict=True)
        ]
        x = _components(reductions, filled, present)
        group_steps = max(1, n_steps // 10)
        shared, first = SharedNetwork.learn(x, present, n_shared, n_steps - group_steps, rate, decay, trainer)
        codes = shared.encode(x, present)
        shared_part = shared.shared_part(codes, present) * present[..., None]
        residuals = x - shared_part
        groups, second = GroupNetwork.learn(x, residuals, present, group_shape, group_steps, trainer)
        means = groups.posterior(x).mean

        trusted = x * shared.trust
        total = trusted.square().sum((1, 2))
        agreement = 1 - (trusted - shared_part).square().sum((1, 2)) / total
        effects = groups.effects * (shared.trust * (present.sum(1) / total).sqrt()[:, None, None])[:, None]
        fusion = Fusion.learn(codes, means, effects, agreement, groups.n_classes > 0, present)

        history = pd.concat([first.assign(stage="shared"), second.assign(stage="groups")], ignore_index=True)
        group_parts = torch.einsum("vngk,vgkc->gvnc", means - fusion.group_centres, groups.effects)
        summary = Summary.measure(reductions, x, residuals, group_parts, present, history)
        return cls(reductions, shared, groups, fusion), summary

    @property
    def loadings(self) -> list[Tensor]:
        """The linear part of `reduce`: features x components, for each omic."""
        return [reduction.loadings for reduction in self.reductions]

    def reduce(self, filled: list[Tensor], present: Tensor) -> Sequence[Tensor]:
        return _components(self.reductions, filled, present).unbind()

    def encode_reduced(self, reduced: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the joint and shared latents, and each omic's posterior means (the prior's if absent)."""
        x = torch.stack(list(reduced))
        means = self.groups.posterior(x).mean
        joint, shared = self.fusion.apply(self.shared.encode(x, present), means, present)
        return joint, shared, torch.where(present[..., None], means.flatten(2), 1 / means.shape[3])


def _components(reductions: list[Reduction], filled: Sequence[Tensor | Blocked], present: Tensor) -> Tensor:
    x = torch.stack([reduction.apply(omic) for reduction, omic in zip(reductions, filled, strict=True)])
    return x * present[..., None]
