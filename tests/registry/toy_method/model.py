from dataclasses import dataclass

import numpy as np
import pandas as pd

from omidient.cohort import whole_number
from omidient.models.contract import JOINT, Unsupervised


@dataclass(frozen=True)
class State:
    axes: np.ndarray


@dataclass(kw_only=True, eq=False, repr=False)
class Projection(Unsupervised[State]):
    """Random projections."""

    key = "project"
    state_type = State
    n_components: int = 2

    def _checked_options(self):
        return {"n_components": whole_number("n_components", self.n_components, least=1)}

    def _learn(self, schema, cohort):
        return State(
            np.random.default_rng(self.random_state).normal(size=(cohort.n_features, self.n_components))
        )

    def _embed(self, z_scores):
        return {JOINT: np.nan_to_num(np.hstack(z_scores)) @ self._state.axes}

    def bytes_needed(self, cohort):
        return 8 * cohort.n_features * self.n_components

    @property
    def dimensions_(self):
        names = [f"axis_{i}" for i in range(self._state.axes.shape[1])]
        return pd.DataFrame({"block": JOINT, "dimension": names, "omic": "", "group": 0})

    @property
    def diagnostics_(self):
        return {}
