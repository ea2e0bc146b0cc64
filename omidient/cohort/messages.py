"""Wording shared by error messages."""

from collections.abc import Iterable


def quoted(names: Iterable[object], most: int = 5) -> str:
    """List names in a message, cutting a long list short.

    >>> quoted("abc", most=2)
    "'a', 'b' and 1 more"
    """
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
