"""The table of Shapley values."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import GREY, omic_colours
from ...plotting.columns import coloured, ordered
from ...results import DEFAULT_LATENT, Result

METRICS = {"nmi": "NMI", "knn_accuracy": "k-NN accuracy"}


def shapley(mdata: MuData, *, use_rep: str = DEFAULT_LATENT, key: str | None = None) -> pd.DataFrame:
    """Columns: `measure`, `part`, `value`, `se`, `colour`."""
    values = Result.read(mdata, "shapley", use_rep, key)["values"]
    table = values.assign(measure=values["metric"].map(METRICS), value=values["shapley"])
    colours = dict.fromkeys(table["part"], GREY) | omic_colours(mdata)
    return coloured(ordered(table[["measure", "part", "value", "se"]], "measure", "part"), "part", colours)
