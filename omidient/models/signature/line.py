"""The calibration of a number or a risk."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from ...cohort import Outcome
from ...stats.survival import fit_cox


@dataclass(frozen=True)
class Line:
    """prediction = intercept + slope * score, with slope >= 0, as held-out patients bore it out."""

    slope: float
    intercept: float
    # The root mean square of a number's held-out errors, and their degrees of freedom; 0 for survival.
    error: float
    freedom: int

    @classmethod
    def learn(cls, scores: np.ndarray, outcome: Outcome) -> Self:
        centre = scores.mean()
        if outcome.kind == "survival":
            # A slight ridge keeps the slope finite where the scores order all events.
            fit = fit_cox(scores[:, None], outcome.values, outcome.events, penalty=0.1 * scores.var())
            slope = max(float(fit.coef[0]), 0.0)
            return cls(slope, float(-slope * centre), 0.0, 0)
        x, y, freedom = scores - centre, outcome.values - outcome.values.mean(), len(scores) - 2
        slope = max(float(x @ y / (x @ x or 1)), 0.0)
        error = np.sqrt(np.square(y - slope * x).sum() / freedom)
        return cls(slope, float(outcome.values.mean() - slope * centre), float(error), freedom)

    def columns(self, scores: np.ndarray, level: float) -> dict[str, np.ndarray]:
        """The `prediction`; for a number also the ends of an interval that is to hold the observed one."""
        prediction = self.intercept + self.slope * scores[:, 0].astype(float)
        if not self.freedom:
            return {"prediction": prediction}
        reach = self.error * special.stdtrit(self.freedom, (1 + level) / 2)
        return {"prediction": prediction, "lower": prediction - reach, "upper": prediction + reach}
