"""The components that a patient's absent omics are expected to have. Arrays are omics x samples x columns."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ...cohort.disclosure import most_axes
from ..components import padded_components

N_FACTORS = 32
# Absent omics start at zero, which understates what omics share. Each round fills them better.
N_ROUNDS = 4
PENALTY = 5.0


@dataclass(frozen=True)
class Completion:
    """Probabilistic PCA of the weighted components: x_v = f patterns_v + noise, for factors f ~ N(0, I).

    An omic without evidence has no weight, so it leaves f at zero and the absent omics at their means.
    """

    # Omics x components x factors, scaled so that the noise has unit variance.
    readers: Tensor
    # Omics x factors x components, in the units of x.
    patterns: Tensor

    @classmethod
    def learn(cls, x: Tensor, weights: Tensor, present: Tensor) -> Self:
        completed, n = x, x.shape[1]
        for _ in range(1 if present.all() else N_ROUNDS):
            together = (completed * weights).transpose(0, 1).flatten(1)
            factors = padded_components(together, min(N_FACTORS, most_axes(n))) * n**0.5
            patterns = factors.T @ completed / n
            total = together.square().sum() / n
            left = (total - (patterns * weights).square().sum()).clamp(min=0)
            noise = PENALTY * total / n + left / N_FACTORS + 1e-12
            completion = cls((patterns * weights.square()).mT / noise, patterns)
            completed = completion.apply(x, present)
        return completion

    def apply(self, x: Tensor, present: Tensor) -> Tensor:
        """Fill in the absent omics of `x`, which are zero, with their conditional means."""
        if present.all():
            return x
        # E[f] = (I + sum_v patterns_v readers_v)^-1 sum_v x_v readers_v, over the omics that are present.
        kinds, kind = present.T.unique(dim=0, return_inverse=True)
        information = torch.einsum("kv,vab->kab", kinds.float(), self.patterns @ self.readers)
        covariances = torch.linalg.inv(information + torch.eye(information.shape[1]))
        factors = ((x @ self.readers).sum(0)[:, None] @ covariances[kind])[:, 0]
        return torch.where(present[..., None], x, factors @ self.patterns)
