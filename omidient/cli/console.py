"""Notes, warnings and errors as plain lines on standard error."""

import io
import logging
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from .spelling import Shell

# A clinical table may have hundreds of columns, each with gaps to note.
MOST_ALIKE = 10


class _Notes(logging.Handler):
    """Shows each note once, although repeated fits repeat them."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: set[str] = set()
        self.alike: Counter[object] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        # A note of several lines is the fit's table of omics, which the summary has too.
        if "\n" in (text := Shell().spell(record)) or text in self.shown:
            return
        self.alike[record.msg] += 1
        self.show(text if self.alike[record.msg] <= MOST_ALIKE else "More notes like these are not shown.")

    def show(self, text: str) -> None:
        if text not in self.shown:
            self.shown.add(text)
            typer.echo(text, err=True)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show warnings and notes, and turn a user's error into one message and exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not end a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    logger, notes = logging.getLogger("omidient"), _Notes()
    level = logger.level
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: notes.show(f"Warning: {Shell().spell(message)}")
            yield
    except (ValueError, TypeError, OSError, MemoryError) as error:
        typer.echo(f"Error: {Shell().spell(error) or 'out of memory. Keep fewer features.'}", err=True)
        raise typer.Exit(1) from error
    except KeyboardInterrupt:
        typer.echo("Interrupted.", err=True)
        raise typer.Exit(130) from None
    finally:
        logger.removeHandler(notes)
        logger.setLevel(level)
