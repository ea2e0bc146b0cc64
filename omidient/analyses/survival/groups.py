"""Survival by group, as the tables that `tl.survival` stores."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import chi2, norm

from ...stats.pvalues import adjusted, positive
from ...stats.survival.cox import CoxFit, fit_cox
from ...stats.survival.curves import Z_95, kaplan_meier, log_rank, median_survival
from ...stats.survival.proportionality import proportional_hazards

PER_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12, "years": 1}


def compare_groups(
    time: np.ndarray,
    event: np.ndarray,
    groups: pd.Series,
    covariates: pd.DataFrame,
    variables: list[str],
    horizon: float | None,
) -> dict[str, pd.DataFrame]:
    """All tables but the concordance. `variables` has the sample column behind each column of `covariates`.

    Only the Cox model leaves out samples that lack a covariate.
    """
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
    if horizon:
        # A curve that ends early, and above zero, says nothing of the horizon.
        ends = pd.concat([curve[-1:] for curve in curves], ignore_index=True)
        ends[(ends["time"] < horizon) & (ends["survival"] > 0)] = np.nan
        summary |= {name: ends[name] for name in ("survival", "lower", "upper")}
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
        "cox": pd.DataFrame({"term": terms} | _contrasts(full, np.eye(len(terms)))),
        "pairwise": _pairwise(time, event, groups, full, np.eye(len(names))[:, others]),
        "proportional_hazards": _proportionality(
            x, time[known], event[known], full, [str(groups.name)] * len(others) + variables
        ),
    }


def _pairwise(
    time: np.ndarray, event: np.ndarray, groups: pd.Series, fit: CoxFit, coding: np.ndarray
) -> pd.DataFrame:
    """Each pair's own log-rank test, and its hazard ratio in the model of all groups."""
    codes, names = groups.cat.codes.to_numpy(), groups.cat.categories
    first, second = np.array(list(combinations(range(len(names)), 2))).T
    pairs = (((codes == a) | (codes == b), b) for a, b in zip(first, second, strict=True))
    tests = pd.DataFrame([log_rank(time[rows], event[rows], 1 * (codes[rows] == b)) for rows, b in pairs])
    ratios = _contrasts(
        fit, np.pad(coding[second] - coding[first], [(0, 0), (0, len(fit.coef) - coding.shape[1])])
    )
    pvalue = positive(tests["pvalue"].to_numpy())
    return pd.DataFrame(
        {"group": names[second], "reference": names[first]}
        | {name: ratios[name] for name in ("hazard_ratio", "lower", "upper")}
        | {"statistic": tests["statistic"], "pvalue": pvalue, "padj": adjusted(pvalue)}
    )


def _proportionality(
    x: np.ndarray, time: np.ndarray, event: np.ndarray, fit: CoxFit, variables: list[str]
) -> pd.DataFrame:
    """A row for each variable, then one for the whole model."""
    names = list(dict.fromkeys(variables))
    terms = [*(np.flatnonzero(np.array(variables) == name) for name in names), np.arange(x.shape[1])]
    statistic, df = np.array(proportional_hazards(x, time, event, fit.coef, terms)).T
    table = pd.DataFrame({"variable": [*names, "GLOBAL"], "statistic": statistic, "df": df.astype(int)})
    return table.assign(pvalue=positive(chi2.sf(statistic, df)))


def _rank(x: np.ndarray) -> int:
    return (
        np.linalg.matrix_rank(np.column_stack([np.ones(len(x)), x / np.abs(x).max(axis=0).clip(1e-300)])) - 1
    )


def _contrasts(fit: CoxFit, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Wald's test and interval for each row of `weights`, a combination of the coefficients."""
    estimable = ~weights[:, ~fit.estimable].any(axis=1)
    coef, variance = np.where(
        estimable, [weights @ fit.coef, ((weights @ fit.covariance) * weights).sum(1)], np.nan
    )
    se = np.sqrt(variance)
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([coef, coef - Z_95 * se, coef + Z_95 * se])
    pvalue = positive(2 * norm.sf(np.abs(coef / se)))
    return {"coef": coef, "se": se, "hazard_ratio": ratio, "lower": lower, "upper": upper, "pvalue": pvalue}
