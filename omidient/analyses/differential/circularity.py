"""Which omics a grouping was cut from. Against those, clusters differ even in noise."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_classes, holds_numbers, sample_column
from ...results import Fit, Result, subtype_column


def omics_behind(mdata: MuData, groupby: str, use_rep: str, *, copies: bool) -> set[str]:
    """The omics behind the subtypes in `groupby`; with `copies`, also if it renames or merges them."""
    latents = {subtype_column(use_rep): use_rep}
    latents |= {column: result.use_rep for result in Result.all(mdata) for column in result.columns}
    groups = as_classes(sample_column(mdata, groupby)).codes
    return {
        omic
        for column, latent in latents.items()
        if column in mdata.obs and (column == groupby or (copies and _follows(groups, mdata.obs[column])))
        for omic in Fit.behind(mdata, latent).omics
    }


def _follows(groups: np.ndarray, subtypes: pd.Series) -> bool:
    """Whether a sample's subtype tells its group."""
    if holds_numbers(subtypes):
        return False
    pairs = np.array([as_classes(subtypes).codes, groups])
    pairs = np.unique(pairs[:, (pairs >= 0).all(axis=0)], axis=1)
    return len(set(pairs[1])) > 1 and len(set(pairs[0])) == pairs.shape[1]
