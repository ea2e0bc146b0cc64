"""Running one call for R. Nothing is raised or printed: R gets a report, and speaks for itself."""

import logging
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from ...io.h5mu import quiet_mudata
from .cohorts import tables_left_alone
from .spelling import R
from .wire import Record, pack, unpack


class _Notebook(logging.Handler):
    """Messages and warnings, each once, in the order in which they came."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[dict[str, str]] = []

    def note(self, kind: str, said: object) -> None:
        note = {"kind": kind, "text": R().spell(said)}
        if note not in self.notes:
            self.notes.append(note)

    def emit(self, record: logging.LogRecord) -> None:
        self.note("warning" if record.levelno >= logging.WARNING else "message", record)


@contextmanager
def _listening(notebook: _Notebook) -> Iterator[None]:
    logger = logging.getLogger("omidient")
    level, propagate = logger.level, logger.propagate
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(notebook)
    try:
        with warnings.catch_warnings(action="default"), quiet_mudata():
            # An R user can do nothing about Python libraries' plans.
            for category in (DeprecationWarning, PendingDeprecationWarning, FutureWarning, ResourceWarning):
                warnings.simplefilter("ignore", category)
            # MuData has pandas try every column as integers, Inf too.
            warnings.filterwarnings("ignore", "invalid value encountered in cast", module="pandas")
            # Where repeated names matter, they are an error of their own.
            warnings.filterwarnings("ignore", "(Variable|Observation) names are not unique")
            warnings.showwarning = lambda message, *_, **__: notebook.note("warning", message)
            yield
    finally:
        logger.removeHandler(notebook)
        logger.setLevel(level)
        logger.propagate = propagate


def _call_back(send: Callable[[Record], Any], *arguments: Any) -> Any:
    return unpack(send(pack(dict(enumerate(arguments)))))


def run(
    name: str, arguments: Record, callbacks: Mapping[str, Callable[[Record], Any]] | None = None
) -> Record:
    """Run `name` ("module.function" in this package) and report its status, its value and what it said."""
    notebook = _Notebook()
    module, function = name.split(".")
    functions = {key: partial(_call_back, send) for key, send in (callbacks or {}).items()}
    try:
        with _listening(notebook), tables_left_alone():
            target = getattr(import_module(f".{module}", __package__), function)
            value = target(**unpack(arguments), **functions)
            reply = {"status": "finished", "value": pack(value)}
    except ModuleNotFoundError as error:
        reply = {"status": "incomplete", "text": str(error)}
    except Exception as error:
        text = R().spell(error) if isinstance(error, ValueError | TypeError | OSError) else repr(error)
        reply = {"status": "failed", "text": text, "traceback": traceback.format_exc()}
    return reply | {"notes": notebook.notes}
