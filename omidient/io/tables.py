"""From one table for each omic to a MuData."""

import logging
from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..cohort import Cohort, Omic, PerOmic, checks, per_omic, quoted
from .cells import PathLike
from .h5mu import quiet_mudata, storable_names
from .omic_table import OmicTable, read_omic_table
from .sample_ids import FEATURES_IN_ROWS, ORIENTATIONS, find_orientations, require_one_spelling
from .sample_table import SampleTable

logger = logging.getLogger("omidient.io")


def read_tables(
    omics: Mapping[str, PathLike],
    *,
    samples: PathLike | None = None,
    orientation: PerOmic = None,
    decimal: str | None = None,
) -> MuData:
    """Read one table for each omic, and optionally a clinical table, into a MuData.

    Tables may be CSV or TSV (UTF-8, plain or gzipped) or Excel workbooks. Samples are joined by id, and
    omics need not cover the same samples.

    Parameters
    ----------
    omics
        The file of each omic, by the name that the omic is to have.
    samples
        A table with a row for each sample. The column that holds the ids is found by its values.
    orientation
        `"features-in-rows"` or `"samples-in-rows"`, for all omics or as `{omic: orientation}`.
        By default the samples are on the axis whose ids the tables share.
    decimal
        `"."` or `","`. Needed only where a table's own numbers leave it open, as 1,234 does.

    Returns
    -------
    A MuData with float32 values in each `.X` (NaN where missing), an omic's annotation columns in its
    `.var`, and the clinical columns in `.obs`, with any "/" in their names replaced by "_".
    """
    given = _check_options(omics, orientation, decimal)
    clinical = None if samples is None else SampleTable(samples)
    tables = {name: read_omic_table(path, decimal) for name, path in omics.items()}
    found = find_orientations(tables, given, clinical.possible_ids() if clinical else set())
    adatas = {name: _to_anndata(name, table, found[name]) for name, table in tables.items()}
    ids = {f"omic {name!r}": adata.obs_names for name, adata in adatas.items()}
    require_one_spelling(ids)
    with quiet_mudata():
        mdata = MuData(adatas)
    _require_joined(mdata, tables)
    if clinical:
        column = clinical.ids(mdata.obs_names)
        require_one_spelling({"the omics": mdata.obs_names, str(clinical.path): pd.Index(column)})
        mdata.obs = clinical.annotate(mdata.obs_names, column, decimal)
    return mdata


def _check_options(
    omics: Mapping[str, PathLike], orientation: PerOmic, decimal: str | None
) -> dict[str, str | None]:
    if not isinstance(omics, Mapping) or not omics:
        raise TypeError("Name each omic's file, as in read_tables({'mrna': 'rna.csv', 'meth': 'meth.tsv'}).")
    for name in omics:
        if not isinstance(name, str) or name in ("", ".") or "/" in name:
            raise ValueError(f"{name!r} cannot name an omic. Use text without a '/', such as 'mrna'.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    given = per_omic(orientation, list(omics), "orientation")
    if unknown := set(given.values()) - {None, *ORIENTATIONS}:
        raise ValueError(
            f"Unknown orientation {quoted(unknown)}. The orientations are {quoted(ORIENTATIONS)}."
        )
    return given


def _to_anndata(name: str, table: OmicTable, orientation: str) -> AnnData:
    obs, var, values = (
        storable_names(table.rows, str(table.path)),
        pd.DataFrame(index=table.columns),
        table.values,
    )
    if len(obs.columns):
        logger.info("%s: kept %s as annotation, not as values.", table.path, quoted(obs.columns))
    if orientation == FEATURES_IN_ROWS:
        obs, var, values = var, obs, values.T
    checks.require_unique_samples(name, obs.index)
    checks.require_unique_features(name, var.index)
    checks.require_finite(name, values, obs.index, var.index)
    logger.info("Read %s: %d samples, %d features (%s).", table.path, *values.shape, orientation)
    return AnnData(values, obs=obs, var=var)


def _require_joined(mdata: MuData, tables: Mapping[str, OmicTable]) -> None:
    samples = mdata.obs_names
    for name, table in tables.items():
        if table.corner in samples and table.corner not in mdata.mod[name].obs_names:
            raise ValueError(
                f"{table.path} starts with sample {table.corner!r}, where the name of the id column belongs. "
                "Put the ids in the first column, and give the table a header with a name for every column."
            )
    listed = {
        name: Omic(pd.Index([name]), np.where(samples.isin(adata.obs_names), 0, np.nan)[:, None])
        for name, adata in mdata.mod.items()
    }
    if mismatch := checks.unlinked_omics(Cohort(samples, listed)):
        raise ValueError(mismatch)
