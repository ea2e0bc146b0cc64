"""The sections that the methods and analyses bring to the page.

A folder's `section.html` has a macro for each slot of the page that it fills, and may set `checks`. It sees
its `result`, and its folder's `section.py` as `own`.
"""

from functools import cache
from importlib import resources
from importlib.util import resolve_name
from types import SimpleNamespace
from typing import Any

import jinja2
from markupsafe import Markup

from .. import registry
from ..results.findings import Check, Findings


class Sections:
    def __init__(self, environment: jinja2.Environment, findings: Findings) -> None:
        fit, self.modules = findings.fit, list[Any]()
        for entry in registry.ENTRIES:
            folder = resources.files(resolve_name(entry.folder, "omidient"))
            result = findings[entry.result] if isinstance(entry, registry.Analysis) else None
            always = isinstance(entry, registry.Analysis) and entry.namespace is None
            shown = result or always or entry.name in (fit.method, fit.origin.method)
            if shown and entry.module == "verb" and (folder / "section.html").is_file():
                own = entry.load("section") if (folder / "section.py").is_file() else None
                template = environment.from_string((folder / "section.html").read_text("utf-8"))
                module = template.make_module({"result": result, "own": own})
                # Of a batch-corrected copy, the method's own tables and plots say nothing.
                inherited = isinstance(entry, registry.Method) and fit.method != entry.name
                self.modules.append(SimpleNamespace(method=module.method) if inherited else module)  # type: ignore[attr-defined]
        self.slot = cache(self._fill)

    @property
    def checks(self) -> list[Check]:
        return [check for module in self.modules for check in getattr(module, "checks", ())]

    def _fill(self, name: str, *, first: bool = False) -> Markup:
        parts = [getattr(module, name)().strip() for module in self.modules if hasattr(module, name)]
        return Markup("\n").join(parts[:1] if first else parts).strip()
