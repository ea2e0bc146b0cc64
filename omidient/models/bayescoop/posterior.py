"""What a fitted model keeps, and how clinical columns reach it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData
from scipy.special import expit

from ...cohort import Covariates, Outcome, as_numeric, quoted, sample_column
from ..prediction.calibration import LEVEL, ClassCalibration
from ..prediction.outcomes import learnable
from .design import Design, Target
from .hazard import Baseline
from .likelihoods import BINARY, KINDS, Response
from .predictive import Calibration, Moments, class_scores
from .summaries import EFFECTS
from .terms import Terms, edges_of


@dataclass(frozen=True)
class Question:
    """What is predicted, and from which clinical columns."""

    outcome: list[str]
    kind: str
    classes: list[str]
    # The positions of the classes that have a column: the second of two, or of more those with five patients.
    learnt: list[int]
    covariates: Covariates
    exposure: str | None

    @classmethod
    def of(cls, outcome: Outcome, covariates: Covariates, exposure: str | None) -> Self:
        learnt = [1] if outcome.kind == "binary" else []
        if outcome.kind == "classes":
            known = replace(
                outcome, values=outcome.values[outcome.known], events=outcome.events[outcome.known]
            )
            learnt = np.unique(known.values[learnable(known)]).astype(int).tolist()
        return cls(outcome.columns, outcome.kind, outcome.classes, learnt, covariates, exposure)

    def offsets(self, mdata: MuData, samples: pd.Index) -> np.ndarray:
        if self.exposure is None:
            return np.zeros(len(samples))
        exposure = as_numeric(sample_column(mdata, self.exposure).loc[samples])
        if (unfit := ~(exposure > 0)).any():
            raise ValueError(
                f"The exposure {self.exposure!r} is missing or not positive for {quoted(samples[unfit])}. "
                "Give it unlogged, or leave those samples out."
            )
        return np.log(exposure)

    def targets(self, mdata: MuData, outcome: Outcome, subjects: np.ndarray) -> list[Target]:
        """The target of `outcome.samples`; of many classes, one for each that is learnt."""
        offsets, no_time = self.offsets(mdata, outcome.samples), np.zeros(len(subjects))
        if self.kind == "classes":
            responses = [Response(BINARY, 1.0 * (outcome.values == k), no_time) for k in self.learnt]
        else:
            y, time = (
                (outcome.events, outcome.values) if self.kind == "survival" else (outcome.values, no_time)
            )
            responses = [Response(KINDS.index(self.kind), y.astype(float), time.astype(float))]
        return [Target(response, offsets, subjects) for response in responses]

    def class_scores(self, calibrations: list[Calibration], moments: list[Moments]) -> np.ndarray:
        """Samples x classes. A class that has no column of its own scores 0."""
        scores = np.zeros((len(moments[0].parts), len(self.classes)))
        scores[:, self.learnt] = class_scores(calibrations, moments)
        return scores


@dataclass(frozen=True)
class Posterior:
    """The state of a model file. Its lists have an entry for each column of the outcome."""

    question: Question
    terms: list[Terms]
    # Columns x rows x terms: what predictions use. See `Moments.of` for the rows.
    coefficients: np.ndarray
    # Terms x `summaries.EFFECTS` of the sparse part, each in the column that the term `marks` most.
    effects: np.ndarray
    marks: np.ndarray
    # Some draws x terms, less the mean effects. A single row of zeros if there are no credible intervals.
    deviations: np.ndarray
    calibrations: list[Calibration]
    # These two are None for other outcomes, and in files before format 3.
    classes: ClassCalibration | None
    baseline: Baseline | None
    tables: dict[str, pd.DataFrame]

    def moments(self, covariates: np.ndarray, scores: list[np.ndarray]) -> list[Moments]:
        design = Design.of(self.terms, [covariates, *scores])
        return [Moments.of(column, self.deviations, design) for column in self.coefficients]

    def contributions(self, scores: list[np.ndarray]) -> np.ndarray:
        """Samples x (columns x omics): each omic's part of the linear predictor."""
        no_covariates = np.full((len(scores[0]), self.terms[0].columns.max(initial=-1) + 1), np.nan)
        moments = replace(self, deviations=self.deviations[:1]).moments(no_covariates, scores)
        parts = [c.complete(m)[0][:, 1:] for c, m in zip(self.calibrations, moments, strict=True)]
        return np.hstack(parts, dtype=np.float32)

    def predict(self, moments: list[Moments], offsets: np.ndarray, level: float = LEVEL) -> pd.DataFrame:
        kind, classes = self.question.kind, self.classes
        if classes:
            scores = self.question.class_scores(self.calibrations, moments)
            columns = classes.columns(scores, level)
            if kind == "classes":
                return pd.DataFrame({"prediction": columns["label"], **columns})
        bands = self.calibrations[0].predict(moments[0], KINDS.index(kind), offsets, level)
        if kind == "binary" and classes:
            logits = (bands - bands[:, :1] + scores[:, 1:]).reshape(-1, 1) * [0, 1]
            bands = classes.probabilities(logits)[:, 1].reshape(bands.shape)
        elif kind == "binary":
            codes, bands = (bands[:, 0] > 0).astype(int), expit(bands)
            columns = {"label": pd.Categorical.from_codes(codes, pd.Index(self.question.classes))}
        table = pd.DataFrame(bands, columns=["prediction", "lower", "upper"])
        # These two intervals are the spread of the draws alone, and the MAP fit is a single draw.
        if kind in ("binary", "survival") and len(self.deviations) == 1:
            table[["lower", "upper"]] = np.nan
        return table.assign(**columns) if kind == "binary" else table

    def feature_table(self, block: int, features: pd.Index) -> pd.DataFrame:
        terms = np.arange(*edges_of(self.terms)[block : block + 2])
        names, marks = features.sort_values()[self.terms[block].columns], self.marks[terms]
        table = pd.DataFrame(self.effects[terms], names, EFFECTS).assign(
            stacked=self.coefficients[marks, 0, terms]
        )
        # A feature that was constant or screened out is one that no draw used.
        table = table.reindex(features, fill_value=0.0)
        table["selected"] = table["coefficient"] != 0
        if self.question.kind != "classes":
            return table
        classes = pd.Index(self.question.classes)[self.question.learnt]
        table["class"] = pd.Series(pd.Categorical.from_codes(marks, classes), names)
        by_class = pd.DataFrame(self.coefficients[:, 0, terms].T, names, range(1, len(classes) + 1))
        return table.join(by_class.add_prefix("stacked_").reindex(features, fill_value=0.0))
