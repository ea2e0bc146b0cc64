"""The work that `demo` and `run` share: fit, report and write."""

import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd
import typer
from mudata import MuData

from .. import tl
from ..cohort import PerOmic, align, quoted
from ..io.h5mu import quiet_mudata, write_h5mu
from ..io.spreadsheet import write_csv
from . import summary
from .folder import DIAGNOSTICS, LATENTS, MODEL, MUDATA, ResultFolder


def fit_and_write(
    mdata: MuData,
    folder: ResultFolder,
    *,
    seed: int,
    steps: int | None,
    device: str,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    scale: PerOmic = None,
) -> None:
    if omics:
        mdata = _covered_by(mdata, omics, layer)
    typer.echo(summary.overlap(align(mdata, omics=omics, layer=layer)))
    length: dict = {} if steps is None else {"n_steps": steps}
    model = tl.omidient(
        mdata,
        omics=omics,
        layer=layer,
        scale=scale,
        device=device,
        progress=sys.stderr.isatty(),
        random_state=seed,
        **length,
    )
    result = mdata.uns["omidient"]
    typer.echo(summary.scales_and_imputation(result["omics"], result["imputation"]))
    tables = {name: result[name] for name in DIAGNOSTICS} | dict(zip(LATENTS, _latents(mdata), strict=True))
    with folder.writing() as paths:
        for name, table in tables.items():
            write_csv(table, paths[f"{name}.csv"])
        model.save(paths[MODEL])
        write_h5mu(mdata, paths[MUDATA])
    typer.echo(f"Results are in {folder.path}")


def _covered_by(mdata: MuData, omics: Sequence[str], layer: PerOmic) -> MuData:
    """Leave out the samples that have none of `omics`: a command has no other way to subset a file."""
    cohort = align(mdata, omics=omics, layer=layer)
    covered = cohort.covered
    if covered.all() or not covered.any():
        return mdata
    typer.echo(f"Left out, being in none of {quoted(omics)}: {quoted(cohort.samples[~covered])}.", err=True)
    with quiet_mudata():
        return mdata[covered].copy()


def _latents(mdata: MuData) -> list[pd.DataFrame]:
    """Return the joint, the shared and all the omic-specific latents, with the sample ids as a column."""
    dimensions = mdata.uns["omidient"]["dimensions"]
    joint, shared, *specific = (
        pd.DataFrame(np.asarray(mdata.obsm[key]), mdata.obs_names, names.tolist())
        for key, names in dimensions.groupby("key", sort=False)["dimension"]
    )
    return [table.reset_index(names="sample") for table in (joint, shared, pd.concat(specific, axis=1))]
