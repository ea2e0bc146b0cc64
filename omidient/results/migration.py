"""The record of an entry that release 0.1 or 0.2 wrote. It names its inputs, but not their content."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from .inputs import SAMPLES, Input

ANALYSES = (
    *("assign_subtypes", "subtypes", "biomarkers", "top_features", "associate", "evaluate", "survival"),
    *("enrichment", "shapley", "evaluate_imputation", "analyses", "search", "ism_rank", "compare"),
)


def record_of_earlier_release(mdata: MuData, key: str, tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """The fields of its `Record`; none if it is another package's entry."""
    entry = mdata.uns[key]
    if not tables or not isinstance(params := entry.get("params"), Mapping):
        return {}

    def named(*options: str) -> list[str]:
        return [str(name) for option in options for name in np.atleast_1d(params.get(option, ()))]

    use_rep = str(params.get("use_rep", ""))
    inputs: dict[Input, str | None] = {Input("latent", use_rep): None} if use_rep else {}
    if "batch_variance" in tables:
        method, outcome = "remove_batch_effect", named("keep")
        return {"method": method, "use_rep": use_rep, "inputs": inputs, "outcome": outcome}
    if "dimensions" in tables and "omics" in tables:
        # Release 0.1 had one method, and did not name it.
        return {"method": str(entry.get("method", "omidient")), **_supervision(mdata, tables)}
    if not (analysis := next((name for name in ANALYSES if key.endswith(f"_{name}")), None)):
        return {}
    for name in named("built_on", "time", "event", "obs_written"):
        inputs[Input("latent" if name in mdata.obsm else "column", name)] = None
    prefix = use_rep.removeprefix("X_")
    if (summary := (mdata.uns.get(f"{prefix}_subtypes") or {}).get("summary")) is not None:
        labelled = mdata.obs.get(f"{prefix}_subtype", pd.Series()).count()
        inputs[SAMPLES] = None if labelled == summary["n_samples"].sum() else "another cohort"
    return {"method": analysis, "use_rep": use_rep, "inputs": inputs, "columns": named("obs_written")}


def _supervision(mdata: MuData, tables: Mapping[str, pd.DataFrame]) -> dict[str, list[str]]:
    if {"predictor", "search"} <= set(tables):
        # iDeepViewLearn's search saw an outcome, which was not stored.
        return {"outcome": [""]}
    if "inclusion" not in tables:
        return {}
    fit, predictions = tables["summary"].iloc[0], tables.get("predictions", pd.DataFrame())
    if "out_of_fold" in predictions:
        trained_on = predictions.index[predictions["out_of_fold"]]
    else:
        trained_on = mdata.obs_names[: mdata.n_obs * (fit["n_samples"] + fit["n_left_out"] == mdata.n_obs)]
    outcome = fit["outcome"].split(", ") if fit["kind"] == "survival" else [fit["outcome"]]
    return {"outcome": outcome, "trained_on": list(trained_on)}
