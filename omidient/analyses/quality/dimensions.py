"""Dimensions of a fit that follow how well the samples were measured."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ...cohort import Omic, Scale
from .problems import Problem
from .profiles import unit_columns

# Spearman's correlation from which a dimension is reported, and its z-score, which no chance reaches.
FOLLOWS, CERTAIN = 0.6, 4.5


def technical_dimensions(name: str, omic: Omic, scale: Scale, latent: pd.DataFrame) -> Iterator[Problem]:
    """`latent` has the cohort's samples in rows."""
    totals, gaps = np.zeros((2, len(latent)))
    for _, block in omic.by_columns():
        totals += np.nansum(block, axis=1)
        gaps += np.isnan(block).sum(axis=1)
    measures = [
        ("missingness", "the number of missing values", gaps, omic.present),
        ("missingness", "who lacks the omic", omic.present, np.ones_like(omic.present)),
    ]
    # The total of logarithms, ratios or mutations is no depth.
    if scale.logarithmic:
        depth = scale.depth(omic)[:, 0] if scale.has_depth else totals
        measures.append(("depth", "the samples' totals", depth, omic.present))
    for problem, what, values, usable in measures:
        usable = usable & latent.notna().all(axis=1).to_numpy()
        if len(np.unique(values[usable])) < 2:
            continue
        ranks = unit_columns(rankdata(np.column_stack([values, latent])[usable], axis=0))
        r = ranks[:, 0] @ ranks[:, 1:] / len(ranks)
        for k in np.flatnonzero(np.abs(r) > max(FOLLOWS, CERTAIN / len(ranks) ** 0.5)):
            yield Problem(None, name, problem, None, abs(r[k]), f"{latent.columns[int(k)]} follows {what}")
