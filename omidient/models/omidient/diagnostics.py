"""What each part of a fit explains of the training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from .reduction import Reduction

# The ceiling is where noise ends on average; this leaves room for chance.
NOISE_MARGIN = 1.2


@dataclass(frozen=True)
class Summary:
    """Shares of each omic's variance, and for each omic and group whether it rises above noise."""

    shared_variance: Tensor
    specific_variance: Tensor
    group_variance: Tensor
    above_noise: Tensor
    history: pd.DataFrame

    @classmethod
    def measure(
        cls,
        reductions: list[Reduction],
        x: Tensor,
        residuals: Tensor,
        group_parts: Tensor,
        present: Tensor,
        history: pd.DataFrame,
    ) -> Self:
        """`residuals` are what the shared part leaves of `x`; `group_parts` are the groups' guesses."""
        share = present / present.sum(1, keepdim=True)
        total = torch.tensor([reduction.total_variance for reduction in reductions])
        ceiling = torch.tensor([reduction.noise_ceiling for reduction in reductions])

        def explained(before: Tensor, after: Tensor) -> Tensor:
            return (((before.square() - after.square()).sum(-1) * share).sum(-1) / total).clamp(min=0)

        strongest_axis = torch.linalg.eigvalsh(group_parts.mT @ (group_parts * share[..., None]))[..., -1]
        history = history.fillna(0).assign(step=history.index + 1)
        return cls(
            shared_variance=explained(x, residuals),
            specific_variance=explained(residuals, residuals - group_parts.sum(0)),
            group_variance=explained(residuals, residuals - group_parts).T,
            above_noise=(strongest_axis > NOISE_MARGIN * ceiling).T,
            history=history[["step", "stage", "loss", "contrastive", "reconstruction", "kl"]],
        )

    def tables(self, omics: list[str], omic_weights: Tensor, n_classes: Tensor) -> dict[str, pd.DataFrame]:
        n_groups = n_classes.shape[1]
        variance = {
            "omic": omics,
            "shared": self.shared_variance.tolist(),
            "specific": self.specific_variance.tolist(),
            "weight": (omic_weights / omic_weights.sum()).tolist(),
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
