"""Who had the event, from a column of status as trials, registries and portals write it."""

import re

import numpy as np
import pandas as pd

from ..wording import InputError
from .annotations import UNKNOWN, as_classes
from .messages import quoted

# All without case, spaces and punctuation. The first two say nothing without the column's name.
YES, NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
EVENT = re.compile(
    r"(event|dead|deceased|died|death|expired|progress(ed|ion)|recur(red|rence)|relapsed?)+"
    r"|(dead|died)(withtumou?r|ofdisease)"
)
CENSORED = re.compile(
    r"alive|living|censor(ed)?|lost(to)?followup|aliveordeadtumou?rfree"
    r"|not?(event|progress(ed|ion)|recur(red|rence)|relapsed?)+|(disease|event|progression|recurrence|relapse)free"
)
NO_STATUS = {"unknown", "unk", "missing", "notapplicable", "notevaluated", "notknown", "unspecified"}


def is_unknown(column: pd.Series) -> pd.Series:
    """As a status or a time, "Unknown" is no class of its own."""
    return column.map(lambda value: isinstance(value, str) and _word(value) in NO_STATUS | UNKNOWN).eq(True)


def read_events(status: pd.Series) -> np.ndarray:
    """1 for an event, 0 for censoring and NaN where unknown.

    >>> read_events(pd.Series(["1:DECEASED", "DiseaseFree", "Not Reported"])).tolist()
    [1.0, 0.0, nan]
    >>> read_events(pd.Series([0, 1, 2], name="CNSR")).tolist()
    [1.0, 0.0, 0.0]
    """
    labels = as_classes(status.mask(is_unknown(status)))
    name = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(status.name)).lower())
    events = []
    for label in labels.categories:
        # cBioPortal writes 1:DECEASED and 0:LIVING, and its 1 is always the event.
        code, colon, _ = label.partition(":")
        word = _word(code)
        if EVENT.fullmatch(word) or CENSORED.fullmatch(word):
            events.append(bool(EVENT.fullmatch(word)))
        elif word in YES | NO:
            events.append((word in YES) == (bool(colon) or _marks_events(status.name, name, word)))
        elif "cnsr" in "".join(name) and word.isdigit():
            # In CDISC's ADaM, each reason for censoring may have a number of its own.
            events.append(False)
        else:
            raise InputError(
                f"Column {status.name!r} holds {quoted(labels.categories)}, which does not say who had the "
                "event. Code an event as 1, TRUE or Dead, and censoring as 0, FALSE or Alive."
            )
    return np.array([*events, np.nan])[labels.codes]


def _marks_events(column: object, name: list[str], word: str) -> bool:
    """Whether "yes" in a column of this name is the event. Names that are used both ways are refused."""
    joined, deadly = "".join(name), any(EVENT.fullmatch(part) for part in name)
    if "cnsr" in joined or (name[-1:] in (["alive"], ["living"], ["survived"], ["survivor"]) and not deadly):
        return False
    if name[-1:] == ["censored"] and not word.isdigit():
        return False
    if (
        any(re.match(r"(os|pfs|dfs|rfs|efs|dss|is)?(cens|csr$|cen$)", part) for part in name)
        or "censor" in joined
        or joined.endswith("free")
    ):
        raise InputError(
            f"In a column named {column!r}, 1 may mean censored or may mean the event. Name it 'event' if 1 "
            "is an event, or 'CNSR' if 1 is censoring."
        )
    return True


def _word(label: str) -> str:
    return re.sub(r"\.0+$|[^\w.-]|_|(?<=\D)[.-]", "", label.strip().lower())
