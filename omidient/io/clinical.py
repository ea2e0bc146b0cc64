"""Joining clinical tables to the samples of a cohort."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..cohort import quoted
from ..wording import Argument, InputError
from .choices import report
from .matching import ByBarcode, ByColumn, Matching, barcode_remedy, patients, sample_types
from .portals import gdc
from .sample_ids import require_one_spelling
from .sample_table import SampleTable


class _Link(NamedTuple):
    """What each sample is looked up by, and the column of a table that it is looked up in."""

    keys: pd.Series
    ids: pd.Series

    @property
    def n_samples(self) -> int:
        return int((self.keys.isin(self.ids) & (self.keys != "")).sum())


def join_sheets(sheets: Sequence[SampleTable], samples: pd.Index, matching: Matching) -> pd.DataFrame:
    """Return the columns of all `sheets`, typed, with a row for each of `samples`."""
    links = [(sheet, _direct_link(sheet, samples, matching)) for sheet in sheets]
    text, sources = pd.DataFrame(index=samples), {}
    for sheet, link in sorted(links, key=lambda pair: not pair[1].n_samples):
        link = link if link.n_samples else _link_through(text, sheet, link)
        cells = sheet.rows_for(*link, merge=isinstance(matching, ByBarcode | ByColumn))
        for name in cells.columns.intersection(text.columns):
            # The sheets of two downloads each describe the samples that they have files of.
            gaps = ((cells[name] == "") | (text[name] == "")) & sheet.lists_files
            if ((cells[name] == text[name]) | gaps).all():
                text[name] = text[name].mask(text[name] == "", cells.pop(name))
            else:
                renamed = f"{name}_{sheet.path.name.partition('.')[0]}"
                while renamed in text or renamed in cells:
                    renamed += "_"
                report(sheet.path, f"column {name!r} is stored as {renamed!r}, as its name is taken.")
                cells = cells.rename(columns={name: renamed})
        text = text.join(cells)
        sources[sheet] = cells.columns
    return pd.concat([sheet.typed(text[names]) for sheet, names in sources.items()], axis=1)


def _direct_link(sheet: SampleTable, samples: pd.Index, matching: Matching) -> _Link:
    """Find the column that names the most of `samples`."""
    columns, keys = [column for _, column in sheet.cells.items()], samples.to_series()
    if isinstance(matching, ByBarcode):
        # A column of samples, unlike one of patients, tells a tumour's row from its normal's.
        of_samples = [
            c for c in columns if None not in (types := set(sample_types(c))) and types & {*matching.types}
        ]
        keys = keys if of_samples else pd.Series(patients(samples), samples)
        columns = [
            pd.Series(matching.rename(pd.Index(c)), c.index, name=c.name) for c in of_samples or columns
        ]
    # An unnamed column may be mere row numbers, so it loses a tie.
    link = max((_Link(keys, ids) for ids in columns), key=lambda link: (link.n_samples, bool(link.ids.name)))
    if link.n_samples:
        if link.ids.name in samples:
            raise ValueError(
                f"{sheet.path} starts with sample {link.ids.name!r}. Add a header that names the columns."
            )
        require_one_spelling({"the omics": pd.Index(keys), str(sheet.path): pd.Index(link.ids)})
    return link


def _link_through(joined: pd.DataFrame, sheet: SampleTable, direct: _Link) -> _Link:
    """Link a table of patients by a column of ids that another table has too, as cBioPortal's PATIENT_ID."""
    pairs = [(name, name) for name in sheet.id_columns if name in joined]
    # GDC's sample sheet and clinical table name their columns of patients differently.
    pairs += [(key, name) for key in joined if key in gdc.PATIENT_COLUMNS for name in sheet.id_columns]
    links = (_Link(joined[key], sheet.cells[name]) for key, name in pairs)
    if link := next((link for link in links if link.n_samples), None):
        return link
    ids = sheet.cells[direct.ids.name]
    raise InputError(
        f"No column of {sheet.path} holds the omics' sample ids: they look like "
        f"{quoted(joined.index, most=3)}, its column {ids.name!r} like {quoted(ids, most=3)}. It needs "
        "a row for each sample, with the omics' id (same separators and letter case, no aliquot suffix), or "
        "a second table in ",
        Argument("samples"),
        " that has both ids.",
        barcode_remedy(joined.index),
    )
