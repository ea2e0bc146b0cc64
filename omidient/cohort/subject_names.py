"""What the names of samples, and of columns, tell of whom the samples were taken from."""

import re
from enum import IntEnum

import pandas as pd

from .annotations import words_of

_ID = r" ?(id|no|nr|num|number|code|barcode|name|identifier|key|uuid|submitter id)"
# Surely a patient, and a word that is also used for a stage, a diagnosis or a transplant's source.
_PATIENT = r"(patient|u?subj(ect)?|participant|individual|person)s?"
_PERHAPS = r"(donor|case|animal|mouse|pt|pat|pair)s?"
# Without a word such as id, "age_patient" would pass. The last words come from GEO and from data protection.
_ALONE, _TAIL = r"((tcga|bcr|study) )?", r"( (ch|anonymi[sz]ed))?"
_OTHER = re.compile(
    r"\b(batch|plex|tmt|itraq|plate|run|chip|slide|lane|pool|flowcell|date|(sub)?type|class|cluster|tissue|"
    r"histology|lineage|diagnosis|disease|condition|treatment)\b"
)
_PARTICIPANT = r"^(TCGA[-._]\w\w[-._][A-Z0-9]{4})(?![A-Z0-9])"
_SPECIMEN = r"(?i)(?<=\d)[-_. ]?(t|n|tumou?r|normal|nat|pre|post|baseline|primary|met|metastasis|relapse)$"


class Naming(IntEnum):
    """How surely a column is one of patients, going by its name."""

    OTHER = 0
    SILENT = 1
    WORD = 2
    ID = 3
    PATIENT = 4


def naming(column: str) -> Naming:
    """What a column's name says of it.

    >>> [naming(name).name for name in ("Patient #", "icgc_donor_id", "case", "patient_age", "TMT plex")]
    ['PATIENT', 'ID', 'WORD', 'SILENT', 'OTHER']
    """
    # A MuData puts the omic before the name, and GDC its table.
    name = " ".join(words_of(re.sub(r"^\w+:(?!ch\d)|^cases\.(?=case)", "", column)))
    patterns = {
        Naming.PATIENT: rf"({_ALONE}{_PATIENT}|(.* )?{_PATIENT}{_ID}|mrn){_TAIL}",
        Naming.ID: rf"(.* )?{_PERHAPS}{_ID}{_TAIL}",
        Naming.WORD: rf"({_ALONE}{_PERHAPS}|pid){_TAIL}",
    }
    found = (level for level, pattern in patterns.items() if re.fullmatch(pattern, name))
    return next(found, Naming.OTHER if _OTHER.search(name) else Naming.SILENT)


def participants(samples: pd.Index) -> pd.Index:
    """The participant of each TCGA barcode; NaN for other ids."""
    found = samples.astype(str).str.upper().str.extract(_PARTICIPANT, expand=False)
    return found.str.replace("[._]", "-", regex=True)


def without_specimen(samples: pd.Index) -> pd.Index:
    """Ids without an ending that tells a patient's specimens apart.

    >>> without_specimen(pd.Index(["C3L-06", "C3L-06.N", "P7_pre", "P7_2"])).tolist()
    ['C3L-06', 'C3L-06', 'P7', 'P7_2']
    """
    return samples.astype(str).str.replace(_SPECIMEN, "", regex=True)


def stems(samples: pd.Index) -> pd.Index:
    """Ids without their last part, whatever it means.

    >>> stems(pd.Index(["P7_R2", "P7b", "P7R2", "P7"])).tolist()
    ['P7', 'P7', 'P7', 'P7']
    """
    return samples.astype(str).str.replace(r"[-_. ][^-_. ]+$|(?<=\d)[A-Za-z]+\d?$", "", regex=True)
