"""An outcome to predict or to test against: a number, a class, a count or a survival time."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData

from ..wording import NotApplicableError
from .annotations import as_classes, as_numeric, holds_numbers, sample_column
from .messages import quoted
from .options import as_names
from .status import is_unknown, read_events

log = logging.getLogger("omidient")

KINDS = ("continuous", "binary", "classes", "count", "survival")


@dataclass(frozen=True)
class Outcome:
    """`values` are numbers, positions in `classes` or survival times, and NaN where unknown."""

    kind: str
    columns: list[str]
    samples: pd.Index
    values: np.ndarray
    # For survival, 1 where the event was seen and 0 where follow-up ended; otherwise 1.
    events: np.ndarray
    classes: list[str]

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def of(self, samples: Sequence[str] | pd.Index) -> Self:
        """The outcome of these samples, in their order."""
        rows = self.samples.get_indexer(pd.Index(samples))
        return replace(self, samples=self.samples[rows], values=self.values[rows], events=self.events[rows])


def read_outcome(mdata: MuData, outcome: str | Sequence[str], kind: str | None = None) -> Outcome:
    """Read one sample column, or a (time, event) pair.

    Without `kind`, two distinct values are binary, other numbers continuous and other labels classes.
    """
    columns = as_names(outcome)
    if kind is not None and kind not in KINDS:
        raise ValueError(f"Unknown kind of outcome {kind!r}. The kinds are {quoted(KINDS)}.")
    if len(columns) not in (1, 2) or (kind is not None and (kind == "survival") != (len(columns) == 2)):
        raise ValueError(
            f"An outcome is one column, or for survival a time and an event column; got {quoted(columns)}."
        )
    first, *event = (sample_column(mdata, name) for name in columns)
    events, classes = np.ones(len(first)), list[str]()
    if event:
        kind, (values, events) = "survival", _survival(first, event[0])
    else:
        kind, values, classes = _single(first, kind)
    result = Outcome(kind, columns, pd.Index(mdata.obs_names), values, events, classes)
    if not result.known.all():
        why = "no positive time or no status" if event else "no value"
        log.info(
            "Left out %d of %d samples: %s in %s.", (~result.known).sum(), len(first), why, quoted(columns)
        )
    return result


def _single(column: pd.Series, kind: str | None) -> tuple[str, np.ndarray, list[str]]:
    labels = as_classes(column)
    classes = list(labels.categories)
    if len(classes) < 2:
        holds = f"only {classes[0]!r}" if classes else "no value"
        raise NotApplicableError(
            f"Column {column.name!r} holds {holds}, but an outcome must vary between samples."
        )
    kind = kind or ("binary" if len(classes) == 2 else "continuous" if holds_numbers(column) else "classes")
    if kind == "binary" and len(classes) > 2:
        raise ValueError(f"Column {column.name!r} is not binary: it holds {quoted(classes)}.")
    if kind in ("binary", "classes"):
        return kind, np.where(labels.codes < 0, np.nan, labels.codes), classes
    values = as_numeric(column)
    if kind == "count" and (unfit := (values < 0) | (values % 1 > 0)).any():
        raise ValueError(f"Column {column.name!r} is no count: it holds {quoted(values[unfit], 3)}.")
    return kind, values, []


def _survival(time: pd.Series, event: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    times, events = as_numeric(time.mask(is_unknown(time))), read_events(event)
    # TCGA keeps the times of the dead and of the living in two columns. Either alone gives wrong curves.
    for status, who in enumerate(["censored samples", "samples with an event"]):
        lacking, others = np.isnan(times[events == status]), np.isnan(times[events == 1 - status])
        if lacking.sum() >= 5 and len(others) and lacking.mean() - others.mean() > 0.5:
            raise ValueError(
                f"Column {time.name!r} has no time for {lacking.sum()} of the {len(lacking)} {who}, and "
                "leaving them out would bias survival. Make one column of the time to the event or else to "
                "the last follow-up, as from TCGA's 'days_to_death' and 'days_to_last_followup'."
            )
    usable = (times > 0) & ~np.isnan(events)
    if not events[usable].any():
        raise NotApplicableError(
            f"No sample has both a positive time in {time.name!r} and an event in {event.name!r}."
        )
    return np.where(usable, times, np.nan), np.where(usable, events, np.nan)
