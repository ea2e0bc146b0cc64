"""Who had the event, from a column of status as trials, registries and portals write it."""

import re

import numpy as np
import pandas as pd

from ..wording import InputError
from .annotations import as_classes, words_of
from .messages import quoted

# All without case, spaces and punctuation. The first two say nothing without the column's name.
YES, NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
EVENT = re.compile(
    r"((event|dead|deceased|died|death|expired|progress(ed|ion)|recur(red|rence)|relapsed?)(or(?=.))?)+"
    r"|(dead|died)(with|of|from)(tumou?r|disease|cancer)|dod|(un|not)censored"
)
CENSORED = re.compile(
    r"alive|living|censor(ed)?|lost(to)?followup|aliveordeadtumou?rfree|ned|awd"
    r"|(alive|living)(with|without|noevidenceof)(tumou?r|disease|cancer)"
    r"|no[tn]?(event|dead|death|progress(ed|ion)|recur(red|rence)|relapsed?)+"
    r"|(disease|event|progression|recurrence|relapse)free"
)
ALIVE = {"alive", "living", "survived", "survivor"}
NO_STATUS = re.compile(
    r"[-.]*|unk(nown)?|missing|nodata|indeterminate|unspecified"
    r"|not(applicable|available|collected|documented|evaluated|known|recorded|reported|specified)"
)


def is_unknown(column: pd.Series) -> pd.Series:
    """As a status, a time or an id, "Unknown" is no class of its own."""
    texts = [value for value in column.unique() if isinstance(value, str)]
    return column.isin([text for text in texts if NO_STATUS.fullmatch(_word(text))])


def read_events(status: pd.Series) -> np.ndarray:
    """1 for an event, 0 for censoring and NaN where unknown.

    >>> read_events(pd.Series(["1:DECEASED", "DiseaseFree", "Not Reported"])).tolist()
    [1.0, 0.0, nan]
    >>> read_events(pd.Series([0, 1, 2], name="CNSR")).tolist()
    [1.0, 0.0, 0.0]
    """
    labels = as_classes(status.mask(is_unknown(status)))
    name = words_of(str(status.name))
    events = []
    for label in labels.categories:
        # cBioPortal writes 1:DECEASED and 0:LIVING, and its 1 is the event unless the words say otherwise.
        code, colon, meaning = label.partition(":")
        word, said = _word(code), _word(meaning or code)
        if EVENT.fullmatch(said) or CENSORED.fullmatch(said):
            events.append(bool(EVENT.fullmatch(said)))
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
    # The status of being alive, like the vital status, may be 1 for the dead.
    alive, both_ways = bool(ALIVE & set(name)), deadly or "status" in name
    if "cnsr" in joined or (alive and not both_ways) or (name[-1:] == ["censored"] and not word.isdigit()):
        return False
    if (
        any(re.match(r"(os|pfs|dfs|rfs|efs|dss|is)?(cens|csr$|cen$)", part) for part in name)
        or "censor" in joined
        or joined.endswith("free")
        or alive
        # Does yes under "survival" mean that the patient survived?
        or (not word.isdigit() and not deadly and (name[-1:] == ["survival"] or "free" in name))
    ):
        raise InputError(
            f"In a column named {column!r}, 1 may mean censored or may mean the event. Name it 'event' if 1 "
            "is an event, or 'CNSR' if 1 is censoring."
        )
    return not CENSORED.fullmatch(joined)


def _word(label: str) -> str:
    return re.sub(r"\.0+$|[^\w.-]|_|(?<=\D)[.-]", "", label.strip().lower())
