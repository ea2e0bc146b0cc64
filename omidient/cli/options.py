"""The options that several commands share, in groups."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import registry
from .console import plain_messages

Repeated = list[str] | None


def one_of(what: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise ValueError(f"Unknown {what} {name!r}. Choose from {', '.join(known)}.")
    return name


def analyses() -> list[str]:
    """What `analyse` can run by name."""
    known = registry.analyses().values()
    return [*(e.name.replace("_", "-") for e in known if e.namespace and e.own_command is None), "report"]


def searchable() -> list[str]:
    return [name for name, method in registry.methods().items() if method.search]


def able_to(skill: str) -> str:
    return " or ".join(name for name, method in registry.methods().items() if skill in method.can)


def option(metavar: str, description: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, **limits)


Out = Annotated[Path, option("FOLDER", "Folder for the results; created if need be.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in that folder.")]
NoReport = Annotated[bool, typer.Option("--no-report", help="Write no report, which is quicker.")]
Harmonise = Annotated[bool, typer.Option("--harmonise", help="For another study or platform.")]
Seed = Annotated[int, option("N", "Seed of every random choice.", min=0, max=2**32 - 1)]
Settings = Annotated[
    Repeated, option("NAME=VALUE", "Any other option; repeat it. `omidient options` lists them.", "--set")
]
Saved = Annotated[Path, typer.Argument(metavar="MODEL", help="A run's folder, or a model file.")]


@dataclass
class Data:
    """Where a cohort comes from."""

    cohort: Annotated[
        Path | None,
        typer.Argument(
            metavar="COHORT", help="An .h5mu file, .zarr store, or cBioPortal or GDC folder; or give --omic."
        ),
    ] = None
    layer: Annotated[Repeated, option("[OMIC=]LAYER", "The layer of COHORT to read. Default: .X.")] = None
    omic: Annotated[
        Repeated, option("NAME=FILE", "An omic's table, or its folder of samples; repeat it.")
    ] = None
    samples: Annotated[list[Path] | None, option("FILE", "A clinical table; may be repeated.")] = None
    tcga: Annotated[
        str | None, option("TYPES", "Match TCGA barcodes, and keep these sample types: 01 is primary tumour.")
    ] = None
    match_by: Annotated[
        str | None, option("COLUMN", "The clinical column of patients, where each omic has its own ids.")
    ] = None
    exclude: Annotated[Repeated, option("ID", "A sample of the tables to leave out; repeat it.")] = None
    orientation: Annotated[
        Repeated, option("[OMIC=]WAY", "features-in-rows or samples-in-rows. Default: told from the ids.")
    ] = None
    decimal: Annotated[str | None, option("MARK", "'.' or ',', where the numbers leave it open.")] = None
    duplicate_features: Annotated[
        str | None, option("HOW", "mean or sum, to combine features of the same name.")
    ] = None
    measure: Annotated[Repeated, option("[OMIC=]NAME", "Which of several measures to read, such as TPM.")] = (
        None
    )
    feature_column: Annotated[Repeated, option("[OMIC=]COLUMN", "The column that names the features.")] = None
    sample_column: Annotated[Repeated, option("[OMIC=]COLUMN", "The column that names the samples.")] = None
    annotation: Annotated[
        Repeated, option("NAME", "A column or row that holds no measurements; repeat it.")
    ] = None
    verbatim: Annotated[Repeated, option("WHAT", "What not to tidy, such as decoys or zeros; repeat it.")] = (
        None
    )


@dataclass
class Omics:
    """Which omics a fit sees, and how it reads them."""

    only: Annotated[Repeated, option("OMIC", "Use just these omics; repeat it. Default: all.")] = None
    scale: Annotated[
        Repeated,
        option("[OMIC=]SCALE", "linear, log, counts, proportion or binary. Default: told from the values."),
    ] = None
    missing: Annotated[
        Repeated,
        option("[OMIC=]NUMBERS", "What stands for 'not measured', or none. Default: told from the values."),
    ] = None
    subject: Annotated[
        str | None,
        option("COLUMN", "The patients, if one may have several samples; or none. Default: recognised."),
    ] = None


@dataclass
class Method:
    """The method to fit, and the most used of its options."""

    method: Annotated[str, option("NAME", f"One of {', '.join(registry.methods())}.")] = (
        registry.DEFAULT_METHOD
    )
    outcome: Annotated[
        str | None, option("COLUMN", f"What {able_to('predict')} predicts; TIME,EVENT for survival.")
    ] = None
    recipe: Annotated[str | None, option("NAME", "The method's recipe, such as published.")] = None
    components: Annotated[int | None, option("N", "Dimensions, where the method takes a number.", min=1)] = (
        None
    )
    steps: Annotated[int | None, option("N", "Training steps of a method with a network.", min=2)] = None
    batch: Annotated[str | None, option("COLUMN", "Plates, runs or sites whose effect the fit removes.")] = (
        None
    )
    omic_weight: Annotated[Repeated, option("OMIC=W", "Make an omic count W times as much; repeat it.")] = (
        None
    )
    device: Annotated[str | None, option("NAME", "A torch device, such as cuda. Default: cpu.")] = None

    def __post_init__(self) -> None:
        one_of("--method", self.method, registry.methods())


@dataclass
class Questions:
    """What to ask of a latent."""

    k: Annotated[int | None, option("N", "Number of subtypes. Default: from the omics.", "--k", min=2)] = None
    clinical: Annotated[Repeated, option("COLUMN", "A variable to test; repeat it. Default: all.")] = None
    survival: Annotated[str | None, option("TIME,EVENT", "The two columns of survival.")] = None
    covariate: Annotated[
        Repeated, option("COLUMN", "Adjust survival, differential or a prediction for this; repeat it.")
    ] = None
    labels: Annotated[str | None, option("COLUMN", "Known classes to score the latent against.")] = None
    gene_sets: Annotated[
        str | None, option("SOURCE", "For enrichment: go, kegg, reactome, hallmark, a GMT file or a table.")
    ] = None
    gene_omic: Annotated[str | None, option("OMIC", "The omic of genes. Default: the first that maps.")] = (
        None
    )


@dataclass
class Work:
    """How the work is seeded and where it runs."""

    seed: Seed = 0
    jobs: Annotated[int | None, option("N", "Jobs to run at once. Default: one for each core.", min=1)] = None
    scheduler: Annotated[str | None, option("ADDRESS", "Run those jobs on this Dask scheduler.")] = None


def with_groups(function: Callable[..., None]) -> Callable[..., None]:
    """Make a command of `function`: each field of its dataclass arguments becomes an option."""
    own = inspect.signature(function).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    flat = [
        part.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, whole in own.items()
        for part in (inspect.signature(groups[name]).parameters.values() if name in groups else [whole])
    ]

    def command(**given: Any) -> None:
        with plain_messages():
            for name, group in groups.items():
                given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
            function(**given)

    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    command.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    return command
