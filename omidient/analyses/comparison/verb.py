"""Compare methods on one cohort."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ... import registry
from ...cohort import (
    Cohort,
    Outcome,
    PerOmic,
    as_names,
    checks,
    quoted,
    read_outcome,
    whole_number,
)
from ...cohort.folds import stratified_folds
from ...cohort.subjects import SubjectOption, checked_subject, find_subjects
from ...io.h5mu import quiet_mudata
from ...models.contract import Model
from ...models.progress import Progress
from ...models.tuning import try_candidates
from ...results import Draft, Fit
from ...results.inputs import omic_inputs
from ...results.sampling import chosen_rows, read_labels
from ...wording import Argument, InputError, Words
from .outside import Outside, read_outside, stored_as
from .scores import agreement_table, score_table
from .trials import Trial, run_trial

MOST_SAMPLES = 5_000
# Fewer samples have too few distances to correlate.
SMALLEST_FOLD = 4


def compare(
    mdata: MuData,
    methods: str | Sequence[str] | Mapping[str, Model | str | Outside] | None = None,
    *,
    labels: str | Sequence[str] | None = None,
    subject: SubjectOption = None,
    n_folds: int = 5,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    scale: PerOmic = None,
    progress: Progress = True,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Cross-validate several methods on the same folds. No latent is written.

    Every figure is measured on samples that the fit never saw, so labels flatter no method. Of more than
    5,000 samples a random 5,000 are used. The fits are independent jobs: see :func:`omidient.parallel`.

    Parameters
    ----------
    methods
        Names of methods in `om.tl`, by default all that need no outcome; these get `omics`, `layer`,
        `scale` and `random_state`. Or `{name: model}`, each with its own options.

        Another tool's result may stand in place of a method: the name of an `obsm` array or of a column of
        clusters; or, as a value, a DataFrame or Series by sample, or an array in the order of `obs_names`.
        It is scored on the same folds, but it was made from all samples, so `held_out` is False and it has
        no `stability` or `seconds`. Samples that it lacks are left out for every method.
    labels
        A column of classes or numbers, or `(time, event)`. A method that predicts learns them from the
        training folds. For the others, five nearest neighbours, a ridge regression or a ridge Cox model does
        so on the latent.
    subject
        A column that names whom each sample was taken from. A subject's samples stay in one fold. By default,
        that of the cohort's fits, or what a fit would recognise.

    Returns
    -------
    A row for each method, also in `uns["omidient_compare"]["scores"]`; `["agreement"]` has each pair.

    - `supervised`, `n_dimensions`.
    - `stability`: the correlation of the distances between samples, between fits on different folds.
    - `agreement`: that correlation with the other methods, on average.
    - `seconds`: processor time to fit on the training folds and place all samples.
    - With labels, the `score` by a `metric` (auc_roc for two classes, macro_f1 for more, r2 or
      concordance) and its `standard_error` between folds. With classes also the `ari` of k-means.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=90, n_features={"mrna": 40, "meth": 30})
    >>> om.tl.compare(mdata, ["ism", "ilsm"], labels="subtype", n_folds=2, progress=False).shape
    (2, 10)
    """
    draft = Draft(mdata, "compare", "", key_added)
    options: dict[str, Any] = {"omics": omics, "layer": layer, "scale": scale, "random_state": random_state}
    options["subject"] = checked_subject(subject)
    entries = _entries(mdata, methods, options, has_labels=labels is not None)
    templates = {name: entry for name, entry in entries.items() if isinstance(entry, Model)}
    outside = {
        name: read_outside(mdata, name, entry, as_names(labels))
        for name, entry in entries.items()
        if name not in templates
    }
    n_folds = whole_number("n_folds", n_folds, least=2)
    cohorts = [model.resolved().set_params(subject=False).read(mdata).cohort for model in templates.values()]
    for cohort in cohorts:
        checks.require_fittable(cohort)
    usable = [cohort.covered for cohort in cohorts[:1]] + [
        ~np.isnan(x).any(axis=1) for x, _ in outside.values()
    ]
    if outside and (n_lacking := (~np.all(usable, axis=0)).sum()):
        logging.getLogger("omidient").info(f"Left out {n_lacking:,} samples that not every result has.")
    rows = chosen_rows(mdata.obs_names, np.all(usable, axis=0), MOST_SAMPLES, random_state, "The comparison")
    outcome = None if labels is None else _outcome(mdata, labels).of(mdata.obs_names[rows])
    strata = [omic.present[rows] for cohort in cohorts[:1] for _, omic in sorted(cohort.omics.items())]
    strata += [] if outcome is None else [outcome.values, outcome.events]
    named = (own for own in (subject, *(model.subject for model in templates.values())) if own is not None)
    column = next(named, None)
    subjects = (Fit.subjects_for(mdata) if column is None else find_subjects(mdata, column)).codes[rows]
    folds = stratified_folds(len(rows), n_folds, random_state, strata=strata, subjects=subjects)
    if (
        fewest := min((fold if outcome is None else fold & outcome.known).sum() for fold in folds)
    ) < SMALLEST_FOLD:
        raise InputError(
            "With ",
            Argument("n_folds", n_folds),
            f" a fold has {fewest} usable samples, and {SMALLEST_FOLD} are needed. Lower it.",
        )

    found = _run(mdata, templates, cohorts, rows, folds, outcome, progress) if templates else {}
    found |= {
        name: [Trial(x[rows], None, np.nan, clustered)] * n_folds for name, (x, clustered) in outside.items()
    }
    trials = {name: found[name] for name in entries}
    agreement = agreement_table(trials, folds)
    scores = score_table(trials, folds, agreement, outcome, random_state)
    params = {
        "labels": as_names(labels) or None,
        "subject": subject,
        "n_folds": n_folds,
        "n_samples": len(rows),
        "random_state": random_state,
    }
    draft.store(
        params,
        {"scores": scores, "agreement": agreement},
        outcome=as_names(labels),
        columns_read=as_names(subject or None),
        inputs=[
            *(omic for model in templates.values() for omic in omic_inputs(mdata, model.omics, model.layer)),
            *filter(None, (stored_as(mdata, entry) for entry in entries.values())),
        ],
    )
    return scores


