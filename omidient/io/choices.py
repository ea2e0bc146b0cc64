"""What the user has settled about reading, and the record of what was decided for them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from ..wording import Argument, Message, Part, Prose

logger = logging.getLogger("omidient.io")

FEATURES_IN_ROWS, SAMPLES_IN_ROWS = ORIENTATIONS = ("features-in-rows", "samples-in-rows")
# What is tidied away unless `verbatim` names it.
TIDIED = ("numbers", "decoys", "controls", "zeros", "paths", "spellings", "diagnoses")

_decisions: ContextVar[list[tuple[str, str]]] = ContextVar("decisions")
_quiet = ContextVar("quiet", default=False)


@dataclass(frozen=True)
class Choices:
    """The options of `read_omics`, for one omic."""

    orientation: str | None = None
    decimal: str | None = None
    measure: str | None = None
    feature_column: str | None = None
    sample_column: str | None = None
    annotation: frozenset[str] = frozenset()
    verbatim: frozenset[str] = frozenset()
    exclude: frozenset[str] = frozenset()
    # The ids that the sample tables hold.
    known_samples: frozenset[str] = frozenset()


def report(path: Path, *parts: Part, undo: str | None = None) -> None:
    """Log and record a decision about a file. `undo` is the word of `verbatim` that overrides it."""
    if _quiet.get():
        return
    said = Message(*parts, *((" To prevent that, pass ", Argument("verbatim", undo), ".") if undo else ()))
    logger.info(Message(f"{path}: ", said))
    _decisions.get([]).append((path.name, Prose().spell(said)))


@contextmanager
def recording() -> Iterator[list[tuple[str, str]]]:
    """Collect the file's name and the text of each decision."""
    decisions: list[tuple[str, str]] = []
    token = _decisions.set(decisions)
    try:
        yield decisions
    finally:
        _decisions.reset(token)


@contextmanager
def quietly(quiet: bool = True) -> Iterator[None]:
    """Report nothing, as of a file that is only looked at, or is read as the one before it was."""
    token = _quiet.set(quiet)
    try:
        yield
    finally:
        _quiet.reset(token)
