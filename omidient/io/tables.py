"""From one table for each omic to a MuData."""

import logging
import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..cohort import Cohort, Omic, PerOmic, as_names, checks, per_omic, quoted
from ..results.notes import note_orientations
from ..wording import Argument, InputError, Message, Option
from .cells import PathLike
from .clinical import join_sheets
from .h5mu import quiet_mudata, storable_names
from .matching import ByBarcode, ByColumn, Matching, barcode_remedy, warn_of_repeated_patients
from .omic_table import OmicTable, read_omic_table
from .sample_ids import (
    FEATURES_IN_ROWS,
    ORIENTATIONS,
    find_orientations,
    orientation_by_features,
    require_one_spelling,
    sample_axis,
)
from .sample_table import SampleTable

logger = logging.getLogger("omidient.io")

_MATCH_BY = Message(
    " If a sample table says whose each id is, name its column of patients in ", Argument("match_by"), "."
)
_SPOILT_GENE = r"\d\d?-(?:Mar|Sep|Oct|Dec)|(?:Mar|Sep|Oct|Dec)-\d\d|\d{4}-(?:03|09|10|12)-\d\d(?:.00:00:00)?"


def read_omics(
    omics: Mapping[str, PathLike],
    *,
    samples: PathLike | Sequence[PathLike] | None = None,
    orientation: PerOmic = None,
    decimal: str | None = None,
    tcga: str | Sequence[str] | None = None,
    match_by: str | None = None,
    exclude: str | Sequence[str] | None = None,
    duplicate_features: Literal["mean", "sum"] | None = None,
    features: Mapping[str, Collection[str]] | None = None,
) -> MuData:
    """Read one table for each omic, and optionally clinical tables, into a MuData.

    Tables may be CSV or TSV (UTF-8, plain or gzipped) or Excel workbooks, also as Firehose, GDC, cBioPortal,
    Xena and GEO lay them out. Samples are joined by id, and omics need not cover the same samples.

    Parameters
    ----------
    omics
        The file of each omic, by the name that the omic is to have.
    samples
        One or more tables with a row for each sample or patient, or GEO series matrices. The column that
        holds the ids is found by its values.
    orientation
        `"features-in-rows"` or `"samples-in-rows"`, for all omics or as `{omic: orientation}`.
        By default the samples are on the axis whose ids the tables share.
    decimal
        `"."` or `","`. Needed only where a table's own numbers leave it open, as 1,234 does.
    tcga
        Match TCGA barcodes of any length and spelling, and keep this sample type, such as `"01"` for primary
        tumours. Ids become patients (TCGA-AA-0001); with several types, samples (TCGA-AA-0001-01).
    match_by
        A column of `samples` that names the patient, where each omic has ids of its own, as in GEO.
    exclude
        Samples to leave out, by their ids as the files have them.
    duplicate_features
        How to combine an omic's features of the same name. By default they are an error.
    features
        Features to expect in each omic, such as a model's `features_`. They settle the orientation.

    Returns
    -------
    A MuData with float32 values in each `.X` (NaN where missing), an omic's annotation columns in its
    `.var`, and the clinical columns in `.obs`, with any "/" in their names replaced by "_".
    """
    given = _check_options(omics, orientation, decimal, duplicate_features)
    paths = [samples] if isinstance(samples, str | os.PathLike) else list(samples or [])
    excluded = as_names(exclude)
    sheets = [SampleTable(path, excluded) for path in paths]
    matching = _matching(tcga, match_by, sheets)
    tables = {name: read_omic_table(path, decimal) for name, path in omics.items()}
    for name in tables.keys() & (features := features or {}).keys():
        given[name] = given[name] or orientation_by_features(tables[name], features[name])
    known = {cell for sheet in sheets for name in sheet.id_columns for cell in sheet.cells[name]}
    found = find_orientations(tables, given, known, matching)
    written = {id_ for name, table in tables.items() for id_ in sample_axis(table, found[name])}
    if unknown := [name for name in excluded if name not in written]:
        raise InputError(
            Argument("exclude"), f" names {quoted(unknown)}, which no omic has. Spell ids as the files do."
        )
    adatas = {
        name: _to_anndata(name, table, found[name], matching, excluded, duplicate_features)
        for name, table in tables.items()
    }
    mdata = _joined(adatas, tables)
    note_orientations(mdata, found)
    if tcga is None:
        warn_of_repeated_patients(mdata.obs_names)
    if sheets:
        mdata.obs = join_sheets(sheets, mdata.obs_names, matching, decimal)
    return mdata


