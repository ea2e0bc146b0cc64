"""Frequencies, odds ratios and exact tests of mutations and copy-number calls."""

import numpy as np

from ...cohort import Omic
from ...cohort.subjects import one_of_each
from ...stats.exact import Tables, exact_test, odds_ratio, z_score


def compare_frequencies(
    omic: Omic, sign: int, members: np.ndarray, covariates: np.ndarray, subjects: np.ndarray, *, tested: bool
) -> dict[str, np.ndarray]:
    """Columns of the result, each groups x features, for the calls of one `sign`.

    Samples are compared within strata that agree in all covariates. An exact test counts patients, so it
    takes one sample of each.
    """
    once = one_of_each(subjects)
    omic, members, covariates = omic.take(once), members[once], covariates[once]
    codes = np.unique(covariates, axis=0, return_inverse=True)[1].ravel()
    strata = np.eye(codes.max() + 1, dtype=np.float32)[codes].T
    # The strata of each group, then those of all samples.
    sides = np.vstack([*(strata * member for member in members.T.astype(np.float32)), strata])
    counts = [[sides @ (sign * block > 0), sides @ (sign * block <= 0)] for _, block in omic.by_columns()]
    altered, plain = np.concatenate(counts, axis=-1).astype(int).reshape(2, -1, len(strata), omic.shape[1])
    groups = [
        _compare(Tables(a, b, altered[-1] - a, plain[-1] - b), tested=tested)
        for a, b in zip(altered[:-1], plain[:-1], strict=True)
    ]
    return {name: np.array([group[name] for group in groups]) for name in groups[0]}


def _compare(tables: Tables, *, tested: bool) -> dict[str, np.ndarray]:
    (a, b, c, d), ratio, statistic = np.sum(tables, axis=1), odds_ratio(tables), z_score(tables)
    # Haldane's half keeps an empty cell's effect finite. Between unequal groups it could reverse the sign.
    padded = np.log2(odds_ratio(tables, np.where((ratio > 0) & (ratio < np.inf), 0, 0.5)))
    return {
        "effect": np.where(padded * statistic < 0, 0, padded) + 0 * statistic,
        "statistic": statistic,
        "pvalue": (exact_test(tables) if tested else np.nan) + 0 * statistic,
        "mean": a / np.where(a + b > 0, a + b, np.nan),
        "mean_others": c / np.where(c + d > 0, c + d, np.nan),
        "n_samples": a + b + c + d,
        "odds_ratio": ratio,
    }
