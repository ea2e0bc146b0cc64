"""The tables behind the plots of survival."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...plotting.colours import INK
from ...plotting.columns import classes, coloured, ordered
from ...results import DEFAULT_LATENT, Result
from ...stats.pvalues import FDR
from .groups import PER_YEAR

MAX_STEPS, MAX_TICKS = 500, 7
# A longer follow-up is drawn in years.
FEW_YEARS = 3


def survival(mdata: MuData, *, use_rep: str = DEFAULT_LATENT, key: str | None = None) -> pd.DataFrame:
    """Kaplan-Meier steps, about 500 a curve at most, and a row for each `tick` of the time axis.

    Columns: `label`, `time`, `survival`, `lower`, `upper`, `at_risk`, `censored`, `tick`, `unit`, `colour`.
    """
    result = Result.read(mdata, "survival", use_rep, key)
    curves, unit = result["curves"].rename(columns={"group": "label"}), result.params.get("time_unit")
    if unit and (years := curves["time"] / PER_YEAR[unit]).max() > FEW_YEARS:
        curves, unit = curves.assign(time=years), "years"
    ticks, parts = _ticks(curves["time"].max()), []
    for _, curve in curves.groupby("label", observed=True, sort=False):
        # From every step: the drawn curve of a large cohort skips some.
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
        at_ticks = curve.iloc[np.searchsorted(curve["time"], ticks, side="right") - 1]
        drawn = np.union1d(np.arange(0, len(curve), -(-len(curve) // MAX_STEPS)), len(curve) - 1)
        parts += [curve.iloc[drawn].assign(tick=False)]
        parts += [at_ticks.assign(time=ticks, at_risk=at_risk, censored=0, tick=True)]
    table = pd.concat(parts)[["label", "time", "survival", "lower", "upper", "at_risk", "censored", "tick"]]
    table = ordered(table, "label").assign(unit=unit.title() if unit else result.params["time"])
    return coloured(table, "label", classes(mdata, result.params["groupby"], result.use_rep)[1])


def _ticks(last: float) -> np.ndarray:
    """Round times from 0 to `last`.

    >>> _ticks(11.3).tolist()
    [0.0, 2.0, 4.0, 6.0, 8.0, 10.0]
    """
    steps = 10 ** np.floor(np.log10(last / MAX_TICKS)) * np.array([1, 2, 5, 10])
    step = steps[last / steps < MAX_TICKS][0]
    return step * np.arange(int(last / step + 1e-9) + 1)


def forest(mdata: MuData, *, use_rep: str = DEFAULT_LATENT, key: str | None = None) -> pd.DataFrame:
    """The hazard ratios of the Cox model, each class under its reference.

    Columns: `variable`, `row`, `hazard_ratio`, `lower`, `upper`, `pvalue`, `text`, `note`, `colour`.
    """
    result = Result.read(mdata, "survival", use_rep, key)
    cox, groupby = result["cox"].astype({"term": str}), result.params["groupby"]
    variables = [groupby, *result.params.get("covariates", ())]
    groups = [f"{groupby}={name}" for name in result["groups"]["group"]]
    references = [
        term for term in [*groups, *result.params.get("references", ())] if term not in set(cox["term"])
    ]
    cox["text"] = [
        f"{r.hazard_ratio:.2f} ({r.lower:.2f} to {r.upper:.2f}), p = {r.pvalue:.2g}"
        if np.isfinite(r.pvalue)
        else "not estimable"
        for r in cox.itertuples()
    ]
    table = pd.concat([pd.DataFrame({"term": references, "hazard_ratio": 1.0, "text": "reference"}), cox])
    owners = [
        max((v for v in variables if f"{term}=".startswith(f"{v}=")), key=len) for term in table["term"]
    ]
    table["variable"] = pd.Categorical(owners, list(dict.fromkeys(variables)))
    names = {groupby: "Subtype"} if groupby == f"{result.use_rep.removeprefix('X_')}_subtype" else {}
    table["row"] = [
        f"{v}, per unit" if term == v else f"{names.get(v, v)}: {term[len(v) + 1 :]}"
        for v, term in zip(owners, table["term"], strict=True)
    ]
    table = ordered(table.sort_values("variable", kind="stable"), "row")
    colours = {f"{groupby}={k}": own for k, own in classes(mdata, groupby, result.use_rep)[1].items()}
    model = result["tests"].iloc[-1]
    note = f"{model['n_samples']:,} samples, {model['n_events']:,} events."
    if drifting := drifting_terms(result):
        note += f" Hazards are not proportional for {', '.join(names.get(v, v) for v in drifting)}."
    shown = table[["variable", "row", "hazard_ratio", "lower", "upper", "pvalue", "text"]].assign(note=note)
    return coloured(
        shown, "row", dict(zip(table["row"], table["term"].map(colours).fillna(INK), strict=True))
    )


def drifting_terms(result: Result) -> list[str]:
    """The variables whose hazard ratios change with time. Results of earlier releases have no such test."""
    tests = result["proportional_hazards"][:-1] if "proportional_hazards" in result else None
    return [] if tests is None else list(tests.loc[tests["pvalue"] <= FDR, "variable"])
