"""From an omic's table, once it is known which way round it is, to an AnnData."""

import logging
import re
import warnings

import numpy as np
import pandas as pd
from anndata import AnnData

from ..cohort import checks, quoted
from ..wording import Argument, InputError, Message
from . import annotation
from .choices import FEATURES_IN_ROWS, Choices, report
from .h5mu import storable_names
from .matching import Matching
from .omic_table import OmicTable
from .portals import proteomics, sequencing

logger = logging.getLogger("omidient.io")

_SPOILT_GENE = re.compile(
    r"\n(\d\d?-(?:Mar|Sep|Oct|Dec)|(?:Mar|Sep|Oct|Dec)-\d\d|\d{4}-(?:03|09|10|12)-\d\d(?:.00:00:00)?)(?=\n)"
)


def to_anndata(
    name: str, table: OmicTable, choices: Choices, matching: Matching, combine: str | None
) -> AnnData:
    obs, var, values = _without_annotation(table, choices)
    var, values = _true_features(table, var, values, choices)
    rows = np.flatnonzero(~obs.index.isin(choices.exclude))
    ids = matching.apply(name, obs.index[rows])
    rows, ids = rows[ids != ""], ids[ids != ""]
    if len(rows) < len(obs):
        obs, values = obs.iloc[rows], values[rows]
    if not ids.equals(obs.index):
        obs = obs.assign(aliquot=obs.index).set_axis(ids)
    checks.require_unique_samples(name, obs.index)
    if dates := _SPOILT_GENE.findall("\n".join(["", *var.index.tolist(), ""])):
        warnings.warn(
            f"Omic {name!r} has features named {quoted(dict.fromkeys(dates))}. A spreadsheet makes such "
            "dates of genes like MARCH1 and SEPT2, which then match no gene set or other file. "
            "Restore their names.",
            stacklevel=2,
        )
    if var.index.has_duplicates:
        var, values = _combined(name, table, var, values, combine)
    checks.require_finite(name, values, obs.index, var.index)
    logger.info("Read %s: %d samples, %d features (%s).", table.path, *values.shape, choices.orientation)
    return AnnData(values, obs=storable_names(obs, str(table.path)), var=storable_names(var, str(table.path)))


def _without_annotation(table: OmicTable, choices: Choices) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Return the samples, the features and their matrix, less the numbers that describe either."""
    obs, var, values = table.rows, pd.DataFrame(index=table.columns), table.values
    if table.column_notes is not None:
        var = table.column_notes.set_axis(table.columns)
    if choices.orientation == FEATURES_IN_ROWS:
        obs, var, values = var, obs, values.T
        if (notes := annotation.among_samples(obs.index, table.values, choices.known_samples, choices)).any():
            var = _with_notes(var, obs.index[notes], values[notes])
            report(table.path, f"the numbers in {quoted(obs.index[notes])} are no sample's.", undo="numbers")
            obs, values = obs[~notes], values[~notes]
    if (notes := annotation.among_features(var.index, choices)).any():
        obs = _with_notes(obs, var.index[notes], values[:, notes].T)
        report(table.path, f"the numbers in {quoted(var.index[notes])} are no feature's.", undo="numbers")
        var, values = var[~notes], values[:, ~notes]
    if kept := [*obs.columns, *var.columns]:
        report(table.path, f"kept {quoted(kept, most=8)} as annotation, not as values.")
    return obs, var, values


def _with_notes(described: pd.DataFrame, names: pd.Index, notes: np.ndarray) -> pd.DataFrame:
    described = described.copy()
    for name, note in zip(names, notes, strict=True):
        described[name] = note
    return described


def _true_features(
    table: OmicTable, var: pd.DataFrame, values: np.ndarray, choices: Choices
) -> tuple[pd.DataFrame, np.ndarray]:
    if (unwanted := var.index.isin(sequencing.UNASSIGNED)).any():
        report(table.path, f"left out {quoted(var.index[unwanted])}, which are no genes.")
    if "decoys" not in choices.verbatim and (decoys := proteomics.decoys(var)).any():
        report(table.path, f"left out {decoys.sum():,} decoys and contaminants.", undo="decoys")
        unwanted |= decoys
    if unwanted.all():
        raise ValueError(f"{table.path} has no feature to keep.")
    return (var[~unwanted], values[:, ~unwanted]) if unwanted.any() else (var, values)


def _combined(
    name: str, table: OmicTable, var: pd.DataFrame, values: np.ndarray, how: str | None
) -> tuple[pd.DataFrame, np.ndarray]:
    later = var.index.duplicated()
    found = f"several features named {quoted(var.index[later].unique())}"
    if how is None:
        distinct = next((column for column, cells in var.items() if cells.is_unique), None)
        other = Message(" Or name them by ", Argument("feature_column", {name: distinct}), ".")
        raise InputError(
            f"Omic {name!r} has {found}. Make the names unique, or combine them with ",
            Argument("duplicate_features", "mean"),
            " or 'sum'.",
            other if distinct in table.rows and distinct != "entrez" else "",
        )
    report(table.path, f"took the {how} of {found}; ", Argument("duplicate_features"), " chooses how.")
    groups = pd.DataFrame(values.T, var.index).groupby(level=0, sort=False)
    combined = groups.mean() if how == "mean" else groups.sum(min_count=1)
    return var[~later], combined.to_numpy(copy=True).T
