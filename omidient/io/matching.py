"""Explicit ways to give a patient's aliquots one id: by TCGA barcode, or by a column of the sample sheet."""

import logging
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..cohort import UNKNOWN, quoted
from ..wording import Argument, InputError, Message
from .sample_table import SampleTable

logger = logging.getLogger("omidient.io")

# Source site, participant and sample type; then vial, portion, plate and centre, which tell aliquots apart.
_BARCODE = re.compile(r"TCGA[-._](\w\w)[-._](\w{4})(?:[-._](\d\d)(?:[-._A-Z].*)?)?", re.IGNORECASE)
_TCGA_REMEDY = Message(Argument("tcga", "01"), " keeps the primary tumours and matches them by patient.")


class Matching:
    """Ids as they are written."""

    unmatched = "for want of a patient"

    def rename(self, ids: pd.Index) -> pd.Index:
        """Return the id that each of `ids` has in the cohort, or "" where it is to be left out."""
        return ids

    def apply(self, omic: str, ids: pd.Index) -> pd.Index:
        """Like `rename`, but refuse to give two of an omic's samples one id."""
        renamed = self.rename(ids)
        if (left_out := renamed == "").all():
            raise ValueError(f"Omic {omic!r} has no sample to keep. Its ids look like {quoted(ids, most=3)}.")
        if left_out.any():
            logger.info("Omic %r: left out %s, %s.", omic, quoted(ids[left_out], most=3), self.unmatched)
        if (clash := renamed.duplicated(keep=False) & ~left_out).any() and not ids.has_duplicates:
            groups = pd.Series(ids[clash]).groupby(renamed[clash])
            listed = "".join(f"\n  {key}: {quoted(group)}" for key, group in groups)
            cause = f"Omic {omic!r} has several aliquots of one patient."
            raise InputError(
                f"{cause} Keep one of each, and name the others in ", Argument("exclude"), f":{listed}"
            )
        return renamed


@dataclass(frozen=True)
class ByBarcode(Matching):
    """Ids are patients (TCGA-AA-0001) if one sample type is kept, and else samples (TCGA-AA-0001-01)."""

    types: Sequence[str]
    unmatched = "for want of a barcode of the chosen sample type"

    def __post_init__(self) -> None:
        if not all(isinstance(code, str) and re.fullmatch(r"\d\d", code) for code in self.types):
            raise InputError(
                Argument("tcga"),
                f" takes sample types of two digits, as text, not {quoted(self.types)}: '01' is primary "
                "tumour, '03' blood cancer, '06' metastasis and '11' normal tissue.",
            )

    def rename(self, ids: pd.Index) -> pd.Index:
        return pd.Index([self._id(name) for name in ids])

    def _id(self, name: str) -> str:
        barcode = _BARCODE.fullmatch(name)
        if not barcode or barcode[3] not in (None, *self.types):
            return ""
        suffix = f"-{barcode[3]}" if barcode[3] and len(self.types) > 1 else ""
        return f"TCGA-{barcode[1]}-{barcode[2]}{suffix}".upper()


class ByColumn(Matching):
    """Ids are looked up in the sample sheets, and replaced by what `column` holds for them."""

    def __init__(self, column: str, sheets: Sequence[SampleTable]) -> None:
        self.lookups = [
            dict(zip(sheet.cells[name], sheet.cells[column], strict=True))
            for sheet in sheets
            if column in sheet.cells
            for name in (column, *sheet.id_columns)
        ]
        if not self.lookups:
            known = [name for sheet in sheets for name in sheet.cells]
            raise InputError(
                Argument("match_by"),
                f" names {column!r}, which no sample table has. "
                f"The columns are: {quoted(known, most=20) or 'none'}.",
            )

    def rename(self, ids: pd.Index) -> pd.Index:
        lookup = max(self.lookups, key=lambda lookup: ids.isin(lookup).sum())
        found = (lookup.get(name, "") for name in ids)
        return pd.Index(
            [name if new.lower() in UNKNOWN else new for name, new in zip(ids, found, strict=True)]
        )


def sample_types(ids: pd.Index | pd.Series) -> list[str | None]:
    """The sample type of each id; None for a patient's barcode, and for what is no barcode."""
    return [barcode[3] if (barcode := _BARCODE.fullmatch(name)) else None for name in ids]


def patients(barcodes: pd.Index) -> pd.Index:
    return barcodes.str[: len("TCGA-AA-0001")]


def barcode_remedy(ids: pd.Index) -> str:
    return Message(" These are TCGA barcodes: ", _TCGA_REMEDY) if any(map(_BARCODE.fullmatch, ids)) else ""


def warn_of_repeated_patients(ids: pd.Index) -> None:
    barcodes = ids[[bool(_BARCODE.fullmatch(name)) for name in ids]]
    if len(barcodes) and (repeated := patients(barcodes).duplicated(keep=False)).any():
        warnings.warn(
            Message(
                f"Some patients count as several samples: {quoted(sorted(barcodes[repeated]), most=4)}. "
                "If that is not meant, ",
                _TCGA_REMEDY,
            ),
            stacklevel=3,
        )
