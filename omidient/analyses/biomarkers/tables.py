"""The table behind the plot of the biomarkers."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import omic_colours
from ...plotting.columns import coloured, feature_rows, ordered
from ...results import DEFAULT_LATENT, Result


def biomarkers(
    mdata: MuData, *, n_top: int = 20, use_rep: str = DEFAULT_LATENT, key: str | None = None
) -> pd.DataFrame:
    """Columns: `row`, `omic`, `feature`, `score`, `colour`; best first."""
    best = Result.read(mdata, "biomarkers", use_rep, key)["features"].head(n_top)
    table = best.assign(row=feature_rows(best))[["row", "omic", "feature", "score"]]
    return coloured(ordered(table, "omic"), "omic", omic_colours(mdata))
