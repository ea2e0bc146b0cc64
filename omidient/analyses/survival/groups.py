"""Survival by group, as the tables that `tl.survival` stores."""

import numpy as np
import pandas as pd
from scipy.stats import chi2, norm

from ...stats.pvalues import positive
from ...stats.survival.cox import CoxFit, fit_cox
from ...stats.survival.curves import Z_95, kaplan_meier, log_rank, median_survival


def compare_groups(
    time: np.ndarray, event: np.ndarray, groups: pd.Series, covariates: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The `tests`, `groups`, `curves` and `cox`. Only Cox leaves out samples that lack a covariate."""
    codes, names = groups.cat.codes.to_numpy(), groups.cat.categories
    curves = [kaplan_meier(time[codes == code], event[codes == code]) for code in range(len(names))]
    test, sizes = log_rank(time, event, codes), np.bincount(codes)
    summary = {
        "group": names,
        "n_samples": sizes,
        "n_events": np.bincount(codes, event).astype(int),
        "expected": test.expected,
        "median": [median_survival(curve) for curve in curves],
    }
    known = covariates.notna().all(axis=1).to_numpy()
    # Against a group without events every hazard ratio would be infinite.
    reference = np.argmax(np.bincount(codes, known) * (np.bincount(codes, known * event) > 0))
    others = np.delete(np.arange(len(names)), reference)
    terms = [*(f"{groups.name}={name}" for name in names[others]), *covariates.columns]
    x = np.column_stack([codes[:, None] == others, covariates])[known]
    full = fit_cox(x, time[known], event[known])
    adjusting = x[:, len(others) :]
    reduced = fit_cox(adjusting, time[known], event[known]).loglik if adjusting.size else full.null_loglik
    ratio, df = max(2 * (full.loglik - reduced), 0), _rank(x) - _rank(adjusting)
    tests = pd.DataFrame(
        [
            ("log-rank", test.statistic, test.df, test.pvalue, len(time), int(event.sum())),
            ("likelihood ratio", ratio, df, chi2.sf(ratio, df), known.sum(), int(event[known].sum())),
        ],
        columns=["test", "statistic", "df", "pvalue", "n_samples", "n_events"],
    )
    return {
        "tests": tests.assign(pvalue=positive(tests["pvalue"].to_numpy())),
        "groups": pd.DataFrame(summary),
        "curves": pd.concat(curves, keys=names, names=["group"]).reset_index(0).reset_index(drop=True),
        "cox": _coefficients(terms, full),
    }


def _rank(x: np.ndarray) -> int:
    return (
        np.linalg.matrix_rank(np.column_stack([np.ones(len(x)), x / np.abs(x).max(axis=0).clip(1e-300)])) - 1
    )


def _coefficients(terms: list[str], fit: CoxFit) -> pd.DataFrame:
    coef, variance = np.where(fit.estimable, [fit.coef, np.diag(fit.covariance)], np.nan)
    se = np.sqrt(variance)
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([coef, coef - Z_95 * se, coef + Z_95 * se])
    table = pd.DataFrame({"term": terms, "coef": coef, "se": se, "hazard_ratio": ratio})
    return table.assign(lower=lower, upper=upper, pvalue=positive(2 * norm.sf(np.abs(coef / se))))
