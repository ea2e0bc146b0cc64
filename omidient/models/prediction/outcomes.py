"""What a predictor may learn of an outcome, and how its predictions are scored."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Outcome, quoted, sample_column
from ...cohort.disclosure import FEWEST_PATIENTS
from .calibration import learnt_classes


def learnable(outcome: Outcome) -> np.ndarray:
    """Which samples the predictor learns from: not those of a class so small that it would point at them."""
    column, used = outcome.columns[0], np.ones(len(outcome.values), bool)
    if outcome.classes:
        labels = outcome.values.astype(int)
        learnt = learnt_classes(labels, len(outcome.classes))
        if learnt.sum() < 2:
            raise ValueError(
                f"Column {column!r} needs two classes of at least five samples each, "
                f"but holds {quoted(outcome.classes)}. Merge its classes, or choose another outcome."
            )
        used = learnt[labels]
        if few := [outcome.classes[label] for label in np.unique(labels[~used])]:
            warnings.warn(
                f"The class {quoted(few)} of {column!r} has fewer than five samples, so it is never "
                "predicted. Merge it with another.",
                stacklevel=2,
            )
    if outcome.events.sum() < FEWEST_PATIENTS:
        raise ValueError(
            f"Column {outcome.columns[-1]!r} has fewer than five events. Choose another outcome."
        )
    return used


def own_labels(mdata: MuData, outcome: Outcome) -> list[Any]:
    """The classes in the column's own type, so that a prediction compares equal to the truth."""
    if not outcome.classes:
        return []
    column = pd.Series(sample_column(mdata, outcome.columns[0]).to_numpy(object))
    labels = np.array(column.groupby(outcome.values).first().tolist())
    return labels.tolist() if labels.dtype.kind in "biuf" else outcome.classes
