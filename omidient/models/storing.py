"""Writing a fitted model's latents and tables into a cohort."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from mudata import MuData

from ..cohort import PerOmic
from ..results import Fit
from ..results.inputs import Input
from .fitted import Fitted
from .transfer.knowledge import Placement


class Account(NamedTuple):
    """What a method says of its own fit."""

    method: str
    dimensions: pd.DataFrame
    diagnostics: dict[str, pd.DataFrame]
    feature_tables: dict[str, pd.DataFrame]


def store_fit(
    mdata: MuData,
    key: str,
    fitted: Fitted[Any],
    account: Account,
    placement: Placement,
    latents: dict[str, np.ndarray],
    layer: PerOmic,
) -> None:
    """Record the `latents` of the samples that were placed, the joint block first, with their inputs."""
    schema, supervision = fitted.schema, fitted.supervision
    cohort, layers = placement.cohort, schema.layers(mdata, layer)
    slots = {block: f"X_{key}_{block}" if i else f"X_{key}" for i, block in enumerate(latents)}
    omics = schema.table().assign(layer=[layers.get(name) or "" for name in schema.omics])
    dimensions = account.dimensions.rename(columns={"block": "key"})
    outcome = supervision.outcome if supervision else []
    trained_on = supervision.trained_on(schema, cohort) if supervision else []
    inputs = [Input("omic", name, own or "") for name, own in layers.items()]
    inputs += [Input("column", schema.batch)] if cohort.batches is not None else []
    subjects = Fit.subjects_for(mdata, fitted.options.get("subject"), cohort)
    Fit.store(
        mdata,
        key,
        {slots[block]: latent for block, latent in latents.items()},
        inputs + [Input("column", name) for name in outcome if trained_on],
        account.feature_tables,
        cohort,
        subjects,
        method=account.method,
        # Those that are given by omic stand in the table of omics.
        params={k: v for k, v in fitted.options.items() if k not in ("omics", "layer", "scale")},
        tables={"omics": omics, "dimensions": dimensions.assign(key=dimensions["key"].map(slots))}
        | account.diagnostics
        | fitted.knowledge.tables(placement),
        outcome=outcome,
        trained_on=trained_on,
    )
