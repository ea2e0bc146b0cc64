"""Batch correction, with R's own limma called back."""

from ..batch import Limma, correct
from ..cohort import PerOmic
from .cohorts import Lists, latent_of, layers_of, to_mudata


def correct_latents(cohort: Lists, keys: list[str], design: Lists, limma: Limma) -> Lists:
    mdata = to_mudata(cohort)
    added = [f"{key}_corrected" for key in keys]
    for key, key_added in zip(keys, added, strict=True):
        correct(mdata, limma=limma, use_rep=key, key_added=key_added, **design)
    return {
        "latents": {key: latent_of(mdata, key) for key in added},
        "metadata": {key: mdata.uns[key] for key in added},
    }


def correct_omics(cohort: Lists, design: Lists, scale: PerOmic, limma: Limma) -> Lists:
    mdata = to_mudata(cohort)
    correct(mdata, limma=limma, layer=layers_of(cohort), scale=scale, key_added="corrected", **design)
    assays = {name: adata.layers["corrected"].T for name, adata in mdata.mod.items()}
    return {"assays": assays, "entry": mdata.uns["corrected"]}
