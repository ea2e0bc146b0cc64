"""One file for each sample, in a folder or listed in a sheet."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd

from ..cohort import quoted
from ..wording import Argument, InputError
from . import annotation, long_table, measures, sample_names
from .cells import Table, open_table
from .choices import FEATURES_IN_ROWS, Choices, quietly, report
from .lines import Line
from .numbers import is_number, is_text
from .omic_table import Layout, OmicTable, parse
from .portals import gdc, maf, sequencing
from .sample_table import FILE_COLUMN, SampleTable
from .values import require_size

_TABLE = re.compile(r".*\.(txt|tsv|csv|tab|sf|results|counts?|maf|xlsx?)(\.gz)?", re.IGNORECASE)
_ID_HEADER = re.compile(r"(gene|feature|probe|transcript|protein)?[\W_]?(id|name|symbol)?", re.IGNORECASE)
# In order of preference. The second is how GDC's API names a sample's barcode.
_SAMPLE_COLUMNS = (
    "sample.?id",
    r".*samples\.0\.submitter_id",
    "sample(.?name)?",
    "names?",
    "(patient|case)(.?id)?",
)


def holds_one_sample(table: Table) -> bool:
    """Whether a table's columns are measures, such as counts and TPM, and no samples."""
    if len(table.header) > 12 or long_table.names_samples(table):
        return False
    return sequencing.holds_one_sample(table)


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
            listing = any(map(FILE_COLUMN.fullmatch, open_table(path).header[:100]))
            if listing and _named(files, sheet := SampleTable(path, choices), choices):
                sheets.append(sheet)


def listed_in(table: Table) -> list[Path]:
    """The files that a sheet lists, if that is what `table` is. They may lie in folders beside it."""
    columns = (i for i, name in enumerate(table.header[:100]) if FILE_COLUMN.fullmatch(name))
    column = next(
        (i for i in columns if table.first_rows and all(map(_TABLE.fullmatch, table.glimpse(i)))), None
    )
    if column is None or len({*table.glimpse(column)}) < len(table.glimpse(column)):
        return []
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
    if maf.is_maf(open_table(files[0], allow_empty=True)):
        return _mutations(source, files, names, choices)
    if names:
        report(
            source,
            f"{len(names):,} files are named by a sample sheet; ",
            Argument("sample_column"),
            " picks its column.",
        )
        if unlisted := [file.name for file in files if file not in names]:
            report(source, f"left out {quoted(unlisted, most=3)}, which no sheet lists.")
    else:
        paths = [str(file.absolute()) for file in files]
        names = dict(zip(files, sample_names.from_paths(paths, choices.known_samples), strict=True))
        report(
            source,
            f"no sheet lists the files, so samples are named after them: {quoted(names.values(), most=3)}.",
        )
    excluded = {file for file in files if not choices.exclude.isdisjoint([file.name, names.get(file)])}
    everyone, names = names, {file: name for file, name in names.items() if file not in excluded}
    if repeated := [name for name, count in Counter(names.values()).items() if count > 1]:
        listed = "".join(
            f"\n  {name}: {quoted(f.name for f in names if names[f] == name)}" for name in repeated
        )
        raise InputError(
            f"{source} has several files of one sample. Name all but one in ",
            Argument("exclude"),
            f":{listed}",
        )
    if not names:
        raise InputError(Argument("exclude"), f" leaves no file of {source}.")
    rows, values = _joined(_samples(list(names), replace(choices, sample_column=None)), len(names))
    columns = pd.Index(list(names.values()))
    left_out = choices.exclude & {name for file in files for name in (file.name, everyone.get(file, ""))}
    return OmicTable(source, "", rows, columns, values, FEATURES_IN_ROWS, left_out)


def _mutations(source: Path, files: list[Path], names: dict[Path, str], choices: Choices) -> OmicTable:
    """MAF files name their own samples. Only the sheet can say whose an empty one is."""
    excluded = frozenset(file.name for file in files) & choices.exclude
    files, choices = (
        [file for file in files if file.name not in excluded],
        replace(choices, sample_column=None),
    )
    if not files:
        raise InputError(Argument("exclude"), f" leaves no file of {source}.")
    empty = [file for file in files if not open_table(file, allow_empty=True).first_rows]
    if nameless := [file.name for file in empty if file not in names]:
        report(source, f"left out {quoted(nameless, most=3)}, which list no variant and so name no sample.")
    tables = (open_table(file, allow_empty=True) for file in files)
    layout = maf.mutated_genes(tables, choices, [names[file] for file in empty if file in names])
    return replace(parse(layout, choices), path=source, excluded=excluded)


