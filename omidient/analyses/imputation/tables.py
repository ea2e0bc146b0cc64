"""The table behind the plot of imputed values."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import omic_colours
from ...plotting.columns import coloured, ordered
from ...results import DEFAULT_LATENT, Result


def imputation(mdata: MuData, *, use_rep: str = DEFAULT_LATENT, key: str | None = None) -> pd.DataFrame:
    """Columns: `omic`, `hidden`, `true`, `imputed`, `r2` (of all hidden entries), `colour`."""
    result = Result.read(mdata, "evaluate_imputation", use_rep, key)
    scores = result["scores"].query("method == 'model'")[["omic", "hidden", "r2"]]
    table = result["values"].merge(scores, on=["omic", "hidden"])
    return coloured(ordered(table, "omic", "hidden"), "omic", omic_colours(mdata))
