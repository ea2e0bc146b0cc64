"""From the files of a cohort to a MuData."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..cohort import Cohort, Omic, PerOmic, as_names, checks, per_omic, quoted
from ..results.notes import note_reading
from ..wording import Argument, InputError, Message, Option
from . import sources
from .cells import PathLike
from .choices import ORIENTATIONS, SAMPLES_IN_ROWS, TIDIED, Choices, recording, report
from .clinical import join_sheets
from .h5mu import quiet_mudata
from .matching import ByBarcode, ByColumn, Matching, barcode_remedy, warn_of_repeated_patients
from .omic import to_anndata
from .omic_table import OmicTable
from .sample_ids import (
    find_orientations,
    has_samples_in_rows,
    orientation_by_features,
    require_one_spelling,
    sample_axis,
)
from .sample_names import shortened
from .sample_table import SampleTable

_MATCH_BY = Message(
    " If a sample table says whose each id is, name its column of patients in ", Argument("match_by"), "."
)


def read_omics(
    omics: Mapping[str, PathLike] | PathLike,
    *,
    samples: PathLike | Sequence[PathLike] | None = None,
    orientation: PerOmic = None,
    decimal: str | None = None,
    tcga: str | Sequence[str] | None = None,
    match_by: str | None = None,
    exclude: str | Sequence[str] | None = None,
    duplicate_features: Literal["mean", "sum"] | None = None,
    features: Mapping[str, Collection[str]] | None = None,
    measure: PerOmic = None,
    feature_column: PerOmic = None,
    sample_column: PerOmic = None,
    annotation: str | Sequence[str] | None = None,
    verbatim: str | Sequence[str] | None = None,
) -> MuData:
    """Read one table for each omic, and optionally clinical tables, into a MuData.

    Tables may be CSV or TSV (plain or gzipped), Excel workbooks or Parquet, wide or long, also as portals and
    pipelines lay them out. Samples are joined by id, and omics need not cover the same samples.

    Parameters
    ----------
    omics
        The source of each omic, by the name that the omic is to have: a table, or a folder, a pattern such as
        `"runs/*/quant.sf"` or a sheet with a file for each sample. Or one folder for all omics: a cBioPortal
        study, or a download from GDC.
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
    measure
        Which of a sample's several measures to read, such as `"iBAQ"` or `{"mrna": "TPM"}`, or a study's
        profile. By default, counts or normalised intensities.
    feature_column, sample_column
        The column that names the features, or the samples, for all omics or by omic. A long table has both.
    annotation
        Columns or rows of an omic's table that hold no measurements, if they were not recognised.
    verbatim
        What to leave as the files have it: `"numbers"` that look like annotation, `"decoys"` and
        contaminants, Olink's `"controls"`, `"zeros"` that mean "not measured", `"paths"` as sample names,
        the `"spellings"` of a clinical class, or all of GDC's `"diagnoses"`.

    Returns
    -------
    A MuData with float32 values in each `.X` (NaN where missing), an omic's annotation columns in its
    `.var`, and the clinical columns in `.obs`, with any "/" in their names replaced by "_".
    `uns["reading"]` lists what was decided about each file.
    """
    shared = Choices(
        decimal=decimal,
        annotation=frozenset(as_names(annotation)),
        verbatim=frozenset(as_names(verbatim)),
        exclude=frozenset(as_names(exclude)),
    )
    _check_options(omics, shared, duplicate_features)
    by_omic = {
        "orientation": orientation,
        "measure": measure,
        "feature_column": feature_column,
        "sample_column": sample_column,
    }
    with recording() as decisions:
        if isinstance(omics, Mapping):
            paths = {name: Path(path).expanduser() for name, path in omics.items()}
        else:
            paths = sources.omics_in(Path(omics).expanduser())
            # A model has no use for a study's other omics.
            paths = {name: path for name, path in paths.items() if name in (features or paths)} or paths
        given = [samples] if isinstance(samples, str | os.PathLike) else list(samples or [])
        sheets = sources.sample_tables(paths, given, shared)
        choices = _choices(list(paths), replace(shared, known_samples=_ids_of(sheets)), by_omic)
        tables = _read_tables(paths, sheets, choices)
        matching = _matching(tcga, match_by, sheets)
        ways = {name: own.orientation for name, own in choices.items()}
        for name in tables.keys() & (features := features or {}).keys():
            ways[name] = ways[name] or orientation_by_features(tables[name], features[name])
        found = find_orientations(tables, ways, set(_ids_of(sheets)), matching)
        axes = {name: sample_axis(table, found[name]) for name, table in tables.items()}
        _require_known(tables, axes, shared)
        adatas = {}
        for name, table in tables.items():
            known = _ids_of(sheets).union(*(ids for other, ids in axes.items() if other != name))
            own = replace(choices[name], orientation=found[name], known_samples=known)
            adatas[name] = to_anndata(name, table, own, matching, duplicate_features or table.combine)
        mdata = _joined(adatas, tables)
        if tcga is None:
            warn_of_repeated_patients(mdata.obs_names)
        if sheets:
            mdata.obs = join_sheets(sheets, mdata.obs_names, matching)
    note_reading(mdata, found, decisions)
    return mdata


def _check_options(omics: object, choices: Choices, duplicate_features: str | None) -> None:
    if not isinstance(omics, Mapping | str | os.PathLike) or not omics:
        raise TypeError("Name each omic's file, as in read_omics({'mrna': 'rna.csv', 'meth': 'meth.tsv'}).")
    for name in omics if isinstance(omics, Mapping) else ():
        if not isinstance(name, str) or name in ("", ".") or "/" in name:
            raise ValueError(f"{name!r} cannot name an omic. Use text without a '/', such as 'mrna'.")
    if choices.decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {choices.decimal!r}.")
    if duplicate_features not in (None, "mean", "sum"):
        raise InputError(
            Option("duplicate_features"), f" must be 'mean' or 'sum', not {duplicate_features!r}."
        )
    if unknown := choices.verbatim - {*TIDIED}:
        raise InputError(
            Option("verbatim"), f" takes {quoted(TIDIED, most=9)}, not {quoted(sorted(unknown))}."
        )


def _choices(omics: list[str], shared: Choices, options: Mapping[str, PerOmic]) -> dict[str, Choices]:
    given: dict[str, Any] = {option: per_omic(value, omics, option) for option, value in options.items()}
    if unknown := set(given["orientation"].values()) - {None, *ORIENTATIONS}:
        raise ValueError(
            f"Unknown orientation {quoted(unknown)}. The orientations are {quoted(ORIENTATIONS)}."
        )
    return {omic: replace(shared, **{option: given[option][omic] for option in given}) for omic in omics}


def _read_tables(
    paths: Mapping[str, Path], sheets: list[SampleTable], choices: Mapping[str, Choices]
) -> dict[str, OmicTable]:
    """Read each omic, and let the ids of the others settle what its own file leaves open."""
    tables = {name: sources.read_omic(name, path, sheets, choices[name]) for name, path in paths.items()}
    settled = {}
    for name, table in tables.items():
        own, known = choices[name], _ids_beside(name, tables, sheets)
        if table.tentative and table.path.is_file() and has_samples_in_rows(table, known):
            report(table.path, "its rows prove to be samples, so each column is read as a feature.")
            table = sources.read_omic(name, paths[name], sheets, replace(own, orientation=SAMPLES_IN_ROWS))
        settled[name] = shortened(table, known | own.exclude, own)
    for sheet in sheets:
        sheet.face(_ids_beside(None, settled, []))
    return settled


def _ids_of(sheets: list[SampleTable]) -> frozenset[str]:
    return frozenset().union(*(sheet.ids for sheet in sheets))


def _ids_beside(
    omic: str | None, tables: Mapping[str, OmicTable], sheets: list[SampleTable]
) -> frozenset[str]:
    """What may be a sample in any table but that of `omic`."""
    others = [table for name, table in tables.items() if name != omic]
    axes = (
        sample_axis(table, way)
        for table in others
        for way in ORIENTATIONS
        if table.orientation in (None, way)
    )
    return _ids_of(sheets).union(*(ids.tolist() for ids in axes))


def _require_known(tables: Mapping[str, OmicTable], axes: Mapping[str, pd.Index], choices: Choices) -> None:
    """A misspelt name must not pass for applied."""
    samples = {name for omic, table in tables.items() for name in (*axes[omic], *table.excluded)}
    if unknown := sorted(choices.exclude - samples):
        raise InputError(
            Argument("exclude"), f" names {quoted(unknown)}, which no omic has. Spell ids as the files do."
        )
    named = [
        part for t in tables.values() for part in (t.rows, t.rows.index, t.column_notes) if part is not None
    ]
    if unknown := sorted(name for name in choices.annotation if not any(name in part for part in named)):
        raise InputError(Argument("annotation"), f" names {quoted(unknown)}, which no omic's table has.")


def _matching(tcga: str | Sequence[str] | None, match_by: str | None, sheets: list[SampleTable]) -> Matching:
    if tcga is None:
        return Matching() if match_by is None else ByColumn(match_by, sheets)
    if match_by is not None:
        raise InputError("Give either ", Argument("tcga"), " or ", Argument("match_by"), " to match samples.")
    return ByBarcode(list(dict.fromkeys(np.atleast_1d(tcga).tolist())))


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