def _samples(files: list[Path], choices: Choices) -> Iterator[OmicTable]:
    """Read each file as the first one is read, and report the decisions once."""
    header = None
    for file in files:
        table, headed = _with_header(open_table(file))
        if header is None:
            header, (columns, zeros) = table.header, _columns(table, choices)
            choices = replace(choices, feature_column=None)
        # featureCounts names its column after the sample, and so do many people.
        elif (
            len(table.header) != len(header)
            or sum(map(str.__ne__, table.header, header)) > 1
            or (
                headed
                and table.header[columns[-1]] != header[columns[-1]]
                and measures.is_quantity(header[columns[-1]])
            )
        ):
            raise ValueError(
                f"{file} has the columns {quoted(table.header)}, but {files[0]} has {quoted(header)}. "
                "Move it away, or choose the samples' files with a pattern such as 'folder/*.counts.txt'."
            )
        layout = Layout(table.select(columns), FEATURES_IN_ROWS, len(columns) - 1, 0, zeros)
        with quietly(file != files[0]):
            sample = parse(layout, choices)
        yield sample


def _with_header(table: Table) -> tuple[Table, bool]:
    """HTSeq, STAR and GDC's methylation files have none."""
    first = table.top[table.start]
    (corner, *cells), width = first.cells, len(first.cells)
    if any(map(is_text, cells)) or _ID_HEADER.fullmatch(corner) or first.is_comment or width < table.width:
        return table, True
    names = (
        sequencing.STAR_HEADER
        if corner == "N_unmapped"
        else ["id", *(f"column {i + 2}" for i in range(width))]
    )
    top = [Line(0, names[:width]), *table.top[table.start :]]
    return replace(table, top=top).headed_at(0), False


def _columns(table: Table, choices: Choices) -> tuple[list[int], bool]:
    """The columns of ids, of annotation and, last, of the measure; and whether its 0 is missing."""
    named = choices.feature_column or sequencing.id_column(table)
    ids = table.require(named, "feature_column") if named else 0
    described = [i for i in annotation.describing_columns(table, choices) if i != ids]
    others = [i for i in range(len(table.header)) if i not in (ids, *described)]
    if not any(any(map(is_number, table.glimpse(i))) for i in others) and len(others) != 1:
        raise ValueError(f"{table.path} has no column of numbers, so it cannot be the file of one sample.")
    measure = measures.choose(
        table,
        [table.header[i] for i in others],
        choices,
        sequencing.ONE_SAMPLE_MEASURES + measures.QUANTITIES,
    )
    # A transcript's effective length, or a flag, differs from sample to sample.
    kept = [i for i in described if not re.search("effective|eff_|cross", table.header[i].lower())]
    return [ids, *kept, table.header.index(measure)], measures.zero_is_missing(table, measure)


def _joined(samples: Iterator[OmicTable], n_samples: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Join the files by feature; one that a file lacks is missing in its sample."""
    first = next(samples)
    rows, columns = first.rows, [first.values[:, 0]]
    for sample in samples:
        require_size(sample.path, len(rows) * n_samples)
        ids, values = sample.rows.index, sample.values[:, 0]
        if not ids.equals(rows.index):
            shared = ids.isin(rows.index)
            if ids.has_duplicates or rows.index.has_duplicates or 2 * shared.sum() < min(len(ids), len(rows)):
                raise ValueError(
                    f"{sample.path} has other features ({quoted(ids, most=2)}) than {first.path} "
                    f"({quoted(rows.index, most=2)}). Quantify all samples against one annotation."
                )
            rows = pd.concat([rows, sample.rows[~shared].set_axis(rows.columns, axis=1)])
            values = pd.Series(values, ids).reindex(rows.index).to_numpy()
            if len(ids) < len(rows) or not shared.all():
                report(
                    sample.path, "its features differ from the other files'. What a file lacks is missing."
                )
        columns.append(values)
    padded = [np.pad(column, (0, len(rows) - len(column)), constant_values=np.nan) for column in columns]
    return rows, np.stack(padded).T
