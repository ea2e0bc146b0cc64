"""Compare methods on one cohort."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from mudata import MuData

from ... import registry
from ...cohort import (
    Outcome,
    PerOmic,
    align,
    as_names,
    checks,
    quoted,
    read_outcome,
    sample_column,
    subjects_of,
    whole_number,
)
from ...cohort.folds import stratified_folds
from ...io.h5mu import quiet_mudata
from ...models.contract import Model
from ...models.progress import Progress
from ...models.tuning import try_candidates
from ...results import Draft
from ...results.inputs import omic_inputs
from ...results.sampling import chosen_rows, read_labels
from ...wording import Argument, InputError, Words
from .scores import agreement_table, score_table
from .trials import run_trial

MOST_SAMPLES = 5_000
# Fewer samples have too few distances to correlate.
SMALLEST_FOLD = 4


def compare(
    mdata: MuData,
    methods: str | Sequence[str] | Mapping[str, Model] | None = None,
    *,
    labels: str | Sequence[str] | None = None,
    subject: str | None = None,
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
    labels
        A column of classes or numbers, or `(time, event)`. A method that predicts learns them from the
        training folds. For the others, five nearest neighbours, a ridge regression or a ridge Cox model does
        so on the latent.
    subject
        A column that names whom each sample was taken from. A subject's samples stay in one fold.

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
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> om.tl.compare(mdata, ["ism", "ilsm"], labels="subtype", n_folds=2, progress=False).shape
    (2, 10)
    """
    draft = Draft(mdata, "compare", "", key_added)
    options = {"omics": omics, "layer": layer, "scale": scale, "random_state": random_state}
    templates = _templates(methods, options, has_labels=labels is not None)
    n_folds = whole_number("n_folds", n_folds, least=2)
    cohorts = [align(mdata, omics=model.omics, layer=model.layer) for model in templates.values()]
    for cohort in cohorts:
        checks.require_fittable(cohort)
    rows = chosen_rows(mdata.obs_names, cohorts[0].covered, MOST_SAMPLES, random_state, "The comparison")
    outcome = None if labels is None else _outcome(mdata, labels).of(mdata.obs_names[rows])
    strata = [omic.present[rows] for _, omic in sorted(cohorts[0].omics.items())]
    strata += [] if outcome is None else [outcome.values, outcome.events]
    subjects = None if subject is None else subjects_of(sample_column(mdata, subject).iloc[rows])
    folds = stratified_folds(len(rows), n_folds, random_state, strata=strata, subjects=subjects)
    if (
        fewest := min((fold if outcome is None else fold & outcome.known).sum() for fold in folds)
    ) < SMALLEST_FOLD:
        raise InputError(
            "With ",
            Argument("n_folds", n_folds),
            f" a fold has {fewest} usable samples, and {SMALLEST_FOLD} are needed. Lower it.",
        )

    with quiet_mudata():
        everyone, trainings = mdata[rows], [mdata[rows[~fold]] for fold in folds]
    splits = [(training, everyone, outcome) for training in trainings]
    # A view copies its rows for each fit.
    parts = zip(templates.values(), (cohort.take(rows) for cohort in cohorts), strict=True)
    needed = max(model.bytes_needed(part) + 4 * len(rows) * part.n_features for model, part in parts)
    results = try_candidates(run_trial, templates.values(), splits, progress, "Comparing", bytes_each=needed)
    trials = dict(zip(templates, results, strict=True))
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
        columns_read=as_names(subject),
        inputs=[
            omic for model in templates.values() for omic in omic_inputs(mdata, model.omics, model.layer)
        ],
    )
    return scores


def _templates(
    methods: str | Sequence[str] | Mapping[str, Model] | None, options: dict[str, Any], *, has_labels: bool
) -> dict[str, Model]:
    known = registry.methods()
    if not isinstance(methods, Mapping):
        names = registry.unsupervised_methods() if methods is None else as_names(methods)
        if unknown := [name for name in names if name not in list(known)]:
            models = Words(", or give {name: model}.", ".", ".")
            raise InputError(f"Unknown method {quoted(unknown)}. Name some of {quoted(known, 20)}", models)
        methods = {name: known[name].model_type(**options) for name in names}
    elif given := [name for name in ("omics", "layer", "scale") if options[name] is not None]:
        raise ValueError(f"Models keep their own options, so give {quoted(given)} to each model instead.")
    if not methods:
        raise ValueError(f"There is nothing to compare. Name some of {quoted(known, 20)}.")
    for name, model in methods.items():
        if not isinstance(model, Model):
            raise TypeError(f"methods[{name!r}] must be a model such as om.ISM(), not {model!r}.")
        if model.key in known and known[model.key].needs_outcome and not has_labels:
            raise InputError(f"{name!r} learns from an outcome. Name one with ", Argument("labels"), ".")
    return {str(name): model.resolved() for name, model in methods.items()}


def _outcome(mdata: MuData, labels: str | Sequence[str]) -> Outcome:
    outcome = read_outcome(mdata, labels)
    return read_labels(mdata, outcome.columns[0]) if outcome.kind == "classes" else outcome
