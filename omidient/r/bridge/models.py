"""Using a model that R keeps as the bytes of its file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mudata import MuData

import omidient as om

from ...models.transfer.subtypes import copy_with_subtypes
from ...wording import unannounced
from .cohorts import Lists, changes_to, from_mudata, layers_of, to_mudata


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "model")


def revived(model: bytearray) -> Any:
    with _scratch_file() as path:
        path.write_bytes(model)
        return om.load(path)


def kept(model: Any) -> Lists:
    """The model as R keeps it."""
    # What `save` says of its file would puzzle a user who has asked for none.
    with _scratch_file() as path, unannounced():
        model.save(path)
        return {"model": path.read_bytes(), **_about(model)}


def _about(model: Any) -> Lists:
    return {
        "method": model.key,
        "blocks": model.dimensions_["block"].drop_duplicates().astype(str),
        "supervised": model.supervised_,
    }


def annotate(model: bytearray, cohort: Lists, harmonise: bool) -> Lists:
    mdata = to_mudata(cohort)
    with changes_to(mdata) as changes:
        revived(model).annotate(mdata, layer=layers_of(cohort), harmonise=harmonise)
    return changes


def apply(model: bytearray, name: str, cohort: Lists, options: Lists) -> Any:
    """Call the model's method `name`, such as `predict`, on new patients."""
    loaded = revived(model)
    if not hasattr(loaded, name):
        raise TypeError(f"A model of the method {type(loaded).__name__} cannot {name}.")
    value = getattr(loaded, name)(to_mudata(cohort), layer=layers_of(cohort), **options)
    return from_mudata(value) if isinstance(value, MuData) else value


def write(
    model: bytearray,
    path: str,
    overwrite: bool,
    cohort: Lists | None = None,
    use_rep: str = "",
    key: str | None = None,
) -> None:
    """With the subtypes that `cohort` has, if any."""
    with om.io.atomic_write(path, overwrite=overwrite) as scratch, _scratch_file() as source:
        (source if cohort else scratch).write_bytes(model)
        if cohort:
            copy_with_subtypes(source, to_mudata(cohort), use_rep, scratch, key)


def carried_subtypes(model: bytearray) -> Lists | None:
    carried = revived(model).subtypes_
    return carried and {"suffix": carried.suffix, "centres": carried.centres, "markers": carried.markers}


def read(path: str) -> Lists:
    model = om.load(path)
    layers = model.layer if isinstance(model.layer, dict) else dict.fromkeys(model.features_, model.layer)
    assays = {name: layers.get(name) or "X" for name in model.features_}
    return {"model": Path(path).read_bytes(), "assays": assays, **_about(model)}
