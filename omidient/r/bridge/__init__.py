"""The Python half of the R package. R is already running when this is imported, so rpy2 never is."""

from .wire import Record
from .worker import run_apart, run_here

# The R package refuses any other number. Raise it when a record or a signature in this package changes.
PROTOCOL = 3


def call(name: str, arguments: Record) -> Record:
    """The one function that R calls; see `session.run`."""
    try:
        return (run_apart if name.startswith(("models.", "tools.")) else run_here)(name, arguments)
    except KeyboardInterrupt:
        return {"status": "interrupted"}
