"""What the paths that a user gives stand for: tables, folders of samples, or a study."""

import glob
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from . import sample_files
from .cells import PathLike, open_table
from .choices import Choices
from .layouts import read_matrix
from .omic_table import OmicTable
from .portals import cbioportal, gdc
from .sample_table import SampleTable
from .single_samples import holds_one_sample


def omics_in(folder: Path) -> dict[str, Path]:
    """The omics of a cBioPortal study or of a download from GDC, each with that folder as its source."""
    if not folder.is_dir():
        raise TypeError(
            f"{folder} is no folder. Unpack it if it is a study, or else give each omic's file a name."
        )
    if study := cbioportal.study_in(folder):
        study.report_unread()
    names = list(study.omics if study else sample_files.by_omic(sample_files.tables_in(folder)))
    if not names:
        raise ValueError(
            f"{folder} is no cBioPortal study, and the names of its files do not say which omic they hold. "
            "Give each omic a name, and its table or its folder of samples."
        )
    return dict.fromkeys(names, folder)


def sample_tables(omics: Mapping[str, Path], given: list[PathLike], choices: Choices) -> list[SampleTable]:
    """The clinical tables of any study among `omics`, and those that the user gave."""
    studies = (cbioportal.study_in(path) for path in dict.fromkeys(omics.values()) if path.is_dir())
    paths = [*(file for study in studies if study for file in study.clinical), *given]
    distinct = {Path(path).expanduser().resolve(): path for path in paths}
    return [SampleTable(path, choices) for path in distinct.values()]


def read_omic(omic: str, path: Path, sheets: list[SampleTable], choices: Choices) -> OmicTable:
    """Read an omic from wherever `path` points. A sheet that names its files joins `sheets`."""
    if path.is_dir():
        if study := cbioportal.study_in(path):
            table = study.read(study.file_of(omic, choices.measure), replace(choices, measure=None))
            return replace(table, combine="mean")
        files = sample_files.in_folder(omic, path, sheets, choices)
    elif "*" in str(path) and not path.exists():
        if not (files := sorted(map(Path, glob.glob(str(path), recursive=True)))):  # noqa: PTH207
            raise FileNotFoundError(f"No file matches {path}.")
        folder = Path(os.path.dirname(str(path).partition("*")[0]))  # noqa: PTH120
        sample_files.find_sheet(files, gdc.sample_sheets_near(folder), sheets, choices)
    elif (study := cbioportal.study_in(path.parent)) and path in study.profiles:
        return study.read(path, choices)
    elif holds_one_sample(cells := open_table(path)):
        files = [path]
    elif files := sample_files.listed_in(omic, cells):
        files = sample_files.by_omic(files).get(omic, files)
        sample_files.find_sheet(files, [path], sheets, choices)
    else:
        return read_matrix(cells, choices)
    return sample_files.read_files(path, files, sheets, choices)
