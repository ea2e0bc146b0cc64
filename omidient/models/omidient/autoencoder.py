"""The whole auto-encoder, on arrays: reduction, shared latent, Dirichlet groups and their fusion."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
import torch
from torch import Tensor

from ..training import Trainer
from .fusion import Fusion
from .groups import GroupNetwork
from .reduction import Reduction
from .shared import SharedNetwork


@dataclass(frozen=True)
class Summary:
    """What each part explains of the training data, by omic or by omic and group."""

    shared_variance: Tensor
    specific_variance: Tensor
    group_variance: Tensor
    group_information: Tensor
    group_classes: Tensor
    history: pd.DataFrame


@dataclass(frozen=True)
class AutoEncoder:
    reductions: list[Reduction]
    shared: SharedNetwork
    groups: GroupNetwork
    fusion: Fusion

    @classmethod
    def learn(
        cls,
        filled: list[Tensor],
        sds: list[Tensor],
        present: Tensor,
        *,
        n_shared: int,
        group_shape: tuple[int, int],
        n_steps: int,
        trainer: Trainer,
    ) -> tuple[Self, Summary]:
        """Learn from z-scores without gaps. Groups follow the shared latent, so they get only what it leaves."""
        reductions = Reduction.learn_all(filled, sds, present)
        x = _components(reductions, filled, present)
        group_steps = max(1, n_steps // 3)
        shared, first = SharedNetwork.learn(x, present, n_shared, n_steps - group_steps, trainer)
        codes = shared.encode(x, present)
        residuals = (x - shared.shared_part(codes, present)) * present[..., None]
        groups, n_classes, second = GroupNetwork.learn(
            x, residuals, present, group_shape, group_steps, trainer
        )
        posterior = groups.posterior(x)

        trusted = x * shared.trust
        total = trusted.square().sum((1, 2))
        agreement = 1 - ((trusted - x + residuals).square().sum((1, 2))) / total
        effects = groups.effects * (shared.trust * (present.sum(1) / total).sqrt()[:, None, None])[:, None]
        fusion = Fusion.learn(codes, posterior.mean, effects, agreement, n_classes > 0, present)

        share = present / present.sum(1, keepdim=True)
        metric = torch.stack([reduction.metric for reduction in reductions])

        def variance(parts: Tensor) -> Tensor:
            return (((parts @ metric) * parts).sum(-1) * share).sum(-1)

        parts = torch.einsum("vngk,vgkc->gvnc", posterior.mean - fusion.group_centres, groups.effects)
        left = variance(residuals)
        history = pd.concat([first.assign(stage="shared"), second.assign(stage="groups")], ignore_index=True)
        summary = Summary(
            shared_variance=(variance(x) - left).clamp(min=0),
            specific_variance=(left - variance(residuals - parts.sum(0))).clamp(min=0),
            group_variance=(left - variance(residuals - parts)).clamp(min=0).T,
            group_information=(groups.information(posterior) * share[..., None]).sum(1),
            group_classes=n_classes,
            history=history.fillna(0).assign(step=history.index + 1),
        )
        return cls(reductions, shared, groups, fusion), summary

    def encode(self, filled: list[Tensor], present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the joint latent, the shared one, and each omic's posterior means (the prior's if absent)."""
        x = _components(self.reductions, filled, present)
        means = self.groups.means(x)
        joint, shared = self.fusion.apply(self.shared.encode(x, present), means, present)
        return joint, shared, torch.where(present[..., None], means.flatten(2), 1 / means.shape[3])


def _components(reductions: list[Reduction], filled: list[Tensor], present: Tensor) -> Tensor:
    x = torch.stack([reduction.apply(omic) for reduction, omic in zip(reductions, filled, strict=True)])
    return x * present[..., None]
