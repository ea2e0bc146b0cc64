"""How well groups, a latent and covariates rank the survival of samples that a model has not seen."""

import numpy as np
import pandas as pd

from ...cohort.folds import stratified_folds
from ...jobs import run_jobs
from ...stats.survival.concordance import concordance
from ...stats.survival.cox import fit_cox

N_FOLDS, N_REPEATS = 5, 4
# Before any data, a latent is expected to spread the log hazard by this much, as is each covariate.
# A cohort's few events could not tune a penalty.
PRIOR_SD = 0.5


def concordance_table(
    predictors: dict[str, np.ndarray], covariates: np.ndarray, time: np.ndarray, event: np.ndarray, seed: int
) -> pd.DataFrame:
    """The held-out concordance of ridge Cox models, all on the same folds."""
    nothing = covariates[:, :0]
    models = {name: (x, nothing) for name, x in predictors.items()}
    if covariates.shape[1]:
        models["covariates"] = nothing, covariates
        models |= {f"{name} + covariates": (x, covariates) for name, x in predictors.items()}
    seeds = range(seed * N_REPEATS, (seed + 1) * N_REPEATS)
    tests = [test for again in seeds for test in stratified_folds(len(time), N_FOLDS, again, strata=[event])]
    scores = pd.DataFrame(run_jobs(_held_out, [(models, time, event, test) for test in tests]))
    table = scores.agg(["mean", "std"]).T.set_axis(["concordance", "sd"], axis=1)
    return table.reset_index(names="model").assign(n_samples=len(time))


def _held_out(
    models: dict[str, tuple[np.ndarray, np.ndarray]], time: np.ndarray, event: np.ndarray, test: np.ndarray
) -> dict[str, float]:
    scores = dict.fromkeys(models, np.nan)
    for name, (block, covariates) in models.items() if event[test].any() and event[~test].any() else ():
        variances = [block[~test].var(axis=0).sum()] * block.shape[1] + list(covariates[~test].var(axis=0))
        x = np.hstack([block, covariates])
        fit = fit_cox(x[~test], time[~test], event[~test], penalty=np.divide(variances, PRIOR_SD**2))
        # Not a matrix product, whose rounding can tell equal rows apart.
        scores[name] = concordance(time[test], event[test], (x[test] * fit.coef).sum(axis=1))
    return scores
