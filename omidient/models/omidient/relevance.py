"""How much each component of each omic counts in the joint latent. Arrays are omics x samples x columns.

Components are weighed, not omics. Copy number is a few blocks that expression predicts well, which is no
reason to prefer it to expression, whose other components say much more.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from .reduction import Reduction, trust

# Other omics may yet vouch for a component that lies somewhat under the noise ceiling.
NOISE_SHARE = 0.6
# A component with this share of its omic's variance counts half as much as the very strongest could.
HALF_SHARE = 0.03
N_LEADING = 10
# The ridge penalty, in units of the mean eigenvalue of the predictors.
PENALTY = 3.0
# More counts as no more, or what two omics merely repeat would drown what a third shows alone.
FULL_AGREEMENT = 0.7
# Of many omics, only the strongest components predict, or the cost would grow with their square.
MOST_PREDICTORS = 256


class Relevance(NamedTuple):
    """Each but the last is omics x 1 x components."""

    # Factors that give all the components well above noise a like variance.
    evening: Tensor
    # The share of a component that the other omics predict, beyond chance.
    agreement: Tensor
    # From 0 to 1, how far a component rises above noise by its own omic's word.
    certainty: Tensor
    # Omics x 1 x 1: the share of the omic that its leading components leave.
    breadth: Tensor

    @classmethod
    def measure(cls, x: Tensor, present: Tensor, reductions: list[Reduction]) -> Self:
        """With signal as a component's share of its omic's variance, less that of noise:

        evened variance = trust signal / (signal + HALF_SHARE) / (the share of the N_LEADING components)

        The last term lowers an omic that a few components exhaust, as they do copy number.
        """
        total = torch.tensor([omic.total_variance for omic in reductions])[:, None, None] + 1e-12
        ceiling = torch.tensor([omic.noise_ceiling for omic in reductions])[:, None, None]
        variance = x.square().sum(1, keepdim=True) / present.sum(1)[:, None, None] + 1e-12
        # Every component counts a little, so that even pure noise has a latent.
        signal = (variance - NOISE_SHARE * ceiling).maximum(1e-3 * variance) / total
        leading = variance[..., :N_LEADING].sum(2, keepdim=True) / total
        evening = (trust(present) * signal / (signal + HALF_SHARE) / (leading * variance)).sqrt()
        evening *= x.any(1, keepdim=True)
        certainty = (1 - ceiling / variance).clamp(min=0.01).sqrt()
        vouching = x * evening * (variance > NOISE_SHARE * ceiling)
        return cls(evening, _agreement(x, vouching, present), certainty, (1 - leading).clamp(min=0))


def _agreement(x: Tensor, predictors: Tensor, present: Tensor) -> Tensor:
    """With H the hat matrix of ridge regression on the others, R2 = x'Hx / x'x; chance gives trace(H) / n."""
    variances = predictors.square().mean(1)
    weakest = variances.flatten().sort(descending=True).values[:MOST_PREDICTORS][-1]
    used = (variances >= weakest) & (variances > 0)
    columns = [omic[:, chosen] for omic, chosen in zip(predictors, used, strict=True)]
    shares = torch.zeros(len(x), 1, x.shape[2])
    for omic, rows in enumerate(present & (present.sum(0) > 1)):
        others = torch.cat(columns[:omic] + columns[omic + 1 :], dim=1)[rows]
        own, n = x[omic, rows], len(others)
        if n < 3 or not others.any():
            continue
        own, others = own - own.mean(0), others - others.mean(0)
        penalty = PENALTY * others.square().sum() / n + 1e-12
        # Both Gram matrices have the same eigenvalues, so the smaller is inverted.
        wide = others.shape[1] > n
        gram = others @ others.T if wide else others.T @ others
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram + penalty * torch.eye(len(gram))))
        fitted = own - penalty * inverse @ own if wide else others @ (inverse @ (others.T @ own))
        chance = (len(gram) - penalty * inverse.trace()) / (n - 1)
        r2 = (own * fitted).sum(0) / own.square().sum(0).clamp(min=1e-12)
        shares[omic, 0] = ((r2 - chance) / (1 - chance)).clamp(0, FULL_AGREEMENT)
    return shares
