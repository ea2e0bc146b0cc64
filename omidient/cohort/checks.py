"""Refusals of bad input. Each names the omic, the sample or feature, and the remedy."""

from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..wording import NAN, Argument, InputError
from .arrays import Cohort
from .messages import first_entry, quoted

MIN_SAMPLES = 5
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


def require_writable(mdata: MuData) -> None:
    require_mudata(mdata)
    if mdata.is_view:
        raise ValueError(
            "This MuData is a view, so results written to it would be lost. "
            "Work on a copy: subset = mdata[...].copy()."
        )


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


def require_finite(omic: str, values: Any, samples: pd.Index, features: pd.Index) -> None:
    stored = values.data if sparse.issparse(values) else values
    if stored.dtype.kind != "f" or not stored.size:
        return
    if (
        max(float(np.fmax.reduce(stored, axis=None)), -float(np.fmin.reduce(stored, axis=None)))
        > MAX_MAGNITUDE
    ):
        values = (values.toarray() if sparse.issparse(values) else values).astype(float)
        entry = first_entry(values, abs(values) > MAX_MAGNITUDE, samples, features)
        raise InputError(
            f"Omic {omic!r} holds {entry}. Replace infinite or huge values with ",
            NAN,
            "; if they come from log(0), add a pseudo-count before the logarithm.",
        )


def as_numbers(omic: str, matrix: np.ndarray, samples: pd.Index, features: pd.Index) -> np.ndarray:
    """Read a matrix of objects as numbers, naming the first entry that is none."""
    entries = pd.Series(matrix.ravel(), dtype=object)
    numbers = pd.to_numeric(entries, errors="coerce")
    unreadable = (numbers.isna() & entries.notna()).to_numpy()
    if unreadable.any():
        entry = first_entry(matrix, unreadable, samples, features)
        raise InputError(
            f"Omic {omic!r} holds {entry}. Values must be numbers, with ", NAN, " for what is missing."
        )
    return numbers.to_numpy(np.float64, na_value=np.nan).reshape(matrix.shape)


def require_linked_omics(cohort: Cohort, fewest_omics: int = 2) -> None:
    if len(cohort.omics) < fewest_omics:
        raise ValueError(
            f"Integration needs two or more omics, but got only {quoted(cohort.omics) or 'none'}."
        )
    for name, omic in cohort.omics.items():
        if omic.present.sum() < MIN_SAMPLES:
            raise InputError(
                f"Omic {name!r} has values for {omic.present.sum()} samples, and a fit needs {MIN_SAMPLES}. "
                "Add samples, or leave it out with ",
                Argument("omics"),
                ".",
            )
    if mismatch := unlinked_omics(cohort, least=MIN_SAMPLES):
        raise ValueError(mismatch)


def require_fittable(cohort: Cohort, fewest_omics: int = 2) -> None:
    require_linked_omics(cohort, fewest_omics)
    require_data_for_every_sample(cohort)


def require_variation(omic: str, sd: np.ndarray) -> None:
    if not sd.any():
        raise InputError(
            f"Every feature of omic {omic!r} is constant. Leave it out with ", Argument("omics"), "."
        )


def require_data_for_every_sample(cohort: Cohort) -> None:
    empty = ~cohort.covered
    if empty.any():
        failed = [name for name, omic in cohort.omics.items() if omic.has_failed[empty].any()]
        why = f" (the assay failed in {quoted(failed)})" if failed else ""
        raise ValueError(
            f"Samples {quoted(cohort.samples[empty])} have no value in any of {quoted(cohort.omics)}{why}, "
            "so nothing can place them. Leave them out."
        )


def unlinked_omics(cohort: Cohort, least: int = 1) -> str | None:
    """Describe omics that no chain of overlaps, each of at least `least` samples, ties to the rest."""
    omics = {name: omic.present for name, omic in cohort.omics.items() if omic.present.any()}
    names, present = np.array(list(omics), dtype=object), np.array(list(omics.values()))
    n_islands, island = connected_components(present.astype(int) @ present.T >= least, directed=False)
    if n_islands == 1:
        return None
    apart = island == np.bincount(island).argmin()
    ours, theirs = present[apart].any(axis=0), present[~apart].any(axis=0)
    common = ours & theirs
    examples = [quoted(cohort.samples[side & ~common], 3) for side in (ours, theirs)]
    overlap = f"only {quoted(cohort.samples[common])}" if common.any() else "no sample"
    return (
        f"Omic {quoted(names[apart])} shares {overlap} with {quoted(names[~apart])}: its ids look like "
        f"{examples[0]}, theirs like {examples[1]}. "
        "Give each patient the same id in every omic (same separators and letter case, no aliquot suffix)."
    )
