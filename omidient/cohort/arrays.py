"""The aligned form of a cohort that models work on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Omic:
    """One omic: a dense row for every sample of the cohort, NaN where nothing was measured."""

    features: pd.Index
    values: np.ndarray

    @cached_property
    def present(self) -> np.ndarray:
        """Which samples have at least one measured value."""
        return ~np.isnan(self.values).all(axis=1)


@dataclass(frozen=True)
class Cohort:
    """Omics whose rows all follow `samples`."""

    samples: pd.Index
    omics: dict[str, Omic]

    @property
    def covered(self) -> np.ndarray:
        """Which samples have a value in at least one omic."""
        return np.any([omic.present for omic in self.omics.values()], axis=0)