def _run(
    mdata: MuData,
    templates: dict[str, Model],
    cohorts: list[Cohort],
    rows: np.ndarray,
    folds: list[np.ndarray],
    outcome: Outcome | None,
    progress: Progress,
) -> dict[str, list[Trial]]:
    with quiet_mudata():
        everyone, trainings = mdata[rows], [mdata[rows[~fold]] for fold in folds]
    splits = [(training, everyone, outcome) for training in trainings]
    # A view copies its rows for each fit.
    parts = zip(templates.values(), (cohort.take(rows) for cohort in cohorts), strict=True)
    needed = max(model.bytes_needed(part) + 4 * len(rows) * part.n_features for model, part in parts)
    results = try_candidates(run_trial, templates.values(), splits, progress, "Comparing", bytes_each=needed)
    return dict(zip(templates, results, strict=True))


def _entries(mdata: MuData, methods: Any, options: dict[str, Any], *, has_labels: bool) -> dict[str, Any]:
    """By name: an unfitted model, or another tool's result as it was given."""
    known, entries = registry.methods(), {}
    if not isinstance(methods, Mapping):
        methods = {
            name: name for name in (registry.unsupervised_methods() if methods is None else as_names(methods))
        }
    if not methods:
        raise ValueError(f"There is nothing to compare. Name some of {quoted(known, 20)}.")
    for name, entry in methods.items():
        if isinstance(entry, str) and entry in known:
            entry = known[entry].model_type(**options)
        elif isinstance(entry, str) and not stored_as(mdata, entry):
            others = Words(
                ", a latent or a column of clusters; or give {name: model}.",
                *[" or a column of clusters."] * 2,
            )
            raise InputError(f"Unknown method {entry!r}. Name some of {quoted(known, 20)}", others)
        elif isinstance(entry, Model):
            if given := [option for option in ("omics", "layer", "scale") if options[option] is not None]:
                raise ValueError(
                    f"Models keep their own options, so give {quoted(given)} to each model instead."
                )
        elif not isinstance(entry, str | Outside):
            raise TypeError(
                f"methods[{name!r}] must be a model such as om.ISM(), a latent or clusters, not {entry!r}."
            )
        if isinstance(entry, Model):
            if entry.key in known and known[entry.key].needs_outcome and not has_labels:
                raise InputError(f"{name!r} learns from an outcome. Name one with ", Argument("labels"), ".")
            entry = entry.resolved()
        entries[str(name)] = entry
    return entries


def _outcome(mdata: MuData, labels: str | Sequence[str]) -> Outcome:
    outcome = read_outcome(mdata, labels)
    return read_labels(mdata, outcome.columns[0]) if outcome.kind == "classes" else outcome
