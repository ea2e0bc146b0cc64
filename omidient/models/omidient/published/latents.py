"""The interchangeable omic-specific latents. Arrays are samples x groups x categories."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor
from torch.distributions import Normal, kl_divergence

PRIOR = 0.5


class SpecificLatent(ABC):
    """Turns an encoder's outputs, `n_outputs` for each category, into a code."""

    n_outputs: ClassVar[int] = 1
    on_simplex: ClassVar[bool] = False

    @abstractmethod
    def expected(self, outputs: Tensor) -> Tensor:
        """The code without its noise, so that results repeat."""

    @abstractmethod
    def draw(self, outputs: Tensor, generator: torch.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        """A code to train on, and its terms of the loss."""


class Plain(SpecificLatent):
    def expected(self, outputs: Tensor) -> Tensor:
        return outputs.tanh()

    def draw(self, outputs: Tensor, generator: torch.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        return self.expected(outputs), {}


class Lasso(Plain):
    def draw(self, outputs: Tensor, generator: torch.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        code = self.expected(outputs)
        return code, {"lasso": code.abs().sum() / max(1, len(code))}


class Gaussian(SpecificLatent):
    n_outputs = 2

    def expected(self, outputs: Tensor) -> Tensor:
        return self._squash(outputs.chunk(2, dim=2)[0])

    def draw(self, outputs: Tensor, generator: torch.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        mean, log_variance = outputs.chunk(2, dim=2)
        posterior = Normal(mean, (log_variance / 2).exp(), validate_args=False)
        prior = Normal(0, self._prior_sd(mean.shape[2]))
        noise = torch.randn(mean.shape, generator=generator).to(mean.device)
        return self._squash(mean + posterior.scale * noise), {"kl": kl_divergence(posterior, prior).sum()}

    def _squash(self, values: Tensor) -> Tensor:
        return values.tanh()

    def _prior_sd(self, size: int) -> float:
        return 1


class LaplaceDirichlet(Gaussian):
    """The softmax of a Gaussian, whose prior is the Laplace approximation of a symmetric Dirichlet."""

    on_simplex = True

    def _squash(self, values: Tensor) -> Tensor:
        return values.softmax(2)

    def _prior_sd(self, size: int) -> float:
        return math.sqrt((1 - 1 / size) / PRIOR)


class GammaDirichlet(SpecificLatent):
    """The softmax of Gamma variables, drawn by an approximate inverse CDF: (u a Gamma(a))^(1/a)."""

    on_simplex = True

    def expected(self, outputs: Tensor) -> Tensor:
        shape = self._shape(outputs)
        # The mean of u^(1/a) is a / (1 + a).
        return (((shape + 1).lgamma() / shape).exp() * shape / (1 + shape)).softmax(2)

    def draw(self, outputs: Tensor, generator: torch.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        shape = self._shape(outputs)
        uniform = 1 - torch.rand(shape.shape, generator=generator).to(shape.device)
        gamma = ((uniform.log() + (shape + 1).lgamma()) / shape).exp()
        kl = math.lgamma(PRIOR) - shape.lgamma() + (shape - PRIOR) * shape.digamma()
        return gamma.softmax(2), {"kl": kl.sum()}

    @staticmethod
    def _shape(outputs: Tensor) -> Tensor:
        return outputs.sigmoid().clamp(min=1e-6)


LATENTS = {
    "published": GammaDirichlet(),
    "mocss": Plain(),
    "lasso_ae": Lasso(),
    "vae": Gaussian(),
    "lap_dir_vae": LaplaceDirichlet(),
    "gam_dir_vae": GammaDirichlet(),
}
