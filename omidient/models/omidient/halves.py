"""Whether each joint dimension is found again by fits that have no patient in common."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...cohort.folds import stratified_folds
from ...cohort.subjects import one_of_each
from ..blocked import PANEL, Blocked
from ..training import Trainer
from .autoencoder import AutoEncoder, Settings, Training
from .factors import directions

FEWEST_SAMPLES, MOST_SAMPLES = 20, 2000


def reproducibility(
    data: Training, settings: Settings, trainer: Trainer, joint: Tensor, subjects: np.ndarray
) -> Tensor:
    """The share of each dimension of `joint` that both halves of the cohort find; NaN if it is too small.

    The halves are fitted by the closed-form start of the shared latent and the components, which is quick.
    """
    # One sample of each subject, since chance agreement is reckoned from the number of rows.
    chosen = np.flatnonzero(one_of_each(subjects))
    strata = [stratum[chosen] for stratum in (data.batches.argmax(1).numpy(), *data.present.numpy())]
    folds = stratified_folds(len(chosen), max(2, 2 * len(chosen) // MOST_SAMPLES), seed=0, strata=strata)
    halves = [torch.from_numpy(np.isin(np.arange(len(joint)), chosen[fold])) for fold in folds[:2]]
    if len(chosen) < FEWEST_SAMPLES or min(int(data.present[:, half].sum(1).min()) for half in halves) < 2:
        return torch.full([joint.shape[1]], torch.nan)
    parts, found = _parts(data, halves), []
    fits = [
        AutoEncoder.learn(part, settings._replace(n_steps=0, group_shape=(1, 2)), trainer) for part in parts
    ]
    for rows, part, (_, trace), (other, _) in zip(halves, parts, fits, fits[::-1], strict=True):
        reduced = other.reduce([omic.whole() for omic in part.filled], part.present, part.batches)
        placed = other.encode_reduced(reduced, part.present)[0]
        found.append(_found_again(joint[rows], trace.terms.sum(0), placed))
    return torch.stack(found).mean(0)


def _parts(data: Training, halves: Sequence[Tensor]) -> list[Training]:
    """The two halves, in one pass. A very wide omic is represented by a panel of its features."""
    omics = [
        omic.thinned(PANEL).collect(lambda block, _: [block[rows] for rows in halves]) for omic in data.filled
    ]
    sds = [sd[:: -(-len(sd) // PANEL)] for sd in data.sds]
    return [
        Training([Blocked.of(omic[half]) for omic in omics], sds, data.present[:, rows], data.batches[rows])
        for half, rows in enumerate(halves)
    ]


def _found_again(joint: Tensor, own: Tensor, other: Tensor) -> Tensor:
    """The share of each `joint` dimension that two fits without a patient in common both find.

    The rows are one half of the patients; `own` is their latent from a fit on them alone, and `other` from
    a fit on the other half. The whole cohort's fit saw both halves, so it only names the dimensions:

    found[j] = adjusted R2 of own[j] on the dimensions of `other` of about its rank or stronger
    result[d] = sum_j corr(joint[d], own[j])^2 found[j]
    """
    n, own = len(joint), directions(own)
    basis = torch.linalg.qr(directions(other)).Q
    # Dimensions of like strength may swap or mix, so a few weaker ones count too.
    reach = (torch.arange(own.shape[1]) * 3 // 2 + 3).clamp(max=basis.shape[1])
    r2 = ((basis.T @ own).square() * (torch.arange(basis.shape[1])[:, None] < reach)).sum(0)
    found = (1 - (1 - r2) * (n - 1) / (n - 1 - reach).clamp(min=1)).clamp(0, 1)
    return ((directions(joint).T @ own).square() @ found).clamp(max=1)