def _check_options(
    omics: Mapping[str, PathLike], orientation: PerOmic, decimal: str | None, duplicate_features: str | None
) -> dict[str, str | None]:
    if not isinstance(omics, Mapping) or not omics:
        raise TypeError("Name each omic's file, as in read_omics({'mrna': 'rna.csv', 'meth': 'meth.tsv'}).")
    for name in omics:
        if not isinstance(name, str) or name in ("", ".") or "/" in name:
            raise ValueError(f"{name!r} cannot name an omic. Use text without a '/', such as 'mrna'.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    if duplicate_features not in (None, "mean", "sum"):
        raise InputError(
            Option("duplicate_features"), f" must be 'mean' or 'sum', not {duplicate_features!r}."
        )
    given = per_omic(orientation, list(omics), "orientation")
    if unknown := set(given.values()) - {None, *ORIENTATIONS}:
        raise ValueError(
            f"Unknown orientation {quoted(unknown)}. The orientations are {quoted(ORIENTATIONS)}."
        )
    return given


def _matching(tcga: str | Sequence[str] | None, match_by: str | None, sheets: list[SampleTable]) -> Matching:
    if tcga is None:
        return Matching() if match_by is None else ByColumn(match_by, sheets)
    if match_by is not None:
        raise InputError("Give either ", Argument("tcga"), " or ", Argument("match_by"), " to match samples.")
    return ByBarcode(list(dict.fromkeys(np.atleast_1d(tcga).tolist())))


def _to_anndata(
    name: str, table: OmicTable, orientation: str, matching: Matching, exclude: list[str], combine: str | None
) -> AnnData:
    obs, var = storable_names(table.rows, str(table.path)), pd.DataFrame(index=table.columns)
    if len(obs.columns):
        logger.info("%s: kept %s as annotation, not as values.", table.path, quoted(obs.columns))
    values = table.values
    if orientation == FEATURES_IN_ROWS:
        obs, var, values = var, obs, values.T
    rows = np.flatnonzero(~obs.index.isin(exclude))
    ids = matching.apply(name, obs.index[rows])
    rows, ids = rows[ids != ""], ids[ids != ""]
    if len(rows) < len(obs):
        obs, values = obs.iloc[rows], values[rows]
    if not ids.equals(obs.index):
        obs = obs.assign(aliquot=obs.index).set_axis(ids)
    checks.require_unique_samples(name, obs.index)
    if len(dates := var.index[var.index.str.fullmatch(_SPOILT_GENE)]):
        warnings.warn(
            f"Omic {name!r} has features named {quoted(dates.unique())}. A spreadsheet makes such dates of "
            "genes like MARCH1 and SEPT2, which then match no gene set or other file. Restore their names.",
            stacklevel=2,
        )
    if var.index.has_duplicates:
        var, values = _combined(name, var, values, combine)
    checks.require_finite(name, values, obs.index, var.index)
    logger.info("Read %s: %d samples, %d features (%s).", table.path, *values.shape, orientation)
    return AnnData(values, obs=obs, var=var)


def _combined(
    name: str, var: pd.DataFrame, values: np.ndarray, how: str | None
) -> tuple[pd.DataFrame, np.ndarray]:
    later = var.index.duplicated()
    report = f"Omic {name!r} has several features named {quoted(var.index[later].unique())}"
    if how is None:
        raise InputError(
            f"{report}. Make the names unique, or combine them with ",
            Argument("duplicate_features", "mean"),
            " or 'sum'.",
        )
    logger.info("%s; taking their %s.", report, how)
    groups = pd.DataFrame(values.T, var.index).groupby(level=0, sort=False)
    combined = groups.mean() if how == "mean" else groups.sum(min_count=1)
    return var[~later], combined.to_numpy(copy=True).T


def _joined(adatas: dict[str, AnnData], tables: Mapping[str, OmicTable]) -> MuData:
    with quiet_mudata():
        mdata = MuData(adatas)
    samples = mdata.obs_names
    for name, table in tables.items():
        if table.corner in samples and table.corner not in adatas[name].obs_names:
            raise ValueError(
                f"{table.path} starts with sample {table.corner!r}, where the name of the id column belongs. "
                "Put the ids in the first column, and give the table a header with a name for every column."
            )
    require_one_spelling({f"omic {name!r}": adata.obs_names for name, adata in adatas.items()})
    listed = {
        name: Omic.of(pd.Index([name]), np.where(samples.isin(adata.obs_names), 0, np.nan)[:, None])
        for name, adata in adatas.items()
    }
    if mismatch := checks.unlinked_omics(Cohort(samples, listed)):
        raise InputError(mismatch, barcode_remedy(samples) or _MATCH_BY)
    # mudata 0.3 copies each omic's own columns here.
    mdata.obs = mdata.obs.drop(columns=mdata.obs.filter(regex="(^|:)aliquot$").columns)
    return mdata
