"""Any function of a MuData, such as a fit, an analysis or a plot's table, run for R.

The last cohort stays here as a MuData, so that R sends only the parts of the next that differ.
"""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from mudata import MuData

import omidient as om

from .cohorts import Lists, changes_to, layers_of, set_parts, to_mudata
from .models import kept, revived


@dataclass
class _Held:
    mdata: MuData
    layers: dict[str, str]


_held: _Held | None = None


def _hold(differences: Lists, whole: Callable[[], Lists]) -> _Held:
    global _held
    if _held is None or "omics" in differences:
        _held = None
        cohort = differences if "omics" in differences else whole()
        _held = _Held(to_mudata(cohort), layers_of(cohort))
    else:
        set_parts(_held.mdata, differences)
    return _held


def run(
    name: str, differences: Lists, whole: Callable[[], Lists], options: Lists, progress: Any, parallel: Lists
) -> Lists:
    """Call `omidient.<name>(mdata, **options)`; return its value and the changes that it made."""
    module, _, attribute = f"omidient.{name}".rpartition(".")
    function = getattr(import_module(module), attribute)
    held = _hold(differences, whole)
    if "model" in options:
        options["model"] = revived(options["model"])
        options["model"].progress = progress
    # To a fitted model, None would stand for the layers of its training.
    layer = held.layers if "model" in options else held.layers or None
    offered = {"layer": layer, "progress": progress}
    taken = {key: value for key, value in offered.items() if key in inspect.signature(function).parameters}
    with om.parallel(**parallel) if parallel else nullcontext(), changes_to(held.mdata) as changes:
        value = function(held.mdata, **taken | options)
    return {"value": kept(value) if hasattr(type(value), "annotate") else value, "changes": changes}
