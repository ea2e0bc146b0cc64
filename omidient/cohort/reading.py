"""A cohort as every fit and analysis sees it: joined, without its blanks, and with its subjects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from mudata import MuData

from ..wording import Argument, Message
from . import checks
from .align import align
from .arrays import Cohort
from .blanks import Blanks, MissingOption, describe_blanks, learn_blanks, without_blanks
from .options import PerOmic
from .subjects import SUBJECT_COLUMN, SubjectOption, Subjects, find_subjects


class Reading(NamedTuple):
    cohort: Cohort
    blanks: dict[str, Blanks]
    subjects: Subjects
    # The option, as it was given.
    subject: SubjectOption

    @property
    def notes(self) -> list[Message]:
        """What was decided unasked."""
        guessed = self.subjects.source not in ("", SUBJECT_COLUMN, self.subject)
        notes = [
            Message(f"{note} ", Argument("missing", {name: False}), " takes every number for a measurement.")
            for name, note in describe_blanks(self.cohort).items()
        ]
        return notes + ([self.subjects.describe()] if guessed else [])


def read_cohort(
    mdata: MuData,
    *,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    missing: MissingOption = None,
    subject: SubjectOption = None,
    samples: pd.Index | None = None,
) -> Reading:
    """The options are those of a fit. With `samples`, nothing is learnt from the others."""
    cohort = align(mdata, omics=omics, layer=layer)
    if samples is not None:
        # Misspelt ids have no outcome either, and would pass for an omic without samples.
        checks.require_linked_omics(cohort, fewest_omics=1)
        cohort = cohort.take(cohort.samples.isin(samples))
    blanks = learn_blanks(cohort, missing, list(mdata.mod))
    cohort = without_blanks(cohort, blanks)
    subjects = find_subjects(mdata, subject, cohort)
    return Reading(replace(cohort, subjects=subjects.codes), blanks, subjects, subject)
