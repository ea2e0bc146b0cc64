"""The table of a validation."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import class_colours
from ...plotting.columns import coloured, ordered
from ...results import DEFAULT_LATENT, Result

MEASURES = {
    "in_group": "In-group proportion",
    "markers_agreeing": "Markers that agree",
    "own_cluster": "Overlap with an own cluster",
}


def validation(mdata: MuData, *, use_rep: str = DEFAULT_LATENT, key: str | None = None) -> pd.DataFrame:
    """Columns: `measure`, `subtype` with its verdict, `value`, `null`, `colour`."""
    summary = Result.read(mdata, "validation", use_rep, key)["summary"].astype(
        {"subtype": str, "verdict": str}
    )
    summary["subtype"] += ": " + summary["verdict"]
    parts = [
        summary[["subtype"]].assign(
            measure=title, value=summary[name], null=summary.get(f"{name}_null", float("nan"))
        )
        for name, title in MEASURES.items()
        if name == "in_group" or summary[name].notna().any()
    ]
    table = ordered(pd.concat(parts, ignore_index=True), "measure", "subtype")
    return coloured(table, "subtype", class_colours(table["subtype"]))
