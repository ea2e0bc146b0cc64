"""The contract of a method that predicts classes."""

from abc import abstractmethod

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import PerOmic, as_classes, checks, has_column, sample_column
from ...results import Fit
from ...wording import NotApplicableError
from ..contract import Model, State
from ..supervision import Supervision
from ..transfer.knowledge import Placement
from .calibration import ClassCalibration
from .held_out import TABLE, probability_table


class Supervised(Model[State]):
    """A method adds its class scores and their calibration, and sets `_held_out` when it is fitted."""

    # The `held_out_table` of the training samples. No model file holds it.
    _held_out: pd.DataFrame | None = None

    @property
    @abstractmethod
    def _calibration(self) -> ClassCalibration | None:
        """None unless the outcome is classes."""

    @abstractmethod
    def _class_scores(self, mdata: MuData, placement: Placement) -> np.ndarray:
        """Samples x classes, as the calibration saw them; NaN for a sample that cannot be scored."""

    @property
    def _taught(self) -> Supervision | None:
        """The outcome and the samples that the predictor learnt from."""
        return self._fitted.supervision

    @property
    def _columns_needed(self) -> list[str]:
        """The sample columns that `_class_scores` reads."""
        return []

    @property
    def classes_(self) -> list[str]:
        """The columns of `predict_proba`; none if the model gives no probabilities."""
        return list(self._calibration.classes) if self._calibration else []

    def predict_proba(self, mdata: MuData, *, layer: PerOmic = None, harmonise: bool = False) -> pd.DataFrame:
        """Return each sample's calibrated probabilities, a column for each class.

        The row of a sample that does not fit the model is NaN, and `predict` gives the reason.
        """
        if not (calibration := self._calibration):
            raise NotApplicableError(
                "This model has no class probabilities: its outcome is not classes, or it was saved by a "
                "release that did not calibrate them. Fit it to classes."
            )
        checks.require_mudata(mdata)
        placement = self._place(mdata, layer, harmonise)
        probabilities = calibration.probabilities(self._class_scores(mdata, placement))
        probabilities[mdata.obs_names.isin(placement.withheld.index)] = np.nan
        return pd.DataFrame(probabilities, mdata.obs_names, calibration.classes)

    def _annotate_own(self, mdata: MuData, key: str) -> None:
        super()._annotate_own(mdata, key)
        if self._held_out is not None:
            Fit.behind(mdata, f"X_{key}").add_table(TABLE, self._held_out)

    def _store(self, mdata: MuData, key: str, layer: PerOmic, placement: Placement) -> None:
        super()._store(mdata, key, layer, placement)
        if (table := self._of_new_patients(mdata, placement)) is not None:
            Fit.behind(mdata, f"X_{key}").add_table(TABLE, table)

    def _of_new_patients(self, mdata: MuData, placement: Placement) -> pd.DataFrame | None:
        """The `probability_table` of those samples of a known class that the model did not learn from."""
        calibration, taught = self._calibration, self._taught
        if not (calibration and taught):
            return None
        if not all(has_column(mdata, name) for name in (*taught.outcome, *self._columns_needed)):
            return None
        column = sample_column(mdata, taught.outcome[0])
        labels = as_classes(column, calibration.classes).set_categories(calibration.classes).codes
        left_out = [*taught.trained_on(self.schema_, placement.cohort), *placement.withheld.index]
        if not (rows := (labels >= 0) & ~mdata.obs_names.isin(left_out)).any():
            return None
        scores = self._class_scores(mdata, placement)
        rows &= ~np.isnan(scores[:, calibration.learnt]).any(axis=1)
        return probability_table(calibration, scores[rows], mdata.obs_names[rows], labels[rows])
