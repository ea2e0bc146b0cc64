"""Latents and clusters that other tools made."""

from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_classes, holds_numbers, quoted, sample_column
from ...results import Fit
from ...results.inputs import Input
from ...results.sampling import MAX_CLASSES, read_points
from ...wording import InputError

# A latent (samples x dimensions), or one column of cluster labels.
Outside = np.ndarray | pd.DataFrame | pd.Series


def stored_as(mdata: MuData, name: Any) -> Input | None:
    """The latent or the sample column of this name, if there is one."""
    if not isinstance(name, str) or name in mdata.mod:
        return None
    return (
        Input("latent", name) if name in mdata.obsm else Input("column", name) if name in mdata.obs else None
    )


def read_outside(mdata: MuData, name: str, given: Any, labels: list[str]) -> tuple[np.ndarray, bool]:
    """A row for each sample, NaN where it has none; and whether the columns stand for clusters."""
    if stored := stored_as(mdata, given):
        if stored.kind == "latent":
            Fit.behind(mdata, given).require_unseen(labels)
            return read_points(mdata, given)[0], False
        if given in labels:
            raise InputError(
                f"{given!r} holds the labels themselves. Compare clusters that were found without them."
            )
        given = sample_column(mdata, given)
    table = _by_sample(mdata.obs_names, name, given)
    column = table.iloc[:, 0]
    if table.shape[1] == 1 and not (holds_numbers(column) and (pd.to_numeric(column) % 1 > 0).any()):
        clusters = as_classes(column)
        if not 2 <= (k := len(clusters.categories)) <= min(MAX_CLASSES, column.count() / 2):
            raise InputError(
                f"{name!r} has {k:,} different values for {column.count():,} samples: no clusters."
            )
        return np.where(clusters.codes[:, None] < 0, np.nan, np.eye(k)[clusters.codes]), True
    if text := [str(key) for key, values in table.items() if not holds_numbers(values)]:
        raise InputError(f"The latent {name!r} has text in column {quoted(text)}. Keep only its dimensions.")
    values = table.astype(float).to_numpy()
    return np.where(np.isinf(values), np.nan, values), False


def _by_sample(samples: pd.Index, name: str, given: Outside) -> pd.DataFrame:
    """A table is joined by its sample ids. An array has none, and must follow the cohort."""
    table = pd.DataFrame(given)
    if isinstance(table.index, pd.RangeIndex):
        if len(table) != len(samples):
            raise InputError(
                f"{name!r} has {len(table):,} rows and no sample ids, for {len(samples):,} samples. "
                "Name its rows."
            )
        return table.set_axis(samples)
    table = table.set_axis(table.index.astype(str))
    if table.index.has_duplicates:
        raise InputError(
            f"{name!r} has several rows for {quoted(table.index[table.index.duplicated()], 3)}. Keep one."
        )
    if not table.index.isin(samples).any():
        raise InputError(
            f"The rows of {name!r} are {quoted(table.index, 3)}, but the samples are {quoted(samples, 3)}. "
            "Give it a row for each sample, under the same ids."
        )
    return table.reindex(samples)
