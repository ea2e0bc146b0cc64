"""One file for each sample, in a folder or listed in a sheet."""

import glob
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd

from ..cohort import quoted
from ..wording import Argument, InputError
from . import sample_names
from .cells import Table, open_table
from .choices import FEATURES_IN_ROWS, Choices, quietly, report
from .omic_table import OmicTable, parse
from .portals import gdc, maf, sequencing
from .sample_table import FILE_COLUMN, SampleTable
from .single_samples import read_joined

_TABLE = re.compile(r".*\.(txt|tsv|csv|tab|sf|results|counts?|maf|xlsx?)(\.gz)?", re.IGNORECASE)
# In order of preference. The second is how GDC's API names a sample's barcode.
_SAMPLE_COLUMNS = (
    "sample.?id",
    r".*samples\.0\.submitter_id",
    "sample(.?name)?",
    "names?",
    "(patient|case)(.?id)?",
)


def tables_in(folder: Path) -> list[Path]:
    def wanted(file: Path) -> bool:
        parts = file.relative_to(folder).parts
        aside = any(part.startswith((".", "~$")) or part in sequencing.OTHER_FOLDERS for part in parts)
        return not aside and not any(fnmatch(file.name, name) for name in sequencing.OTHER_FILES)

    # Unlike Path.rglob, this follows the links that workflow managers make.
    files = (folder / name for name in glob.iglob("**", root_dir=folder, recursive=True))  # noqa: PTH207
    return sorted(file for file in files if _TABLE.fullmatch(file.name) and wanted(file) and file.is_file())


def by_omic(files: Sequence[Path]) -> dict[str, list[Path]]:
    """Sort out the files whose names say which omic they hold."""
    found = {}
    for omic, patterns in sequencing.FILE_NAMES.items():
        forms = (
            [file for file in files if fnmatch(file.name.removesuffix(".gz"), form)] for form in patterns
        )
        # A form that only a few samples have must not displace the one that all have.
        if most := max(forms, key=len):
            found[omic] = most
    return found


def in_folder(omic: str, folder: Path, sheets: list[SampleTable], choices: Choices) -> list[Path]:
    """Find an omic's files. A sheet in or beside the folder that names them joins `sheets`."""
    tables = tables_in(folder)
    kinds = by_omic(tables)
    if len(kinds) > 1 and omic not in kinds:
        raise ValueError(
            f"{folder} holds the files of several omics. Call this one {quoted(kinds, most=9)}, or choose "
            f"its files with a pattern such as '{folder}/**/{sequencing.FILE_NAMES[next(iter(kinds))][0]}'."
        )
    files = kinds.get(omic) or next(iter(kinds.values()), tables)
    # One stray file of a known kind does not speak for a folder of others.
    if kinds and omic not in kinds and len(files) == 1 and len(tables) > 3:
        kinds, files = {}, [file for file in tables if file not in files]
    candidates = [file for file in tables if file.parent == folder and (not kinds or file not in files)]
    find_sheet(files, [*candidates, *gdc.sample_sheets_near(folder)], sheets, choices)
    taken = {sheet.path.resolve() for sheet in sheets}
    if not (files := [file for file in files if file.resolve() not in taken]):
        raise ValueError(f"{folder} holds no tables. Give a table, or a folder with a file for each sample.")
    return files


def find_sheet(
    files: list[Path], candidates: list[Path], sheets: list[SampleTable], choices: Choices
) -> None:
    for path in candidates if not any(_named(files, sheet, choices) for sheet in sheets) else ():
        with suppress(ValueError), quietly():
            if _file_columns(open_table(path)) and _named(
                files, sheet := SampleTable(path, choices), choices
            ):
                sheets.append(sheet)


def listed_in(omic: str, table: Table) -> list[Path]:
    """The files that a sheet lists, if that is what `table` is. They may lie in folders beside it."""
    columns = [i for i in _file_columns(table) if all(map(_TABLE.fullmatch, table.glimpse(i)))]
    if not (columns := [i for i in columns if len({*table.glimpse(i)}) == len(table.glimpse(i)) > 0]):
        return []
    own = [i for i in columns if omic.lower() in re.split(r"[\W_]+", table.header[i].lower())]
    column, *others = own or columns
    if others:
        raise ValueError(
            f"{table.path} lists files in the columns {quoted(table.header[i] for i in columns)}. Put the "
            f"omic's name, {omic!r}, in that of its column."
        )
    folder, names = table.path.parent, [row.cells[column].strip() for row in table.rows]
    below = (
        {}
        if all((folder / name).is_file() for name in names)
        else {file.name: file for file in tables_in(folder)}
    )
    files = [folder / name if (folder / name).is_file() else below.get(name) for name in names]
    if absent := [name for name, file in zip(names, files, strict=True) if file is None]:
        raise FileNotFoundError(f"{table.path} lists {quoted(absent, most=3)}, which {folder} does not hold.")
    return [file for file in files if file]


