"""Clinical covariates as model columns, coded the same way for training and for new samples."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData

from .annotations import as_classes, as_numeric, holds_numbers, sample_column
from .disclosure import FEWEST_PATIENTS
from .messages import quoted
from .options import as_names

MAX_LEVELS = 50


@dataclass(frozen=True)
class Covariates:
    """The training levels of each covariate, the reference first; none for a number."""

    levels: dict[str, list[str]]

    @classmethod
    def learn(cls, mdata: MuData, names: str | Sequence[str] | None, samples: pd.Index) -> Self:
        levels = {}
        for name in as_names(names):
            column = sample_column(mdata, name).loc[samples]
            seen = list(as_classes(column).categories)
            if len(seen) < 2:
                raise ValueError(f"Covariate {name!r} does not vary among these samples. Leave it out.")
            levels[name] = [] if holds_numbers(column) else seen
            if len(levels[name]) > MAX_LEVELS:
                raise ValueError(
                    f"Covariate {name!r} is text with {len(seen):,} levels ({quoted(seen, 3)}); the limit is "
                    f"{MAX_LEVELS}. Store numbers as numbers, or merge levels."
                )
        return cls(levels)

    def without_rare_levels(self, mdata: MuData, samples: pd.Index) -> Self:
        """For a model that is kept: the effect of a level of a few patients would tell of their outcomes."""
        levels = {}
        for name, seen in self.levels.items():
            sizes = as_classes(sample_column(mdata, name).loc[samples]).value_counts()
            common = [level for level in seen if sizes[level] >= FEWEST_PATIENTS]
            if few := [level for level in seen if level not in common]:
                report = f"The level {quoted(few)} of covariate {name!r} has fewer than five samples"
                warnings.warn(f"{report}, so it counts as unknown. Merge it with another.", stacklevel=3)
            if common or not seen:
                levels[name] = common
        return type(self)(levels)

    def matrix(self, mdata: MuData) -> pd.DataFrame:
        """A column for each number and for each level but the first; NaN where a value is unknown or new."""
        terms = {}
        for name, levels in self.levels.items():
            column = sample_column(mdata, name)
            if not levels:
                terms[name] = as_numeric(column)
                continue
            codes = as_classes(column, levels).set_categories(levels).codes
            for code, level in enumerate(levels[1:], start=1):
                terms[f"{name}={level}"] = np.where(codes < 0, np.nan, codes == code)
        return pd.DataFrame(terms, index=mdata.obs_names, dtype=float)
