"""Reading the tables of one sample each, and joining them by feature."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..cohort import quoted
from . import annotation, long_table, measures
from .cells import Table, open_table
from .choices import FEATURES_IN_ROWS, Choices, quietly, report
from .lines import Line
from .numbers import is_number, is_text
from .omic_table import Layout, OmicTable, parse
from .portals import sequencing
from .values import require_size

_ID_HEADER = re.compile(r"(gene|feature|probe|transcript|protein)?[\W_]?(id|name|symbol)?", re.IGNORECASE)


def holds_one_sample(table: Table) -> bool:
    """Whether a table's columns are measures, such as counts and TPM, and no samples."""
    if len(table.header) > 12 or long_table.names_samples(table):
        return False
    return sequencing.holds_one_sample(table)


def read_joined(files: list[Path], choices: Choices) -> tuple[pd.DataFrame, np.ndarray]:
    """Return what describes the features, and their matrix with a column for each of `files`."""
    return _joined(_samples(files, choices), len(files))


def _samples(files: list[Path], choices: Choices) -> Iterator[OmicTable]:
    """Read each file as the first one is read, and report the decisions once."""
    header = None
    for file in files:
        table = _with_header(open_table(file))
        if header is None:
            header, (columns, zeros) = table.header, _columns(table, choices)
            choices = replace(choices, feature_column=None)
        elif not _alike(table.header, header):
            raise ValueError(
                f"{file} has the columns {quoted(table.header)}, but {files[0]} has {quoted(header)}. "
                "Move it away, or choose the samples' files with a pattern such as 'folder/*.counts.txt'."
            )
        layout = Layout(table.select(columns), FEATURES_IN_ROWS, len(columns) - 1, 0, zeros)
        with quietly(file != files[0]):
            sample = parse(layout, choices)
        yield sample


def _alike(header: list[str], first: list[str]) -> bool:
    """One column may be named after its sample, as featureCounts does."""
    changed = [name for name, own in zip(first, header, strict=False) if name != own]
    return len(header) == len(first) and len(changed) <= 1 and not any(map(measures.is_quantity, changed))


def _with_header(table: Table) -> Table:
    """HTSeq, STAR and GDC's methylation files have none."""
    first = table.top[table.start]
    (corner, *cells), width = first.cells, len(first.cells)
    if any(map(is_text, cells)) or _ID_HEADER.fullmatch(corner) or first.is_comment or width < table.width:
        return table
    names = (
        sequencing.STAR_HEADER
        if corner == "N_unmapped"
        else ["id", *(f"column {i + 2}" for i in range(width))]
    )
    top = [Line(0, names[:width]), *table.top[table.start :]]
    return replace(table, top=top).headed_at(0)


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
