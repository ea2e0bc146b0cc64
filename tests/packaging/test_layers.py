"""Imports run one way, as docs/architecture.md draws them."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

from omidient import registry

ROOT = Path(__file__).parents[2]
LAYERS = [
    {"registry"},
    {"wording", "genes"},
    {"cohort", "stats"},
    {"jobs", "results"},
    {"io", "plotting", "evaluation", "r"},
    {"models", "datasets"},
    {"analyses"},
    {"pp", "tl", "pl", "enrichment"},
    {"report"},
    {"cli", "r.bridge"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}
FILES = [path.relative_to(ROOT) for path in sorted((ROOT / "omidient").rglob("*.py"))]


def part_of(file):
    return "r.bridge" if "bridge" in file.parts else file.with_suffix("").parts[1]


def imports_between_parts():
    """Yield the file, the other part, and the path of the name within it. Imports in functions count."""
    for file in (file for file in FILES if part_of(file) in HEIGHT):
        for node in ast.walk(ast.parse((ROOT / file).read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), ".".join(file.parent.parts))
                for name in node.names:
                    package, part, *path = f"{module}.{name.name}".split(".")
                    if package == "omidient" and part in HEIGHT and part != part_of(file):
                        yield file.as_posix(), part, path


def test_every_part_has_a_layer():
    assert {part_of(file) for file in FILES} - {"__init__", "__main__"} == set(HEIGHT)


def test_a_part_imports_only_the_public_names_of_lower_layers():
    found = list(imports_between_parts())
    assert ("omidient/results/records.py", "cohort", ["checks"]) in found
    assert [(file, part) for file, part, _ in found if HEIGHT[part] >= HEIGHT[part_of(Path(file))]] == []
    assert [(file, path) for file, _, path in found if any(name.startswith("_") for name in path)] == []


def test_only_the_records_read_or_write_uns():
    users = {file.as_posix() for file in FILES if "uns" in attributes_of(file)}
    # The bridge carries all of uns to and from R without reading it.
    assert {file for file in users if "/results/" not in file} == {"omidient/r/bridge/cohorts.py"}


def attributes_of(file):
    tree = ast.parse((ROOT / file).read_text("utf-8"))
    return {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}


def test_the_doors_and_the_report_name_no_method():
    methods = [method for method in registry.methods().values() if method.name != "omidient"]
    names = "|".join(name for method in methods for name in (method.name, method.model))
    files = [
        path for part in ("cli", "report", "r/bridge") for path in (ROOT / "omidient" / part).rglob("*.*")
    ]
    texts = {path.name: path.read_text("utf-8") for path in files if path.suffix in (".py", ".html")}
    assert "page.html" in texts
    # A function has a signature too.
    naming = re.compile(rf"(?<!inspect\.)(?<! a (?=signature))\b({names})\b", re.IGNORECASE)
    assert [name for name, text in texts.items() if naming.search(text)] == []
