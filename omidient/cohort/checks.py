"""Refusals of bad input. Each names the omic, the sample or feature, and the remedy."""

import numpy as np
import pandas as pd
from mudata import MuData
from scipy.sparse.csgraph import connected_components

from .arrays import Cohort
from .messages import first_entry, quoted

MIN_SAMPLES = 5
MAX_VALUES = 1_000_000_000
# Beyond this, squares overflow single precision.
MAX_MAGNITUDE = 1e18


def require_mudata(mdata: object) -> None:
    if not isinstance(mdata, MuData):
        raise TypeError(
            f"Expected a MuData, not {type(mdata).__name__}. "
            "Wrap the omics first: MuData({'mrna': adata, ...})."
        )
    if mdata.axis != 0:
        raise ValueError(
            f"This MuData has axis={mdata.axis}, but the omics must share samples. Build it with axis=0."
        )


def require_writable(mdata: MuData, key: str = "") -> None:
    """Refuse a view: what is written to one never reaches the MuData that it was cut from."""
    require_mudata(mdata)
    if mdata.is_view:
        raise ValueError(
            "This MuData is a view, so results written to it would be lost. "
            "Work on a copy: subset = mdata[...].copy()."
        )
    if "/" in key:
        raise ValueError(f"An .h5mu file cannot hold the key {key!r}. Choose one without '/'.")


def require_unique_samples(omic: str, samples: pd.Index) -> None:
    if samples.has_duplicates:
        raise ValueError(
            f"Omic {omic!r} has several rows for {quoted(samples[samples.duplicated()].unique())}. "
            "Keep one aliquot for each patient (the tumour, say), or give each row an id of its own."
        )


def require_unique_features(omic: str, features: pd.Index) -> None:
    if features.has_duplicates:
        raise ValueError(
            f"Omic {omic!r} has several features named {quoted(features[features.duplicated()].unique())}. "
            "Features are matched by name: keep one of each, or make the names unique."
        )


def require_within_limit(omic: str, n_samples: int, n_features: int) -> None:
    if n_samples * n_features > MAX_VALUES:
        raise ValueError(
            f"Omic {omic!r} has {n_samples:,} samples x {n_features:,} features; the limit is "
            f"{MAX_VALUES:,} values. Keep its most variable features."
        )


def require_finite(omic: str, values: np.ndarray, samples: pd.Index, features: pd.Index) -> None:
    infinite = (values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE)
    if infinite.any():
        raise ValueError(
            f"Omic {omic!r} holds {first_entry(values, infinite, samples, features)} "
            f"({infinite.sum():,} such in all). Replace infinite or huge values with "
            "NaN; if they come from log(0), add a pseudo-count before the logarithm."
        )


def as_numbers(omic: str, matrix: np.ndarray, samples: pd.Index, features: pd.Index) -> np.ndarray:
    """Read a matrix of objects as numbers, naming the first entry that is none."""
    entries = pd.Series(matrix.ravel(), dtype=object)
    numbers = pd.to_numeric(entries, errors="coerce")
    unreadable = (numbers.isna() & entries.notna()).to_numpy()
    if unreadable.any():
        raise ValueError(
            f"Omic {omic!r} holds {first_entry(matrix, unreadable, samples, features)}. "
            "Values must be numbers, with NaN for what is missing."
        )
    return numbers.to_numpy(np.float64, na_value=np.nan).reshape(matrix.shape)


def require_fittable(cohort: Cohort) -> None:
    if len(cohort.omics) < 2:
        raise ValueError(
            f"Integration needs two or more omics, but got only {quoted(cohort.omics) or 'none'}."
        )
    for name, omic in cohort.omics.items():
        if omic.present.sum() < MIN_SAMPLES:
            raise ValueError(
                f"Omic {name!r} has values for {omic.present.sum()} samples, and a fit needs {MIN_SAMPLES}. "
                "Add samples, or leave it out with omics=."
            )
    require_linked_omics(cohort)
    require_data_for_every_sample(cohort)


def require_variation(omic: str, sd: np.ndarray) -> None:
    if not sd.any():
        raise ValueError(f"Every feature of omic {omic!r} is constant. Leave it out with omics=.")


def require_data_for_every_sample(cohort: Cohort) -> None:
    empty = ~np.any([omic.present for omic in cohort.omics.values()], axis=0)
    if empty.any():
        raise ValueError(
            f"Samples {quoted(cohort.samples[empty])} have no value in any of {quoted(cohort.omics)}, "
            "so nothing can place them. Leave them out."
        )


def require_linked_omics(cohort: Cohort) -> None:
    """Refuse omics that no chain of common samples ties to the rest."""
    names = np.array(list(cohort.omics), dtype=object)
    present = np.array([omic.present for omic in cohort.omics.values()], dtype=np.float32)
    n_islands, island = connected_components(present @ present.T, directed=False)
    if n_islands == 1:
        return
    apart = island == np.bincount(island).argmin()
    ids = [cohort.samples[present[side].any(axis=0)] for side in (apart, ~apart)]
    raise ValueError(
        f"Omic {quoted(names[apart])} shares no sample with {quoted(names[~apart])}: its ids look like "
        f"{quoted(ids[0], most=3)}, theirs like {quoted(ids[1], most=3)}. Give each patient the same id "
        "in every omic (same separators and letter case, no aliquot suffix)."
    )
