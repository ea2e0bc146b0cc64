"""One method on one fold."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Outcome, as_classes
from ...models.contract import Model


@dataclass(frozen=True)
class Trial:
    """What a fit on the other folds makes of every sample."""

    latent: np.ndarray
    # Values, risks, class positions or, of two classes, the leaning to the second. None if unsupervised.
    predictions: np.ndarray | None
    # NaN for another tool's result, which was made once and from all samples.
    seconds: float
    # Whether `latent` is another tool's clusters, a column of 0 and 1 for each.
    clustered: bool = False

    @property
    def held_out(self) -> bool:
        return not np.isnan(self.seconds)


def run_trial(template: Model, training: MuData, everyone: MuData, outcome: Outcome | None) -> Trial:
    model: Any = template.rehearsal()
    # A job has one thread, so this clock is fair however many jobs run beside it.
    start = time.thread_time()
    if outcome is None or not hasattr(model, "predict"):
        latent = model.fit(training).transform(everyone)
        return Trial(latent, None, time.thread_time() - start)
    # A fold may hold too few of the values to tell the kind by itself.
    latent = model.fit(training, outcome.columns, kind=outcome.kind).transform(everyone)
    seconds = time.thread_time() - start
    return Trial(latent, _as_numbers(model.predict(everyone), outcome), seconds)


def _as_numbers(table: pd.DataFrame, outcome: Outcome) -> np.ndarray:
    """A method predicts either a number, or a class with its probability."""
    if outcome.kind == "binary" and "probability" in table:
        return np.where(table["label"] == outcome.classes[1], table["probability"], 1 - table["probability"])
    if outcome.kind == "classes":
        return as_classes(table["prediction"]).set_categories(outcome.classes).codes
    return table["prediction"].to_numpy(float)
