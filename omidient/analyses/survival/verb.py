"""Compare the survival of subtypes, and measure what a latent predicts of it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Covariates, as_names, number, one_of, quoted, read_outcome
from ...results import DEFAULT_LATENT, Draft, Fit
from ...results.sampling import (
    chosen_rows,
    classes_of,
    groups_in_use,
    patients_once,
    read_labels,
    read_points,
)
from ...wording import InputError, NotApplicableError, Option
from .groups import PER_YEAR, compare_groups
from .validation import N_FOLDS, concordance_table

MOST_SAMPLES = 50_000


def survival(
    mdata: MuData,
    time: str,
    event: str,
    *,
    groupby: str | None = None,
    covariates: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    horizon: float | None = None,
    use_rep: str = DEFAULT_LATENT,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Kaplan-Meier curves, the log-rank test and a Cox model by subtype, and cross-validated concordance.

    Samples without a positive time, a status or a group are left out. Of more than 50,000 samples, a random
    50,000 are used. A patient counts once: by the sample with the longest follow-up, or else the first by id.

    Parameters
    ----------
    time, event
        Sample columns: the length of follow-up, and whether it ended in the event (1, TRUE or Dead).
        A trial's `CNSR` is read the other way round.
    groupby
        The sample column with the groups; by default the subtypes of `use_rep`.
    covariates
        Sample columns to adjust the Cox model for. A number is a slope and any other column a factor.
    time_unit
        The unit of `time`: "days", "weeks", "months" or "years". More than three years are drawn in years.
    horizon
        A time, in the unit of `time`, at which all follow-up is cut off. Later events count as censored.

    Returns
    -------
    The `tests`: the log-rank test, and the likelihood ratio test of the groups beyond the covariates.

    `uns["omidient_survival"]`, with the key of `use_rep` in place of "omidient", also holds `groups` (events,
    median, and survival at the horizon), `curves`, `cox` (hazard ratios against the largest group),
    `pairwise`, `proportional_hazards` and `concordance`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=40, subtypes=2)
    >>> mdata.obs["days"], mdata.obs["status"] = range(1, 41), ["Dead", "Alive"] * 20
    >>> survival(mdata, "days", "status", groupby="subtype", use_rep="gradients")[["test", "df"]]
                   test  df
    0          log-rank   1
    1  likelihood ratio   1
    """
    draft = Draft(mdata, "survival", use_rep, key_added)
    latent, placed = read_points(mdata, use_rep)
    groupby = groups_in_use(mdata, use_rep, groupby)
    time_unit = None if time_unit is None else one_of("time_unit", time_unit, PER_YEAR)
    horizon = None if horizon is None else number("horizon", horizon)
    outcome, labels = read_outcome(mdata, (time, event)), read_labels(mdata, groupby)
    rows = chosen_rows(mdata.obs_names, outcome.known & labels.known, MOST_SAMPLES, random_state, "Survival")
    rows = patients_once(rows, (fit := Fit.behind(mdata, use_rep)).subjects, outcome.values)
    times, events = outcome.values[rows], outcome.events[rows]
    groups = pd.Series(classes_of(labels, rows), name=groupby)
    if groups.nunique() < 2:
        raise NotApplicableError(
            f"Fewer than two groups of {groupby!r} have samples with a known {time!r} and {event!r}."
        )
    if horizon:
        if horizon < (first := times[events > 0].min(initial=np.inf)) < np.inf:
            raise InputError(
                Option("horizon"),
                f" is in the unit of {time!r}, and the first event comes at {first:g}. Raise it.",
            )
        times, events = np.minimum(times, horizon), events * (times <= horizon)
    coding = Covariates.learn(mdata, names := as_names(covariates), mdata.obs_names[rows])
    adjusting = coding.matrix(mdata).iloc[rows]
    used = adjusting.notna().all(axis=1).to_numpy() & placed[rows]
    if used.sum() < N_FOLDS or not events[used].any():
        raise NotApplicableError(
            f"Only {used.sum()} samples, {events[used].sum():.0f} with an event, have a time and each "
            f"of {quoted([use_rep, groupby, *names])}. At least {N_FOLDS}, one with an event, are needed."
        )
    variables = [name for name, levels in coding.levels.items() for _ in levels[1:] or [name]]
    tables = compare_groups(times, events, groups, adjusting, variables, horizon)
    predictors = {"groups": pd.get_dummies(groups).to_numpy(float)[used], "latent": latent[rows[used]]}
    if fit.has_seen([time, event]):
        # No fold is new to a latent that was fitted to these times.
        del predictors["latent"]
    tables["concordance"] = concordance_table(
        predictors, adjusting.to_numpy()[used], times[used], events[used], random_state
    )
    params: dict = {"time": time, "event": event, "groupby": groupby, "covariates": names or None}
    params |= {"time_unit": time_unit, "horizon": horizon, "random_state": random_state}
    params["references"] = [f"{name}={levels[0]}" for name, levels in coding.levels.items() if levels] or None
    params["n_left_out"] = int((~outcome.known).sum())
    draft.store(params, tables, outcome=[time, event], columns_read=[groupby, *names])
    return tables["tests"].copy()
