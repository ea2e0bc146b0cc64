"""Single features of an omic, as plots show them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..cohort import Scale
from ..results import Fit

MAX_COLUMNS, FEWEST_COLUMNS = 400, 8
DEEP = {-2: "deep deletion", 2: "amplification"}


def shown_samples(samples: pd.Index, labels: pd.Categorical, most: int = MAX_COLUMNS) -> np.ndarray:
    """Positions of samples in order of class: of too many, a few of each class and the rest in proportion."""
    by_name = samples.argsort()
    codes = pd.Series(labels.codes[by_name]).loc[lambda codes: codes >= 0].sample(frac=1, random_state=0)
    by_class = codes.groupby(codes)
    turn = (by_class.cumcount() - FEWEST_COLUMNS) / by_class.transform("size")
    return by_name[codes[turn.nsmallest(most).index].sort_index().sort_values(kind="stable").index]


def scaled_values(fit: Fit, omic: str, features: Iterable[str], rows: np.ndarray) -> np.ndarray:
    """Samples x features, on the omic's fitting scale."""
    measured = fit.omic(omic).take(rows).loaded()
    scale = Scale.learn(measured, fit.read_as(omic)[1])
    columns = measured.features.get_indexer(pd.Index(list(features)))
    return scale.apply(measured.select(columns).values, scale.depth(measured), float)


def z_scores(values: np.ndarray) -> np.ndarray:
    table = pd.DataFrame(values)
    return ((table - table.mean()) / table.std().replace(0, 1)).to_numpy()


def call_labels(values: np.ndarray, alterations: Mapping[int, str]) -> pd.Categorical:
    """Calls as words, from the highest call down.

    >>> call_labels(np.array([0, -2, np.nan, 1]), {-1: "loss", 1: "gain"}).tolist()
    ['none', 'deep deletion', nan, 'gain']
    """
    words: dict[int, Any] = dict(sorted({0: "none", **DEEP, **alterations}.items(), reverse=True))
    return pd.Categorical(pd.Series(values).map(words), list(words.values())).remove_unused_categories()
