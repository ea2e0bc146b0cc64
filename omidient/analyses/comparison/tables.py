"""The table of a comparison of methods."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import BLUE
from ...plotting.columns import coloured, ordered
from ...results import Result

METRICS = {"auc_roc": "AUC", "macro_f1": "Macro F1", "r2": "R²", "concordance": "Concordance"}
MEASURES = {
    "ari": "ARI of clusters",
    "stability": "Stability",
    "agreement": "Agreement",
    "seconds": "Seconds",
}


def compare(mdata: MuData, *, key: str | None = None) -> pd.DataFrame:
    """Columns: `measure`, `method`, `value`, `se` (0 where none was measured), `colour`."""
    scores = Result.read(mdata, "compare", "", key)["scores"]
    names = ({"score": METRICS[scores["metric"].iloc[0]]} if "metric" in scores else {}) | MEASURES
    table = scores.melt("method", [name for name in names if name in scores], "measure").dropna()
    errors = scores.set_index("method").get("standard_error", {})
    table["se"] = table["method"].astype(str).map(errors).where(table["measure"] == "score").fillna(0.0)
    table = ordered(table.assign(measure=table["measure"].map(names)), "measure", "method")
    return coloured(table, "method", dict.fromkeys(table["method"], BLUE))
