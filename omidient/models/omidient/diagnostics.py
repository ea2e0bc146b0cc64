"""What each part of a fit explains of the training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from .autoencoder import AutoEncoder, Trace
from .factors import contributions

# The ceiling is where noise ends on average; this leaves room for chance.
NOISE_MARGIN = 1.2
HISTORY = ["step", "stage", "loss", "contrastive", "reconstruction", "kl"]


@dataclass(frozen=True)
class Summary:
    """Shares of each omic's variance, and for each omic and group whether it rises above noise."""

    shared_variance: Tensor
    specific_variance: Tensor
    group_variance: Tensor
    above_noise: Tensor
    # Each omic's share of the joint latent.
    contribution: Tensor
    history: pd.DataFrame

    @classmethod
    def measure(cls, network: AutoEncoder, trace: Trace, present: Tensor) -> Self:
        (x, residuals, means, terms, stages), reductions = trace, network.reductions
        effects = network.groups.effects
        deviations = (means - network.fusion.group_centres).unflatten(2, effects.shape[1:3])
        # Groups x omics x samples x components: each group's guess at the residuals.
        group_parts = torch.einsum("vngk,vgkc->gvnc", deviations, effects)
        share = present / present.sum(1, keepdim=True)
        total = torch.tensor([reduction.total_variance for reduction in reductions])
        ceiling = torch.tensor([reduction.noise_ceiling for reduction in reductions])

        def explained(before: Tensor, after: Tensor) -> Tensor:
            return (((before.square() - after.square()).sum(-1) * share).sum(-1) / total).clamp(min=0)

        strongest_axis = torch.linalg.eigvalsh(group_parts.mT @ (group_parts * share[..., None]))[..., -1]
        history = pd.concat([steps.assign(stage=name) for name, steps in stages.items()], ignore_index=True)
        history = history.reindex(columns=HISTORY).fillna(0).assign(step=history.index + 1)
        return cls(
            shared_variance=explained(x, residuals),
            specific_variance=explained(residuals, residuals - group_parts.sum(0)),
            group_variance=explained(residuals, residuals - group_parts).T,
            above_noise=(strongest_axis > NOISE_MARGIN * ceiling).T,
            contribution=contributions(terms).sum(1),
            history=history,
        )

    def tables(self, omics: list[str], n_classes: Tensor) -> dict[str, pd.DataFrame]:
        n_groups = n_classes.shape[1]
        variance = {
            "omic": omics,
            "shared": self.shared_variance.tolist(),
            "specific": self.specific_variance.tolist(),
            "weight": (self.contribution / self.contribution.sum()).tolist(),
        }
        groups = {
            "omic": [omic for omic in omics for _ in range(n_groups)],
            "group": np.tile(np.arange(1, n_groups + 1), len(omics)),
            "variance_explained": self.group_variance.flatten().tolist(),
            "n_classes": n_classes.flatten().tolist(),
            "unused": (~self.above_noise & (n_classes == 0)).flatten().tolist(),
        }
        return {
            "history": self.history.copy(),
            "variance_explained": pd.DataFrame(variance),
            "groups": pd.DataFrame(groups),
        }
