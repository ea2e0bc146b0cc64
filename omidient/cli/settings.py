"""From the text of options to the arguments of a Python function."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from .spelling import FLAGS

# The commands see to these themselves.
_RESERVED = ("mdata", "model", "progress", "random_state", "use_rep")
_WORDS = {"true": True, "false": False, "none": None}


def by_name(option: str, values: list[str] | None, example: str, what: str = "omic") -> dict[str, str]:
    named: dict[str, str] = {}
    for value in values or []:
        name, _, setting = value.partition("=")
        if not name or not setting:
            raise ValueError(f"{option} {value!r} must name its {what}, as in {option} {example}")
        if name in named:
            raise ValueError(f"{option} is given twice for {name!r}.")
        named[name] = setting
    return named


def for_all_or_by_omic(option: str, values: list[str] | None, example: str) -> str | dict[str, str] | None:
    if not values:
        return None
    return values[0] if len(values) == 1 and "=" not in values[0] else by_name(option, values, example)


def numbers_by_omic(option: str, values: list[str] | None, example: str) -> dict[str, Any]:
    """What is no number stays text, which the method refuses by name."""
    return {name: _value(text) for name, text in by_name(option, values, example).items()}


def missing_codes(values: list[str]) -> Any:
    """Read the values of --missing.

    >>> missing_codes(["protein=0,-999", "mrna=none"])
    {'protein': [0, -999], 'mrna': False}
    """
    given = for_all_or_by_omic("--missing", values, "protein=0")
    texts = given if isinstance(given, dict) else {"": str(given)}
    codes = {name: False if text.lower() == "none" else _value(text) for name, text in texts.items()}
    return codes.get("", codes)


def parse_settings(settings: list[str] | None) -> dict[str, Any]:
    """Read the values of --set.

    >>> parse_settings(["mode=map", "rho=0,0.5", "clip=none", "n-features.mrna=20", 'subject="1"'])
    {'mode': 'map', 'rho': [0, 0.5], 'clip': None, 'n_features': {'mrna': 20}, 'subject': '1'}
    """
    parsed: dict[str, Any] = {}
    for path, text in by_name("--set", settings, "n_groups=3", "option").items():
        name, _, key = path.partition(".")
        name = name.replace("-", "_")
        if name in parsed and not (key and isinstance(parsed[name], dict)):
            raise ValueError(f"--set is given twice for {name!r}.")
        parsed[name] = parsed.get(name, {}) | {key: _value(text)} if key else _value(text)
    return parsed


def _value(text: str) -> Any:
    if text.startswith("@"):
        from ..io.cells import read_cells
        from ..io.h5mu import read_h5mu

        return read_h5mu(text[1:]) if text.endswith(".h5mu") else read_cells(text[1:])
    for read in (json.loads, float):
        with suppress(ValueError):
            return read(text)
    if "," in text:
        return [_value(item.strip()) for item in text.removesuffix(",").split(",")]
    return _WORDS.get(text.lower(), text)


def settable(function: Callable) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters
    # A method's key, unlike an analysis's, names the latent of the whole folder.
    fixed = ("key_added",) if getattr(parameters.get("key_added"), "default", None) else ()
    return {name: parameter for name, parameter in parameters.items() if name not in (*_RESERVED, *fixed)}


def arguments(
    subject: str, function: Callable, flags: Mapping[str, Any], settings: Mapping[str, Any], /, **context: Any
) -> dict[str, Any]:
    """Return the arguments for `function`: all `flags` and `settings`, and what it takes of `context`."""
    given = {name: value for name, value in flags.items() if value is not None}
    known = {name: parameter for name, parameter in settable(function).items() if name not in context}
    # One flag may stand for several arguments, of which a function takes some.
    if idle := {FLAGS[name] for name in given} - {FLAGS[name] for name in given if name in known}:
        raise ValueError(f"{min(idle)} does not apply to {subject}. Leave it out.")
    given = {name: value for name, value in given.items() if name in known}
    for name in settings:
        if name in given:
            raise ValueError(f"Give either {FLAGS[name]} or --set for {name!r}.")
        if name not in known:
            others = ", ".join(name for name in known if name not in flags) or "none"
            raise ValueError(f"{subject} has no option {name!r} to --set. It has: {others}.")
    given |= settings
    for name, parameter in known.items():
        if parameter.default is parameter.empty and name not in given:
            raise ValueError(f"{subject} needs {FLAGS.get(name, f'--set {name}=VALUE')}.")
    taken = inspect.signature(function).parameters
    return given | {name: value for name, value in context.items() if name in taken}


def describe_options(function: Callable, model: type | None) -> str:
    """List what `function` can be given, followed by what the docstrings say of it."""
    lines = []
    for name, parameter in settable(function).items():
        default = "required" if parameter.default is parameter.empty else f"default: {parameter.default}"
        if hasattr(parameter.default, "__iter__") and not isinstance(parameter.default, str):
            default = f"default: {','.join(map(str, parameter.default)) or None}"
        lines.append(f"  {name:<16}{FLAGS.get(name, f'--set {name}=VALUE'):<30}{default}")
    for source in filter(None, (function, model)):
        section = re.search(r"Parameters\n-+\n(.*?)(?:\n\n\S|\Z)", inspect.getdoc(source) or "", re.DOTALL)
        lines += ["", section[1]] if section else []
    return "\n".join([(inspect.getdoc(model or function) or "").partition("\n")[0], "", *lines])
