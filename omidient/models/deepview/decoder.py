"""A decoder for each omic and a free code for each sample, trained together. There is no encoder."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, pairwise
from math import ceil
from typing import Self

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from ..components import leading_components
from ..training import Trainer, fading
from .settings import Settings

FIRST_WIDTH, WIDEST = 64, 128
GROUP_SIZE = 4
LARGEST_BATCH = 300


@dataclass(frozen=True)
class Hidden:
    weight: Tensor
    bias: Tensor
    gain: Tensor
    shift: Tensor

    def __call__(self, inputs: Tensor) -> Tensor:
        units = functional.linear(inputs, self.weight, self.bias)
        # Groups lie within one sample, so no sample sees another.
        n_groups = len(self.bias) // GROUP_SIZE
        return functional.elu(functional.group_norm(units, n_groups, self.gain, self.shift))


@dataclass(frozen=True)
class Decoder:
    hidden: list[Hidden]
    weight: Tensor
    bias: Tensor

    @classmethod
    def untrained(cls, n_components: int, width: int, n_features: int, trainer: Trainer) -> Self:
        """The last layer starts at zero, so that no feature has a head start."""
        hidden = []
        for n_in, n_out in pairwise((n_components, FIRST_WIDTH, width)):
            weight, bias = (trainer.normal(*shape) / (3 * n_in) ** 0.5 for shape in ((n_out, n_in), (n_out,)))
            hidden.append(Hidden(*_trainable(weight, bias, torch.ones(n_out), torch.zeros(n_out))))
        return cls(hidden, *_trainable(torch.zeros(n_features, width), torch.zeros(n_features)))

    def __call__(self, codes: Tensor) -> Tensor:
        return functional.linear(self.units(codes), self.weight, self.bias)

    def units(self, codes: Tensor) -> Tensor:
        """The last hidden layer."""
        for layer in self.hidden:
            codes = layer(codes)
        return codes


@dataclass(frozen=True)
class Network:
    decoders: list[Decoder]
    codes: Tensor

    def confine(self, _history: list[Tensor]) -> None:
        """Pull each code back into the unit ball."""
        self.codes.div_(self.codes.norm(dim=1, keepdim=True).clamp(min=1))


def principal_codes(matrix: Tensor, n_components: int, trainer: Trainer) -> Tensor:
    """Principal component scores, of length 1 on average. A little noise opens any dimension left over."""
    basis = leading_components(matrix, n_components)
    sizes = (basis.T @ matrix).norm(dim=1)
    codes = 0.001 * trainer.normal(len(matrix), n_components)
    codes[:, : len(sizes)] += basis * functional.normalize(sizes, dim=0) * len(matrix) ** 0.5
    return codes


def train(
    omics: list[Tensor],
    start: Tensor,
    loss: Callable[[list[Tensor], list[Tensor]], Tensor],
    settings: Settings,
    trainer: Trainer,
    *,
    narrowest: int,
    spread: float,
    confined: bool,
) -> tuple[Network, pd.Series]:
    """Minimise `loss(reconstructions, omics)` over new decoders, and codes that begin as `spread * start`."""
    decoders = [
        Decoder.untrained(settings.n_components, _width(omic, narrowest), omic.shape[1], trainer)
        for omic in omics
    ]

    def losses(network: Network, rows: Tensor, *batch: Tensor) -> dict[str, Tensor]:
        codes = network.codes[rows]
        return {"loss": loss([decoder(codes) for decoder in network.decoders], list(batch))}

    # Batches of equal size: a last one of a few samples would take a full step on little evidence.
    size = ceil(len(start) / ceil(len(start) / LARGEST_BATCH))
    batches = trainer.epochs([torch.arange(len(start)), *omics], settings.n_steps, size)
    network, history = trainer.minimise(
        Network(decoders, *_trainable(spread * start)),
        losses,
        islice(batches, settings.n_steps),
        rate={"decoders": settings.learning_rate, "codes": spread * settings.code_rate},
        schedule=fading(settings.n_steps),
        betas=(0.9, 0.99),
        after_step=Network.confine if confined else None,
    )
    return network, history["loss"]


def measured(values: Tensor, omic: Tensor) -> Tensor:
    """`values`, with zero wherever `omic` has a gap."""
    return values.masked_fill(omic.isnan(), 0)


def count_present(omic: Tensor) -> int:
    return max(1, int((~omic.isnan().all(dim=1)).sum()))


def _width(omic: Tensor, narrowest: int) -> int:
    """A last hidden layer that can fit an eighth of a feature that is pure noise.

    The paper's 256 units fit every feature of a smaller cohort exactly, and leave nothing to rank by.
    """
    return GROUP_SIZE * ceil(max(narrowest, min(count_present(omic) // 8, WIDEST)) / GROUP_SIZE)


def _trainable(*tensors: Tensor) -> list[Tensor]:
    return [tensor.requires_grad_() for tensor in tensors]
