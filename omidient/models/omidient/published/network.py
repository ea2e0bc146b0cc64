"""The paper's frame: for each omic, a shared and a specific auto-encoder on min-max scaled features."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, pairwise
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ....cohort.disclosure import ends_of
from ....wording import Argument, InputError
from ...training import Trainer
from . import losses
from .latents import LATENTS, SpecificLatent

# An omic with fewer features than the first of these gets half of each, as miRNA does in the paper.
HIDDEN = (512, 256, 128)
PROJECTION = (32, 8)
BATCH_SIZE = 32
RECONSTRUCTION_WEIGHT = 0.7
# Four outer layers touch each feature, each with its gradient and Adam's two moments, in single precision.
BYTES_PER_FEATURE = 4 * HIDDEN[0] * 4 * 4


@dataclass(frozen=True)
class Layers:
    """Linear layers with tanh between them."""

    weights: list[Tensor]
    biases: list[Tensor]

    @classmethod
    def start(cls, widths: list[int], trainer: Trainer) -> Self:
        """Kaiming-normal weights, and biases as torch starts them."""
        weights, biases = [], []
        for n_in, n_out in pairwise(widths):
            weights.append((trainer.normal(n_in, n_out) * (2 / n_in) ** 0.5).requires_grad_())
            uniform = 2 * torch.rand(n_out, generator=trainer.generator) - 1
            biases.append((uniform / n_in**0.5).requires_grad_())
        return cls(weights, biases)

    def __call__(self, x: Tensor) -> Tensor:
        return self.rest(self.first(x))

    def first(self, x: Tensor) -> Tensor:
        return torch.addmm(self.biases[0], x, self.weights[0])

    def rest(self, x: Tensor) -> Tensor:
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            x = torch.addmm(bias, x.tanh(), weight)
        return x


@dataclass(frozen=True)
class OmicNetwork:
    # The lower end of each feature's z-scores in training, and the way from there to the upper.
    low: Tensor
    span: Tensor
    shared_encoder: Layers
    shared_decoder: Layers
    projection: Layers
    specific_encoder: Layers
    specific_decoder: Layers

    @classmethod
    def start(
        cls, z_scores: Tensor, n_shared: int, n_specific: int, n_outputs: int, trainer: Trainer
    ) -> Self:
        low, high = (torch.from_numpy(end).nan_to_num() for end in ends_of(z_scores.numpy())[:2])
        n_features = z_scores.shape[1]
        funnel = [n_features, *(width if n_features >= HIDDEN[0] else width // 2 for width in HIDDEN)]
        shapes = (
            [*funnel, n_shared],
            [n_shared, *reversed(funnel)],
            [n_shared, *PROJECTION],
            [*funnel, n_outputs * n_specific],
            [n_specific, *reversed(funnel)],
        )
        return cls(low, (high - low).where(high > low, 1), *(Layers.start(s, trainer) for s in shapes))

    def scaled(self, z_scores: Tensor) -> Tensor:
        """Min-max scaled features, 0 where missing."""
        return ((z_scores - self.low) / self.span).nan_to_num()

    @property
    def encoders(self) -> tuple[Layers, Layers]:
        return self.shared_encoder, self.specific_encoder


@dataclass(frozen=True)
class Published:
    """The `Network` of one of the paper's recipes."""

    recipe: str
    n_groups: int
    omics: list[OmicNetwork]
    history: pd.DataFrame

    @classmethod
    def learn(
        cls,
        recipe: str,
        z_scores: list[Tensor],
        present: Tensor,
        *,
        n_shared: int,
        group_shape: tuple[int, int],
        n_steps: int,
        rate: float,
        decay: float,
        trainer: Trainer,
        orthogonal: bool,
        decoupled: bool,
    ) -> Self:
        if orthogonal and n_shared != math.prod(group_shape):
            raise InputError(
                f"The recipe {recipe!r} compares the shared and specific latents column by column, so ",
                Argument("n_shared", n_shared),
                f" must equal the groups times their size, {math.prod(group_shape)}.",
            )
        widths = n_shared, math.prod(group_shape), LATENTS[recipe].n_outputs
        omics = [OmicNetwork.start(omic, *widths, trainer) for omic in z_scores]
        data = [present.T, *(network.scaled(omic) for network, omic in zip(omics, z_scores, strict=True))]
        fit, history = trainer.minimise(
            cls(recipe, group_shape[0], omics, pd.DataFrame()),
            lambda fit, has, *x: fit._losses(list(x), has.T, trainer.generator, orthogonal),
            islice(trainer.epochs(data, n_steps, BATCH_SIZE), n_steps),
            rate=rate,
            decay=decay,
            decoupled=decoupled,
        )
        history = history.assign(step=history.index + 1, stage=recipe)
        return replace(fit, history=history[["step", "stage", "loss", *history.columns[:-3]]])

    @property
    def latent(self) -> SpecificLatent:
        return LATENTS[self.recipe]

    @property
    def on_simplex(self) -> bool:
        return self.latent.on_simplex

    @property
    def factors(self) -> None:
        return None

    @property
    def n_joint(self) -> int:
        widths = [len(omic.specific_decoder.weights[0]) for omic in self.omics]
        return sum(widths) + len(self.omics[0].shared_decoder.weights[0])

    @property
    def held_out_r2(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        unmeasured = [np.full(len(omic.low), np.nan, np.float32) for omic in self.omics]
        return unmeasured, unmeasured

    def tables(self, omics: list[str]) -> dict[str, pd.DataFrame]:
        return {"history": self.history.copy()}

    @property
    def loadings(self) -> list[Tensor]:
        """The linear part of `reduce`: features x units, for each omic."""
        return [
            torch.cat([e.weights[0] for e in omic.encoders], dim=1) / omic.span[:, None]
            for omic in self.omics
        ]

    def reduce(self, z_scores: list[Tensor], present: Tensor, batches: Tensor) -> Sequence[Tensor]:
        """The first layers of each omic's two encoders, side by side."""
        return [
            torch.cat([encoder.first(network.scaled(omic)) for encoder in network.encoders], dim=1)
            for network, omic in zip(self.omics, z_scores, strict=True)
        ]

    def encode_reduced(self, reduced: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shared, specific = [], []
        for network, units, has in zip(self.omics, reduced, present[..., None], strict=True):
            to_shared, to_specific = units.chunk(2, dim=1)
            shared.append(network.shared_encoder.rest(to_shared).tanh() * has)
            outputs = self._by_group(network.specific_encoder.rest(to_specific) * has)
            specific.append(self.latent.expected(outputs).flatten(1))
        mean = torch.stack(shared).sum(0) / present.sum(0)[:, None]
        return torch.cat([*specific, mean], dim=1), mean, torch.stack(specific)

    def impute(self, batches: Iterable[list[Tensor]]) -> Iterable[list[list[Tensor]]]:
        """As in the paper, each omic's specific auto-encoder decodes it from its own input, gaps at 0."""
        return (list(map(self._decoded, self.omics, batch)) for batch in batches)

    def _decoded(self, network: OmicNetwork, z_scores: Tensor) -> list[Tensor]:
        code = self.latent.expected(self._by_group(network.specific_encoder(network.scaled(z_scores))))
        decoded = network.specific_decoder(code.flatten(1)).sigmoid() * network.span + network.low
        return [decoded, *[torch.full_like(decoded, torch.nan)] * 2]

    def _by_group(self, outputs: Tensor) -> Tensor:
        return outputs.unflatten(1, (self.n_groups, -1))

    def _losses(
        self, batch: list[Tensor], present: Tensor, generator: torch.Generator, orthogonal: bool
    ) -> dict[str, Tensor]:
        terms: dict[str, list[Tensor]] = defaultdict(list, contrastive=[], reconstruction=[])
        projected = []
        for network, omic, has in zip(self.omics, batch, present, strict=True):
            x = omic[has]
            shared = network.shared_encoder(x).tanh()
            code, penalties = self.latent.draw(self._by_group(network.specific_encoder(x)), generator)
            specific = code.flatten(1)
            decoded = [network.shared_decoder(shared).sigmoid(), network.specific_decoder(specific).sigmoid()]
            penalties["reconstruction"] = RECONSTRUCTION_WEIGHT * losses.reconstruction(decoded, x)
            if orthogonal:
                penalties["orthogonality"] = losses.orthogonality(shared, specific)
            for name, value in penalties.items():
                terms[name].append(value)
            projected.append((network.projection(shared).tanh(), has))
        for (first, has_first), (second, has_second) in combinations(projected, 2):
            pair = first[has_second[has_first]], second[has_first[has_second]]
            terms["contrastive"].append(losses.contrastive(*pair))
        return {name: torch.stack(values).sum() for name, values in terms.items()}
