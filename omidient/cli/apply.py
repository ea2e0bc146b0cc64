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
from ..io.choices import SAMPLES_IN_ROWS
from ..io.h5mu import write_h5mu
from ..io.spreadsheet import write_csv
from ..results import Fit, Result
from ..results.notes import orientations
from . import summary
from .analyse import columns
from .folder import MUDATA, REPORT, Record, ResultFolder
from .inputs import Source
from .options import able_to
from .outputs import as_csv, latent_tables
from .settings import arguments

CENTRES = "subtypes_centres.csv"
# Text is slow to write and to open; larger omics are in the .h5mu file alone.
MOST_CSV_VALUES = 50_000_000


def place(
    model_file: Path,
    source: Source,
    settings: Mapping[str, Any],
    folder: ResultFolder,
    survival: str | None,
    *,
    harmonise: bool,
    validate: bool,
    report: bool,
) -> None:
    model = om.load(model_file)
    mdata, use_rep = _read_for(model, source), f"X_{model.key}"
    placing = {"layer": source.selection["layer"], "harmonise": harmonise}
    if settings and not model.supervised_:
        raise ValueError("--set is for predictions, and this model was fitted without an --outcome.")
    model.annotate(mdata, **placing)
    tables, shown = latent_tables(mdata, use_rep), use_rep
    if harmonise:
        tables["harmonised"] = Fit.behind(mdata, use_rep)["harmonised"]
    if found := _subtypes(mdata, model, model_file):
        reference, shown = found
        tables["subtypes"] = om.tl.assign_subtypes(mdata, reference, use_rep=shown)
        tables["subtypes_summary"] = Result.read(mdata, "assign_subtypes", shown)["summary"]
        if validate:
            tables["validation"] = om.tl.validate(
                mdata, reference, use_rep=shown, survival=columns(mdata, survival)
            )
    elif validate:
        raise ValueError(f"--validate needs subtypes, and {model_file} carries none.")
    elif not model.supervised_:
        typer.echo(f"No subtypes are assigned: {model_file} carries none.", err=True)
    if model.supervised_:
        tables["predictions"] = model.predict(
            mdata, **arguments("predict", model.predict, {}, settings, **placing)
        )
        Fit.behind(mdata, use_rep).add_table("predictions", tables["predictions"])
        if getattr(model, "classes_", None):
            tables["class_probabilities"] = model.predict_proba(mdata, **placing)
    for name in ("subtypes", "predictions"):
        if name in tables:
            typer.echo(summary.top_of(tables[name].reset_index(names="sample")))
    if validate:
        typer.echo(summary.top_of(tables["validation"][["subtype", "n_samples", "verdict", "padj"]]))
    page = {REPORT: partial(om.write_report, mdata, use_rep=shown, title="New patients")} if report else {}
    folder.write({**as_csv(tables), **page, MUDATA: partial(write_h5mu, mdata)}, use_rep=use_rep)


def fill(model_file: Path, source: Source, folder: ResultFolder, *, harmonise: bool) -> None:
    model = om.load(model_file)
    if "impute" not in registry.methods()[model.key].can:
        raise ValueError(
            f"{model_file} is of --method {model.key}; only models of {able_to('impute')} impute."
        )
    mdata = _read_for(model, source)
    imputed = model.impute(mdata, layer=source.selection["layer"], harmonise=harmonise)
    read = orientations(mdata) if source.tables or source.study else {}
    files = {"imputed.h5mu": partial(write_h5mu, imputed)}
    for name, adata in imputed.mod.items():
        typer.echo(f"{name}: filled {adata.layers['imputed'].sum():,} of {adata.X.size:,} values.")
        if adata.X.size <= MOST_CSV_VALUES:
            write = partial(_write_omic, adata, read.get(name) == SAMPLES_IN_ROWS)
            files[f"imputed_{name}.csv"] = partial(write, None)
            files |= {f"{end}_{name}.csv": partial(write, end) for end in ("lower", "upper")}
    trust = pd.concat({name: adata.var for name, adata in imputed.mod.items()}, names=["omic", "feature"])
    folder.write({**files, **as_csv({"imputation_by_feature": trust.reset_index()})})


def _read_for(model: Any, source: Source) -> MuData:
    if unknown := [name for name in source.tables if name not in model.features_]:
        raise ValueError(
            f"--omic names {quoted(unknown)}, but the model's omics are {quoted(model.features_, most=20)}."
        )
    return source.read(model.features_)


def _subtypes(mdata: MuData, model: Any, model_file: Path) -> tuple[dict[str, Any], str] | None:
    """The model's subtypes and their latent. Its run's folder also has those that a file leaves out."""
    record, centres, carried = Record(model_file.parent), model_file.with_name(CENTRES), model.subtypes_
    found = (vars(carried), f"X_{model.key}{carried.suffix}") if carried else None
    latents = Fit.behind(mdata, f"X_{model.key}").latents
    if record.vouches_for(model_file) and record.vouches_for(centres) and record.use_rep in latents:
        return (found[0] if found else {}) | {"centres": pd.read_csv(centres)}, str(record.use_rep)
    return found


def _write_omic(adata: AnnData, samples_in_rows: bool, layer: str | None, path: Path) -> None:
    table = adata.to_df(layer) if samples_in_rows else adata.to_df(layer).T
    write_csv(table.reset_index(names="sample" if samples_in_rows else "feature"), path)
