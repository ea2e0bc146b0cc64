"""Tools: each writes its result into the MuData or returns a table."""

from .registry import lazy_names

__getattr__, __dir__ = lazy_names(__name__)
