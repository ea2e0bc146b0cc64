"""The table of class probabilities that a fit stores, of patients whom it did not learn from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ...cohort import Outcome
from ...cohort.disclosure import FEWEST_PATIENTS
from .calibration import ClassCalibration, learnt_classes

TABLE = "probabilities"


def held_out_table(
    scores: np.ndarray | list[np.ndarray], outcome: Outcome, folds: Sequence[np.ndarray]
) -> pd.DataFrame:
    """`probability_table` of out-of-fold scores. Each fold is calibrated on the others, not on itself.

    Where the other folds choose among settings, give a list: for each fold, the scores under its choice.
    """
    labels = outcome.values.astype(int)
    learnt = learnt_classes(labels, len(outcome.classes))
    parts = []
    for held, own in zip(folds, scores if isinstance(scores, list) else [scores] * len(folds), strict=True):
        calibration = ClassCalibration.learn(own[~held], labels[~held], outcome.classes, learnt)
        parts.append(probability_table(calibration, own[held], outcome.samples[held], labels[held]))
    return pd.concat(parts).sort_values(["sample", "class"], ignore_index=True).assign(out_of_fold=True)


def probability_table(
    calibration: ClassCalibration, scores: np.ndarray, samples: pd.Index, labels: np.ndarray
) -> pd.DataFrame:
    """A row for each `sample` and `class`: its `probability`, and whether it is `observed`, `predicted`
    and `in_set`. It is long because a class's name may be no name for a column in a file."""
    probabilities, positions = calibration.probabilities(scores), np.arange(len(calibration.classes))
    classes = pd.Index(calibration.classes, dtype=object)
    return pd.DataFrame(
        {
            "sample": np.repeat(samples.to_numpy(object), len(classes)),
            "class": pd.Categorical.from_codes(np.tile(positions, len(samples)), classes),
            "probability": probabilities.ravel(),
            "observed": (labels[:, None] == positions).ravel(),
            "predicted": (calibration.likeliest(probabilities)[:, None] == positions).ravel(),
            "in_set": calibration.sets(probabilities).ravel(),
            "out_of_fold": False,
        }
    )


def class_scores(table: pd.DataFrame) -> dict[str, float]:
    """How good a `probability_table` is. `auc` is the mean over the classes, each against the rest."""
    truth, by_class = table[table["observed"]], table.groupby("class", observed=True)
    areas = [auc(part["observed"].to_numpy(), part["probability"].to_numpy()) for _, part in by_class]
    return {
        "accuracy": float(truth["predicted"].mean()),
        "auc": float(pd.Series(areas).mean()),
        "log_loss": float(-np.log(truth["probability"].clip(lower=1e-15)).mean()),
        "brier": float(((table["probability"] - table["observed"]) ** 2).sum() / len(truth)),
        "coverage": float(truth["in_set"].mean()),
        "set_size": float(table["in_set"].sum() / len(truth)),
    }


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """The area under the ROC curve; NaN unless five patients lie on either side."""
    n_positive, n_negative = int(positive.sum()), int((~positive).sum())
    if min(n_positive, n_negative) < FEWEST_PATIENTS:
        return np.nan
    return float((rankdata(scores)[positive].mean() - (n_positive + 1) / 2) / n_negative)
