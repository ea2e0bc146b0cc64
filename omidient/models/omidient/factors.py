"""The joint dimensions as factors that can be read: loadings, variance explained and reproducibility."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..blocked import Blocked
from ..components import within_span
from ..imputation import clip
from .autoencoder import Training
from .batches import within_batches
from .reduction import noise_ceiling


@dataclass(frozen=True)
class Factors:
    # For each omic, the correlation of each feature with each dimension, as far as the omic's stored axes
    # hold it: features x dimensions.
    loadings: list[Tensor]
    # Omics x dimensions: the share of the omic's variance, beyond chance.
    r2: Tensor
    # Omics x dimensions: the share of the dimension that comes from the omic.
    weights: Tensor
    reproducibility: list[float]

    @classmethod
    def measure(cls, data: Training, terms: Tensor, reproducibility: Tensor) -> tuple[Self, Tensor]:
        """`terms` are each omic's part of the joint latent. Also returns the sign to give each dimension.

        A dimension points the way of its strongest features, which a few patients more or less do not change.
        """
        joint = terms.sum(0)
        measured = [
            _of_omic(z_scores.rows(has), data.batches[has], joint[has], term[has])
            for z_scores, has, term in zip(data.filled, data.present, terms, strict=True)
        ]
        loadings, r2 = zip(*measured, strict=True)
        if data.axes:
            loadings = tuple(
                within_span(omic.T, axes).T for omic, axes in zip(loadings, data.axes, strict=True)
            )
        signs = torch.where(torch.stack([omic.pow(3).mean(0) for omic in loadings]).sum(0) < 0, -1.0, 1.0)
        signed, weights = [omic.mul_(signs) for omic in loadings], normalize(contributions(terms), p=1, dim=0)
        return cls(signed, torch.stack(r2), weights, reproducibility.tolist()), signs

    def tables(self, omics: list[str], dimensions: list[str]) -> dict[str, pd.DataFrame]:
        pairs = pd.MultiIndex.from_product([dimensions, omics], names=["dimension", "omic"]).to_frame(
            index=False
        )
        return {
            "dimension_variance": pairs.assign(r2=self.r2.T.flatten().tolist()),
            "omic_weights": pairs.assign(weight=self.weights.T.flatten().tolist()),
            "reproducibility": pd.DataFrame(
                {"dimension": dimensions, "reproducibility": self.reproducibility}
            ),
        }


def contributions(terms: Tensor) -> Tensor:
    """Omics x dimensions: the part of each dimension's sum of squares that is due to each omic's term."""
    return (terms * terms.sum(0)).sum(1).clamp(min=0) + 1e-20


def _of_omic(z_scores: Blocked, batches: Tensor, joint: Tensor, term: Tensor) -> tuple[Tensor, Tensor]:
    """Return an omic's loadings, and the share of its variance that each dimension explains beyond chance.

    Of noise, any dimension explains 1 / n, and one that was made from that noise as much as its first
    component. Chance lies between the two, by the squared correlation of the omic's term with the dimension.
    """
    n, axes = len(joint), directions(joint)

    def measure(block: Tensor, _: slice) -> tuple[Tensor, Tensor]:
        centred = within_batches(block, batches)
        return axes.T @ centred, centred.square().sum(0)

    products, squares = clip(z_scores).collect(measure)
    explained = products.square()
    n_signal = min(len(explained), n // 8, len(squares) // 4)
    noise = (squares - explained[:n_signal].sum(0)).clamp(min=0) / (n - n_signal)
    least, most = noise.sum() / (n - 1), noise_ceiling(noise, n)
    chance = least + (most - least) * (axes * directions(term)).sum(0).square()
    r2 = (explained.sum(1) - n * chance).clamp(min=0) / squares.sum().clamp(min=1e-12)
    # A constant feature is left with rounding error, which must not pass for a correlation.
    return products.div_(squares.clamp(min=1e-3).sqrt()).T, r2


def directions(columns: Tensor) -> Tensor:
    """Centred columns of unit length, whose products are correlations."""
    return normalize(columns - columns.mean(0), dim=0)