def _file_columns(table: Table) -> list[int]:
    return [i for i, name in enumerate(table.header[:100]) if FILE_COLUMN.fullmatch(name)]


def _named(files: Sequence[Path], sheet: SampleTable, choices: Choices) -> dict[Path, str]:
    """The sample of each file that a sheet lists, by its name, its path or its folder."""
    pairs = [(key, file) for file in files for key in _keys(file)]
    counts = Counter(key for key, _ in pairs)
    lookup = {key: file for key, file in pairs if counts[key] == 1}

    def find(cell: str) -> Path | None:
        parts = re.split(r"[\\/]", cell.rstrip("/").removesuffix(".gz"))
        return next((lookup[key] for n in (3, 2, 1) if (key := "/".join(parts[-n:])) in lookup), None)

    found = {name: cells.map(find) for name, cells in sheet.cells.items() if FILE_COLUMN.fullmatch(str(name))}
    column = max(found, key=lambda name: found[name].count(), default=None)
    if column is None or not found[column].count():
        return {}
    usual = [
        name
        for form in _SAMPLE_COLUMNS
        for name in sheet.cells.columns
        if re.fullmatch(form, name, re.IGNORECASE)
    ]
    ids = choices.sample_column or next(
        iter(usual + [name for name in sheet.id_columns if name not in found]), column
    )
    if ids not in sheet.cells:
        raise InputError(Argument("sample_column"), f" names {ids!r}, which {sheet.path} lacks.")
    sheet.lists_files = True
    return {
        file: name
        for file, name in zip(found[column], sheet.cells[ids], strict=True)
        if isinstance(file, Path)
    }


def _keys(file: Path) -> set[str]:
    parts = file.absolute().with_name(file.name.removesuffix(".gz")).parts
    return {*("/".join(parts[-n:]) for n in (1, 2, 3)), parts[-2], sample_names.stem(file.name)} - {""}


def read_files(source: Path, files: list[Path], sheets: list[SampleTable], choices: Choices) -> OmicTable:
    """Join the files of one sample each. `source` is what the user gave."""
    names = {file: name for sheet in sheets for file, name in _named(files, sheet, choices).items() if name}
    variants = maf.is_maf(open_table(files[0], allow_empty=True))
    if names:
        said = f"{len(names):,} files are named by a sample sheet; "
        report(source, said, Argument("sample_column"), " picks its column.")
        if unlisted := [file.name for file in files if file not in names]:
            report(source, f"left out {quoted(unlisted, most=3)}, which no sheet lists.")
    elif variants:
        # MAF files name their own samples.
        names = dict.fromkeys(files, "")
    else:
        paths = [str(file.absolute()) for file in files]
        names = dict(zip(files, sample_names.from_paths(paths, choices.known_samples), strict=True))
        report(
            source, f"no sheet lists the files, so samples are named after them: {quoted(names.values(), 3)}."
        )
    excluded = choices.exclude & {*names.values(), *(file.name for file in files)}
    names = {file: name for file, name in names.items() if excluded.isdisjoint([file.name, name])}
    _require_one_each(source, names)
    choices = replace(choices, sample_column=None)
    if variants:
        tables = ((open_table(file, allow_empty=True), name) for file, name in names.items())
        return replace(parse(maf.mutated_genes(tables, choices), choices), path=source, excluded=excluded)
    rows, values = read_joined(list(names), choices)
    return OmicTable(source, "", rows, pd.Index(list(names.values())), values, FEATURES_IN_ROWS, excluded)


def _require_one_each(source: Path, names: dict[Path, str]) -> None:
    if not names:
        raise InputError(Argument("exclude"), f" leaves no file of {source}.")
    if repeated := [name for name, count in Counter(names.values()).items() if name and count > 1]:
        listed = (f"\n  {name}: {quoted(f.name for f in names if names[f] == name)}" for name in repeated)
        cause = f"{source} has several files of one sample."
        raise InputError(f"{cause} Name all but one in ", Argument("exclude"), ":", *listed)
