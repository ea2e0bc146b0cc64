"""The paper's missing-data experiment, scored on all hidden entries beside the training mean."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ...cohort import Cohort, Omic, blocks
from ...wording import NotApplicableError, Option
from ..holdout import as_mudata

# From patients with gaps to filled omics, in input units.
Imputation = Callable[[Cohort], Mapping[str, np.ndarray]]

BASELINE = "training mean"
MOST_RANKED, MOST_KEPT = 1_000_000, 1_000


def imputer_of(model: Any) -> Imputation:
    def impute(given: Cohort) -> dict[str, np.ndarray]:
        with warnings.catch_warnings():
            # Hiding each of two omics in turn leaves copies that have only the one or the other.
            warnings.filterwarnings("ignore", "Omic .* shares no sample")
            return {name: adata.X for name, adata in model.impute(as_mudata(given)).mod.items()}

    return impute


def hide_and_score(
    training: Cohort, test: Cohort, imputers: Mapping[str, Imputation], shares: Sequence[float], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the scores of each imputer and of the training mean, and some of the first imputer's values."""
    rng = np.random.default_rng(seed)
    moments = {name: _moments(omic) for name, omic in training.omics.items()}
    trials = [("omic", {name: 1.0}) for name in test.omics]
    trials += [(f"{100 * share:g}%", dict.fromkeys(test.omics, share)) for share in shares]
    scores, values = [], []
    # Imputers are costly to start, so they get as many trials at once as are cheap to hold.
    for some in blocks(len(trials), len(test.samples) * test.n_features):
        given, trial_of, sample_of = _hide(test, [hidden for _, hidden in trials[some]], rng)
        if not len(given.samples):
            continue
        filled = {method: imputer(given) for method, imputer in imputers.items()}
        for (trial, (label, _)), name in product(enumerate(trials[some]), test.omics):
            rows = trial_of == trial
            truth, (mean, sd) = test.omics[name].values[sample_of[rows]], moments[name]
            hidden = np.isnan(given.omics[name].values[rows]) & ~np.isnan(truth) & (sd > 0)
            if not hidden.any():
                continue
            true, mean, sd = (np.broadcast_to(part, hidden.shape)[hidden] for part in (truth, mean, sd))
            guesses = {method: omics[name][rows][hidden] for method, omics in filled.items()}
            place = {"omic": name, "hidden": label}
            scores += [place | row for row in _scores(true, guesses | {BASELINE: mean}, mean, sd, rng)]
            kept = rng.choice(len(true), min(MOST_KEPT, len(true)), replace=False)
            pair = (np.stack([true[kept], next(iter(guesses.values()))[kept]]) - mean[kept]) / sd[kept]
            values.append(pd.DataFrame(place | {"true": pair[0], "imputed": pair[1]}))
    if not scores:
        raise NotApplicableError(
            "No test patient has a value that can be hidden. Raise ", Option("test_share"), "."
        )
    return pd.DataFrame(scores), pd.concat(values, ignore_index=True)


def _hide(
    test: Cohort, trials: list[dict[str, float]], rng: np.random.Generator
) -> tuple[Cohort, np.ndarray, np.ndarray]:
    """A copy of the patients for each trial's shares, and the trial and the patient of each row."""
    omics = {}
    for name, omic in test.omics.items():
        copies = np.stack([omic.values] * len(trials))
        for copy, shares in zip(copies, trials, strict=True):
            if name in shares:
                copy[rng.random(copy.shape, np.float32) < shares[name]] = np.nan
        omics[name] = Omic.of(omic.features, copies.reshape(-1, copies.shape[2]))
    stacked = Cohort(pd.RangeIndex(len(trials) * len(test.samples)).astype(str), omics)
    # Nothing can be said of a patient who has no value left.
    rows = np.flatnonzero(stacked.covered)
    return stacked.take(rows), *np.divmod(rows, len(test.samples))


def _moments(omic: Omic) -> np.ndarray:
    """Each feature's mean and standard deviation, which is 0 if it is constant or was never measured."""
    parts = []
    for _, block in omic.by_columns():
        seen = ~np.isnan(block)
        count = np.maximum(seen.sum(axis=0), 1)
        mean = block.sum(axis=0, where=seen, dtype=float) / count
        parts.append([mean, np.sqrt(np.square(block - mean).sum(axis=0, where=seen) / count)])
    return np.hstack(parts).astype(np.float32)


def _scores(
    true: np.ndarray,
    guesses: dict[str, np.ndarray],
    mean: np.ndarray,
    sd: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[dict[str, object]]:
    def error(guess: np.ndarray) -> float:
        return np.square((guess - true) / sd).sum(dtype=float)

    some = rng.integers(len(true), size=MOST_RANKED) if len(true) > MOST_RANKED else slice(None)
    ranks, baseline = rankdata(true[some]), error(mean)
    for method, guess in guesses.items():
        yield {
            "method": method,
            "r2": 1 - error(guess) / baseline if baseline else np.nan,
            "pearson": _correlation(true[some], guess[some]),
            "spearman": _correlation(ranks, rankdata(guess[some])),
            "n_entries": len(true),
        }


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return np.corrcoef(first, second)[0, 1] if np.ptp(first) and np.ptp(second) else np.nan
