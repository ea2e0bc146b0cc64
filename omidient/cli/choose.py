"""Choosing among a method's options, and among methods."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import typer

import omidient as om

from .. import registry
from ..io.sample_table import SampleTable
from ..results import Result
from . import summary
from .analyse import columns
from .fit import covered
from .folder import ResultFolder
from .inputs import Source
from .outputs import as_csv, result_tables
from .settings import arguments, settable


def search_options(
    source: Source, method: str, settings: Mapping[str, Any], seed: int, folder: ResultFolder
) -> None:
    name, context = str(registry.methods()[method].search), _context(source, seed)
    verb = registry.analyses()[name].function
    if "model" in inspect.signature(verb).parameters:
        # What the search does not vary goes to the model that it starts from.
        fixed = {name: value for name, value in settings.items() if name not in settable(verb)}
        settings = {name: value for name, value in settings.items() if name not in fixed}
        context["model"] = _model(method, fixed, context)
    options = arguments("search", verb, {}, settings, method=method, key_added=None, **context)
    table = verb(mdata := covered(source.read(), source.selection), **options)
    best = Result.read(mdata, name, "").params["best"]
    chosen = "".join(f" --set {option}={value}" for option, value in best.items())
    typer.echo(summary.top_of(table))
    typer.echo(f"To run the best, add this to the options that were fixed: --method {method}{chosen}")
    folder.write(as_csv({"search": table}))


def compare_methods(
    source: Source,
    methods: list[str],
    others: Mapping[str, Path | str],
    labels: str | None,
    settings: Mapping[str, Any],
    seed: int,
    folder: ResultFolder,
) -> None:
    """A setting such as METHOD.n_components goes to that method."""
    context = _context(source, seed)
    methods = methods or registry.unsupervised_methods()
    by_method = {
        name: value for name, value in settings.items() if name in methods and isinstance(value, dict)
    }
    models = {name: _model(name, by_method.get(name, {}), context | {"progress": False}) for name in methods}
    own = {name: value for name, value in settings.items() if name not in by_method}
    mdata = covered(source.read(), source.selection)
    if taken := others.keys() & models.keys():
        raise ValueError(f"{taken.pop()!r} names a method. Give --other another name.")
    outside = {name: _by_sample(at) if isinstance(at, Path) else at for name, at in others.items()}
    flags = {"methods": models | outside, "labels": columns(mdata, labels) or None}
    options = arguments(
        "compare", om.tl.compare, flags, own, **context | dict.fromkeys([*source.selection, "key_added"])
    )
    typer.echo(summary.top_of(om.tl.compare(mdata, **options)))
    folder.write(as_csv(result_tables(Result.read(mdata, "compare", ""))))


def _by_sample(path: Path) -> pd.DataFrame:
    """A table with the sample ids in its first column."""
    table = SampleTable(path)
    return table.typed(table.cells.iloc[:, 1:]).set_axis(table.cells.iloc[:, 0].tolist())


def _context(source: Source, seed: int) -> dict[str, Any]:
    return {**source.selection, "random_state": seed}


def _model(method: str, settings: Mapping[str, Any], context: Mapping[str, Any]) -> Any:
    model_type = registry.methods()[method].model_type
    return model_type(**arguments(f"--method {method}", model_type, {}, settings, **context)).resolved()
