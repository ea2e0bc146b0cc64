"""A whole fit on arrays: split into folds, tune, calibrate, draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import pandas as pd
from scipy import sparse

from ...cohort.disclosure import FEWEST_PATIENTS
from ...cohort.folds import stratified_folds
from ...jobs import run_jobs
from ..progress import Progress, tracking
from .design import Target, Terms, Training
from .draws import Draws, Recipe, Setting, draw, pair_means
from .em import TIGHT
from .likelihoods import SURVIVAL
from .predictive import Calibration, Moments
from .tuning import MAX_ROUNDS, Search, candidates

DRAWS_PER_JOB = 100
CALIBRATION_DRAWS = 24
# In every fold, this many samples must have an event, or differ from the commonest outcome.
MIN_INFORMATIVE = 3


@dataclass(frozen=True)
class Plan:
    """The options of a fit. `n_draws` is None for the MAP fit, and a rho of NaN is sampled."""

    recipe: Recipe
    rhos: Sequence[float]
    prior_scales: Sequence[float] | None
    n_draws: int | None
    n_stored: int
    n_folds: int
    max_features: int | None
    clip: float | None
    seed: int


@dataclass(frozen=True)
class Fitted:
    terms: list[Terms]
    draws: Draws
    held_out: Moments
    calibration: Calibration
    tuning: pd.DataFrame
    # Of the linear predictor, as the root mean square over some training samples.
    mc_error: float
    seed: int


def fit(tables: list[np.ndarray], target: Target, plan: Plan, progress: Progress) -> Fitted:
    """Fit `tables`: the covariates and then each omic, samples x columns, NaN where missing."""
    seeds = ([plan.seed, number] for number in count())
    subsets = [np.arange(len(target.offset)), *_training_rows(target, plan)]
    whole, *folds = run_jobs(
        Training.learn, [(tables, target, rows, plan.max_features, plan.clip) for rows in subsets]
    )
    # A sampled rho links each draw to the last, so those form one chain, with a burn-in.
    chained, n_kept = np.isnan(plan.rhos[0]), plan.n_draws or 1
    burn_in = n_kept // 20 * 2 if chained else 0
    step = n_kept + burn_in if chained else DRAWS_PER_JOB
    starts = range(0, n_kept + burn_in, step)

    with tracking(MAX_ROUNDS + len(folds) + len(starts), progress, "BayesCOOP") as advance:
        grid = candidates(whole, plan.recipe, plan.rhos, plan.prior_scales)
        search = Search.run(grid, folds, target, plan.recipe, next(seeds), advance)
        # A fold's settings are chosen on the other folds' losses, so that the choice does not flatter it.
        n_each = plan.n_draws and min(plan.n_draws, CALIBRATION_DRAWS)
        jobs = [(fold, plan.recipe, search.choose(fold, n_each, next(seeds)), next(seeds)) for fold in folds]
        moments = run_jobs(_hold_out, jobs, on_done=advance)
        chosen = search.choose(whole, plan.n_draws and n_kept + burn_in, next(seeds))
        design = whole.design()
        recipe = plan.recipe if plan.n_draws else replace(plan.recipe, precision=TIGHT)
        batches = [(design, target, recipe, chosen[start : start + step], next(seeds)) for start in starts]
        coefficients, *others = zip(*run_jobs(draw, batches, on_done=advance), strict=True)

    stacked = sparse.vstack(coefficients, "csr"), *map(np.concatenate, others)
    order = np.concatenate([fold.others for fold in folds]).argsort()
    held_out = Moments(*(np.concatenate(field)[order] for field in zip(*moments, strict=True)))
    draws = Draws(*(field[burn_in:] for field in stacked))
    etas = pair_means(draws.coefficients @ design.x[:, :: 1 + len(order) // 500])
    mc_error = np.sqrt(etas.var(axis=0).mean() / len(etas))
    calibration = Calibration.learn(held_out, target, plan.n_stored)
    return Fitted(whole.terms, draws, held_out, calibration, search.table(chosen), mc_error, plan.seed)


def _training_rows(target: Target, plan: Plan) -> list[np.ndarray]:
    family, y, time = target.response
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
    return [np.flatnonzero(~fold) for fold in folds]


def _hold_out(fold: Training, recipe: Recipe, settings: list[Setting], seed: list[int]) -> Moments:
    draws = draw(fold.design(), fold.target, recipe, settings, seed)
    return Moments.of(draws.mean, draws.deviations(len(settings)), fold.held_out())
