"""Batch correction, with R's own limma called back."""

import logging
from contextvars import copy_context
from typing import Any

from mudata import MuData

from ...analyses.batch.design import Limma
from ...analyses.batch.limma import in_use
from ...analyses.batch.verb import remove_batch_effect
from ...cohort import PerOmic
from ...results import Fit, Result
from ...results.latent import describe
from ...results.records import drop
from ...wording import Message, Verb
from .cohorts import Lists, changes_to, layers_of, to_mudata


def correct_latents(cohort: Lists, keys: list[str], design: Lists, limma: Limma) -> Lists:
    mdata = to_mudata(cohort)
    with changes_to(mdata) as changes:
        for key in keys:
            # In R the corrected latent stands in for the original, so it goes by the same names.
            corrected = f"{key}_corrected"
            dimensions = describe(mdata, corrected if corrected in mdata.obsm else key).assign(key=corrected)
            _with(limma, mdata, use_rep=key, **design)
            Fit.behind(mdata, corrected).add_table("dimensions", dimensions)
            _drop_subtypes(mdata, key, corrected)
    return changes


def _drop_subtypes(mdata: MuData, original: str, corrected: str) -> None:
    """Those of the original would stay among the columns, beside a latent that no longer has them."""
    subtypes = Result.find(mdata, "subtypes", original)
    design = {what.name for what in Fit.behind(mdata, corrected).inputs}
    if subtypes and design.isdisjoint(subtypes.columns):
        drop(subtypes)
        logging.getLogger("omidient").info(
            Message("The subtypes from before the correction are removed. Run ", Verb("subtypes"), " again.")
        )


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
