"""Learned dimensions as the analyses after a fit read them: names, simplex groups and samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from ..cohort import quoted
from ..registry import DEFAULT_METHOD
from ..wording import NAN, Argument, InputError, Message, Verb, Words
from .fit import Fit
from .records import DEFAULT_LATENT, key_of


@dataclass(frozen=True)
class Latent:
    """An `obsm` array, NaN where a sample lacks the omic that a dimension belongs to."""

    dimensions: pd.DataFrame
    values: np.ndarray

    @property
    def groups(self) -> list[np.ndarray]:
        """The columns of each Dirichlet group."""
        grouped = self.dimensions[self.dimensions["group"] > 0]
        return [rows.index.to_numpy() for _, rows in grouped.groupby(["omic", "group"], sort=False)]

    @property
    def group_names(self) -> list[str]:
        """The name of each group: "mrna_g1_k1_corrected" is in "mrna_g1_corrected"."""
        parts = (self.dimensions["dimension"][columns[0]].rpartition("_k1") for columns in self.groups)
        return [before + after if before else f"{after}_group" for before, _, after in parts]

    def unconstrained(self) -> np.ndarray:
        """The values, with each Dirichlet group as centred log-ratios."""
        values = self.values.copy()
        for columns in self.groups:
            logs = np.log(np.maximum(values[:, columns], np.finfo(np.float32).tiny))
            values[:, columns] = logs - logs.mean(axis=1, keepdims=True)
        return values


def arrays_of_fit(mdata: MuData, key: str) -> list[str]:
    """`key`, and if it is the main array of a fit, that fit's other arrays."""
    latents = Fit.behind(mdata, key).latents
    return latents if latents[:1] == [key] else [key]


def describe(mdata: MuData, key: str) -> pd.DataFrame:
    """A row for each column of `obsm[key]`: `key`, `dimension`, `omic` and `group`."""
    keys = [name for name in mdata.obsm if name not in mdata.mod]
    if key not in keys:
        remedy = Message(Verb(DEFAULT_METHOD), f" writes {DEFAULT_LATENT!r}.")
        if any(name.startswith("X_") for name in keys):
            remedy = Message("Name one in ", Argument("use_rep"), ".")
        missing = Words(f"No array obsm[{key!r}]. The arrays", *[f"No latent {key!r}. The latents"] * 2)
        raise InputError(missing, f" are: {quoted(keys, most=20) or 'none'}. ", remedy)
    array = mdata.obsm[key]
    width = int(np.prod(array.shape[1:]))
    if "dimensions" not in (fit := Fit.behind(mdata, key)):
        labels = array.columns if isinstance(array, pd.DataFrame) else range(1, width + 1)
        names = [f"{key_of(key)}_{label}" for label in labels]
        return pd.DataFrame({"key": key, "dimension": names, "omic": "", "group": 0})
    rows = fit["dimensions"].loc[fit["dimensions"]["key"] == key, ["key", "dimension", "omic", "group"]]
    if len(rows) != width:
        raise ValueError(
            f"The latent {key!r} has {width} columns, but {len(rows)} were written there. "
            "Put an array of your own under another key."
        )
    return rows.astype({"key": str, "dimension": str, "omic": str, "group": int}).reset_index(drop=True)


def read_latent(mdata: MuData, key: str) -> Latent:
    dimensions = describe(mdata, key)
    array = mdata.obsm[key]
    values = np.array(array.toarray() if sparse.issparse(array) else array, np.float64)
    values = values.reshape(mdata.n_obs, -1)
    if np.isinf(values).any():
        samples = mdata.obs_names[np.isinf(values).any(axis=1)]
        raise InputError(f"{key!r} is infinite for {quoted(samples)}. Replace those with ", NAN, ".")
    for omic in set(dimensions["omic"]) & set(mdata.mod):
        present = Fit.behind(mdata, key).omic(omic).present
        values[np.ix_(~present, (dimensions["omic"] == omic).to_numpy())] = np.nan
    return Latent(dimensions, values)


def has_umap(mdata: MuData, use_rep: str) -> bool:
    """Whether `obsm["X_umap"]` is of this latent, going by the distances in the neighbour graph.

    The graph's parameters cannot tell: they still name the latent after it has been refitted.
    """
    if "X_umap" not in mdata.obsm or "distances" not in mdata.obsp:
        return False
    edges = mdata.obsp["distances"][:20].tocoo()
    latent = np.asarray(mdata.obsm[use_rep])
    lengths = np.linalg.norm(latent[edges.row] - latent[edges.col], axis=1)
    return bool(edges.nnz) and np.allclose(lengths, edges.data, rtol=1e-3, atol=1e-3 * edges.data.max())
