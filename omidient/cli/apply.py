"""A saved model on new patients."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import typer
from anndata import AnnData
from mudata import MuData

import omidient as om

from .. import registry
from ..cohort import quoted
from ..io.h5mu import write_h5mu
from ..io.sample_ids import SAMPLES_IN_ROWS
from ..io.spreadsheet import write_csv
from ..results import Fit
from ..results.notes import orientations
from . import summary
from .folder import MUDATA, Record, ResultFolder
from .inputs import Source
from .options import able_to
from .outputs import as_csv, latent_tables
from .settings import arguments

CENTRES = "subtypes_centres.csv"
# Text is slow to write and to open; larger omics are in the .h5mu file alone.
MOST_CSV_VALUES = 50_000_000


def place(model_file: Path, source: Source, settings: Mapping[str, Any], folder: ResultFolder) -> None:
    model = om.load(model_file)
    mdata, layer, use_rep = _read_for(model, source), source.selection["layer"], f"X_{model.key}"
    predicts = model.supervised_
    if settings and not predicts:
        raise ValueError("--set is for predictions, and this model was fitted without an --outcome.")
    model.annotate(mdata, layer=layer)
    tables = latent_tables(mdata, use_rep)
    if (subtypes := _subtypes(mdata, model_file, use_rep)) is not None:
        tables["subtypes"] = subtypes
    elif not predicts:
        typer.echo(f"No subtypes are assigned: that needs the {CENTRES} of this model's run.", err=True)
    if predicts:
        tables["predictions"] = model.predict(
            mdata, **arguments("predict", model.predict, {}, settings, layer=layer)
        )
        Fit.behind(mdata, use_rep).add_table("predictions", tables["predictions"])
    for name in ("subtypes", "predictions"):
        if name in tables:
            typer.echo(summary.top_of(tables[name].reset_index(names="sample")))
    folder.write({**as_csv(tables), MUDATA: partial(write_h5mu, mdata)}, use_rep=use_rep)


def fill(model_file: Path, source: Source, folder: ResultFolder) -> None:
    model = om.load(model_file)
    if "impute" not in registry.methods()[model.key].can:
        raise ValueError(
            f"{model_file} is of --method {model.key}; only models of {able_to('impute')} impute."
        )
    mdata = _read_for(model, source)
    imputed = model.impute(mdata, layer=source.selection["layer"])
    read = orientations(mdata) if source.tables else {}
    files = {"imputed.h5mu": partial(write_h5mu, imputed)}
    for name, adata in imputed.mod.items():
        typer.echo(f"{name}: filled {adata.layers['imputed'].sum():,} of {adata.X.size:,} values.")
        if adata.X.size <= MOST_CSV_VALUES:
            files[f"imputed_{name}.csv"] = partial(_write_omic, adata, read.get(name) == SAMPLES_IN_ROWS)
    trust = pd.concat({name: adata.var for name, adata in imputed.mod.items()}, names=["omic", "feature"])
    folder.write({**files, **as_csv({"imputation_by_feature": trust.reset_index()})})


def _read_for(model: Any, source: Source) -> MuData:
    if unknown := [name for name in source.tables if name not in model.features_]:
        raise ValueError(
            f"--omic names {quoted(unknown)}, but the model's omics are {quoted(model.features_, most=20)}."
        )
    return source.read(model.features_)


def _subtypes(mdata: MuData, model_file: Path, use_rep: str) -> pd.DataFrame | None:
    """Assign the subtypes that were found in the model's own run, whose folder holds their centres."""
    record, centres = Record(model_file.parent), model_file.with_name(CENTRES)
    latents = Fit.behind(mdata, use_rep).latents
    if not (record.vouches_for(model_file) and record.vouches_for(centres) and record.use_rep in latents):
        return None
    return om.tl.assign_subtypes(mdata, pd.read_csv(centres), use_rep=str(record.use_rep))


def _write_omic(adata: AnnData, samples_in_rows: bool, path: Path) -> None:
    table = adata.to_df() if samples_in_rows else adata.to_df().T
    write_csv(table.reset_index(names="sample" if samples_in_rows else "feature"), path)
