"""Stage 2, decoders of the kept features, and stage 3, the code of any sample under them."""

from dataclasses import dataclass, replace
from itertools import repeat
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ...cohort.disclosure import own_axes
from ..components import leading_components
from ..training import Trainer, fading, map_tensors
from .decoder import Decoder, Network, count_present, measured, principal_codes, train
from .settings import Settings

# Most codes start inside the unit ball, so that a sample's distance from the centre is not lost.
SPREAD = 0.6
NARROWEST = 32
FILLING_RANKS = (1, 1, 2, 2, 4, 4, 4, 8, 8)
# A saved model's results depend on these two.
PLACING_STEPS, PLACING_RATE = 30, 0.02
# Few enough rows for the hidden layers to stay in the cache.
PLACING_ROWS = 512


@dataclass(frozen=True)
class Embedding:
    """`kept` has the columns of each omic, best first.

    `slopes` is the linear part of the decoders, side by side. `prior` is the inverse covariance of the
    training codes times the noise variance: it settles the directions that a sample's gaps leave open.
    """

    kept: list[Tensor]
    decoders: list[Decoder]
    slopes: Tensor
    prior: Tensor

    @classmethod
    def learn(
        cls, omics: list[Tensor], kept: list[Tensor], settings: Settings, trainer: Trainer
    ) -> tuple[Self, pd.Series]:
        """Return the embedding and the loss of each step."""
        chosen = [omic[:, columns] for omic, columns in zip(omics, kept, strict=True)]
        matrix = torch.cat(chosen, dim=1)

        def loss(reconstructions: list[Tensor], batch: list[Tensor]) -> Tensor:
            return _squared_error(reconstructions, batch) / (len(batch[0]) * matrix.shape[1])

        start = principal_codes(_filled(matrix), settings.n_components, trainer)
        narrowest = max(NARROWEST, settings.n_components)
        network, history = train(
            chosen, start, loss, settings, trainer, narrowest=narrowest, spread=SPREAD, confined=True
        )
        codes = network.codes
        decoders = [_narrowed(*pair, codes) for pair in zip(network.decoders, chosen, strict=True)]
        fitted = torch.cat([each(codes) for each in decoders], dim=1)
        precision = (codes.T @ codes / len(codes) + 1e-4 * torch.eye(codes.shape[1])).inverse()
        noise = (matrix - fitted).square().nanmean() + 0.01
        # Laid out as a file would return them: the rounding of a product depends on that.
        slopes, prior = (
            (fitted.T @ codes @ precision / len(codes)).contiguous(),
            (noise * precision).contiguous(),
        )
        return cls(kept, decoders, slopes, prior), history

    def choose(self, omics: list[Tensor]) -> list[Tensor]:
        return [omic[:, columns] for omic, columns in zip(omics, self.kept, strict=True)]

    def place(self, omics: list[Tensor]) -> np.ndarray:
        """The code of each sample, which depends on no other sample.

        Nothing is random, the loss is a plain sum, and every row takes the same number of steps. Double
        precision keeps the rounding, which does vary with the batch, far below the result's last digit.
        """
        precise = map_tensors(self, Tensor.double)
        batches = zip(*(omic.split(PLACING_ROWS) for omic in self.choose(omics)), strict=True)
        codes = [precise._refine([part.double() for part in batch]) for batch in batches]
        return torch.cat(codes).float().numpy()

    def decode(self, codes: np.ndarray) -> list[Tensor]:
        """The z-scores of each omic's kept features."""
        return [decoder(torch.from_numpy(codes)) for decoder in self.decoders]

    def _guess(self, matrix: Tensor) -> Tensor:
        """The best codes, were the decoders linear."""
        gaps = matrix.isnan()
        systems = (self.slopes.T @ self.slopes + self.prior).repeat(len(matrix), 1, 1)
        for row in gaps.any(dim=1).nonzero().flatten():
            unseen = self.slopes[gaps[row]]
            systems[row] -= unseen.T @ unseen
        return torch.linalg.solve(systems, matrix.nan_to_num() @ self.slopes)

    def _refine(self, chosen: list[Tensor]) -> Tensor:
        def losses(network: Network) -> dict[str, Tensor]:
            error = _squared_error([decoder(network.codes) for decoder in self.decoders], chosen)
            return {"error": error, "prior": (network.codes @ self.prior * network.codes).sum()}

        network, _ = Trainer(torch.device("cpu"), torch.Generator(), lambda: None).minimise(
            Network([], self._guess(torch.cat(chosen, dim=1)).requires_grad_()),
            losses,
            repeat([], PLACING_STEPS),
            rate=PLACING_RATE,
            schedule=fading(PLACING_STEPS),
            betas=(0.9, 0.99),
            after_step=Network.confine,
        )
        return network.codes


def _narrowed(decoder: Decoder, omic: Tensor, codes: Tensor) -> Decoder:
    """The decoder, held to the leading axes of what it decodes: its last layer could span a small cohort."""
    most = own_axes(count_present(omic))
    if min(decoder.weight.shape[0], decoder.weight.shape[1] + 1) <= most:
        return decoder
    axes = leading_components(decoder(codes[~omic.isnan().all(dim=1)]).T, most)
    return replace(decoder, weight=axes @ (axes.T @ decoder.weight), bias=axes @ (axes.T @ decoder.bias))


def _filled(matrix: Tensor) -> Tensor:
    """Gaps filled from ever more components: left at zero, an absent omic gets a component to itself."""
    gaps, filled = matrix.isnan(), matrix.nan_to_num()
    for rank in FILLING_RANKS if gaps.any() else ():
        basis = leading_components(filled, rank)
        filled = torch.where(gaps, basis @ (basis.T @ filled), matrix)
    return filled


def _squared_error(reconstructions: list[Tensor], omics: list[Tensor]) -> Tensor:
    pairs = zip(reconstructions, omics, strict=True)
    return torch.stack([measured(fitted - omic, omic).square().sum() for fitted, omic in pairs]).sum()
