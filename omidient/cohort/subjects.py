"""Whom each sample was taken from. A subject's samples share every fold and permutation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from mudata import MuData

from ..wording import Argument, InputError, Message, Option
from .annotations import as_classes, holds_numbers, sample_column
from .arrays import Cohort
from .repeats import MOST_SAMPLES, Likeness

# A column's name; None to find out; False to take every sample for a subject of its own.
SubjectOption = str | Literal[False] | None
# The column that needs no naming. A MultiAssayExperiment's sampleMap arrives in it.
SUBJECT_COLUMN = "omidient_subject"
BARCODES, PROFILES = "TCGA barcodes", "near-identical profiles"
FEWEST_SUBJECTS, MANY_SUBJECTS, MANY_GROUPS = 5, 8, 15
# Samples for each subject: more are cells of a donor, and only a few are told from classes by their size.
MOST_EACH, FEW_EACH = 25, 4
EXPLAINED = 0.7
_NAME = re.compile(
    r"(^|[.:]|bcr_)(patient|u?subj(ect)?|participant|donor|individual|person|case|animal|mouse|pt)s?"
    r"(\W\d+)?[\W_]?(id|no|nr|number|code|barcode|name|identifier|submitter_id)?$"
)
_PARTICIPANT = re.compile(r"^(TCGA[-._]\w\w[-._][A-Z0-9]{4})(?![A-Z0-9])")


@dataclass(frozen=True)
class Subjects:
    """Each sample's subject, NaN for one that stands alone, and how that is known: a column, or in words."""

    labels: pd.Series
    source: str

    @classmethod
    def of(cls, samples: pd.Index, labels: object = np.nan, source: str = "") -> Self:
        given = pd.Series(labels, samples, dtype=object)
        shared = given.where(given.duplicated(keep=False))
        return cls(shared, source if shared.notna().any() else "")

    @classmethod
    def in_column(cls, mdata: MuData, column: str, samples: pd.Index) -> Self:
        return cls.of(samples, np.asarray(as_classes(sample_column(mdata, column).reindex(samples))), column)

    @property
    def codes(self) -> np.ndarray:
        """Numbers from 0, in the order of each subject's first sample by name, so that no row order matters.

        >>> Subjects.of(pd.Index(["d", "c", "b", "a"]), ["x", "y", None, "x"]).codes
        array([0, 2, 1, 0])
        """
        order, known = self.labels.index.argsort(), pd.factorize(self.labels)[0]
        codes = np.empty(len(order), int)
        codes[order] = renumbered(np.where(known < 0, -1 - np.arange(len(known)), known)[order])
        return codes

    def describe(self) -> Message:
        """A sentence on subjects that were not asked for, with the way to overrule it."""
        how = self.source if self.source in (BARCODES, PROFILES) else f"the column {self.source!r}"
        return Message(
            f"Going by {how}, the {len(self.labels):,} samples are of {self.codes.max() + 1:,} subjects. A "
            "subject's samples share every fold and test. ",
            "Name the column of patients in ",
            Argument("subject"),
            ", or pass ",
            Argument("subject", False),
            " if no patient repeats.",
        )

    def table(self) -> pd.DataFrame:
        """The samples that share their subject with another."""
        shared = self.labels.dropna().sort_index()
        return pd.DataFrame({"sample": shared.index, "subject": shared.to_numpy(), "source": self.source})


def checked_subject(subject: object) -> SubjectOption:
    if subject is None or isinstance(subject, str):
        return subject
    if isinstance(subject, bool | np.bool_) and not subject:
        return False
    raise InputError(Option("subject"), f" must be the name of one sample column, not {subject!r}.")


