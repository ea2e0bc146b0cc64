"""The table of a signature's score against its size."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import BLUE, GREY
from ...plotting.columns import coloured
from ...results import Fit
from ...results.findings import SCORES


def signature_sizes(mdata: MuData, *, use_rep: str = "X_signature") -> pd.DataFrame:
    """Columns: `n_features`, `score`, `chosen`, `colour`, `score_of_all`, `chance`, and the plot's words."""
    fit = Fit.behind(mdata, use_rep)
    table, summary = fit.table("sizes", "signature"), fit["summary"].iloc[0]
    everything, table, size = table.iloc[-1], table[:-1], summary["n_features"]
    table = table.assign(size=pd.Categorical.from_codes(1 - table["chosen"], pd.Index(["Chosen", "Other"])))
    return coloured(table, "size", {"Chosen": BLUE, "Other": GREY}).assign(
        score_of_all=everything["score"],
        chance=0.5 if summary["metric"] == "concordance" else 0.0,
        all_label=f"All {everything['n_features']:,} features",
        y_label=f"Held-out {SCORES[summary['metric']][0]}",
        title=f"The signature has {size:,} feature{'s' * int(size > 1)}",
    )
