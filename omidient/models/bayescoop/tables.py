"""Tables of BayesCOOP's effects and of its held-out predictions."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...plotting.colours import omic_colours
from ...plotting.columns import coloured, feature_rows, short
from ...results import Fit
from ...results.sampling import chosen_rows
from ...wording import NotApplicableError

MOST_POINTS = 2_000


def bayescoop_effects(mdata: MuData, *, use_rep: str = "X_bayescoop", n_features: int = 20) -> pd.DataFrame:
    """Columns: `row`, `omic`, `feature`, `label`, `mean`, `lower`, `upper`, `frequency`, `colour`."""
    (fit := Fit.behind(mdata, use_rep)).table("inclusion", "bayescoop")
    by_omic = fit.feature_tables
    table = pd.concat(by_omic, names=["omic", "feature"]).filter(
        ["mean", "lower", "upper", "frequency", "class"]
    )
    table = table.loc[table["mean"].abs().loc[lambda size: size > 0].nlargest(n_features).index].reset_index()
    if table.empty:
        raise NotApplicableError(
            f"No feature entered the fit behind {use_rep!r}, so there is no effect to draw."
        )
    table = table.assign(row=feature_rows(table), omic=pd.Categorical(table["omic"], list(by_omic)))
    names = table["feature"].map(short)
    table["label"] = (
        names + " (" + table.pop("class").astype(str).map(short) + ")" if "class" in table else names
    )
    return coloured(table, "omic", omic_colours(mdata))


def bayescoop_predictions(mdata: MuData, *, use_rep: str = "X_bayescoop") -> pd.DataFrame:
    """Columns: `sample`, `x`, `prediction`, `lower`, `upper`, `status`, `colour`, `x_label`, `y_label`.

    `x` is the observed value or time; for classes, the rank of the probability that is drawn.
    """
    fit = Fit.behind(mdata, use_rep)
    summary, table = (fit.table(name, "bayescoop") for name in ("summary", "predictions"))
    if "out_of_fold" not in table:
        raise NotApplicableError("These samples are new to the fit, so none was predicted out of fold.")
    outcome, kind = summary.loc[0, ["outcome", "kind"]]
    rows = chosen_rows(table.index, table["out_of_fold"].to_numpy(), MOST_POINTS, 0, "The plot")
    table = table.iloc[np.sort(rows)].rename_axis("sample").reset_index()
    if kind == "classes":
        table = table.assign(prediction=table["probability"], lower=np.nan, upper=np.nan)
        x = table["prediction"].rank(method="first")
        status = _status(table["label"].astype(str) != table["observed"].astype(str), "Right", "Wrong")
        labels = "Samples, by confidence", f"Probability of the likeliest {outcome}"
    elif kind == "binary":
        x, status = table["prediction"].rank(method="first"), pd.Categorical(table["observed"])
        labels = "Samples, by prediction", f"Probability that {outcome} is {status.categories[-1]}"
    elif kind == "survival":
        x, status = table["observed"], _status(table["event"] == 1, "Censored", "Event")
        labels = "Time", "Predicted log relative hazard"
    else:
        x = table["observed"]
        status = _status(~x.between(table["lower"], table["upper"]), "Inside interval", "Outside")
        labels = f"Observed {outcome}", f"Predicted {outcome}"
    table = table[["sample", "prediction", "lower", "upper"]].assign(x=x, status=status)
    return coloured(table, "status").assign(x_label=labels[0], y_label=labels[1])


def _status(second: pd.Series, *names: str) -> pd.Categorical:
    return pd.Categorical.from_codes(np.asarray(second, int), pd.Index(names, dtype=object))
