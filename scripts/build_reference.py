"""Write what follows from the registry: the reference page, the stubs for type checkers, and R's names."""

import inspect
import re
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, ModuleType

from sklearn.base import BaseEstimator

import omidient as om
from omidient import registry

ROOT = Path(__file__).parents[1]
NOTE = "Written by scripts/build_reference.py from omidient/registry.py."

OPENING = """\
# Reference

<!-- Written by scripts/build_reference.py. Edit the docstrings and roxygen comments instead. -->

Every public name, with its counterparts. `help(om.tl.subtypes)`, `?findSubtypes` and `omidient run --help`
give the details. In a clone, `make reference` writes them all as web pages, and prints where.
"""
MODULES = {
    "om": "Top level",
    "om.pp": "Preprocessing",
    "om.tl": "Fits and analyses",
    "om.pl": "Plots",
    "om.io": "Files",
    "om.datasets": "Example data",
    "om.enrichment": "Gene sets",
}
# The names that are not in the registry.
IN_R = {
    "om.load": "importModel",
    "om.read_omics": "readOmics",
    "om.write_report": "writeReport",
    "om.io.read_omics": "readOmics",
    "om.io.open_mudata": "readMuData",
    "om.datasets.brca": "brcaCohort",
    ".annotate": "addLatents",
    ".diagnostics_": "diagnostics",
    ".feature_tables_": "featureLoadings",
    ".impute": "imputeOmics",
    ".predict": "predict",
    ".reconstruct": "reconstructOmics",
    ".save": "exportModel",
    ".selected_features_": "selectedFeatures",
    ".transform": "predict",
}
COMMANDS = {
    "om.pp.check": "check",
    "om.write_report": "analyse RESULTS report",
    "om.datasets.brca": "demo",
    ".impute": "impute",
    ".predict": "predict",
    ".transform": "predict",
}


def r_titles() -> dict[str, str]:
    """The title of the help page of each exported function, S3 generic and class."""
    titles = {}
    for path in (ROOT / "r_wrapper" / "man").glob("*.Rd"):
        page = path.read_text("utf-8")
        title = " ".join(re.findall(r"\\title\{([^}]*)", page)[0].split())
        titles |= dict.fromkeys(re.findall(r"\\alias\{([^}]*)", page), title)
    namespace = (ROOT / "r_wrapper" / "NAMESPACE").read_text()
    names = {name: name for name in re.findall(r"^export\((\w+)", namespace, re.MULTILINE)}
    names |= {name: f"{name}-class" for name in re.findall(r"exportClasses\((\w+)", namespace)}
    names |= {name: f"{name}.{of}" for name, of in re.findall(r"S3method\(([\w.]+),(\w+)", namespace)}
    return {name: titles[alias] for name, alias in sorted(names.items())}


def python_sections() -> Iterator[tuple[str, dict[str, object]]]:
    for prefix, title in MODULES.items():
        module = om if prefix == "om" else getattr(om, prefix.removeprefix("om."))
        members = {f"{prefix}.{name}": getattr(module, name) for name in sorted(module.__all__)}
        yield title, {name: member for name, member in members.items() if documented_here(name, member)}
    yield "Every model", own_members(om.models.Model, besides=BaseEstimator)
    for name in sorted(om.models.__all__):
        if inspect.isclass(model := getattr(om.models, name)) and model is not om.models.Model:
            yield f"{name} adds", own_members(model, besides=om.models.Model)


def documented_here(name: str, member: object) -> bool:
    return inspect.isfunction(member) or inspect.isclass(member) or name == "om.pl.tables"


def own_members(model: type, *, besides: type) -> dict[str, object]:
    names = [name for name in dir(model) if not name.startswith("_") and not hasattr(besides, name)]
    # scikit-learn adds set_fit_request and the like.
    names = [name for name in names if not name.endswith("_request")]
    members = {f".{name}": getattr(model, name) for name in names}
    kinds = property | FunctionType
    return {name: member for name, member in members.items() if isinstance(member, kinds)}


def registered() -> dict[str, tuple[str, str]]:
    """The R function and the command of each verb and plot."""
    names = {f"om.pl.{plot}": (in_r, "") for entry in registry.ENTRIES for plot, in_r in entry.plots.items()}
    return names | {
        f"om.{getattr(e, 'namespace', 'tl')}.{e.name}": (e.in_r, e.command) for e in registry.ENTRIES
    }


def counterparts(name: str, exported: dict[str, str]) -> tuple[str, str]:
    namesake = name.removeprefix(".") if name.removeprefix(".") in exported else ""
    return registered().get(name) or (IN_R.get(name, namesake), COMMANDS.get(name, ""))


def summary(name: str, member: object) -> str:
    if not (text := inspect.getdoc(member)):
        raise ValueError(f"{name} has no docstring.")
    opening = " ".join(text.split("\n\n")[0].split())
    return re.sub(":(class|func|meth):", "", opening).replace("|", r"\|")


def table(title: str, heads: list[str], rows: list[list[str]]) -> str:
    """The last column is prose and the others are code. An empty column is left out."""
    rows = [[*(cell and f"`{cell}`" for cell in row[:-1]), row[-1]] for row in rows]
    columns = [[head, "---", *cells] for head, *cells in zip(heads, *rows, strict=True) if any(cells)]
    return f"\n## {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in zip(*columns, strict=True))


def index() -> str:
    exported, paired, text = r_titles(), {""}, OPENING
    for title, members in python_sections():
        rows = [[name, *counterparts(name, exported), summary(name, it)] for name, it in members.items()]
        paired |= {row[1] for row in rows}
        text += table(title, ["Python", "R", "Command", "Does"], rows)
    if unknown := paired - {"", *exported}:
        raise ValueError(f"The R package does not export {sorted(unknown)}.")
    only_in_r = [[name, title] for name, title in exported.items() if name not in paired]
    return text + table("Only in R", ["R", "Its help page"], only_in_r)


def stub(module: ModuleType) -> str:
    """The names that a namespace loads on first use, as imports."""
    lines = []
    for name, home in module._homes.items():
        home, package = resolve_name(home, "omidient"), module.__name__
        lines.append(f"from {package if home == f'{package}.{name}' else home} import {name} as {name}\n")
    return f"# {NOTE}\n" + "".join(sorted(lines)) + "\n__version__: str\n" * (module is om)


def r_names() -> str:
    def vector(name: str, comment: str, items: list[str]) -> str:
        return f"\n# {comment}\n{name} <- c(\n" + ",\n".join(f"    {item}" for item in items) + "\n)\n"

    stored = [
        e for e in registry.analyses().values() if e.namespace == "tl" and (e.stores or not e.own_command)
    ]
    return f"# {NOTE}\n" + "".join(
        [
            vector(
                "analyses",
                "What each result is called here and in Python.",
                [f'{e.result_in_r or e.result} = "{e.result}"' for e in stored],
            ),
            vector(
                "functions", "The function that stores each.", [f'{e.result} = "{e.in_r}"' for e in stored]
            ),
            vector(
                "ofTheModel",
                "These run the model, which knows nothing of a correction for batch.",
                [f'"{e.name}"' for e in stored if e.needs_model],
            ),
        ]
    )


def files() -> dict[Path, str]:
    stubs = {
        Path(m.__file__).with_suffix(".pyi"): stub(m)
        for m in (om, om.models, om.pl, om.pl.tables, om.pp, om.tl)
    }
    return stubs | {ROOT / "docs/reference.md": index(), ROOT / "r_wrapper/R/registry.R": r_names()}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, "utf-8")
