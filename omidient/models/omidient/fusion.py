"""From the omics' codes and groups to one shared and one joint latent."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..components import leading_components

MAX_JOINT = 32
# An omic's weight is this power of the share of it that the other omics explain, so noise gets none.
WEIGHT_POWER = 4
# The specific parts of all omics together, against a shared latent of unit length.
SPECIFIC_WEIGHT = 0.9


@dataclass(frozen=True)
class Fusion:
    omic_weights: Tensor
    group_centres: Tensor
    projection: Tensor

    @classmethod
    def learn(
        cls,
        codes: Tensor,
        means: Tensor,
        effects: Tensor,
        agreement: Tensor,
        discrete: Tensor,
        present: Tensor,
    ) -> Self:
        """`effects` are in units of each omic's total spread; `discrete` marks groups that hold a trait."""
        weights = agreement.clamp(min=0.02) ** WEIGHT_POWER
        weights /= weights.square().mean().sqrt()
        centres = torch.stack([omic[has].mean(0)[None] for omic, has in zip(means, present, strict=True)])
        deviations = _deviations(means, centres, present)
        maps = [torch.eye(codes.shape[2])]
        for omic, has in enumerate(present):
            traits = (discrete[omic, :, None, None] * effects[omic]).flatten(0, 1)
            gradients = _evened(deviations[omic, has], effects[omic].flatten(0, 1) - traits)
            # A discrete trait is surely no noise, so it counts even where no other omic agrees.
            both = torch.cat([weights[omic] * gradients, weights[omic].clamp(min=1) * traits], dim=1)
            maps.append(SPECIFIC_WEIGHT / len(codes) ** 0.5 * both)
        spreading = torch.block_diag(*maps)
        spread = torch.cat([_shared(codes, weights), *deviations], dim=1) @ spreading
        axes = leading_components(spread.T, MAX_JOINT)
        return cls(weights, centres, spreading @ axes)

    def apply(self, codes: Tensor, means: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Return the joint and the shared latent, both with rows of unit length."""
        shared = _shared(codes, self.omic_weights)
        parts = torch.cat([shared, *_deviations(means, self.group_centres, present)], dim=1)
        return normalize(parts @ self.projection), shared


def _shared(codes: Tensor, weights: Tensor) -> Tensor:
    return normalize((weights[:, None, None] * codes).sum(0))


def _deviations(means: Tensor, centres: Tensor, present: Tensor) -> Tensor:
    return ((means - centres) * present[..., None, None]).flatten(2)


def _evened(deviations: Tensor, effects: Tensor) -> Tensor:
    """Spread the same variance more evenly over its axes, to sharpen neighbours without moving clusters."""
    _, strength, axes = torch.linalg.svd(deviations @ effects, full_matrices=False)
    gain = (strength + 0.02 * strength[0] + 1e-12).rsqrt()
    gain *= strength.norm() / (strength * gain).norm().clamp(min=1e-30)
    return effects @ axes.T * gain
