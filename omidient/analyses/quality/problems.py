"""A row of the result."""

from typing import NamedTuple


class Problem(NamedTuple):
    """`sample` is None for a problem of a whole omic."""

    sample: str | None
    omic: str
    problem: str
    partner: str | None
    score: float
    note: str


def undecided(omic: str, rivals: tuple[str, ...] | list[str]) -> str:
    """What a note ends on, if other omics could as well be the wrong one."""
    either = " or ".join(sorted([omic, *rivals]))
    return f"; no third omic tells whether {either} is wrong" if rivals else ""
