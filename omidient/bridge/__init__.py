"""The Python half of the R package. R is already running when this is imported, so rpy2 never is."""

from .wire import Record, Unwound
from .worker import run_apart

# The R package refuses any other number. Raise it when a record or a signature in this package changes.
PROTOCOL = 1


def call(name: str, arguments: Record) -> Record:
    """The one function that R calls; see `session.run`."""
    try:
        if name.startswith("models."):
            return run_apart(name, arguments)
        # Imported late, so that a session that only fits and predicts loads mudata once, not twice.
        from .session import run

        return run(name, arguments)
    except (KeyboardInterrupt, Unwound):
        return {"status": "interrupted"}