def find_subjects(mdata: MuData, subject: SubjectOption = None, cohort: Cohort | None = None) -> Subjects:
    """The subjects in the column `subject`; without one, those that the cohort itself tells of.

    A `cohort` has some or all of the samples, and shows which of them repeat.
    """
    samples = mdata.obs_names if cohort is None else cohort.samples
    if checked_subject(subject) is False:
        return Subjects.of(samples)
    if subject or SUBJECT_COLUMN in mdata.obs:
        return Subjects.in_column(mdata, subject or SUBJECT_COLUMN, samples)
    participants = samples.astype(str).str.upper().str.extract(_PARTICIPANT, expand=False)
    by_barcode = Subjects.of(samples, np.asarray(participants.str.replace("[._]", "-", regex=True)), BARCODES)
    if by_barcode.source:
        return by_barcode
    if named := next(_columns(mdata, samples, named=True), None):
        return named
    # In order of name, so that ties fall the same way.
    order = samples.argsort() if len(samples) <= MOST_SAMPLES else None
    if cohort is None or order is None or not (likeness := Likeness.of(cohort.take(order))):
        return Subjects.of(samples)
    nearest, groups = likeness.nearest[:, 0], likeness.groups()
    explaining = [
        (share, column.codes.max(), column.source, column)
        for column in _columns(mdata, samples, named=False)
        if (share := _share_explained(column.codes[order], nearest, groups)) >= EXPLAINED
    ]
    if explaining:
        return max(explaining, key=lambda found: (round(found[0], 1), *found[1:3]))[-1]
    if groups is None:
        return Subjects.of(samples)
    first = samples[order].to_numpy()[np.unique(groups, return_index=True)[1]]
    return Subjects.of(samples, first[groups][order.argsort()], PROFILES)


def _columns(mdata: MuData, samples: pd.Index, *, named: bool) -> Iterator[Subjects]:
    """The columns whose values repeat as patients' ids would: those that are called so, or the others."""
    for name in sorted({str(column) for part in (mdata, *mdata.mod.values()) for column in part.obs}):
        if named != bool(_NAME.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())):
            continue
        try:
            column = sample_column(mdata, name)
        except ValueError:
            continue
        count, levels = column.count(), column.nunique()
        if not named and holds_numbers(column) and (column.dropna() % 1).any():
            continue
        repeats = (FEWEST_SUBJECTS if named else MANY_SUBJECTS) <= levels < count <= MOST_EACH * levels
        if repeats and (found := Subjects.in_column(mdata, name, samples)).source:
            yield found


def _share_explained(codes: np.ndarray, nearest: np.ndarray, groups: np.ndarray | None) -> float:
    """How many of the samples that repeat have their nearest neighbour under the same value of a column."""
    sizes, same = np.bincount(codes), codes[nearest] == codes
    shared = sizes[codes] > 1
    if groups is not None:
        repeated = np.bincount(groups)[groups] > 1
        return min(same[repeated].mean(), same[shared].mean())
    # Without plain repeats, only many small groups tell patients from kinds of tumour.
    return (
        same[shared].mean() if (sizes > 1).sum() >= MANY_GROUPS and sizes[sizes > 1].mean() <= FEW_EACH else 0
    )


def require_enough_subjects(subjects: Subjects) -> None:
    if subjects.source and (count := subjects.codes.max() + 1) < FEWEST_SUBJECTS:
        raise InputError(
            f"{subjects.source!r} names only {count} subject(s), and a fit needs {FEWEST_SUBJECTS}. "
            "Name the column of patients in ",
            Argument("subject"),
            ".",
        )


def renumbered(subjects: np.ndarray) -> np.ndarray:
    """The subjects of some samples as numbers from 0, in order of appearance."""
    return pd.factorize(subjects)[0]


def has_repeats(subjects: np.ndarray | None) -> bool:
    return subjects is not None and len(np.unique(subjects)) < len(subjects)


def one_of_each(subjects: np.ndarray, seed: int = 0) -> np.ndarray:
    """A mask of one sample of each subject, chosen at random."""
    return earliest_of_each(subjects, np.random.default_rng(seed).random(len(subjects)))


def earliest_of_each(subjects: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A mask of each subject's sample with the longest follow-up; of equals, the first."""
    order = np.argsort(-times, kind="stable")
    return np.isin(np.arange(len(subjects)), order[np.unique(subjects[order], return_index=True)[1]])


def is_constant_within(values: np.ndarray, subjects: np.ndarray) -> bool:
    _, first, subject = np.unique(subjects, return_index=True, return_inverse=True)
    return bool((values == values[first][subject]).all())


def subject_means(values: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """A row for each subject, in order of appearance: the mean of its samples' values, NaN left out."""
    if not has_repeats(subjects):
        return values
    means = pd.DataFrame(values).groupby(renumbered(subjects)).mean().to_numpy(copy=True)
    return means.reshape(-1, *values.shape[1:])
