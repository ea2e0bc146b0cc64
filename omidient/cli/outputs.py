"""The files that stand for a MuData's results."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from mudata import MuData

import omidient as om

from ..io.h5mu import write_h5mu
from ..io.spreadsheet import write_csv
from ..results import Result
from ..results.findings import Findings
from ..results.inputs import SAMPLES, unchanging
from ..results.latent import arrays_of_fit, describe
from ..results.result import usual_key
from ..wording import message_of
from .folder import MUDATA, REPORT, Writers

Tables = dict[str, pd.DataFrame]


def as_csv(tables: Tables) -> Writers:
    return {f"{name}.csv": partial(_write_table, table) for name, table in tables.items()}


def result_files(mdata: MuData, use_rep: str, *, report: bool) -> Writers:
    """All that is current of what `mdata` holds about one latent, and `mdata` itself."""
    with unchanging(mdata):
        findings = Findings(mdata, use_rep)
        changed = findings.fit.changed
    tables = latent_tables(mdata, use_rep)
    if changed in ([], [SAMPLES]):
        tables |= {name: table for name, table in findings.fit.tables.items() if name != "shortfall"}
        if by_omic := findings.fit.feature_tables:
            tables["features"] = pd.concat(by_omic, names=["omic", "feature"]).reset_index()
    else:
        findings.outdated[findings.fit.key] = findings.fit.outdated(changed)
    for result in findings.current.values():
        tables |= result_tables(result)
    for error in findings.outdated.values():
        logging.getLogger("omidient").warning(message_of(error))
    page = {REPORT: partial(om.write_report, mdata, use_rep=use_rep)} if report else {}
    return {**as_csv(tables), **page, MUDATA: partial(write_h5mu, mdata)}


def result_tables(result: Result) -> Tables:
    """Its tables and the columns that it wrote, named by the analysis and by any key of its own."""
    name = result.method.removeprefix("assign_")
    name += "" if result.key == usual_key(result.method, result.use_rep) else f"_{result.key}"
    tables = {f"{name}_{part}": table for part, table in result.tables.items()}
    if columns := list(result.columns):
        headings = ["subtype", "confidence"] if name.startswith("subtypes") else columns
        return tables | {name: result.mdata.obs[columns].set_axis(headings, axis=1)}
    return dict.fromkeys([name], *tables.values()) if len(tables) == 1 else tables


def latent_tables(mdata: MuData, use_rep: str) -> Tables:
    """The latents, with a row for each sample."""
    blocks: dict[str, list[pd.DataFrame]] = {}
    for key in arrays_of_fit(mdata, use_rep):
        dimensions = describe(mdata, key)
        part = "specific" if dimensions["omic"].any() else "shared"
        latent = pd.DataFrame(np.asarray(mdata.obsm[key]), mdata.obs_names, dimensions["dimension"].tolist())
        blocks.setdefault("latents" if key == use_rep else f"latents_{part}", []).append(latent)
    return {name: pd.concat(parts, axis=1) for name, parts in blocks.items()}


def _write_table(table: pd.DataFrame, path: Path) -> None:
    numbered = pd.api.types.is_integer_dtype(table.index)
    write_csv(table if numbered else table.reset_index(names="sample"), path)
