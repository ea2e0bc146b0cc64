"""A whole fit on arrays: split into folds, fit the dense and the sparse part in each, and stack them.

An outcome has one column, or of three classes and more a column for each: that class against the rest.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...cohort.disclosure import FEWEST_PATIENTS
from ...cohort.folds import stratified_folds
from ...jobs import run_jobs
from ..progress import Progress, tracking
from .dense import prior_shares, relevance, ridge_fits, strongest
from .design import Design, Target, Training, in_sample_order
from .gibbs import posterior_mean
from .likelihoods import BINARY, CONTINUOUS, COUNT, SURVIVAL
from .predictive import Moments
from .sparse import Plan, SparseFit, fit_sparse
from .stacking import Stack, likelihood
from .terms import Terms

# In every fold, this many samples must have an event, or differ from the commonest outcome.
MIN_INFORMATIVE = 3
# Beside a dense part, the sparse one chooses among the best features by each of two rankings.
CANDIDATES, GIBBS_CANDIDATES = 200, 500
SWEEPS, SWEEPS_PER_FOLD = 1500, 250
# The stack's prior, in observations: for the sparse part and any Gibbs mean, for each power of the ridge, and
# for the omics alone. Times to an event say little, and what they say is spread widely.
PRIORS = {
    CONTINUOUS: ([0.3, 4.0], (0.3, 0.3, 0.3), 0.3),
    BINARY: ([1.5], (1.5, 2.0, 2.0), 2.0),
    COUNT: ([0.8], (0.8, 0.8, 0.8), 0.8),
    SURVIVAL: ([1.0], (12.0, 0.5, 0.25), 0.5),
}


class Start(NamedTuple):
    """What a split learns before its sparse part."""

    training: Training
    covariates_alone: Stack
    # Members x columns x terms: any Gibbs mean, and the ridges.
    members: np.ndarray
    # For each column, the terms that its sparse part may use.
    candidates: list[np.ndarray]


@dataclass(frozen=True)
class Fitted:
    terms: list[Terms]
    design: Design
    # Columns x rows x terms; see `Moments.of`.
    coefficients: np.ndarray
    sparse: list[SparseFit]
    sparse_share: float
    folds: list[np.ndarray]
    held_out: list[Moments]
    # Columns x samples: the held-out predictor of the covariates alone.
    without_omics: np.ndarray


def fit(tables: list[np.ndarray], targets: list[Target], plan: Plan, progress: Progress) -> Fitted:
    """Fit `tables`: the covariates and then each omic, samples x columns, NaN where missing."""
    masks, soften = _folds(targets, plan), plan.dense and plan.clip is not None
    terms = [Terms.learn(table, plan.clip, soften=soften and v > 0) for v, table in enumerate(tables)]
    everyone, subsets = (
        Design.of(terms, tables),
        [np.arange(len(masks[0])), *(np.flatnonzero(~m) for m in masks)],
    )
    with tracking(len(subsets) + len(targets), progress, "BayesCOOP") as advance:
        starts = run_jobs(_start, [(everyone, rows, targets, plan) for rows in subsets], on_done=advance)
        whole, *folds = splits = [start.training for start in starts]
        jobs = [(splits, [s.candidates[k] for s in starts], target, plan) for k, target in enumerate(targets)]
        sparse = run_jobs(fit_sparse, jobs, on_done=advance)

    members = [_members(start, sparse, split) for split, start in enumerate(starts)]
    held = [fold.held_out() for fold in folds]
    coefficients, share = [own[0, :, None] for own in members], 1.0
    if plan.dense:
        first = everyone.edges[1]
        parts = [own[..., first:] @ design.x[first:] for own, design in zip(members[1:], held, strict=True)]
        predictors = in_sample_order(folds, parts, axis=2)
        # A fold's weights come from the other folds' samples, so that they do not flatter it.
        of_sparse, of_powers, of_omics = PRIORS[targets[0].response.family]
        prior = np.r_[of_sparse, prior_shares(of_powers, of_omics, len(tables) - 1)]
        stacks = run_jobs(_stack, [(split, targets, predictors, prior) for split in splits])
        coefficients = [
            np.stack(
                [stack.coefficients(own), own[-len(tables) + 1 :].sum(axis=0)][: 1 + plan.stand_ins], axis=1
            )
            for stack, own in zip(stacks, members, strict=True)
        ]
        share = stacks[0].shares[: len(of_sparse)].sum()

    held_out = []
    for k, part in enumerate(sparse):
        moments = []
        for split, design in enumerate(held, start=1):
            deviations = part.spread(split, part.draws[split].deviations(), len(design.x))
            moments.append(Moments.of(coefficients[split][k], deviations, design))
        held_out.append(Moments(*(in_sample_order(folds, field) for field in zip(*moments, strict=True))))
    alone = [s.covariates_alone.fixed @ d.x[: d.edges[1]] for s, d in zip(starts[1:], held, strict=True)]
    kept = np.split(np.isin(np.arange(len(everyone.x)), whole.terms)[1:], everyone.edges[1:-1] - 1)
    terms = [block.take(own) for block, own in zip(terms, kept, strict=True)]
    without_omics = in_sample_order(folds, alone, axis=1)
    return Fitted(terms, whole.design(), coefficients[0], sparse, share, masks, held_out, without_omics)


def _start(everyone: Design, rows: np.ndarray, targets: list[Target], plan: Plan) -> Start:
    targets, first = [target.take(rows) for target in targets], everyone.edges[1]
    covariates = everyone.x[:first, rows]
    alone = Stack.learn(targets, covariates)
    _, scores, curvature = likelihood(targets, alone.fixed @ covariates)
    padded = np.zeros((len(targets), everyone.x.shape[1]))
    padded[:, rows] = scores
    signal = relevance(everyone.x, padded)
    kept = [
        start + strongest(signal[start:end], plan.max_features) for start, end in pairwise(everyone.edges[1:])
    ]
    training = Training(everyone, rows, np.concatenate([np.arange(first), *kept]))
    if not plan.dense:
        no_members = np.empty((0, len(targets), len(training.terms)))
        return Start(training, alone, no_members, [np.arange(len(training.terms))] * len(targets))
    design = training.design()
    members = ridge_fits(design, scores, curvature)
    # The ridge also finds features that tell only once others are allowed for.
    rankings = np.abs([scores.astype(np.float32) @ design.x.T, members[0]])

    def best(column: int, most: int) -> np.ndarray:
        chosen = [first + strongest(sizes[first:], most) for sizes in rankings[:, column]]
        return np.union1d(np.arange(first), np.concatenate(chosen))

    if targets[0].response.family == CONTINUOUS:
        terms, mean = best(0, GIBBS_CANDIDATES), np.zeros_like(members[:1])
        n_sweeps = SWEEPS_PER_FOLD if len(training.others) else SWEEPS
        narrow = training.narrowed(terms).design()
        mean[..., terms] = posterior_mean(
            narrow, scores[0], np.diff(everyone.edges[1:]), n_sweeps, [plan.seed]
        )
        members = np.concatenate([mean, members])
    return Start(training, alone, members, [best(column, CANDIDATES) for column in range(len(targets))])


def _members(start: Start, sparse: list[SparseFit], split: int) -> np.ndarray:
    """A split's coefficients, members x columns x terms, the sparse part's first."""
    means = [part.spread(split, part.draws[split].mean, len(start.training.terms)) for part in sparse]
    return np.concatenate([[means], start.members])


def _stack(split: Training, targets: list[Target], predictors: np.ndarray, prior: np.ndarray) -> Stack:
    covariates = split.everyone.x[: split.everyone.edges[1], split.rows]
    return Stack.learn(
        [target.take(split.rows) for target in targets], covariates, predictors[..., split.rows], prior
    )


def _folds(targets: list[Target], plan: Plan) -> list[np.ndarray]:
    target = targets[0]
    family, y, time = target.response
    if len(targets) > 1:
        y = np.arange(1, len(targets) + 1) @ np.array([column.response.y for column in targets])
    n_folds = min(plan.n_folds, len(np.unique(target.subjects)))
    folds = stratified_folds(len(y), n_folds, plan.seed, strata=[time, y], subjects=target.subjects)
    checks = [
        (y, FEWEST_PATIENTS, "Only"),
        *((y[~f], MIN_INFORMATIVE, "With one fold held out, only") for f in folds),
    ]
    for kept, fewest, only in checks:
        usual = (kept == 0).sum() if family == SURVIVAL else np.unique_counts(kept).counts.max(initial=0)
        # Five different numbers are five that inform, though one of them is the commonest.
        if len(kept) - usual < fewest and (usual > 1 or family == SURVIVAL or fewest < FEWEST_PATIENTS):
            what = "have an event" if family == SURVIVAL else "differ from the commonest outcome"
            raise ValueError(
                f"{only} {len(kept) - usual} of {len(kept)} samples {what}, and a fit needs {fewest}. "
                "Add such samples, from more subjects, or choose another outcome."
            )
    if (
        any(np.ptp(column.response.y[~fold]) == 0 for column in targets for fold in folds)
        and len(targets) > 1
    ):
        raise ValueError(
            "One fold holds all samples of a class, as when they are one subject's. "
            "Merge that class with another."
        )
    return folds
