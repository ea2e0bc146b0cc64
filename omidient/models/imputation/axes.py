"""An omic's leading axes: all that a model keeps of how its patients differ."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from ...cohort.disclosure import FEWEST_PATIENTS, MAX_LEVERAGE, most_axes
from ..blocked import WIDEST_WHOLE, Blocked
from ..components import eigen, gram, leading_components

# One wild value must not make an axis of its own.
MAX_SCORE = 4.0
MAX_RANK, MIN_RANK = 1024, 64
STORED_VALUES = 50_000_000
MAX_GROUP_SHARE = 0.9


class Axes(NamedTuple):
    """z-scores ~ basis @ rows, where the basis has orthonormal columns. Only the rows are ever stored."""

    # Samples x axes, zero for a sample without the omic.
    basis: Tensor
    # Axes x features, orthogonal, strongest first.
    rows: Tensor
    # Each feature's sum of squares off the axes, and 1 - 1 / (the effective number of patients behind it).
    rest: Tensor
    reliability: Tensor

    @classmethod
    def learn(cls, z_scores: Blocked, has: Tensor, most: int) -> Self:
        own = z_scores.rows(has)
        panel = clip(own).thinned(WIDEST_WHOLE).held()
        # Shortening long rows makes the axes follow the many and not the extreme.
        lengths = panel.total(lambda block, _: block.square().sum(1, keepdim=True)) + 1e-12
        damping = (lengths + lengths.mean() / 2).rsqrt()
        rank = min(most, most_axes(own.shape[0]))
        leading = _leading(panel, damping, rank)
        loners = _loners(leading)
        # A few like patients may be the far end of an axis that many share, which stays without them.
        if few := {patient for group in loners if len(group) > 1 for patient in group}:
            damping[sorted(few)] = 0
            leading = _leading(panel, damping, rank)
            loners = _loners(leading)
        basis = torch.linalg.qr(_without(leading, loners) * damping).Q

        def measure(block: Tensor, _: slice) -> tuple[Tensor, Tensor, Tensor]:
            clipped, squares = block.clamp(-MAX_SCORE, MAX_SCORE), block.square()
            total = squares.sum(0)
            reliability = 1 - squares.square_().sum(0) / total.square().clamp(min=1e-30)
            return basis.T @ clipped, clipped.square_().sum(0), reliability

        rows, total, reliability = own.collect(measure)
        rotation = eigen(gram(Blocked.of(rows)))[1].flip(1)
        rows, everyone = rotation.T @ rows, torch.zeros(len(has), len(rotation))
        everyone[has] = basis @ rotation
        return cls(everyone, rows, (total - rows.square().sum(0)).clamp(min=0), reliability)


def clip(z_scores: Blocked) -> Blocked:
    return z_scores.map(lambda block, _: block.clamp(-MAX_SCORE, MAX_SCORE))


def stored_rank(n_features: int, n_omics: int) -> int:
    """The most axes that are kept of each omic, in a cohort with so many features in all."""
    return max(MIN_RANK, min(MAX_RANK // n_omics, STORED_VALUES // n_features))


def _leading(panel: Blocked, damping: Tensor, rank: int) -> Tensor:
    weights = damping.square().T / damping.square().sum()
    return leading_components(
        panel.map(lambda block, _: (block - weights @ block).mul_(damping)).held(), rank
    )


def _without(basis: Tensor, groups: list[tuple[int, ...]]) -> Tensor:
    """Take out the direction of each group of patients."""
    if not groups:
        return basis
    directions = torch.stack([basis[list(group)].sum(0) for group in groups], dim=1)
    return basis @ torch.linalg.qr(directions, mode="complete").Q[:, len(groups) :]


def _loners(basis: Tensor) -> list[tuple[int, ...]]:
    """Patients so unlike the rest that one, or a few, got an axis to themselves.

    The share of a group's mean that the axes hold is |sum of its rows of the basis|^2 / (k (1 - k / n)).
    """
    (n, rank), leverage = basis.shape, basis.square().sum(1)
    n_loners = min(int((leverage > MAX_LEVERAGE).sum()), rank - 1)
    groups = {(i,) for i in leverage.topk(n_loners).indices.tolist()}
    # Each suspect with the one, two and three patients who lie closest to it.
    suspects = basis[(leverage * FEWEST_PATIENTS > 1) & (leverage <= MAX_LEVERAGE)]
    closest = (suspects @ basis.T).topk(FEWEST_PATIENTS - 1 if n > FEWEST_PATIENTS else 1).indices
    sizes = torch.arange(1, closest.shape[1] + 1)
    shares, last = (basis[closest].cumsum(1).square().sum(2) / (sizes * (1 - sizes / n))).max(1)
    # With repeated samples every patient is such a group, so groups take a quarter of the axes at most.
    for i in shares.argsort(descending=True, stable=True)[: int((shares > MAX_GROUP_SHARE).sum())]:
        if len(groups) < min(n_loners + rank // 4, rank - 1):
            groups.add(tuple(sorted(closest[i, : last[i] + 1].tolist())))
    return sorted(groups)
