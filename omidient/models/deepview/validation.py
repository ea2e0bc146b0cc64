"""The predictor's cost and, for classes, its calibration, from samples that were held out."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...cohort import Outcome, quoted
from ...cohort.disclosure import FEWEST_PATIENTS
from ...jobs import run_jobs
from ..prediction.calibration import ClassCalibration
from ..prediction.held_out import held_out_table
from ..progress import Progress, tracking
from .predictor import Predictor, cross_validate, held_out_folds, metric
from .search import Search
from .settings import Settings

log = logging.getLogger("omidient")

# In a cohort of more values than this, a refit is dear, and so many held-out samples calibrate well enough.
MOST_VALUES, ENOUGH_HELD_OUT = 10_000_000, 200


@dataclass(frozen=True)
class Validation:
    # Each `cost` with its `score`, and the one `chosen`.
    costs: pd.DataFrame
    calibration: ClassCalibration | None = None
    held_out: pd.DataFrame | None = None

    @property
    def cost(self) -> float:
        return float(self.costs["cost"][self.costs["chosen"]].item())

    @classmethod
    def of(
        cls,
        samples: Search,
        outcome: Outcome,
        used: np.ndarray,
        settings: Settings,
        codes: np.ndarray,
        progress: Progress,
    ) -> Self:
        """For classes each fold scales, selects and embeds anew, so that its samples are new in every way."""
        if not outcome.classes:
            merits = cross_validate(codes, outcome, samples.subjects, samples.costs, samples.seed)
            return cls(_table(samples, outcome, merits))
        # Other folds than those of a search, whose winner was lucky on its own.
        folds = held_out_folds(samples.subjects, outcome, samples.seed + 1)
        if sum(omic.numel() for omic in samples.omics) > MOST_VALUES:
            folds = _enough(folds, outcome)
        with tracking(len(folds), progress, "Calibration") as on_done:
            jobs = [(samples, outcome, used, settings, held) for held in folds]
            parts = run_jobs(_held_out_scores, jobs, on_done=on_done)
        # Costs x samples x classes.
        scores = np.concatenate(parts, axis=1)[:, np.nonzero(folds)[1].argsort()]
        if not (tested := np.any(folds, axis=0)).all():
            outcome = outcome.of(outcome.samples[tested])
            folds = held_out_folds(samples.subjects[tested], outcome, samples.seed)
        right = scores.argmax(axis=2) == outcome.values
        calibration = ClassCalibration.learn(
            scores[right.mean(axis=1).argmax()], outcome.values, outcome.classes
        )
        by_the_others = [scores[right[:, ~held].mean(axis=1).argmax()] for held in folds]
        table = _table(samples, outcome, right.mean(axis=1))
        return cls(table, calibration, held_out_table(by_the_others, outcome, folds))


def _enough(folds: list[np.ndarray], outcome: Outcome) -> list[np.ndarray]:
    """The first folds that hold enough samples, and five of each class that has as many."""
    labels, n_classes = outcome.values.astype(int), len(outcome.classes)
    counts = np.cumsum([np.bincount(labels[held], minlength=n_classes) for held in folds], axis=0)
    each = ((counts >= FEWEST_PATIENTS) == (counts[-1] >= FEWEST_PATIENTS)).all(axis=1)
    return folds[: 1 + int(np.argmax(each & (counts.sum(axis=1) >= min(ENOUGH_HELD_OUT, len(labels)))))]


def _held_out_scores(
    samples: Search, outcome: Outcome, used: np.ndarray, settings: Settings, held: np.ndarray
) -> np.ndarray:
    ((_, embedding, training, new),) = samples.refits([settings], held)
    codes, placed = embedding.place(training)[used[~held]], embedding.place(new)
    known = outcome.of(outcome.samples[used & ~held])
    machines = (Predictor.learn(codes, known, cost, samples.seed) for cost in samples.costs)
    return np.array([machine.class_scores(placed, len(outcome.classes)) for machine in machines])


def _table(samples: Search, outcome: Outcome, merits: np.ndarray) -> pd.DataFrame:
    log.info("Cross-validated %s on %s: %.3f", metric(outcome), quoted(outcome.columns), merits.max())
    chosen = np.arange(len(merits)) == merits.argmax()
    return pd.DataFrame({"cost": samples.costs, "metric": metric(outcome), "score": merits, "chosen": chosen})
