"""Batch correction, with R's own limma called back."""

from contextvars import copy_context
from typing import Any

from ...analyses.batch.design import Limma
from ...analyses.batch.limma import in_use
from ...analyses.batch.verb import remove_batch_effect
from ...cohort import PerOmic
from .cohorts import Lists, changes_to, layers_of, to_mudata


def correct_latents(cohort: Lists, keys: list[str], design: Lists, limma: Limma) -> Lists:
    mdata = to_mudata(cohort)
    with changes_to(mdata) as changes:
        for key in keys:
            _with(limma, mdata, use_rep=key, **design)
    return changes


def correct_omics(cohort: Lists, design: Lists, scale: PerOmic, limma: Limma) -> Lists:
    mdata = to_mudata(cohort)
    with changes_to(mdata) as changes:
        _with(limma, mdata, layer=layers_of(cohort), scale=scale, **design)
    assays = {name: adata.layers["corrected"].T for name, adata in mdata.mod.items()}
    return {"assays": assays, "entry": changes["metadata"]["corrected"]}


def _with(limma: Limma, *arguments: Any, **options: Any) -> None:
    context = copy_context()
    context.run(in_use.set, limma)
    context.run(remove_batch_effect, *arguments, **options)
