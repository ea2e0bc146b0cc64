"""The terms of the paper's loss that all six models share. Arrays are samples x columns."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

TEMPERATURE = 0.4


def directions(batch: Tensor) -> Tensor:
    """Rows of unit length, about the batch's grand mean. Every term compares these."""
    return normalize(batch - batch.mean())


def contrastive(first: Tensor, second: Tensor) -> Tensor:
    """NT-Xent: each of the 2B rows must pick out the other omic's row of its patient."""
    rows = torch.cat([directions(first), directions(second)])
    similarity = (rows @ rows.T / TEMPERATURE).fill_diagonal_(-torch.inf)
    partners = torch.arange(len(rows), device=rows.device).roll(len(first))
    return cross_entropy(similarity, partners, reduction="sum") / max(1, len(rows))


def reconstruction(decoded: list[Tensor], given: Tensor) -> Tensor:
    target = directions(given)
    return torch.stack([(directions(guess) - target).norm() for guess in decoded]).sum()


def orthogonality(shared: Tensor, specific: Tensor) -> Tensor:
    return (directions(shared) * directions(specific)).sum() / max(1, shared.numel())
