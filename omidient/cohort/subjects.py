"""Whom each sample was taken from. A subject's samples share every fold and permutation."""

import re
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from mudata import MuData

from ..wording import Argument, InputError, Option
from .annotations import as_classes, sample_column

# A column's name; None to find out; False to take every sample for a subject of its own.
SubjectOption = str | Literal[False] | None
# The column that needs no naming. A MultiAssayExperiment's sampleMap arrives in it.
SUBJECT_COLUMN = "omidient_subject"
BARCODES = "TCGA barcodes"
FEWEST_SUBJECTS = 5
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
    def in_column(cls, mdata: MuData, column: str) -> Self:
        return cls.of(mdata.obs_names, np.asarray(as_classes(sample_column(mdata, column))), column)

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

    def table(self) -> pd.DataFrame:
        """The samples that share their subject with another."""
        shared = self.labels.dropna().sort_index()
        return pd.DataFrame({"sample": shared.index, "subject": shared.to_numpy(), "source": self.source})


def checked_subject(subject: object) -> SubjectOption:
    if subject is None or subject is False or isinstance(subject, str):
        return subject
    raise InputError(Option("subject"), f" must be the name of one sample column, not {subject!r}.")


def find_subjects(mdata: MuData, subject: SubjectOption = None) -> Subjects:
    """The subjects in the column `subject`; without one, those that the cohort itself tells of."""
    if checked_subject(subject) is False:
        return Subjects.of(mdata.obs_names)
    if subject or SUBJECT_COLUMN in mdata.obs:
        return Subjects.in_column(mdata, subject or SUBJECT_COLUMN)
    participants = mdata.obs_names.astype(str).str.upper().str.extract(_PARTICIPANT, expand=False)
    return Subjects.of(
        mdata.obs_names, np.asarray(participants.str.replace("[._]", "-", regex=True)), BARCODES
    )


def require_enough_subjects(subjects: np.ndarray, source: str) -> None:
    if source and (count := len(np.unique(subjects))) < FEWEST_SUBJECTS:
        raise InputError(
            f"{source!r} names only {count} subject(s), and a fit needs {FEWEST_SUBJECTS}. "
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
    order = np.random.default_rng(seed).permutation(len(subjects))
    return np.isin(np.arange(len(subjects)), order[np.unique(subjects[order], return_index=True)[1]])


def subject_means(values: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """A row for each subject, in order of appearance: the mean of its samples' values, NaN left out."""
    if not has_repeats(subjects):
        return values
    means = pd.DataFrame(values).groupby(renumbered(subjects)).mean().to_numpy(copy=True)
    return means.reshape(-1, *values.shape[1:])
