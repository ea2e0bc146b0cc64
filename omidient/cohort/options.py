"""Checking and spelling out the options of any method or analysis."""

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral, Real

from ..wording import InputError, Option
from .messages import quoted

PerOmic = str | Mapping[str, str | None] | None


def as_names(option: str | Sequence[str] | None) -> list[str]:
    """Spell out an option that takes no name, one or several."""
    return [] if option is None else [option] if isinstance(option, str) else list(option)


def per_omic(option: PerOmic, omics: Sequence[str], what: str) -> dict[str, str | None]:
    """Spell out an option that is given once for all omics, or by omic."""
    if option is None or isinstance(option, str):
        return dict.fromkeys(omics, option)
    if unknown := [name for name in option if name not in omics]:
        raise InputError(Option(what), f" names {quoted(unknown)}, but the omics are {quoted(omics, 20)}.")
    return {name: option.get(name) for name in omics}


def one_of(name: str, value: str, choices: Collection[str], *, also: str = "") -> str:
    if value not in list(choices):
        raise InputError(Option(name), f" must be {also}one of {quoted(choices, 20)}, not {value!r}.")
    return value


def whole_number(name: str, value: object, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(Option(name), f" must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def number(
    name: str, value: object, *, zero: bool = False, below: float = math.inf, most: float = math.inf
) -> float:
    """Return a finite number above 0, or with `zero` from 0 on.

    >>> number("share", 1, below=1)
    Traceback (most recent call last):
    omidient.wording.InputError: share must be a number above 0 and below 1, not 1.
    """
    real = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (0 <= real < below and real <= most and (zero or real)):
        bounds = ["of at least 0" if zero else "above 0"]
        bounds += [f"{word} {end:g}" for word, end in (("below", below), ("at most", most)) if end < math.inf]
        raise InputError(Option(name), f" must be a number {' and '.join(bounds)}, not {value!r}.")
    return real
