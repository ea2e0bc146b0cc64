"""Joining the omics of a MuData by sample name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.abc import CSCDataset, CSRDataset
from mudata import MuData
from scipy import sparse

from ..wording import LAYER, Argument, InputError
from . import checks
from .arrays import Cohort, Omic, empty_rows
from .messages import quoted
from .options import PerOmic, as_names, per_omic


def align(mdata: MuData, *, omics: Sequence[str] | None = None, layer: PerOmic = None) -> Cohort:
    """Check `omics` (default: all) and join them, rows following `mdata.obs_names`. No value is copied."""
    checks.require_mudata(mdata)
    names = list(mdata.mod) if omics is None else as_names(omics)
    if unknown := [name for name in names if name not in mdata.mod]:
        raise ValueError(f"No omic {quoted(unknown)}. The omics are {quoted(mdata.mod, most=20)}.")
    layers = per_omic(layer, list(mdata.mod), "layer")
    for name, adata in mdata.mod.items():
        checks.require_unique_samples(name, adata.obs_names)
    samples = pd.Index(mdata.obs_names)
    return Cohort(
        samples, {name: _align_omic(name, mdata.mod[name], layers[name], samples) for name in names}
    )


def _align_omic(name: str, adata: AnnData, layer: str | None, samples: pd.Index) -> Omic:
    checks.require_unique_features(name, adata.var_names)
    positions = np.arange(len(samples))
    if not samples.equals(adata.obs_names):
        positions = samples.get_indexer(adata.obs_names)
    if (positions < 0).any():
        raise ValueError(
            f"Omic {name!r} has samples that mdata.obs_names lacks: "
            f"{quoted(adata.obs_names[positions < 0])}. Call mdata.update() after changing an omic."
        )
    rows = np.full(len(samples), -1)
    rows[positions] = np.arange(len(positions))
    present = (rows >= 0) & (adata.n_vars > 0)
    omic = Omic(adata.var_names, _matrix(name, adata, layer), rows, np.arange(adata.n_vars), present)
    for positions, part in omic.stored_rows() if adata.n_vars else ():
        checks.require_finite(name, part, samples[positions], omic.features)
        present[positions] = ~empty_rows(part)
    return omic


def _matrix(name: str, adata: Any, layer: str | None) -> Any:
    """The omic's numbers in a form that is quick to read by rows: an array, or CSR, in memory or on disk."""
    layers = [key for key in adata.layers if key is not None]
    if layer is not None and layer not in layers:
        raise InputError(
            f"Omic {name!r} has no ",
            LAYER,
            f" {layer!r}; it has: {quoted(layers) or 'none'}. Choose by omic with ",
            Argument("layer", {name: "..."}),
            "; omics left out use their main values.",
        )
    matrix = adata.X if layer is None else adata.layers[layer]
    if matrix is None:
        raise InputError(
            f"Omic {name!r} has no .X. Pass ", Argument("layer"), f", one of: {quoted(layers) or 'none'}."
        )
    if isinstance(matrix, CSCDataset):
        matrix = matrix.to_memory()
    if sparse.issparse(matrix):
        return matrix.tocsr()
    if isinstance(matrix, CSRDataset) or (hasattr(matrix, "attrs") and hasattr(matrix, "chunks")):
        return matrix
    if np.ma.isMaskedArray(matrix):
        matrix = np.ma.filled(matrix.astype(float), np.nan)
    matrix = np.asarray(matrix)
    if matrix.dtype.kind in "biuf":
        return matrix
    return checks.as_numbers(name, matrix, adata.obs_names, adata.var_names)
