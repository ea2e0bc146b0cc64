"""The Genomic Data Commons' clinical tables and sample sheets, and TCGA's older biotab sheets."""

from pathlib import Path

import pandas as pd

from ..choices import Choices, report

# How a sample sheet names the patient.
PATIENT_COLUMNS = ("Case ID", "cases.0.submitter_id")
_CASE_COLUMNS = ("cases.case_id", "cases.submitter_id", "case_submitter_id")
_FIRST_EVENTS = ("days_to_recurrence", "days_to_progression", "days_to_first_event")


def has_rows_by_case(cells: pd.DataFrame) -> bool:
    """Whether a table has a row for each diagnosis, treatment or visit of a patient."""
    return any(name in cells for name in _CASE_COLUMNS)


def settled(cells: pd.DataFrame, path: Path, choices: Choices) -> pd.DataFrame:
    """Keep each patient's primary diagnosis, and of their visits the last."""
    case = cells[next(name for name in _CASE_COLUMNS if name in cells)]
    # Since 2025 a column's name starts with that of its entity, as in diagnoses.age_at_diagnosis.
    column = {name.rpartition(".")[2]: name for name in reversed(cells.columns)}
    rank = pd.Series(0, cells.index)
    for field, word, weight in (
        ("diagnosis_is_primary_disease", "true", 2),
        ("classification_of_tumor", "primary", 1),
    ):
        if field in column and "diagnoses" not in choices.verbatim:
            rank += weight * (cells[column[field]].str.lower() == word)
    if (other := rank < rank.groupby(case).transform("max")).any():
        report(
            path,
            f"kept the primary diagnosis of {case[other].nunique():,} patients who have others.",
            undo="diagnoses",
        )
        cells, case = cells[~other], case[~other]
    if "days_to_follow_up" not in column:
        return cells
    cells = cells.copy()
    for field in ("days_to_follow_up", *(field for field in _FIRST_EVENTS if field in column)):
        days = pd.to_numeric(cells[column[field]], errors="coerce")
        passed = days != days.groupby(case).transform("min" if field in _FIRST_EVENTS else "max")
        beside = (
            [column["disease_response"]]
            if field not in _FIRST_EVENTS and "disease_response" in column
            else []
        )
        cells.loc[passed & days.notna().groupby(case).transform("any"), [column[field], *beside]] = ""
    report(path, "kept each patient's last follow-up, and their first recurrence or progression.")
    return cells


def without_biotab_headers(cells: pd.DataFrame) -> pd.DataFrame:
    """A biotab sheet has up to two more headers: other names, and each column's CDE_ID."""
    marked = [i for i, cell in enumerate(cells.iloc[:2, 0]) if cell.startswith("CDE_ID")]
    return cells.iloc[marked[0] + 1 :] if marked else cells


def tumour_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """A file that compares a tumour with normal tissue lists both samples, in either order."""
    kinds = next((cells[name] for name in ("Tissue Type", "Sample Type") if name in cells), None)
    if kinds is None or "Sample ID" not in cells:
        return cells
    rows = cells.to_numpy().tolist()
    for row, ids, listed in zip(rows, cells["Sample ID"], kinds, strict=True):
        normal = ["normal" in kind.lower() for kind in listed.split(", ")]
        if normal.count(False) == 1 and ids.count(", ") + 1 == len(normal):
            parts = [cell.split(", ") for cell in row]
            row[:] = [
                own[normal.index(False)] if len(own) == len(normal) else ", ".join(own) for own in parts
            ]
    return pd.DataFrame(rows, cells.index, cells.columns)


def sample_sheets_near(folder: Path) -> list[Path]:
    """The portal offers its sample sheet as a download of its own, which lands in or beside the folder."""
    return [
        file for at in (folder, folder.absolute().parent) for file in sorted(at.glob("gdc_sample_sheet*"))
    ]
