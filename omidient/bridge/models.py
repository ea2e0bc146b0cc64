"""Fitting and using a model that R keeps as the bytes of its file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mudata import MuData

import omidient as om

from ..models.progress import Progress
from .cohorts import Lists, latent_of, layers_of, omic_of, to_mudata


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "model")


def _revived(model: bytearray) -> Any:
    with _scratch_file() as path:
        path.write_bytes(model)
        return om.load(path)


def _results(mdata: MuData) -> Lists:
    keys = mdata.uns["omidient"]["dimensions"]["key"].unique()
    return {"latents": {key: latent_of(mdata, key) for key in keys}, "metadata": mdata.uns}


def fit(cohort: Lists, options: Lists, progress: Progress) -> Lists:
    mdata = to_mudata(cohort)
    model = om.tl.omidient(mdata, layer=layers_of(cohort) or None, progress=progress, **options)
    with _scratch_file() as path:
        model.save(path)
        return {"model": path.read_bytes(), "results": _results(mdata)}


def annotate(model: bytearray, cohort: Lists) -> Lists:
    mdata = to_mudata(cohort)
    _revived(model).annotate(mdata, layer=layers_of(cohort))
    return _results(mdata)


def impute(model: bytearray, cohort: Lists) -> Lists:
    filled = _revived(model).impute(to_mudata(cohort), layer=layers_of(cohort))
    return {name: omic_of(adata) for name, adata in filled.mod.items()}


def write(model: bytearray, path: str, overwrite: bool) -> None:
    with om.io.atomic_write(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(model)


def read(path: str) -> Lists:
    model = om.load(path)
    if not isinstance(model, om.Omidient):
        raise TypeError(f"{path} holds a model of the method {type(model).__name__}, not of Omidient.")
    layers = model.layer if isinstance(model.layer, dict) else dict.fromkeys(model.features_, model.layer)
    assays = {name: layers.get(name) or "X" for name in model.features_}
    return {"model": Path(path).read_bytes(), "assays": assays}
