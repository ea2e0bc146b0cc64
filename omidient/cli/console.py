"""Notes, warnings and errors as plain lines on standard error."""

import io
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from ..wording import in_flags


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show warnings and the readers' notes, and turn a user's error into one message and exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not end a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The fit's own notes are left out: the summary says the same.
    logger, handler = logging.getLogger("omidient.io"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: typer.echo(f"Warning: {message}", err=True)
            yield
    except (ValueError, OSError, MemoryError) as error:
        typer.echo(f"Error: {in_flags(str(error)) or 'out of memory. Keep fewer features.'}", err=True)
        raise typer.Exit(1) from error
    except KeyboardInterrupt:
        typer.echo("Interrupted.", err=True)
        raise typer.Exit(130) from None
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
