"""Write what follows from the registry: the reference page, the stubs for type checkers, and R's names."""

import re
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

import omidient as om
from omidient import registry

ROOT = Path(__file__).parents[1]
NOTE = "Written by scripts/build_reference.py from omidient/registry.py."

OPENING = """\
# Names in Python, R and the shell

<!-- Written by scripts/build_reference.py. -->

For every option and returned column, see `help(om.tl.subtypes)`, `?findSubtypes` or `omidient run --help`.
The site that `make docs` builds has them all.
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


def r_exports() -> list[str]:
    """The exported functions, S3 generics and classes."""
    namespace = (ROOT / "r_wrapper" / "NAMESPACE").read_text()
    return sorted(set(re.findall(r"^(?:export|exportClasses|S3method)\(([\w.]+)", namespace, re.MULTILINE)))


def public_names() -> dict[str, list[str]]:
    """The functions and classes of each namespace, under its title."""
    sections = {}
    for prefix, title in MODULES.items():
        module = om if prefix == "om" else getattr(om, prefix.removeprefix("om."))
        members = {f"{prefix}.{name}": getattr(module, name) for name in sorted(module.__all__)}
        sections[title] = [name for name, member in members.items() if callable(member)]
        if undocumented := [name for name in sections[title] if not members[name].__doc__]:
            raise ValueError(f"{undocumented} have no docstring.")
    return sections


def model_members() -> list[str]:
    names = {name for method in registry.methods().values() for name in dir(method.model_type)}
    return [f".{name}" for name in sorted(names) if not name.startswith("_")]


def registered() -> dict[str, tuple[str, str]]:
    """The R function and the command of each verb and plot."""
    names = {f"om.pl.{plot}": (in_r, "") for entry in registry.ENTRIES for plot, in_r in entry.plots.items()}
    return names | {
        f"om.{getattr(e, 'namespace', 'tl')}.{e.name}": (e.in_r, e.command) for e in registry.ENTRIES
    }


def counterparts(name: str, exported: list[str]) -> tuple[str, str]:
    namesake = name.removeprefix(".") if name.removeprefix(".") in exported else ""
    return registered().get(name) or (IN_R.get(name, namesake), COMMANDS.get(name, ""))


def table(heads: list[str], rows: list[list[str]]) -> str:
    """A column that is empty is left out."""
    rows = [[cell and f"`{cell}`" for cell in row] for row in rows]
    columns = [[head, "---", *cells] for head, *cells in zip(heads, *rows, strict=True) if any(cells)]
    return "\n" + "".join(f"| {' | '.join(row)} |\n" for row in zip(*columns, strict=True))


def listing(label: str, names: list[str]) -> str:
    return f"\n{label}: {', '.join(f'`{name}`' for name in names)}.\n" if names else ""


def index() -> str:
    exported, paired, text = r_exports(), {""}, OPENING
    for title, names in (public_names() | {"A fitted model": model_members()}).items():
        rows = [[name, *others] for name in names if any(others := counterparts(name, exported))]
        paired |= {row[1] for row in rows}
        text += f"\n## {title}\n" + (table(["Python", "R", "Command"], rows) if rows else "")
        alone = [name for name in names if name.startswith("om.") and not any(counterparts(name, exported))]
        text += listing("Also in Python", alone)
    if unknown := paired - {"", *exported}:
        raise ValueError(f"The R package does not export {sorted(unknown)}.")
    return (
        text
        + "\n## More in R\n"
        + listing("Functions and classes", [name for name in exported if name not in paired])
    )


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

    stored = [e for e in registry.analyses().values() if e.namespace and (e.stores or e.own_command is None)]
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
