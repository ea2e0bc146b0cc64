"""An omic's leading components: the network's input, whatever the number of features."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from ...cohort.disclosure import most_axes
from ..blocked import PANEL, Blocked
from ..components import leading_components, within_span
from ..imputation import clip
from .batches import batch_effects, within_batches

N_COMPONENTS = 64
# Variable features say more of a tumour than flat ones, but a few must not drown the rest.
SPREAD_POWER, MAX_SPREAD = 0.6, 6.0
SAMPLES_PER_COMPONENT = 6


@dataclass(frozen=True)
class Reduction:
    """A linear map from z-scores to centred components, padded with zeros. Their unit is the typical one."""

    # Features x components, within the span of the omic's stored axes, and a weight for each feature.
    patterns: Tensor
    weights: Tensor
    # Batches x components. A fit without batches has one.
    centres: Tensor
    # The omic's whole variance, and the most that noise alone would put on one axis, in the same units.
    total_variance: float
    noise_ceiling: float

    @classmethod
    def learn(
        cls, z_scores: Blocked, sd: Tensor, batches: Tensor, axes: Tensor | None
    ) -> tuple[Self, Tensor]:
        """Learn from the samples that have the omic, and return their components too.

        `batches` is samples x batches, with a 1 in each row. With Z the clipped z-scores and w the weights:

        damped((Z - batch means) w) = basis' patterns        samples x components, components x features
        x = Z w patterns' gain - the centre of the batch

        A fit that is to be kept has `axes`, and takes the patterns from within their span.
        """
        n_samples, n_features = z_scores.shape
        weights = (sd / sd[sd > 0].median()).nan_to_num(1).clamp(max=MAX_SPREAD) ** SPREAD_POWER
        clipped = clip(z_scores)
        weighted = _damped(clipped.map(lambda z, c: within_batches(z, batches).mul_(weights[c])).held())
        basis = leading_components(weighted, N_COMPONENTS).T
        patterns, energy = weighted.collect(lambda block, _: (basis @ block, block.square().sum(0)))
        strengths = patterns.norm(dim=1)
        if strengths[0] < 1e-3:
            # Nothing varies within the batches, or among these few samples.
            nothing, centres = (torch.zeros(n, N_COMPONENTS) for n in (n_features, batches.shape[1]))
            return cls(nothing, weights, centres, 1.0, 1.0), torch.zeros(n_samples, N_COMPONENTS)
        unit = (strengths.square().mean() / n_samples).sqrt()
        n_signal = min(16, n_samples // 8, n_features // 4)
        freedom = max(1, n_samples - n_signal - int(batches.any(0).sum()) + 1)
        noise = (energy - patterns[:n_signal].square().sum(0)) / (freedom * unit**2)
        ceiling = noise_ceiling(noise * n_features / (n_features - n_signal), n_samples)

        kept = min(len(patterns), most_axes(n_samples))
        leading = patterns[:kept] if axes is None else within_span(patterns[:kept], axes * weights)
        # The weights apply twice: to the axes, and to the z-scores that are read on them.
        patterns, weights = torch.zeros(n_features, N_COMPONENTS), weights.clamp(min=1e-6)
        torch.div(leading.T, weights[:, None], out=patterns[:, :kept])
        x = clipped.total(lambda z, c: z @ (patterns[c] * weights[c, None].square()))
        # A component keeps the spread that it has among the damped rows, so a few outliers cannot inflate it.
        spread = within_batches(x, batches).norm(dim=0).clamp(min=1e-12)
        gain = pad(strengths[:kept] / unit, (0, N_COMPONENTS - kept)) / spread
        x, patterns = x * gain, patterns.mul_(gain)
        centres = batch_effects(x, batches)
        x -= batches @ centres
        total = x.square().sum() + (energy.sum() - strengths[:kept].square().sum()).clamp(min=0) / unit**2
        return cls(patterns, weights.square(), centres, float(total) / n_samples, ceiling), x

    @property
    def loadings(self) -> Tensor:
        return self.patterns * self.weights[:, None]

    def apply(self, z_scores: Tensor, batches: Tensor) -> Tensor:
        x = clip(Blocked.of(z_scores)).total(lambda z, c: z.mul_(self.weights[c]) @ self.patterns[c])
        return x - batches @ self.centres


def _damped(rows: Blocked) -> Blocked:
    """Shorten long rows, keeping the total variance: the axes then follow the many and not the extreme."""
    lengths = rows.thinned(PANEL).total(lambda block, _: block.square().sum(1, keepdim=True)) + 1e-12
    damping = (lengths + lengths.mean() / 2).rsqrt()
    damping *= (lengths.sum() / (lengths * damping.square()).sum()).sqrt()
    return rows.map(lambda block, _: block * damping).held()


def noise_ceiling(variances: Tensor, n_samples: int) -> float:
    """The variance of the first component of independent features: the Marchenko-Pastur edge.

    edge = (sqrt(sum(v) / n) + sqrt(sum(v^2) / sum(v)))^2
    """
    variances = variances.clamp(min=1e-12)
    total = variances.sum()
    return float(((total / n_samples).sqrt() + (variances.square().sum() / total).sqrt()) ** 2)


def trust(present: Tensor) -> Tensor:
    """How far each component of each omic is believed: a small cohort determines only its first few."""
    reach = present.sum(1)[:, None, None].clamp(min=1) / SAMPLES_PER_COMPONENT
    return torch.exp(-(torch.arange(N_COMPONENTS) / reach).square() / 2)
