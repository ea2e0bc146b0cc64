"""The size of a signature, and how well a signature of the size that is so chosen predicts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from ...cohort import Outcome
from ...stats.survival import concordance
from ..prediction.calibration import LEVEL, ClassCalibration
from ..prediction.held_out import class_scores, held_out_table
from .line import Line


@dataclass(frozen=True)
class HeldOut:
    """`scores` are out of fold: (sizes and then all features) x samples x scores."""

    scores: np.ndarray
    outcome: Outcome
    folds: list[np.ndarray]

    @property
    def metric(self) -> str:
        return "deviance_explained" if self.outcome.classes else "r2" if self.chance == 0 else "concordance"

    @property
    def chance(self) -> float:
        return 0.5 if self.outcome.kind == "survival" else 0.0

    def merits(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The `metric` of each size in some samples."""
        outcome = self.outcome.of(self.outcome.samples[rows])
        return np.array([_merit(scores[rows], outcome) for scores in self.scores])

    def smallest(self, merits: np.ndarray, keep: float) -> int:
        """The first size that keeps this share of the best lead over chance; if none does, the best one."""
        leads = merits - self.chance
        if leads.max() <= 0:
            return 0
        return int(np.argmax(leads[:-1] >= min(keep * leads.max(), leads[:-1].max())))

    def predictions(self, choices: list[int]) -> tuple[pd.DataFrame, dict[str, float]]:
        """Each fold predicted at the size and with the calibration of the others, and the scores of that."""
        outcome, chosen = self.outcome, [self.scores[choice] for choice in choices]
        if outcome.classes:
            table = held_out_table(chosen, outcome, self.folds)
            scores = class_scores(table)
            return table, {"score": 1 - scores["log_loss"] / _entropy(outcome)} | scores
        parts = []
        for held, own in zip(self.folds, chosen, strict=True):
            line = Line.learn(own[~held, 0], outcome.of(outcome.samples[~held]))
            parts.append(pd.DataFrame(line.columns(own[held], LEVEL), outcome.samples[held]))
        table = pd.concat(parts).loc[outcome.samples].assign(observed=outcome.values)
        if outcome.kind == "survival":
            score = concordance(outcome.values, outcome.events, table["prediction"].to_numpy())
            return table.assign(event=outcome.events), {"score": score}
        covered = table["observed"].between(table["lower"], table["upper"]).mean()
        return table, {"score": r2_score(outcome.values, table["prediction"]), "coverage": covered}


def _merit(scores: np.ndarray, outcome: Outcome) -> float:
    if outcome.kind == "survival":
        return float(np.nan_to_num(concordance(outcome.values, outcome.events, scores[:, 0]), nan=0.5))
    if not outcome.classes:
        return r2_score(
            outcome.values, Line.learn(scores[:, 0], outcome).columns(scores, LEVEL)["prediction"]
        )
    labels = outcome.values.astype(int)
    learnt = np.bincount(labels, minlength=len(outcome.classes)) > 0
    probabilities = ClassCalibration.learn(scores, labels, outcome.classes, learnt).probabilities(scores)
    return 1 + np.log(probabilities[np.arange(len(labels)), labels] + 1e-15).mean() / _entropy(outcome)


def _entropy(outcome: Outcome) -> float:
    """The log loss of knowing only the classes' shares."""
    labels = outcome.values.astype(int)
    return float(-np.log(np.bincount(labels)[labels] / len(labels)).mean()) or 1.0
