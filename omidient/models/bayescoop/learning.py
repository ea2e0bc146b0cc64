"""From a checked cohort to the state of a model, and what it says of its training samples."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...cohort import Outcome
from ..prediction.calibration import LEVEL, ClassCalibration
from ..prediction.held_out import class_scores, held_out_table
from . import performance, summaries
from .design import Target
from .fitting import Fitted
from .hazard import Baseline
from .likelihoods import CONTINUOUS, COUNT, SURVIVAL
from .posterior import Posterior, Question
from .predictive import Calibration
from .sparse import Plan


class Learnt(NamedTuple):
    state: Posterior
    # These two are of single patients, and no model file holds them.
    out_of_fold: pd.DataFrame
    probabilities: pd.DataFrame | None


def conclude(
    fitted: Fitted,
    question: Question,
    targets: list[Target],
    plan: Plan,
    outcome: Outcome,
    samples: pd.Index,
    omics: list[str],
    covariates: pd.Index,
) -> Learnt:
    """Calibrate a fit of `samples` on its held-out predictions, and describe it."""
    held_out, target, theirs = fitted.held_out, targets[0], outcome.of(samples)
    family, y, _ = target.response
    calibrations = [Calibration.learn(m, t, plan.n_stored) for m, t in zip(held_out, targets, strict=True)]
    parts = np.array([c.complete(m)[0] for c, m in zip(calibrations, held_out, strict=True)])
    eta, classes, probabilities = parts.sum(axis=2), None, None
    scores: dict[str, Any] = {"metric": performance.METRICS[family], "score": performance.score(targets, eta)}
    if question.classes:
        logits = question.class_scores(calibrations, held_out)
        classes = ClassCalibration.learn(logits, theirs.values, question.classes)
        probabilities = held_out_table(logits, theirs, fitted.folds)
        scores |= class_scores(probabilities)
        scores["score"] = scores.pop("auc")
    elif family in (CONTINUOUS, COUNT):
        _, lower, upper = calibrations[0].predict(held_out[0], family, target.offset, LEVEL).T
        scores["coverage"] = np.mean((lower <= y) & (y <= upper))

    effects, columns = summaries.sparse_effects(fitted), [question.classes[k] for k in question.learnt]
    tables = summaries.describe(fitted, effects, parts, outcome, columns, omics, covariates, scores)
    if len(fitted.terms[0].columns):
        tables["added_value"] = performance.added_value(targets, fitted.without_omics, eta, plan.seed)
    if family == CONTINUOUS:
        error, n_subjects = target.at(eta[0])[0].mean(), calibrations[0].n_subjects
        tables["draws"]["error_variance"] = summaries.error_variances(
            error, n_subjects, plan.n_draws or 1, plan.seed
        )
    baseline = Baseline.learn(target.response, eta[0]) if family == SURVIVAL else None

    marks, part, n_terms = summaries.marked_columns(fitted, effects), fitted.sparse[0], len(fitted.design.x)
    deviations = np.zeros((1, n_terms), np.float32)
    if question.kind != "classes":
        deviations = part.spread(0, part.draws[0].deviations(plan.n_stored), n_terms)
    marked = effects[marks, np.arange(n_terms)]
    state = Posterior(
        question,
        fitted.terms,
        fitted.coefficients,
        marked,
        marks,
        deviations,
        calibrations,
        classes,
        baseline,
        tables,
    )
    table = state.predict(held_out, target.offset).set_axis(samples).assign(**_observed(theirs))
    return Learnt(state, table.sort_index(), probabilities)


def _observed(outcome: Outcome) -> dict[str, Any]:
    if outcome.classes:
        return {"observed": pd.Categorical.from_codes(outcome.values.astype(int), pd.Index(outcome.classes))}
    return {"observed": outcome.values} | ({"event": outcome.events} if outcome.kind == "survival" else {})
