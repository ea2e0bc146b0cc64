"""Joining the omics of a MuData by sample name."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from . import checks
from .arrays import Cohort, Omic
from .messages import quoted

PerOmic = str | Mapping[str, str | None] | None


def as_names(option: str | Sequence[str] | None) -> list[str]:
    """Spell out an option that takes no name, one or several."""
    return [] if option is None else [option] if isinstance(option, str) else list(option)


def per_omic(option: PerOmic, omics: Sequence[str], what: str) -> dict[str, str | None]:
    """Spell out an option that is given once for all omics, or by omic."""
    if option is None or isinstance(option, str):
        return dict.fromkeys(omics, option)
    if unknown := [name for name in option if name not in omics]:
        raise ValueError(f"{what} names {quoted(unknown)}, but the omics are {quoted(omics, most=20)}.")
    return {name: option.get(name) for name in omics}


def align(mdata: MuData, *, omics: Sequence[str] | None = None, layer: PerOmic = None) -> Cohort:
    """Copy `omics` (default: all) into arrays whose rows follow `mdata.obs_names`; `mdata` is only read."""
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
    checks.require_within_limit(name, len(samples), adata.n_vars)
    rows = samples.get_indexer(adata.obs_names)
    if (rows < 0).any():
        raise ValueError(
            f"Omic {name!r} has samples that mdata.obs_names lacks: {quoted(adata.obs_names[rows < 0])}. "
            "Call mdata.update() after changing an omic."
        )
    matrix = _matrix(name, adata, layer)
    values = np.full((len(samples), adata.n_vars), np.nan, np.result_type(matrix.dtype, np.float32))
    values[rows] = matrix
    checks.require_finite(name, values, samples, adata.var_names)
    return Omic(adata.var_names, values)


def _matrix(name: str, adata: AnnData, layer: str | None) -> np.ndarray:
    layers = [key for key in adata.layers if key is not None]
    if layer is not None and layer not in layers:
        raise ValueError(
            f"Omic {name!r} has no layer {layer!r}; its layers are: {quoted(layers) or 'none'}. "
            "Choose by omic with layer={omic: layer}; omics left out use .X."
        )
    matrix = adata.X if layer is None else adata.layers[layer]
    if matrix is None:
        raise ValueError(f"Omic {name!r} has no .X. Pass layer=, one of: {quoted(layers) or 'none'}.")
    if hasattr(matrix, "to_memory"):
        matrix = matrix.to_memory()
    if np.ma.isMaskedArray(matrix):
        matrix = np.ma.filled(matrix.astype(float), np.nan)
    matrix = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    if matrix.dtype.kind in "biuf":
        return matrix
    return checks.as_numbers(name, matrix, adata.obs_names, adata.var_names)
