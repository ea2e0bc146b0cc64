"""Clinical columns, wherever a MuData keeps them."""

import pandas as pd
from mudata import MuData

from .messages import quoted


def sample_column(mdata: MuData, name: str) -> pd.Series:
    """Return a column in `mdata.obs_names` order: from the global `obs`, or else joined from the omics."""
    # An .h5mu file cannot hold a column such as ER/PR, and stores it as ER_PR.
    for spelling in (name, name.replace("/", "_")):
        if spelling in mdata.obs:
            return mdata.obs[spelling]
    holders = [omic for omic, adata in mdata.mod.items() if name in adata.obs]
    if not holders:
        known = dict.fromkeys(c for part in (mdata, *mdata.mod.values()) for c in part.obs.columns)
        raise ValueError(f"No sample column {name!r}. The columns are: {quoted(known, most=20) or 'none'}.")
    stacked = pd.concat([mdata.mod[omic].obs[name].dropna() for omic in holders])
    disputed = stacked.groupby(level=0).nunique().loc[lambda count: count > 1].index
    if len(disputed):
        raise ValueError(
            f"The omics {quoted(holders)} disagree on {name!r} for {quoted(disputed)}. "
            f"Put the column that you mean in mdata.obs[{name!r}]."
        )
    return stacked[~stacked.index.duplicated()].reindex(mdata.obs_names)
