"""The baseline hazard, which turns a patient's relative hazard into a survival curve."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...cohort.disclosure import FEWEST_PATIENTS
from .likelihoods import Response, breslow

MOST_KNOTS = 50


@dataclass(frozen=True)
class Baseline:
    """The cumulative hazard at a log relative hazard of 0. It runs straight from one time to the next."""

    times: np.ndarray
    hazard: np.ndarray

    @classmethod
    def learn(cls, response: Response, eta: np.ndarray) -> Self:
        """Breslow's estimate from held-out `eta`. A time is one patient's, so means of five stand in."""
        _, event, time = response
        hazard, events = breslow(response, eta, np.ones(len(eta)))[2].cumsum(), np.flatnonzero(event)
        groups = np.array_split(events, np.clip(len(events) // FEWEST_PATIENTS, 1, MOST_KNOTS))
        # The curve goes on for as long as five more patients were followed.
        groups.append(np.flatnonzero((event == 0) & (time >= time[groups[-1]].mean()))[-FEWEST_PATIENTS:])
        knots = np.array(
            [(0, 0), *((time[g].mean(), hazard[g].mean()) for g in groups if len(g) >= FEWEST_PATIENTS)]
        )
        times, first = np.unique(knots[:, 0], return_index=True)
        return cls(times, np.maximum.accumulate(knots[first, 1]))

    def survival(self, eta: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Samples x times: exp(-hazard(t) exp(eta)). NaN later than the training cohort was followed."""
        return np.exp(-np.outer(np.exp(eta), np.interp(times, self.times, self.hazard, right=np.nan)))
