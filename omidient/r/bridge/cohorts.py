"""MuData to and from a cohort, the plain lists that `r_wrapper/R/cohort.R` describes."""

import operator
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import mudata
import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

import omidient as om

from ...cohort import checks, quoted
from ...io.choices import SAMPLES_IN_ROWS
from ...io.h5mu import read_h5mu, storable_names, write_h5mu
from ...io.matching import Matching
from ...io.omic_table import OmicTable
from ...io.sample_ids import find_orientations, require_one_spelling
from ...results.inputs import SAMPLES, unchanging
from ...results.latent import describe, read_latent
from ...results.records import Record, all_records
from .spelling import R
from .wire import Reference, listed

Lists = dict[str, Any]
# The entry of uns in which other converters, too, name the assay that became .X.
X_NAME = "X_name"


def tables_left_alone() -> AbstractContextManager:
    """Otherwise mudata 0.3 reorders `obs`, pulls the omics' columns into it and drops namesakes."""
    return mudata.set_options(pull_on_update=False) if hasattr(mudata, "set_options") else nullcontext()


def to_mudata(cohort: Lists) -> MuData:
    omics = {name: _to_anndata(omic) for name, omic in cohort["omics"].items()}
    patients = cohort["patients"]
    # The columns come afterwards, since MuData would change their types.
    mdata = MuData(omics, obs=patients[[]])
    if not mdata.obs_names.equals(patients.index):
        raise ValueError(
            f"Patients {quoted(patients.index.difference(mdata.obs_names))} are in no omic. Leave them out."
        )
    set_parts(mdata, cohort)
    return mdata


def set_parts(mdata: MuData, parts: Lists) -> None:
    """Replace whatever `parts` holds of a cohort, other than the omics."""
    if "patients" in parts:
        mdata.obs = parts["patients"]
    if "metadata" in parts:
        mdata.uns = parts["metadata"] or {}
    if "latents" in parts:
        for key in _arrays(mdata):
            del mdata.obsm[key]
        mdata.obsm.update({key: latent["values"] for key, latent in (parts["latents"] or {}).items()})
    if "loadings" in parts:
        for name, adata in mdata.mod.items():
            tables = (parts["loadings"] or {}).get(name, {})
            adata.varm = {key: table.set_axis(adata.var_names) for key, table in tables.items()}


@contextmanager
def changes_to(mdata: MuData) -> Iterator[Lists]:
    """Yield what will hold the new and replaced items of each part, and None for each removed one."""
    patients, arrays, entries, loadings = mdata.obs.copy(), _arrays(mdata), dict(mdata.uns), _loadings(mdata)
    changes: Lists = {}
    yield changes
    changes["patients"] = _differences(dict(patients.items()), dict(mdata.obs.items()), pd.Series.equals)
    changes["latents"] = {
        key: None if array is None else latent_of(mdata, key)
        for key, array in _differences(arrays, _arrays(mdata)).items()
    }
    changes["metadata"] = _differences(entries, mdata.uns)
    if changes["metadata"] or changes["patients"]:
        changes["outdated"] = dict.fromkeys(changes["metadata"]) | outdated(mdata)
    changes["loadings"] = {
        name: {key: table.reset_index(drop=True) for key, table in tables.items()}
        for name, tables in _loadings(mdata).items()
        if _differences(loadings[name], tables)
    }


def outdated(mdata: MuData) -> dict[str, str | None]:
    """Why each record is out of date, or None. R keeps this, and so reads results without Python."""
    with unchanging(mdata):
        return {record.key: _why_outdated(record) for record in all_records(mdata)}


def _why_outdated(record: Record) -> str | None:
    changed = record.changed
    # Some of a fit's samples still have their fit.
    if changed and not (changed == [SAMPLES] and "dimensions" in record):
        return R().spell(record.outdated(changed))
    return None


def vouch(mdata: MuData) -> None:
    for record in all_records(mdata):
        record.vouch()


def set_patients(mdata: MuData, patients: pd.DataFrame) -> None:
    vouch(mdata)
    mdata.obs = patients


def _differences(old: Lists, new: Lists, same: Callable[[Any, Any], bool] = operator.is_) -> Lists:
    changed = {key: item for key, item in new.items() if key not in old or not same(old[key], item)}
    return changed | dict.fromkeys(old.keys() - new.keys())


def _arrays(mdata: MuData) -> Lists:
    return {key: array for key, array in mdata.obsm.items() if key not in mdata.mod}


def _loadings(mdata: MuData) -> Lists:
    return {name: dict(adata.varm) for name, adata in mdata.mod.items()}


def _to_anndata(omic: Lists) -> AnnData:
    layers = {name: matrix.T for name, matrix in omic["assays"].items()}
    obs, var = (
        omic.get(table, pd.DataFrame()).reindex(range(len(ids))).set_axis(ids)
        for table, ids in (("colData", listed(omic["patients"])), ("rowData", listed(omic["features"])))
    )
    main = layers.pop(omic["main"], None)
    return AnnData(main, obs=obs, var=var, layers=layers, uns={X_NAME: omic["main"]})


