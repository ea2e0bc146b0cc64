"""Telling from their ids which axis of each table holds the samples, and whether the ids agree."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ..cohort import quoted
from ..wording import Argument, InputError, Message
from .choices import FEATURES_IN_ROWS, ORIENTATIONS, SAMPLES_IN_ROWS
from .matching import Matching, barcode_remedy
from .omic_table import OmicTable

_REMEDY = Message(Argument("orientation", FEATURES_IN_ROWS), f" or {SAMPLES_IN_ROWS!r}.")
# Two omics may share genes and no sample; these ids keep the genes from being taken for the samples.
_FEATURE_ID = re.compile(
    r"^(?:ENS[A-Z]*[GT]\d{11}|cg\d{8}|hsa[-_.](?:mi[rR]|let).*|SLC\d+A\d+|ZNF\d+|COL\d+A\d|KRT\d+|C\d+orf\d+"
    r"|A1BG|ACTB|EGFR|ERBB2|ESR1|GAPDH|KRAS|MYC|PIK3CA|PTEN|TP53)(?:[|.]\d+)?$",
    re.MULTILINE,
)
_SAMPLE_ID = re.compile(r"TCGA[-._]\w\w[-._]\w{4}|GSM\d+$", re.IGNORECASE)


def sample_axis(table: OmicTable, orientation: str) -> pd.Index:
    return table.columns if orientation == FEATURES_IN_ROWS else table.rows.index


def orientation_by_features(table: OmicTable, features: Iterable[str]) -> str | None:
    in_rows, in_columns = table.rows.index.isin(features).sum(), table.columns.isin(features).sum()
    return None if in_rows == in_columns else FEATURES_IN_ROWS if in_rows > in_columns else SAMPLES_IN_ROWS


def has_samples_in_rows(table: OmicTable, known: Collection[str]) -> bool:
    """Whether the ids say so, by their look or by being among `known`, the ids of other tables."""
    rows, columns = table.rows.index, table.columns
    if _FEATURE_ID.search("\n".join(rows.tolist())) or columns.isin(known).any():
        return False
    by_look = _SAMPLE_ID.match(rows[-1]) or _FEATURE_ID.search("\n".join(columns.tolist()))
    return bool(by_look or rows.isin(known).mean() > 0.5)


def find_orientations(
    tables: Mapping[str, OmicTable], given: Mapping[str, str | None], known_ids: set[str], matching: Matching
) -> dict[str, str]:
    """Choose the one way of turning the tables in which shared ids link them all.

    `known_ids` come from the sample table, and may be empty.
    """
    axes = [(omic, way) for omic, table in tables.items() for way in _possible(table, given[omic])]
    if len(axes) == len(tables):
        return dict(axes)
    ids = [set(matching.rename(sample_axis(tables[omic], way))) - {""} for omic, way in axes] + [known_ids]
    owners = [*(omic for omic, _ in axes), None]
    linked = np.zeros((len(ids), len(ids)), bool)
    for i, j in combinations(range(len(ids)), 2):
        linked[i, j] = owners[i] != owners[j] and not ids[i].isdisjoint(ids[j])
    _, island = connected_components(linked, directed=False)
    islands = {island[-1]} if linked[:, -1].any() else set(island)
    choices = [[axis for axis, at in zip(axes, island, strict=False) if at == label] for label in islands]
    choices = [choice for choice in choices if len(dict(choice)) == len(tables)]
    if len(choices) == 1 and len(choices[0]) == len(tables):
        found = dict(choices[0])
        if known_ids or not _other_axes_nearly_match(tables, found):
            return found
    listing = "".join(
        f"\n  {omic}: rows {quoted(table.rows.index, most=3)}; columns {quoted(table.columns, most=3)}"
        for omic, table in tables.items()
    )
    if choices:
        raise InputError("Cannot tell whether the samples are in rows or in columns. Set ", _REMEDY, listing)
    raise InputError(
        "No sample ids link all the tables. Give each patient the same id in every table (same "
        "separators and letter case, no aliquot suffix); to see which table is at fault, set ",
        _REMEDY,
        listing,
        *(_other_layout(omic, tables, known_ids) for omic in tables),
    )


def _other_layout(omic: str, tables: Mapping[str, OmicTable], known_ids: set[str]) -> str:
    """A remedy, if the ids of other tables are in this one, but not where they were looked for."""
    table, others = tables[omic], [other for name, other in tables.items() if name != omic]
    known = known_ids.union(*(sample_axis(other, way) for other in others for way in _possible(other, None)))
    if column := next((name for name, cells in table.rows.items() if cells.isin(known).mean() > 0.5), None):
        return Message(
            f"\nIf {column!r} names the samples of {omic!r}, pass ",
            Argument("sample_column", {omic: column}),
            "; for a long table, also ",
            Argument("feature_column"),
            ".",
        )
    splits = (
        (name[: at.start()], name[at.end() :])
        for name in table.columns[:200]
        for at in re.finditer(r"[\W_]+", name[:200])
    )
    affixes = Counter(rest for parts in splits for id_, rest in (parts, parts[::-1]) if id_ in known)
    if len(measures := [name for name, count in affixes.items() if count > 1 and name[:1].isalpha()]) > 1:
        return Message(
            f"\nIf {quoted(measures)} are measures of each sample in {omic!r}, choose one, as with ",
            Argument("measure", {omic: measures[0]}),
            ".",
        )
    return ""


def _possible(table: OmicTable, given: str | None) -> list[str]:
    if way := given or table.orientation:
        return [way]
    evident = [way for way in ORIENTATIONS if _SAMPLE_ID.match(sample_axis(table, way)[-1])]
    possible = evident or [
        way for way in ORIENTATIONS if not _FEATURE_ID.search("\n".join(sample_axis(table, way).tolist()))
    ]
    return possible or list(ORIENTATIONS)


def _other_axes_nearly_match(tables: Mapping[str, OmicTable], found: Mapping[str, str]) -> bool:
    """Whether what would be the features of all tables look like one set of samples, spelt in two ways."""
    others = [
        sample_axis(table, SAMPLES_IN_ROWS if found[omic] == FEATURES_IN_ROWS else FEATURES_IN_ROWS)
        for omic, table in tables.items()
    ]
    return (
        len(others) == 2 and all(way == SAMPLES_IN_ROWS for way in found.values()) and bool(_respelt(*others))
    )


def require_one_spelling(samples: Mapping[str, pd.Index]) -> None:
    """Refuse ids that would count one patient as two, such as 007 and 7, even where other ids match."""
    for (one, these), (other, those) in combinations(samples.items(), 2):
        if pairs := _respelt(these, those):
            raise InputError(
                f"Sample ids are spelt differently: {quoted(pairs, most=3)} in {one}, but "
                f"{quoted(pairs.values(), most=3)} in {other}. Give each patient the same id in every "
                "table (same separators, letter case and leading zeros).",
                barcode_remedy(these),
            )


def _respelt(these: pd.Index, those: pd.Index) -> dict[str, str]:
    theirs = _by_plain_form(those[~those.isin(these)])
    return {
        name: theirs[key] for key, name in _by_plain_form(these[~these.isin(those)]).items() if key in theirs
    }


def _by_plain_form(ids: Iterable[str]) -> dict[str, str]:
    # R turns separators into dots and puts an X before a leading digit; spreadsheets drop leading zeros.
    return {re.sub(r"^(x(?=\d))?0*", "", re.sub(r"[-_. ]", ".", name.lower())): name for name in ids}
