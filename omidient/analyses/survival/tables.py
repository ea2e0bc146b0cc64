"""The table behind the plot of survival."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...plotting.columns import classes, coloured, ordered
from ...results import DEFAULT_LATENT, Result

MAX_STEPS = 500


def survival(mdata: MuData, *, use_rep: str = DEFAULT_LATENT, key: str | None = None) -> pd.DataFrame:
    """Kaplan-Meier steps, about 500 a curve at most.

    Columns: `label`, `time`, `survival`, `lower`, `upper`, `at_risk`, `censored`, `colour`.
    """
    result = Result.read(mdata, "survival", use_rep, key)
    curves = result["curves"].rename(columns={"group": "label"})
    by_label = curves.groupby("label", observed=True)["time"]
    size, step = by_label.transform("size"), by_label.cumcount()
    curves = curves[(step % np.ceil(size / MAX_STEPS) == 0) | (step == size - 1)]
    table = ordered(curves[["label", "time", "survival", "lower", "upper", "at_risk", "censored"]], "label")
    return coloured(table, "label", classes(mdata, result.params["groupby"], result.use_rep)[1])
