"""Tables that place each sample on a map of its latent."""

import logging
import warnings

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import sample_column
from ...plotting.colours import BLUE
from ...plotting.columns import classes, coloured, in_order
from ...results import DEFAULT_LATENT, subtypes_in_use
from ...results.latent import has_umap, read_latent
from ...results.sampling import chosen_rows
from ...wording import Message, Words

MAX_POINTS = 20_000
# A numeric column with no more values than this holds codes of classes.
MAX_CODES = 6
N_NEIGHBORS = 15

logger = logging.getLogger("omidient")


def pca(mdata: MuData, *, color: str | None = None, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """The latent's two principal components. Columns: `sample`, `x`, `y`, `value`, `colour`."""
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
    if color is None and not subtypes_in_use(mdata, use_rep):
        labels, colours = in_order(["All samples"] * mdata.n_obs), {"All samples": BLUE}
    elif (
        color and (column := sample_column(mdata, color)).dtype.kind in "iuf" and column.nunique() > MAX_CODES
    ):
        return table.assign(value=column.to_numpy(float, na_value=np.nan)[rows])
    else:
        labels, colours = classes(mdata, color, use_rep)
    return coloured(table.assign(value=labels[rows]), "value", colours)
