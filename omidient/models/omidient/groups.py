"""The omic-specific latents: Dirichlet groups that reconstruct what the other omics cannot explain.

Arrays are omics x samples x columns, or x groups x categories.
"""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
import torch
from torch import Tensor
from torch.distributions import Dirichlet, kl_divergence
from torch.nn.functional import normalize, pad

from ..components import padded_components
from ..threads import one_thread
from ..training import Trainer
from .traits import classifier, find_traits, without

PRIOR = 0.5
START_EVIDENCE = 50.0
# Evidence moves this much faster than the weights: it has orders of magnitude to cover.
EVIDENCE_GAIN = 4.0
# The encoder starts as a regression on inputs with this much noise. It is in units of the median component's
# spread, which is also the unit of the reconstruction error.
INPUT_NOISE = 0.3
# That unit overstates the noise along one axis, so a KL weight of 1 would silence real signal.
KL_WEIGHT = 0.1
RATE = 0.03


@dataclass(frozen=True)
class GroupNetwork:
    """A group's concentrations are the prior's, plus its evidence dealt out over its categories."""

    unit: Tensor
    input_sd: Tensor
    residual_sd: Tensor
    # The classes of each group's discrete trait, or 0. Such a group keeps its classifier: training
    # would trade clean classes for a little more variance.
    n_classes: Tensor
    trait_slopes: Tensor
    trait_bias: Tensor
    encoder: Tensor
    encoder_bias: Tensor
    log_evidence: Tensor
    decoder: Tensor
    decoder_bias: Tensor

    @classmethod
    @one_thread()
    def learn(
        cls,
        x: Tensor,
        residuals: Tensor,
        present: Tensor,
        shape: tuple[int, int],
        n_steps: int,
        trainer: Trainer,
    ) -> tuple[Self, pd.DataFrame]:
        """Start from traits and the strongest remaining axes. Without steps, no traits are sought."""
        share = (present / present.sum(1, keepdim=True))[..., None]
        sd, residual_sd = ((share * part.square()).sum(1, keepdim=True).sqrt() for part in (x, residuals))
        unit = torch.where(sd > 1e-3, sd, torch.nan).nanmedian(2, keepdim=True).values.nan_to_num(1)
        input_sd, residual_sd = sd.hypot(unit), residual_sd.hypot(unit)

        n_classes = torch.zeros(len(x), shape[0], dtype=torch.int64)
        slopes, bias = torch.zeros(len(x), x.shape[2], *shape), torch.zeros(len(x), 1, *shape)
        logits = torch.zeros(*present.shape, *shape)
        for omic, has in enumerate(present):
            traits = find_traits(residuals[omic, has], *shape) if n_steps else []
            for group, trait in enumerate(traits):
                n_classes[omic, group] = width = trait.shape[1]
                bias[omic, 0, group, width:] = -1e4
                slopes[omic, :, group, :width], bias[omic, 0, group, :width] = classifier(x[omic, has], trait)
            if len(traits) < shape[0]:
                rest = without(residuals[omic, has], traits)
                logits[omic, has, len(traits) :] = _gradient_logits(rest, shape[0] - len(traits), shape[1])

        penalty = (INPUT_NOISE * unit / input_sd).square()
        encoder = _regress(x / input_sd, logits.flatten(2), share, penalty)
        log_evidence = torch.zeros(len(x), 1, shape[0], 1, requires_grad=True)
        no_decoder = torch.empty(0), torch.empty(0)
        traits_part = n_classes, slopes.flatten(2), bias.flatten(2)
        network = cls(unit, input_sd, residual_sd, *traits_part, *encoder, log_evidence, *no_decoder)
        means = network.posterior(x).mean.detach().flatten(2)
        decoder, decoder_bias = _regress(means, residuals / residual_sd, share, torch.tensor(3e-3))
        network = replace(network, decoder=decoder, decoder_bias=decoder_bias)
        data = [x, residuals, present.float()]
        return trainer.descend(network, data, cls._losses, n_steps, RATE, 0)

    @property
    def effects(self) -> Tensor:
        """What each category adds to the components: omics x groups x categories x components."""
        return (self.decoder * self.residual_sd).unflatten(1, (self.n_classes.shape[1], -1))

    def posterior(self, x: Tensor) -> Dirichlet:
        by_group = (self.n_classes.shape[1], -1)
        logits = torch.where(
            self.n_classes[:, None, :, None] > 0,
            torch.baddbmm(self.trait_bias, x, self.trait_slopes).unflatten(2, by_group),
            torch.baddbmm(self.encoder_bias, x / self.input_sd, self.encoder).unflatten(2, by_group),
        )
        evidence = START_EVIDENCE * (EVIDENCE_GAIN * self.log_evidence).exp()
        return Dirichlet(PRIOR + evidence * logits.softmax(3), validate_args=False)

    def _losses(self, x: Tensor, residuals: Tensor, present: Tensor) -> dict[str, Tensor]:
        posterior, effects = self.posterior(x), self.effects
        means = posterior.mean
        decoded = torch.baddbmm(self.decoder_bias * self.residual_sd, means.flatten(2), effects.flatten(1, 2))
        # The decoder is linear, so the expected error needs no sampling: add the posterior's variance.
        gram, by_group = effects @ effects.mT, means.transpose(1, 2)
        spread = (by_group * (gram.diagonal(dim1=2, dim2=3)[:, :, None] - by_group @ gram)).sum(3).mT
        variance = (spread / (posterior.concentration.sum(3) + 1)).sum(2)
        error = ((residuals - decoded).square().sum(2) + variance) / (2 * self.unit[:, 0].square())
        prior = Dirichlet(means.new_full(posterior.event_shape, PRIOR), validate_args=False)
        share = present / present.sum()
        return {
            "reconstruction": (error * share).sum(),
            "kl": KL_WEIGHT * (kl_divergence(posterior, prior).sum(2) * share).sum(),
        }


def _gradient_logits(residuals: Tensor, n_groups: int, size: int) -> Tensor:
    """Deal the strongest axes of `residuals` to the groups in order, as many as a simplex holds."""
    n_axes = n_groups * (size - 1)
    axes = padded_components(residuals, n_axes) * len(residuals) ** 0.5
    # Helmert contrasts: orthonormal directions within the simplex.
    contrasts = normalize(torch.ones(size, size).tril(-1) - torch.arange(size).diag(), dim=1)[1:]
    return pad(axes, (0, n_axes - axes.shape[1])).unflatten(1, (n_groups, -1)) @ contrasts


def _regress(inputs: Tensor, targets: Tensor, share: Tensor, penalty: Tensor) -> tuple[Tensor, Tensor]:
    """Ridge slopes and intercepts for each omic, as the start of a trained layer."""
    input_mean, target_mean = ((share * part).sum(1, keepdim=True) for part in (inputs, targets))
    centred = inputs - input_mean
    weighted = (share * centred).mT
    slopes = torch.linalg.solve(weighted @ centred + penalty * torch.eye(inputs.shape[2]), weighted @ targets)
    return slopes.contiguous().requires_grad_(), (target_mean - input_mean @ slopes).requires_grad_()
