"""Stage 1: score each feature by how much of it a code shared by all omics can reconstruct."""

import pandas as pd
import torch
from torch import Tensor

from ..components import leading_components
from ..training import Trainer
from .decoder import LARGEST_BATCH, count_present, measured, principal_codes, train
from .settings import Settings

# Codes this long reach the curved part of a new decoder.
SPREAD = 3
NARROWEST = 8
N_REWEIGHTINGS = 4
# If a batch has more values, the code is trained on so many features of each omic: those that share most.
MOST_BATCH_VALUES, MOST_TRAINED = 3_000_000, 1_500
RIDGE = 1e-3


def score_features(
    omics: list[Tensor], laplacians: list[Tensor | None], settings: Settings, trainer: Trainer
) -> tuple[list[Tensor], pd.Series]:
    """Return the root mean square of each feature's reconstruction, and the loss of each step.

    A gap counts as zero: a feature with few values is easy to fit, and must not win by that.
    """
    graphs = [None if graph is None else graph.to(trainer.device) for graph in laplacians]

    def loss(reconstructions: list[Tensor], batch: list[Tensor]) -> Tensor:
        terms = []
        for fitted, omic, graph in zip(reconstructions, batch, graphs, strict=True):
            rough = fitted if graph is None else (graph @ fitted.T).T
            terms.append(_sizes(fitted - omic, omic) + settings.sparsity * _sizes(rough, omic))
        return torch.cat(terms).mean()

    matrix, weights = with_weights(omics, settings.n_components)
    start = principal_codes(matrix.mul_(weights), settings.n_components, trainer)
    small = matrix[:LARGEST_BATCH].numel() <= MOST_BATCH_VALUES
    del matrix
    trained = [
        omic
        if small or graph is not None or len(own) <= MOST_TRAINED
        else omic[:, own.topk(MOST_TRAINED).indices]
        for omic, own, graph in zip(omics, weights.split([o.shape[1] for o in omics]), graphs, strict=True)
    ]
    network, history = train(
        trained, start, loss, settings, trainer, narrowest=NARROWEST, spread=SPREAD, confined=False
    )
    scores = []
    for decoder, omic, part in zip(network.decoders, omics, trained, strict=True):
        fitted = decoder(network.codes) if part is omic else _regressed(omic, decoder.units(network.codes))
        varies = omic.nan_to_num().any(dim=0)
        scores.append(varies * measured(fitted, omic).norm(dim=0) / count_present(omic) ** 0.5)
    return scores, history


def _regressed(omic: Tensor, units: Tensor) -> Tensor:
    """Every feature as a last layer on these hidden units would rebuild it: a ridge regression."""
    present = ~omic.isnan().all(dim=1)
    centred = ((units - units[present].mean(dim=0)) * present[:, None]).double()
    gram = centred.T @ centred
    gram += (RIDGE * gram.diagonal().mean() + 1e-12) * torch.eye(len(gram))
    return centred.float() @ (torch.linalg.solve(gram, centred.T).float() @ omic.nan_to_num())


def best_features(scores: list[Tensor], n_kept: tuple[int, ...]) -> list[Tensor]:
    """The columns to keep of each omic, best first."""
    return [score.argsort(descending=True, stable=True)[:n] for score, n in zip(scores, n_kept, strict=True)]


def _sizes(values: Tensor, omic: Tensor) -> Tensor:
    """Each column's root mean square, with a gradient even at zero."""
    return (measured(values, omic).square().mean(dim=0) + 1e-8).sqrt()


def with_weights(omics: list[Tensor], n_components: int) -> tuple[Tensor, Tensor]:
    """All features side by side, and as each one's weight the share that the leading components explain.

    Plain components of a wide omic are mostly noise, and codes that start from them never shed it.
    """
    matrix = torch.cat(omics, dim=1).nan_to_num_()
    weights, squares = torch.ones(matrix.shape[1]), matrix.norm(dim=0).square()
    for _ in range(N_REWEIGHTINGS):
        explained = (leading_components(matrix * weights, n_components).T @ matrix).square()
        # Less the feature's own part in each component, or a spare one would close in on any one feature.
        own = weights.square() * squares / (explained @ weights.square())[:, None]
        weights = (explained * (1 - own).clamp(min=0).square()).sum(dim=0) / len(matrix) + 1e-3
    return matrix, weights
