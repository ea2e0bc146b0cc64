"""Every dimension, group and subtype of a fit against every variable, as one long table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from mudata import MuData
from scipy.stats import rankdata

from ...cohort import sample_column
from ...cohort.folds import shuffled
from ...cohort.subjects import has_repeats, is_constant_within, subject_means
from ...results.latent import arrays_of_fit, read_latent
from ...results.sampling import chosen_rows, patients_once
from ...stats.pvalues import adjusted, positive
from .rank_tests import against_design, against_survival
from .variables import Variable

MOST_SAMPLES, LEAST_SAMPLES = 50_000, 5
# Shuffles of whole subjects give the null's mean and variance.
N_SHUFFLES, MOST_SHUFFLED = 1000, 10_000_000
ABOUT = ["dimension", "kind", "key", "omic", "group"]


def association_table(
    mdata: MuData,
    use_rep: str,
    variables: Sequence[Variable],
    groupby: str | None,
    subjects: np.ndarray,
    seed: int,
) -> pd.DataFrame:
    chosen = [
        chosen_rows(mdata.obs_names, v.outcome.known, MOST_SAMPLES, seed, f"The test of {v.name!r}")
        for v in variables
    ]
    chosen = [
        patients_once(rows, subjects, v.outcome.values) if v.type == "survival" else rows
        for v, rows in zip(variables, chosen, strict=True)
    ]
    tables: dict[str, list[pd.DataFrame]] = {variable.name: [] for variable in variables}
    for about, values, sets in _targets(mdata, use_rep, groupby):
        for variable, rows in zip(variables, chosen, strict=True):
            named = about.assign(variable=variable.name, type=variable.type)
            tables[variable.name].append(
                named.join(_test(values[rows], sets, variable, rows, subjects), how="left")
            )
    families = [pd.concat(parts) for parts in tables.values()]
    return pd.concat([t.assign(padj=adjusted(t["pvalue"].to_numpy())) for t in families], ignore_index=True)


def _targets(
    mdata: MuData, use_rep: str, groupby: str | None
) -> Iterator[tuple[pd.DataFrame, np.ndarray, list[np.ndarray]]]:
    """Arrays with their sets of columns. The index of `about` counts through the columns, then the sets."""
    for key in arrays_of_fit(mdata, use_rep):
        latent = read_latent(mdata, key)
        groups = latent.dimensions.iloc[[columns[0] for columns in latent.groups]]
        about = [
            latent.dimensions.assign(kind="dimension"),
            groups.assign(kind="group", dimension=latent.group_names),
        ]
        yield pd.concat(about, ignore_index=True)[ABOUT], latent.values, latent.groups
    if groupby:
        codes, classes = pd.factorize(sample_column(mdata, groupby), sort=True)
        members = np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(classes)))
        row = pd.DataFrame([[groupby, "subtype", use_rep, "", 0]], [len(classes)], ABOUT)
        yield row, members, [np.arange(len(classes))]


def _test(
    values: np.ndarray, sets: list[np.ndarray], variable: Variable, rows: np.ndarray, subjects: np.ndarray
) -> pd.DataFrame:
    """A row for each column and then each set, each tested on the samples that have it."""
    width = values.shape[1]
    results = np.full((width + len(sets), 2), np.nan)
    levels, n_samples = np.full(len(results), "", object), np.zeros(len(results), int)
    seen = ~np.isnan(values)
    pattern = pd.factorize(pd.Series([column.tobytes() for column in seen.T]))[0]
    for number in np.unique(pattern):
        columns = np.flatnonzero(pattern == number)
        inside = [i for i, members in enumerate(sets) if (pattern[members] == number).all()]
        places, has = np.append(columns, width + np.array(inside, int)), seen[:, columns[0]]
        n_samples[places] = has.sum()
        x, tested, shuffles = values[np.ix_(has, columns)], rows[has], None
        if len(np.unique(whose := subjects[tested])) < LEAST_SAMPLES:
            continue
        if has_repeats(whose) and is_constant_within(variable.outcome.values[tested], whose):
            # What is known of a patient is tested on the patient's mean.
            x, tested = subject_means(x, whose), tested[np.sort(np.unique(whose, return_index=True)[1])]
        elif has_repeats(whose):
            count = min(N_SHUFFLES, MOST_SHUFFLED // len(x))
            shuffles = shuffled(np.arange(len(x)), count, np.random.default_rng(0), whose)
        ranks = rankdata(x, axis=0)
        local = [np.searchsorted(columns, sets[i]) for i in inside]
        results[places], levels[columns] = _test_complete(ranks, local, variable, tested, shuffles)
    effect, pvalue = results.T
    return pd.DataFrame(
        {"level": levels.astype(str), "n_samples": n_samples, "effect": effect, "pvalue": positive(pvalue)}
    )


def _test_complete(
    ranks: np.ndarray,
    sets: list[np.ndarray],
    variable: Variable,
    rows: np.ndarray,
    shuffles: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray | str]:
    values, events = variable.outcome.values[rows], variable.outcome.events[rows]
    if variable.type == "survival":
        return against_survival(ranks, sets, values, events), ""
    if variable.type != "nominal":
        return against_design(ranks, sets, rankdata(values)[:, None], shuffles), ""
    codes = np.unique(values).astype(int)
    members, classes = 1.0 * (values[:, None] == codes), np.array(variable.outcome.classes)[codes]
    # Weighed by its size, so that a class of one is not named for a chance extreme.
    excess = members.T @ (ranks - ranks.mean(axis=0)) / np.sqrt(members.sum(axis=0))[:, None]
    return against_design(ranks, sets, members, shuffles), classes[
        excess.argmax(axis=0) if len(codes) > 2 else -1
    ]
