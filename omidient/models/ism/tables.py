"""The table of the choice of ISM's rank."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import BLUE, GREY, ORANGE
from ...plotting.columns import coloured, ordered
from ...results import Result

RANK_MEASURES = {
    "training_error": "Training error",
    "held_out_error": "Held-out error",
    "stability": "Stability",
}


def ism_rank(mdata: MuData, *, key: str | None = None) -> pd.DataFrame:
    """Columns: `n_components`, `suggested`, `measure`, `value`, `colour`."""
    ranks = Result.read(mdata, "ism_rank", "", key)["ranks"].rename(columns=RANK_MEASURES)
    table = ordered(ranks.melt(["n_components", "suggested"], var_name="measure"), "measure")
    return coloured(table, "measure", dict(zip(RANK_MEASURES.values(), (GREY, BLUE, ORANGE), strict=True)))
