"""Tables that place each sample on a map of its latent."""

import logging
import warnings
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import quoted, sample_column
from ...cohort.calls import alterations
from ...plotting.colours import BLUE, CALLS
from ...plotting.columns import classes, coloured, in_order
from ...plotting.features import call_labels, scaled_values
from ...results import DEFAULT_LATENT, Fit, subtypes_in_use
from ...results.latent import arrays_of_fit, describe, has_umap, read_latent
from ...results.sampling import chosen_rows
from ...wording import InputError, Message, Words

MAX_POINTS = 20_000
# A numeric column with no more values than this holds codes of classes.
MAX_CODES = 6
N_NEIGHBORS = 15

logger = logging.getLogger("omidient")


def pca(mdata: MuData, *, color: str | None = None, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """The latent's two principal components. Columns: `sample`, `x`, `y`, `value`, `variable`, `colour`."""
    rows, latent = _drawn(mdata, use_rep)
    centred = np.pad(latent - latent.mean(axis=0), [(0, 0), (0, 1)])
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return _points(mdata, rows, color, use_rep).assign(**dict(zip("xy", (centred @ axes).T, strict=True)))


def umap(
    mdata: MuData, *, color: str | None = None, use_rep: str = DEFAULT_LATENT, random_state: int = 0
) -> pd.DataFrame:
    """`obsm["X_umap"]` if it is of this latent, or else a new UMAP. The columns are those of `pca`."""
    rows, latent = _drawn(mdata, use_rep)
    points = _points(mdata, rows, color, use_rep)
    if has_umap(mdata, use_rep):
        layout = np.asarray(mdata.obsm["X_umap"], float)[rows]
    else:
        remedy = Words(" To keep one, run om.pp.neighbors and mu.tl.umap.", "", "")
        logger.info(Message("Computing a UMAP.", remedy))
        from umap.umap_ import UMAP

        n_neighbors = min(N_NEIGHBORS, len(rows) - 1)
        mapper = UMAP(n_neighbors=n_neighbors, min_dist=0.5, init="pca", random_state=random_state, n_jobs=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "compatibility_layout was not set")
            layout = mapper.fit_transform(latent).astype(float)
    return points.assign(x=layout[:, 0], y=layout[:, 1])


def _drawn(mdata: MuData, use_rep: str) -> tuple[np.ndarray, np.ndarray]:
    latent = read_latent(mdata, use_rep).values
    rows = np.sort(chosen_rows(mdata.obs_names, ~np.isnan(latent).any(axis=1), MAX_POINTS, 0, "The map"))
    return rows, latent[rows]


def _points(mdata: MuData, rows: np.ndarray, color: str | None, use_rep: str) -> pd.DataFrame:
    table = pd.DataFrame({"sample": mdata.obs_names[rows].astype(str), "x": 0.0, "y": 0.0})
    values: Any
    if color is None and not subtypes_in_use(mdata, use_rep):
        values, colours = in_order(["All samples"] * len(rows)), {"All samples": BLUE}
    elif color and (found := _dimension_or_feature(mdata, rows, color, use_rep)):
        color, values = found
        colours = CALLS | {"none": "#8FB0CC"}
    elif (
        color and (column := sample_column(mdata, color)).dtype.kind in "iuf" and column.nunique() > MAX_CODES
    ):
        values = column.to_numpy(float, na_value=np.nan)[rows]
    else:
        labels, colours = classes(mdata, color, use_rep)
        values = labels[rows]
    table = table.assign(value=values, variable=color or "")
    return coloured(table, "value", colours) if isinstance(values, pd.Categorical) else table


def _dimension_or_feature(mdata: MuData, rows: np.ndarray, name: str, use_rep: str) -> tuple[str, Any] | None:
    """Its title and its values; None for a sample column, which comes first."""
    if name.replace("/", "_") in mdata.obs or any(name in part.obs for part in (mdata, *mdata.mod.values())):
        return None
    for key in arrays_of_fit(mdata, use_rep):
        if name in (dimensions := list(describe(mdata, key)["dimension"])):
            return name, read_latent(mdata, key).values[rows, dimensions.index(name)]
    fit = Fit.behind(mdata, use_rep)
    for omic, adata in mdata.mod.items():
        if (feature := name.removeprefix(f"{omic}:")) in adata.var_names:
            values, calls = scaled_values(fit, omic, [feature], rows)[:, 0], alterations(omic, fit.omic(omic))
            return f"{feature} ({omic})", call_labels(values, calls) if calls else values
    columns = quoted(mdata.obs, 20) or "none"
    raise InputError(f"{name!r} is no sample column, dimension or feature. The columns are: {columns}.")
