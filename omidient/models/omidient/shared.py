"""The shared latent: each omic must find its own patient among the others' codes, and be decoded from them.

Nothing is drawn at random. The start is a closed form, every step sees every patient, and the input noise
that keeps weak components from matching by chance enters by its expected effect.

Arrays are omics x samples x columns, so one product serves every omic.
"""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import pad, silu

from ..components import padded_components
from ..training import Trainer
from .reduction import N_COMPONENTS, trust

# The hidden layer starts with a unit for each end of so many components.
N_BENT = 8
# In units of the typical component.
INPUT_NOISE = 1.3
TEMPERATURE = 0.6
CONTRASTIVE_WEIGHT = 10.0


@dataclass(frozen=True)
class SharedNetwork:
    """code = x direct + silu(x hidden + hidden_bias) output + output_bias, with x damped by `trust`."""

    trust: Tensor
    direct: Tensor
    hidden: Tensor
    hidden_bias: Tensor
    output: Tensor
    output_bias: Tensor

    @classmethod
    def learn(
        cls,
        x: Tensor,
        present: Tensor,
        n_shared: int,
        n_steps: int,
        rate: float,
        decay: float,
        trainer: Trainer,
    ) -> tuple[Self, pd.DataFrame]:
        # A patient with one omic says nothing of what omics share.
        paired = present & (present.sum(0) > 1)
        believed, rows = trust(paired), paired.any(0)
        x, paired = (x * believed)[:, rows], paired[:, rows, None].float()
        scale = (_mean(x.square(), paired) + INPUT_NOISE**2).rsqrt()
        ends = torch.eye(N_COMPONENTS)[:, :N_BENT]
        weights = [
            scale.mT * _canonical_axes(x * scale, n_shared),
            scale.mT * torch.cat([ends, -ends], dim=1),
            torch.zeros(len(x), 1, 2 * N_BENT),
            torch.zeros(len(x), 2 * N_BENT, n_shared),
            torch.zeros(len(x), 1, n_shared),
        ]
        network = cls(believed, *(weight.requires_grad_() for weight in weights))
        network, history = trainer.descend(network, [x, paired], cls._losses, n_steps, rate, decay)
        # A code with a mean would tell which omics a patient has.
        return replace(network, output_bias=network.output_bias - _mean(network._encode(x), paired)), history

    def encode(self, x: Tensor, present: Tensor) -> Tensor:
        """Return each omic's code of each sample. An absent omic's `x` is a guess, and is read linearly."""
        x = x * self.trust
        return torch.baddbmm(self._bend(x) * present[..., None], x, self.direct)

    def shared_part(self, x: Tensor, present: Tensor) -> Tensor:
        """Decode each omic from the codes of the other omics, or from its own where it is the only one."""
        has, paired = present[..., None].float(), (present.sum(0) > 1)[:, None]
        codes, noise = self.encode(x, present), self._code_noise() * has
        others = _expected_direction(codes.sum(0) - codes * paired, noise.sum(0) - noise * paired)
        others = others - _mean(others, has)
        return others @ _decoder(others, x, has * paired, torch.tensor(1e-3)) * has

    def _encode(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self._bend(x), x, self.direct)

    def _bend(self, x: Tensor) -> Tensor:
        return torch.baddbmm(
            self.output_bias, silu(torch.baddbmm(self.hidden_bias, x, self.hidden)), self.output
        )

    def _code_noise(self) -> Tensor:
        """The squared length that input noise adds to a code, if each hidden unit is on half the time."""
        steady = torch.baddbmm(self.direct, self.hidden, self.output, alpha=0.5).square().sum((1, 2))
        switching = (self.hidden.square().sum(1) * self.output.square().sum(2)).sum(1) / 4
        return INPUT_NOISE**2 * (steady + switching)[:, None, None]

    def _losses(self, x: Tensor, present: Tensor) -> dict[str, Tensor]:
        """InfoNCE between a, an omic's code, and b, the sum of the others', with every patient a negative.

        Over so many negatives, log mean exp(a.b / t) = a.mean(b) / t + a' cov(b) a / 2t^2, to second order.
        """
        codes, noise = self._encode(x) * present, self._code_noise() * present
        own = _expected_direction(codes, noise) / TEMPERATURE
        others = _expected_direction(codes.sum(0) - codes, noise.sum(0) - noise)
        # What noise takes from the length of a direction, it spreads over all the columns.
        jitter = _mean(1 - others.square().sum(2, keepdim=True), present) / others.shape[2]
        others = (others - _mean(others, present)) * present
        covariance = others.mT @ others / present.sum(1, keepdim=True).clamp(min=1)
        mismatch = (own * (own @ covariance / 2 - others)).sum() / present.sum()
        # At the best decoder, the loss has no gradient through it.
        decoder = _decoder(others.detach(), x, present, jitter.detach() + 1e-6)
        blur = jitter * decoder.square().sum((1, 2), keepdim=True) * present.sum(1, keepdim=True)
        error = ((x - others @ decoder).square().sum() + blur.sum()) / (2 * present.sum())
        return {"contrastive": CONTRASTIVE_WEIGHT * mismatch, "reconstruction": error}


def _expected_direction(codes: Tensor, noise: Tensor) -> Tensor:
    """The mean of (code + noise) at unit length, given the noise's squared length."""
    return codes * (codes.square().sum(2, keepdim=True) + noise + 1e-12).rsqrt()


def _mean(values: Tensor, present: Tensor) -> Tensor:
    return (values * present).sum(1, keepdim=True) / present.sum(1, keepdim=True).clamp(min=1)


def _decoder(codes: Tensor, x: Tensor, present: Tensor, ridge: Tensor) -> Tensor:
    """Each omic's ridge regression on `codes`: omics x code columns x components."""
    weighted = (codes * present / present.sum(1, keepdim=True).clamp(min=1)).mT
    identity = torch.eye(codes.shape[2], device=codes.device)
    return torch.linalg.solve(weighted @ codes + ridge * identity, weighted @ x)


def _canonical_axes(white: Tensor, n_axes: int) -> Tensor:
    """Regularised generalised canonical correlation: omics x components x axes, for codes of length 1.

    The axes are the principal ones of the whitened omics side by side. Each is scaled by the part of its
    variance that is covariance between omics.
    """
    together = white.transpose(0, 1).flatten(1)
    axes = padded_components(together.T, n_axes).unflatten(0, (len(white), -1))
    codes = white @ axes
    between = (codes.sum(0).square().sum(0) - codes.square().sum((0, 1))) / len(together)
    strength = between.clamp(min=1e-3)
    length = (codes * strength).square().sum(2).mean().sqrt().clamp(min=1e-12)
    return pad(axes * strength / length, (0, n_axes - axes.shape[2]))