def layers_of(cohort: Lists) -> dict[str, str]:
    """Where the one assay of each omic is in the MuData, unless it is .X."""
    omics = cohort["omics"].items()
    return {name: assay for name, omic in omics for assay in omic["assays"] if assay != omic["main"]}


def from_mudata(mdata: MuData) -> Lists:
    checks.require_mudata(mdata)
    checks.require_unique_samples("obs", mdata.obs_names)
    arrays = _arrays(mdata)
    latents = [key for key in arrays if _is_latent(mdata.obsm[key])]
    return {
        "patients": mdata.obs,
        "omics": {name: omic_of(adata) for name, adata in mdata.mod.items()},
        "latents": {key: latent_of(mdata, key) for key in latents},
        "metadata": mdata.uns,
        "leftOut": [f"obsm/{key}" for key in arrays if key not in latents] + list(_other_slots(mdata)),
    }


def omic_of(adata: Any) -> Lists:
    main = str(adata.uns.get(X_NAME, "X"))
    layers = {name: layer for name, layer in adata.layers.items() if name is not None}
    if adata.X is not None:
        while main in layers:
            main += "_"
        layers = {main: adata.X, **layers}
    return {
        "assays": {name: layer[:].T if adata.isbacked else layer.T for name, layer in layers.items()},
        "main": main,
        "patients": adata.obs_names,
        "features": adata.var_names,
        "colData": adata.obs.reset_index(drop=True),
        "rowData": adata.var.reset_index(drop=True),
    }


def latent_of(mdata: MuData, key: str) -> Lists:
    dimensions = describe(mdata, key)
    latent = {"values": np.asarray(mdata.obsm[key]).reshape(mdata.n_obs, -1), "dimensions": dimensions}
    if dimensions["group"].any():
        latent["logRatios"] = read_latent(mdata, key).unconstrained()
    return latent


def _is_latent(array: Any) -> bool:
    return isinstance(array, np.ndarray | pd.DataFrame) and np.asarray(array).dtype.kind in "biuf"


def _other_slots(mdata: MuData) -> Iterator[str]:
    for slot in ("obsp", "varm", "varp"):
        yield from (f"{slot}/{key}" for key in getattr(mdata, slot) if key not in mdata.mod)
    for name, adata in mdata.mod.items():
        for slot in ("obsm", "obsp", "varm", "varp", "uns"):
            yield from (f"{name}/{slot}/{key}" for key in getattr(adata, slot) if key != X_NAME)
        if adata.raw is not None:
            yield f"{name}/raw"


def _storable(cohort: Lists) -> MuData:
    """A MuData that can be written to a file."""
    cohort["patients"] = storable_names(cohort["patients"], "colData")
    names = [*cohort["omics"], *cohort.get("metadata", ())]
    for name, omic in cohort["omics"].items():
        names += omic["assays"]
        for table in ("colData", "rowData"):
            omic[table] = storable_names(omic[table], f"{table} of {name!r}")
    if slashed := [name for name in names if "/" in name]:
        raise ValueError(f"An .h5mu file cannot hold a '/' in the name {quoted(slashed)}. Rename it.")
    return to_mudata(cohort)


def export(cohort: Lists) -> Reference:
    return Reference(_storable(cohort))


def write(cohort: Lists, path: str, overwrite: bool) -> None:
    with om.io.atomic_write(path, overwrite=overwrite) as scratch:
        write_h5mu(_storable(cohort), scratch)


def read(path: str) -> Lists:
    return from_mudata(read_h5mu(path))


def read_omics(**options: Any) -> Lists:
    return from_mudata(om.read_omics(**options))


def bundled(name: str) -> Lists:
    return from_mudata(getattr(om.datasets, name)())


def check_list(rows: Lists, columns: Lists, bare: Lists) -> None:
    """With no sampleMap, column names alone join the omics: refuse what would join them wrongly."""
    ids = {name: pd.Index(listed(names)) for name, names in columns.items()}
    tables = {
        name: OmicTable(Path(name), "", pd.DataFrame(index=listed(rows[name])), ids[name], np.empty(0))
        for name in ids
    }
    found: dict[str, str] = {}
    # Where the ids leave it open, R's convention decides: patients are columns.
    with suppress(ValueError):
        found = find_orientations(tables, dict.fromkeys(ids), set(), Matching())
    if turned := [name for name, way in found.items() if way == SAMPLES_IN_ROWS and bare[name]]:
        raise ValueError(
            f"Omic {quoted(turned)} seems to have its patients in rows: its columns are "
            f"{quoted(ids[turned[0]], most=3)}. Transpose it with t(). If those are the patients, give each "
            "the same id in every omic."
        )
    require_one_spelling({f"omic {name!r}": names for name, names in ids.items()})
