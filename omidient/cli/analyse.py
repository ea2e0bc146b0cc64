"""The analyses of a latent: all that apply, or one by name."""

from pathlib import Path
from typing import Any

import numpy as np
import typer
from mudata import MuData

import omidient as om

from .. import registry
from ..analyses.standard import checked_questions
from ..cohort import as_names, read_outcome
from ..results import DEFAULT_LATENT, subtype_column
from ..results.findings import Findings
from ..results.latent import describe
from ..results.result import usual_key
from . import summary
from .folder import Record
from .inputs import read_mudata
from .options import Questions
from .settings import arguments, settable


def columns(mdata: MuData, given: str | list[str] | None) -> list[str]:
    """Spell out options that list columns; a column's own name may hold a comma."""
    return [name for text in as_names(given) for name in ([text] if text in mdata.obs else text.split(","))]


def checked(mdata: MuData, questions: Questions, *, alone: bool = False) -> dict[str, Any]:
    """The arguments of `om.tl.analyse`: checked, and with gene sets loaded, before a fit is spent on them."""
    if questions.survival and len(columns(mdata, questions.survival)) != 2:
        raise ValueError("--survival takes two columns, as in --survival OS_MONTHS,OS_STATUS")
    if questions.gene_omic and not questions.gene_sets:
        raise ValueError("--gene-omic is for enrichment, so it needs --gene-sets.")
    given = vars(questions).copy()
    given["covariates"] = given.pop("covariate")
    given |= {name: columns(mdata, given[name]) or None for name in ("clinical", "survival", "covariates")}
    if given["survival"]:
        read_outcome(mdata, given["survival"])
    return given | {"gene_sets": checked_questions(mdata, **given, alone=alone).get("gene_sets")}


def ask_all(mdata: MuData, model: Any, use_rep: str, questions: dict[str, Any], seed: int) -> None:
    om.tl.analyse(mdata, model, use_rep=use_rep, random_state=seed, **questions)
    typer.echo(summary.of_analyses(Findings(mdata, use_rep)))


def open_latent(cohort: Path, model_file: Path | None, use_rep: str | None) -> tuple[MuData, str]:
    """Read a cohort, and make sure that it has the latent and that the model is the one behind it."""
    mdata = read_mudata(cohort)
    if model_file and not (model_file.parent == cohort.parent and _same_run(model_file, cohort)):
        model = om.load(model_file)
        if (joint := f"X_{model.key}") not in mdata.obsm:
            model.annotate(mdata)
        elif not _alike(model.transform(mdata), np.asarray(mdata.obsm[joint])):
            raise ValueError(f"{model_file} is not the model that wrote {joint!r} in {cohort}.")
        use_rep = use_rep or joint
    use_rep = use_rep or next(
        (f"X_{key}" for key in registry.methods() if f"X_{key}" in mdata.obsm), DEFAULT_LATENT
    )
    describe(mdata, use_rep)
    return mdata, use_rep


def _alike(latent: np.ndarray, stored: np.ndarray) -> bool:
    return latent.shape == stored.shape and np.allclose(latent, stored, atol=1e-3)


def _same_run(model_file: Path, cohort: Path) -> bool:
    record = Record(cohort.parent)
    return record.vouches_for(model_file) and record.vouches_for(cohort)


def ask(
    mdata: MuData,
    analysis: str | None,
    questions: Questions,
    settings: dict[str, Any],
    *,
    model_file: Path | None,
    use_rep: str,
    seed: int,
) -> None:
    asked = checked(mdata, questions, alone=bool(analysis))
    if not analysis:
        ask_all(mdata, om.load(model_file) if model_file else None, use_rep, asked, seed)
    elif analysis != "report":
        entry = registry.analyses()[analysis.replace("-", "_")]
        if entry.needs_model and not model_file:
            raise ValueError(f"{analysis} needs the model behind {use_rep!r}. Give it with --model FILE.")
        # Loading a model may load torch, which most analyses do without.
        model = om.load(model_file) if model_file and entry.needs_model else None
        usual = {"key_added": usual_key(entry.result, use_rep), "groupby": subtype_column(use_rep)}
        if usual["groupby"] not in mdata.obs or "statistics" in settings:
            del usual["groupby"]
        settings = {
            name: value for name, value in usual.items() if name in settable(entry.function)
        } | settings
        context = {"model": model, "use_rep": use_rep, "random_state": seed}
        flags = checked_questions(mdata, **asked, alone=True)
        options = arguments(analysis, entry.function, flags, settings, **context)
        typer.echo(summary.top_of(entry.function(mdata, **options)))
