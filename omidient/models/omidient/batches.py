"""Batch effects, as shifts of an omic. `batches` is samples x batches, with a 1 in each row."""

import torch
from scipy import special
from torch import Tensor

from ...cohort.disclosure import FEWEST_PATIENTS
from ...stats.pvalues import FDR, adjusted


def within_batches(values: Tensor, batches: Tensor) -> Tensor:
    """`values` less the mean of each sample's batch."""
    return values.addmm(batches, _means(values, batches), alpha=-1)


def batch_effects(x: Tensor, batches: Tensor) -> Tensor:
    """Return the centre of each batch (batches x columns), by a random-effects model of each column.

    A small batch's mean is mostly that of its own patients' biology, which must stay. So it is shrunk:

    centre = mean + (batch mean - mean) between / (between + within / size)

    with the variances between and within batches from a one-way analysis of variance. If that finds no
    effect in any column, nothing moves: a chance shift would write the batches into an omic that had none.
    """
    groups = _pooled(batches.sum(0))
    batches = batches @ groups
    n, sizes, mean = len(x), batches.sum(0)[:, None], x.mean(0)
    n_batches, shifts = int((sizes > 0).sum()), _means(x - mean, batches)
    within = within_batches(x, batches).square().sum(0) / max(1, n - n_batches)
    squares = (sizes * shifts.square()).sum(0)
    if not _any_effect(squares, within, n_batches - 1, n - n_batches):
        return mean.repeat(len(groups), 1)
    between = (squares - (n_batches - 1) * within).clamp(min=0) / (n - sizes.square().sum() / n).clamp(min=1)
    return mean + groups @ (shifts * sizes * between / (sizes * between + within).clamp(min=1e-12))


def _any_effect(squares: Tensor, within: Tensor, df_between: int, df_within: int) -> bool:
    """The F test of each column that varies, from its sum of squares between batches and variance within."""
    if min(df_between, df_within) < 1:
        return False
    f = (squares / df_between / within.clamp(min=1e-12))[squares > 0]
    return bool((adjusted(special.fdtrc(df_between, df_within, f.double().numpy())) < FDR).any())


def _pooled(sizes: Tensor) -> Tensor:
    """Batches x groups. Batches of a few patients share a centre, since one of their own would show them.

    If they are few even together, they join the smallest other batch: left out, they could be found by
    subtracting the other centres from the cohort's mean.
    """
    few, group = (sizes > 0) & (sizes < FEWEST_PATIENTS), torch.arange(len(sizes))
    if few.any():
        alone = sizes[few].sum() >= FEWEST_PATIENTS
        group[few] = group[few][0] if alone else sizes.where(sizes >= FEWEST_PATIENTS, torch.inf).argmin()
    return torch.eye(len(sizes))[group]


def _means(values: Tensor, batches: Tensor) -> Tensor:
    return batches.T @ values / batches.sum(0).clamp(min=1)[:, None]
