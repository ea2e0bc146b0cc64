"""From a file in any layout to an omic's table."""

from collections.abc import Callable
from dataclasses import replace

from ..wording import Argument, InputError
from . import long_table, measures
from .cells import Table
from .choices import FEATURES_IN_ROWS, Choices
from .omic_table import Layout, OmicTable, parse
from .portals import firehose, gct, geo, maf, olink, proteomics, sequencing

# Each returns None for a table that is not of its kind.
_LAYOUTS: tuple[Callable[[Table, Choices], Layout | None], ...] = (
    gct.layout,
    olink.layout,
    maf.layout,
    firehose.layout,
    geo.layout,
    long_table.as_wide,
    measures.one_measure,
)
# What portals and tools call the ids of a matrix with features in rows.
_FEATURE_CORNERS = ("Hugo_Symbol", "ENTITY_STABLE_ID", "geneset_id", "Composite.Element.REF", "attrib_name")


def read_matrix(table: Table, choices: Choices) -> OmicTable:
    return parse(*find_layout(table, choices))


def find_layout(table: Table, choices: Choices) -> tuple[Layout, Choices]:
    """Also return the choices that are left to apply."""
    sequencing.refuse_other_lists(table)
    for find in _LAYOUTS:
        if layout := find(table, choices):
            if choices.measure and find in (gct.layout, maf.layout):
                break
            return layout, replace(choices, sample_column=None)
    if choices.measure:
        raise InputError(
            f"{table.path} has no measure {choices.measure!r}. To choose one for some omics only, pass ",
            Argument("measure", {"OMIC": choices.measure}),
            ".",
        )
    by_feature = table.header[0] in _FEATURE_CORNERS or table.header[:2] == ["Geneid", "Chr"]
    # A spreadsheet that turns a table leaves its corner as it was.
    tentative = (by_feature or proteomics.is_protein_table(table)) and not (
        choices.orientation or choices.sample_column
    )
    zeros = proteomics.holds_intensities(table)
    return Layout(
        table, FEATURES_IN_ROWS if tentative else None, zero_is_missing=zeros, tentative=tentative
    ), choices
