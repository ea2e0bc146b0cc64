"""Whom each sample was taken from. A subject's samples share every fold and permutation."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from mudata import MuData

from ..wording import Argument, InputError, Message, Option
from .annotations import as_classes, holds_numbers, sample_column
from .arrays import Cohort
from .repeats import FEW_EACH, MOST_SAMPLES, Likeness, are_many_and_small, is_a_design, is_shared
from .status import is_unknown
from .subject_names import Naming, naming, participants, stems, without_specimen

# A column's name; None to find out; False to take every sample for a subject of its own.
SubjectOption = str | Literal[False] | None
# The column that needs no naming. A MultiAssayExperiment's sampleMap arrives in it.
SUBJECT_COLUMN = "omidient_subject"
BARCODES, IDS, PROFILES = "TCGA barcodes", "the samples' ids", "near-identical profiles"
FEWEST_SUBJECTS, MANY_SUBJECTS = 5, 8
# Samples for each subject: more are cells of a donor.
MOST_EACH = 25
# Fewer ids than this share may differ only in a last T or N by chance.
PAIRED_SHARE = 0.1
# The share of nearest neighbours that a column must explain; and one that is laid out as a study of biopsies.
EXPLAINED, EXPLAINED_BY_DESIGN = 0.7, 0.25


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
        ids = sample_column(mdata, column, verbatim=True).reindex(samples)
        return cls.of(samples, np.asarray(as_classes(ids.mask(is_unknown(ids)))), column)

    @property
    def count(self) -> int:
        return int(self.labels.nunique() + self.labels.isna().sum())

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
        how = self.source if self.source in (BARCODES, IDS, PROFILES) else f"the column {self.source!r}"
        return Message(
            f"Going by {how}, the {len(self.labels):,} samples are of {self.count:,} subjects. A "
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
    columns = _columns(mdata, samples)
    named = [column for column in columns if naming(column.source) >= Naming.WORD]
    told = [
        Subjects.of(samples, np.asarray(participants(samples)), BARCODES),
        *sorted(named, key=lambda column: (-naming(column.source), -column.count)),
    ]
    paired = Subjects.of(samples, np.asarray(without_specimen(samples)), IDS)
    told += [paired] * bool(paired.labels.count() >= max(FEWEST_SUBJECTS, PAIRED_SHARE * len(samples)))
    if found := next((subjects for subjects in told if subjects.source), None):
        return found
    return Subjects.of(samples) if cohort is None else _by_profiles(cohort, columns)


def _columns(mdata: MuData, samples: pd.Index) -> list[Subjects]:
    """The columns whose values repeat as patients' ids would."""
    found = []
    for name in sorted({str(column) for part in (mdata, *mdata.mod.values()) for column in part.obs}):
        try:
            column = sample_column(mdata, name, verbatim=True)
        except ValueError:
            continue
        if holds_numbers(column) and (column.dropna() % 1).any():
            continue
        fewest = FEWEST_SUBJECTS if naming(name) >= Naming.ID else MANY_SUBJECTS
        if fewest <= (levels := column.nunique()) < column.count() <= MOST_EACH * levels:
            found.append(Subjects.in_column(mdata, name, samples))
    return [subjects for subjects in found if subjects.source]


def _by_profiles(cohort: Cohort, columns: list[Subjects]) -> Subjects:
    """The column that explains which samples are alike, or else the groups that they form."""
    samples, nobody = cohort.samples, Subjects.of(cohort.samples)
    # In order of name, so that ties fall the same way.
    if len(samples) > MOST_SAMPLES or not (likeness := Likeness.of(cohort.take(order := samples.argsort()))):
        return nobody
    plain, by_id = likeness.groups(), Subjects.of(samples, np.asarray(stems(samples)), IDS)
    explaining = [
        (round(share, 1), column.source != IDS, naming(column.source), column.count, column.source, column)
        for column in columns + [by_id] * (by_id.count >= MANY_SUBJECTS and bool(by_id.source))
        if (share := _share_explained(column.codes[order], likeness.nearest[:, 0], plain))
    ]
    if explaining:
        best = max(explaining, key=lambda found: found[:-1])[-1]
        # A batch or a kind of tumour accounts for a faint likeness.
        return nobody if plain is None and naming(best.source) == Naming.OTHER else best
    if (groups := likeness.faint_groups() if plain is None else plain) is None:
        return nobody
    first = samples[order].to_numpy()[np.unique(groups, return_index=True)[1]]
    return Subjects.of(samples, first[groups][order.argsort()], PROFILES)


def _share_explained(codes: np.ndarray, nearest: np.ndarray, groups: np.ndarray | None) -> float:
    """How many of the samples that repeat have their nearest neighbour under the same code; 0 if too few."""
    same = codes[nearest] == codes
    share = same[is_shared(codes)].mean()
    if groups is not None:
        share = min(share, same[is_shared(groups)].mean())
    elif is_a_design(codes) and np.bincount(codes).max() <= FEW_EACH:
        return share if share >= EXPLAINED_BY_DESIGN else 0
    elif not are_many_and_small(codes, MANY_SUBJECTS):
        return 0
    return share if share >= EXPLAINED else 0


def require_enough_subjects(subjects: Subjects) -> None:
    if subjects.source and (count := subjects.count) < FEWEST_SUBJECTS:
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
