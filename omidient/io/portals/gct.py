"""GCT 1.2 and 1.3, whose second line says how many rows and columns are annotation."""

import warnings

from ..cells import Table
from ..choices import FEATURES_IN_ROWS, Choices
from ..omic_table import Layout


def layout(table: Table, choices: Choices) -> Layout | None:
    if table.top[0].cells[0].strip() not in ("#1.2", "#1.3") or len(table.top) < 4:
        return None
    sizes = " ".join(table.top[1].cells).split()
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise ValueError(f"{table.path}, line 2: a GCT file gives its size here, as two or four numbers.")
    n_rows, n_samples, n_notes, n_note_rows = map(int, [*sizes, "1", "0"][:4])
    table = table.headed_at(2)
    if n_notes + 1 >= len(table.header):
        raise ValueError(
            f"{table.path}, line 2 announces {n_notes:,} columns of annotation, which leaves no sample."
        )
    if (found := len(table.header) - 1 - n_notes) != n_samples:
        warnings.warn(f"{table.path} announces {n_samples:,} samples, but has {found:,}.", stacklevel=2)
    return Layout(table, FEATURES_IN_ROWS, 1 + n_notes, n_note_rows, n_rows=n_rows)
