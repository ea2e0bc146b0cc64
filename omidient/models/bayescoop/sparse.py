"""The sparse part, for one column of the outcome: tune, predict each fold, draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from ...jobs import run_jobs
from .design import Target, Training
from .draws import Draws, Recipe, Setting, draw
from .em import TIGHT
from .tuning import Search, candidates

DRAWS_PER_JOB = 100
CALIBRATION_DRAWS, STACKED_CALIBRATION_DRAWS = 24, 6


@dataclass(frozen=True)
class Plan:
    """The options of a fit. `n_draws` is None for the MAP fit, and a rho of NaN is sampled."""

    recipe: Recipe
    rhos: Sequence[float]
    prior_scales: Sequence[float] | None
    dense: bool
    # Whether to keep what each omic predicts alone, by which it stands in for an absent one.
    stand_ins: bool
    n_draws: int | None
    n_stored: int
    n_folds: int
    max_features: int | None
    clip: float | None
    seed: int


@dataclass(frozen=True)
class SparseFit:
    """The draws of the whole cohort and then of each fold, and the positions of the terms that they had."""

    draws: list[Draws]
    terms: list[np.ndarray]
    tuning: pd.DataFrame

    def spread(self, split: int, values: np.ndarray, n_terms: int) -> np.ndarray:
        """`values`, whose last axis is a split's own terms, over all `n_terms`; zero for the others."""
        result = np.zeros((*values.shape[:-1], n_terms), values.dtype)
        result[..., self.terms[split]] = values
        return result


def fit_sparse(splits: list[Training], terms: list[np.ndarray], target: Target, plan: Plan) -> SparseFit:
    """`splits` are the whole cohort and then the folds, and each is fitted on some of its `terms`."""
    whole, *folds = (split.narrowed(kept) for split, kept in zip(splits, terms, strict=True))
    seeds, design = ([plan.seed, number] for number in count()), whole.design()
    grid = candidates(design, target, plan.recipe, plan.rhos, plan.prior_scales, alone=not plan.dense)
    search = Search.run(grid, folds, target, plan.recipe, next(seeds), alone=not plan.dense)

    # A fold's settings are chosen on the other folds' losses, so that the choice does not flatter it.
    n_each = plan.n_draws and min(
        plan.n_draws, STACKED_CALIBRATION_DRAWS if plan.dense else CALIBRATION_DRAWS
    )
    jobs = [
        (f, target, plan.recipe, search.choose(target, f.rows, n_each, next(seeds)), next(seeds))
        for f in folds
    ]
    of_folds = run_jobs(_draw_fold, jobs)

    # A sampled rho links each draw to the last, so those form one chain, with a burn-in.
    chained, n_kept = np.isnan(plan.rhos[0]), plan.n_draws or 1
    burn_in = n_kept // 20 * 2 if chained else 0
    step = n_kept + burn_in if chained else DRAWS_PER_JOB
    chosen = search.choose(target, whole.rows, plan.n_draws and n_kept + burn_in, next(seeds))
    recipe = plan.recipe if plan.n_draws else replace(plan.recipe, precision=TIGHT)
    batches = [
        (design, target, recipe, chosen[i : i + step], next(seeds)) for i in range(0, len(chosen), step)
    ]
    coefficients, *others = zip(*run_jobs(draw, batches), strict=True)
    draws = Draws(*(field[burn_in:] for field in (vstack(coefficients, "csr"), *map(np.concatenate, others))))
    return SparseFit([draws, *of_folds], terms, search.table(chosen))


def _draw_fold(
    fold: Training, target: Target, recipe: Recipe, settings: list[Setting], seed: list[int]
) -> Draws:
    return draw(fold.design(), target.take(fold.rows), recipe, settings, seed)
