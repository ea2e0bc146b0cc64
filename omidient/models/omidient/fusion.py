"""From the omics' codes, groups and components to one shared and one joint latent.

Arrays are omics x samples x columns. The joint latent is a sum, with a term for each omic:

term = (its part of the shared latent) on_shared + (groups - their mean) on_groups + x on_components
"""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from ...cohort.disclosure import most_axes
from ..components import eigen, padded_components
from .groups import GroupNetwork
from .relevance import Relevance

MAX_JOINT = 32
# The shared latent's length, against that of the components that omics agree on.
SHARED_WEIGHT = 0.8
# What no other omic confirms counts as if it had so much agreement, in the groups and in the components.
PRIVATE_WEIGHT = 0.2
# A group that holds clear classes gains this much, times its omic's breadth: copy number is all classes.
TRAIT_GAIN = 2.0
# A row whose squared length is this share of the mean is short: it ends at length 0.7, a typical one at 0.9.
SHORT = 0.3


@dataclass(frozen=True)
class Fusion:
    code_weights: Tensor
    group_centres: Tensor
    on_shared: Tensor
    on_groups: Tensor
    on_components: Tensor
    # For the shared and the joint latent, the squared length under which a row is short.
    shared_softness: float
    joint_softness: float

    @classmethod
    def learn(
        cls,
        x: Tensor,
        codes: Tensor,
        means: Tensor,
        present: Tensor,
        groups: GroupNetwork,
        relevance: Relevance,
        omic_weights: Tensor,
    ) -> Self:
        """The principal axes of the shared latent, the decoded groups and the components, side by side.

        `means` are the groups' posterior means. `omic_weights` multiply variances.
        """
        evening = relevance.evening * omic_weights.sqrt()[:, None, None]
        # A code counts for as much as its omic shares with the others. Where that is nothing, it is chance.
        agreed = _mean_square(x * evening * relevance.agreement) + 1e-6 * omic_weights
        code_weights = (agreed / _mean_square(codes)).sqrt()[:, None, None]
        shared = (code_weights * codes).sum(0)
        shared_softness = SHORT * float(_mean_square(shared))
        shared *= _shrinkage(shared, shared_softness)
        shared_gain = SHARED_WEIGHT * (agreed.sum() / _mean_square(shared)).sqrt()

        centres = (means * present[..., None]).sum(1, keepdim=True) / present.sum(1)[:, None, None]
        deviations = (means - centres) * present[..., None]
        private = PRIVATE_WEIGHT * relevance.certainty
        gains = 1 + TRAIT_GAIN * relevance.breadth * (groups.n_classes[..., None] > 0)
        decoder = (gains[..., None] * groups.effects).flatten(1, 2) * evening * private
        weights = evening * (relevance.agreement + private)
        parts = torch.cat([shared_gain * shared, *(deviations @ decoder), *(x * weights)], dim=1)
        axes = padded_components(parts.T, min(MAX_JOINT, max(2, most_axes(len(parts)))))
        of_shared, of_omics = axes.tensor_split([shared.shape[1]])
        of_groups, of_components = of_omics.unflatten(0, (2, len(x), -1))
        maps = shared_gain * of_shared, decoder @ of_groups, weights.mT * of_components

        joint = parts @ axes
        joint_softness = SHORT * float(_mean_square(joint))
        joint *= _shrinkage(joint, joint_softness)
        joint -= joint.mean(0)
        # Shrinking the rows correlates the dimensions a little, and a rotation undoes that.
        rotation = eigen(joint.T @ joint)[1].flip(1)
        return cls(code_weights, centres, *maps, shared_softness, joint_softness).rotated(rotation)

    def rotated(self, rotation: Tensor) -> Self:
        """The same fusion, with its joint latent multiplied by an orthogonal matrix."""
        maps = ("on_shared", "on_groups", "on_components")
        return replace(self, **{name: getattr(self, name) @ rotation for name in maps})

    def apply(self, x: Tensor, codes: Tensor, means: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Return each omic's term of the joint latent, and the shared latent."""
        codes = self.code_weights * codes
        codes = codes * _shrinkage(codes.sum(0), self.shared_softness)
        deviations = (means - self.group_centres) * present[..., None]
        terms = codes @ self.on_shared + deviations @ self.on_groups + x @ self.on_components
        return terms * _shrinkage(terms.sum(0), self.joint_softness), codes.sum(0)


def _mean_square(rows: Tensor) -> Tensor:
    return rows.square().sum(-1).mean(-1) + 1e-12


def _shrinkage(rows: Tensor, softness: float) -> Tensor:
    """1 / sqrt(length^2 + softness), which brings long rows close to length 1 and leaves short ones short.

    An extreme tumour is then no subtype of its own, and a patient of whom little is known belongs to none.
    """
    return (rows.square().sum(1, keepdim=True) + softness).clamp(min=1e-24).rsqrt()
