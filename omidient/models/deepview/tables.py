"""The table of iDeepViewLearn's feature scores."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...plotting.colours import omic_colours
from ...plotting.columns import coloured, ordered
from ...results import Fit
from ...results.latent import describe

MOST_RANKS = 2000


def feature_scores(mdata: MuData, *, use_rep: str = "X_deepview") -> pd.DataFrame:
    """Columns: `omic`, `feature`, `rank`, `score`, `selected`, `colour`. Wide omics are thinned out."""
    describe(mdata, use_rep)
    (fit := Fit.behind(mdata, use_rep)).table("selection", "deepview")
    parts = []
    for omic, features in fit.feature_tables.items():
        table = features[["rank", "score", "selected"]].dropna().sort_values("rank")
        if len(table) > MOST_RANKS:
            table = table.iloc[np.unique(np.geomspace(1, len(table), MOST_RANKS).astype(int)) - 1]
        parts.append(table.rename_axis("feature").reset_index().assign(omic=omic))
    table = pd.concat(parts).astype({"rank": int, "selected": bool})
    table = ordered(table[["omic", "feature", "rank", "score", "selected"]], "omic")
    return coloured(table, "omic", omic_colours(mdata))
