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

from ..components import leading_components
from ..training import Trainer
from .traits import find_traits, without

PRIOR = 0.5
START_EVIDENCE = 50.0
# Evidence moves this much faster than the weights, so that an idle group reaches its prior in time.
EVIDENCE_GAIN = 4.0
TRAIT_LOGIT = 8.0
RATE = 0.03
KL_WEIGHT = 1.0


@dataclass(frozen=True)
class GroupNetwork:
    """Concentrations are the prior's plus a group's evidence, dealt out over its categories."""

    # The noise of an omic, and the spread of each component with it and of each residual.
    noise_sd: Tensor
    input_sd: Tensor
    residual_sd: Tensor
    # Very negative for the categories that a discrete trait leaves spare, else zero.
    closed: Tensor
    encoder: Tensor
    encoder_bias: Tensor
    log_evidence: Tensor
    decoder: Tensor
    decoder_bias: Tensor

    @classmethod
    def learn(
        cls,
        x: Tensor,
        residuals: Tensor,
        present: Tensor,
        shape: tuple[int, int],
        n_steps: int,
        trainer: Trainer,
    ) -> tuple[Self, Tensor, pd.DataFrame]:
        """Return the network, the number of classes of each group's trait (0 for none), and the history."""
        share = (present / present.sum(1, keepdim=True))[..., None]
        sd, residual_sd = ((share * part.square()).sum(1, keepdim=True).sqrt() for part in (x, residuals))
        noise_sd = torch.where(sd > 0, sd, torch.nan).nanmedian(2, keepdim=True).values
        input_sd = sd.hypot(noise_sd)
        logits = torch.zeros(*present.shape, *shape)
        n_classes = torch.zeros(len(x), shape[0], dtype=torch.int64)
        for omic, has in enumerate(present):
            logits[omic, has], n_classes[omic] = _starting_logits(
                residuals[omic, has], shape, trainer.generator
            )
        spare = (n_classes[..., None] > 0) & (torch.arange(shape[1]) >= n_classes[..., None])
        encoder, encoder_bias = _regress(
            x / input_sd, logits.flatten(2), share, (noise_sd / input_sd).square()
        )
        network = cls(
            noise_sd=noise_sd,
            input_sd=input_sd,
            residual_sd=residual_sd.hypot(noise_sd),
            closed=-1e4 * spare[:, None],
            encoder=encoder,
            encoder_bias=encoder_bias,
            log_evidence=torch.zeros(len(x), 1, shape[0], 1, requires_grad=True),
            decoder=torch.empty(0),
            decoder_bias=torch.empty(0),
        )
        with torch.no_grad():
            means = network.means(x).flatten(2)
        decoder, decoder_bias = _regress(means, residuals / network.residual_sd, share, torch.tensor(3e-3))
        network = replace(network, decoder=decoder, decoder_bias=decoder_bias)
        data = [x, residuals, present.float()]
        network, history = trainer.train(network, data, cls._losses, n_steps=n_steps, rate=RATE, decay=0)
        return network, n_classes, history

    @property
    def effects(self) -> Tensor:
        """What each category adds to the components: omics x groups x categories x components."""
        return (self.decoder * self.residual_sd).unflatten(1, self.closed.shape[2:])

    def posterior(self, x: Tensor) -> Dirichlet:
        logits = torch.baddbmm(self.encoder_bias, x / self.input_sd, self.encoder)
        dealt = (logits.unflatten(2, self.closed.shape[2:]) + self.closed).softmax(3)
        evidence = START_EVIDENCE * (EVIDENCE_GAIN * self.log_evidence).exp()
        return Dirichlet(PRIOR + evidence * dealt, validate_args=False)

    def means(self, x: Tensor) -> Tensor:
        return self.posterior(x).mean

    @staticmethod
    def information(posterior: Dirichlet) -> Tensor:
        """KL divergence from the prior, in nats: omics x samples x groups."""
        prior = posterior.concentration.new_full(posterior.event_shape, PRIOR)
        return kl_divergence(posterior, Dirichlet(prior, validate_args=False))

    def _losses(self, noise: Tensor, x: Tensor, residuals: Tensor, present: Tensor) -> dict[str, Tensor]:
        posterior, effects = self.posterior(x + self.noise_sd * noise), self.effects
        means = posterior.mean
        decoded = torch.baddbmm(self.decoder_bias * self.residual_sd, means.flatten(2), effects.flatten(1, 2))
        # The decoder is linear, so the expected error needs no sampling: add the posterior's variance.
        gram, by_group = effects @ effects.mT, means.transpose(1, 2)
        spread = (by_group * (gram.diagonal(dim1=2, dim2=3)[:, :, None] - by_group @ gram)).sum(3).mT
        variance = (spread / (posterior.concentration.sum(3) + 1)).sum(2)
        error = ((residuals - decoded).square().sum(2) + variance) / (2 * self.noise_sd[:, 0].square())
        share = present / present.sum()
        return {
            "reconstruction": (error * share).sum(),
            "kl": KL_WEIGHT * (self.information(posterior).sum(2) * share).sum(),
        }


def _starting_logits(
    residuals: Tensor, shape: tuple[int, int], generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Give a group to each discrete trait, and the strongest remaining gradients to the other groups."""
    n_groups, size = shape
    traits = find_traits(residuals, n_groups, size, generator)
    logits = [pad(TRAIT_LOGIT * trait, (0, size - trait.shape[1])) for trait in traits]
    if n_free := n_groups - len(traits):
        axes = leading_components(without(residuals, traits), n_free * (size - 1)) * len(residuals) ** 0.5
        axes = pad(axes, (0, n_free * (size - 1) - axes.shape[1]))
        # Helmert contrasts: orthonormal directions within the simplex.
        contrasts = normalize(torch.ones(size, size).tril(-1) - torch.arange(size).diag(), dim=1)[1:]
        logits += [chunk @ contrasts for chunk in axes.split(size - 1, dim=1)]
    return torch.stack(logits, dim=1), torch.tensor([trait.shape[1] for trait in traits] + [0] * n_free)


def _regress(inputs: Tensor, targets: Tensor, share: Tensor, penalty: Tensor) -> tuple[Tensor, Tensor]:
    """Ridge slopes and intercepts for each omic, as the start of a trained layer."""
    input_mean, target_mean = ((share * part).sum(1, keepdim=True) for part in (inputs, targets))
    centred = inputs - input_mean
    weighted = (share * centred).mT
    slopes = torch.linalg.solve(weighted @ centred + penalty * torch.eye(inputs.shape[2]), weighted @ targets)
    return slopes.contiguous().requires_grad_(), (target_mean - input_mean @ slopes).requires_grad_()
