"""What an analysis works on: a latent, labels, and a choice of samples that no row order can change."""

import logging

import numpy as np
import pandas as pd
from mudata import MuData

from ..cohort import Outcome, quoted, read_outcome, whole_number
from ..cohort.subjects import earliest_of_each
from ..wording import Argument, InputError, Message, NotApplicableError, Verb
from .latent import describe, read_latent
from .result import subtypes_in_use

log = logging.getLogger("omidient")

MAX_DIMENSIONS, MAX_CLASSES = 1_000, 200


def read_points(mdata: MuData, use_rep: str) -> tuple[np.ndarray, np.ndarray]:
    """The values of a latent, and which samples have all of them."""
    if (width := len(describe(mdata, use_rep))) > MAX_DIMENSIONS:
        raise NotApplicableError(
            f"{use_rep!r} has {width:,} columns; the limit is {MAX_DIMENSIONS:,}. Reduce it by PCA."
        )
    values = read_latent(mdata, use_rep).values
    placed = ~np.isnan(values).any(axis=1)
    if not placed.all():
        log.info(f"Left out {(~placed).sum():,} of {len(placed):,} samples: no value in {use_rep!r}.")
    return values, placed


def groups_in_use(mdata: MuData, use_rep: str, groupby: str | None) -> str:
    """The column of the groups to compare: `groupby`, or else the subtypes."""
    if not (column := subtypes_in_use(mdata, use_rep, groupby)):
        remedy = Message("Run ", Verb("subtypes"), " first, or pass ", Argument("groupby"), ".")
        raise NotApplicableError(f"There are no subtypes for {use_rep!r}. ", remedy)
    return column


def read_labels(mdata: MuData, column: str) -> Outcome:
    """A column of classes. An id or a measurement is refused."""
    labels = read_outcome(mdata, column, "classes")
    if len(labels.classes) > min(MAX_CLASSES, labels.known.sum() / 2):
        raise InputError(
            f"Column {column!r} has {len(labels.classes):,} different values ({quoted(labels.classes, 3)}) "
            f"for {labels.known.sum():,} samples, too many for classes. Merge classes; or, if it is a "
            "measurement, store it as numbers and test it with ",
            Verb("associate"),
            ".",
        )
    return labels


def classes_of(labels: Outcome, rows: np.ndarray) -> pd.Categorical:
    """The labels of some labelled samples, without the classes that none of them has."""
    classes = pd.Categorical.from_codes(
        labels.values[rows].astype(int), pd.Index(labels.classes, dtype=object)
    )
    return classes.remove_unused_categories()


def patients_once(rows: np.ndarray, subjects: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Of `rows` in order of name, one for each subject of a survival test: its earliest sample."""
    if not (kept := earliest_of_each(subjects[rows], times[rows])).all():
        log.info(f"Survival counts each of {kept.sum():,} patients once, by the earliest of their samples.")
    return rows[kept]


def chosen_rows(samples: pd.Index, usable: np.ndarray, most: int, seed: int, purpose: str) -> np.ndarray:
    """The positions of the `usable` samples in order of name; of more than `most`, a random choice.

    >>> chosen_rows(pd.Index(["c", "b", "a"]), np.array([True, False, True]), 10, 0, "An example")
    array([2, 0])
    """
    rng = np.random.default_rng(whole_number("random_state", seed, least=0))
    rows = np.flatnonzero(usable)
    rows = rows[samples[rows].argsort()]
    if len(rows) > most:
        log.info(f"{purpose} uses a random {most:,} of {len(rows):,} samples.")
        rows = rows[np.sort(rng.choice(len(rows), most, replace=False))]
    return rows
