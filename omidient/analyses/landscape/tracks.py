"""The strips of classes and clinical variables above a figure with a column for each sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData
from scipy.stats import rankdata

from ...cohort import as_classes, as_names, as_numeric, holds_numbers, sample_column
from ...plotting.colours import BLUE, OMICS, PARTS, assign, shades
from ...plotting.columns import classes, in_order
from ...results import Result, subtype_column, subtypes_in_use
from ...results.notes import chosen_colours
from ...stats.pvalues import FDR
from ..association.rank_tests import against_design
from ..association.screen import LEAST_SAMPLES

PANEL = "Samples"
MAX_TRACKS, MAX_LEVELS, N_SHADES = 3, 8, 5
# Neighbouring tracks differ in lightness.
PALETTES = [PARTS[:-1] + OMICS, OMICS + PARTS[:-1]]
HUES = ["#3F3F3F", "#54278F", "#8C510A", "#01665E"]


def grouping(mdata: MuData, groupby: str | None, use_rep: str) -> tuple[str, pd.Categorical, dict[str, str]]:
    """The title, labels and colours of the groups; a single group if there are no subtypes."""
    if not (column := subtypes_in_use(mdata, use_rep, groupby)):
        return "", in_order(["All samples"] * mdata.n_obs), {"All samples": BLUE}
    return "Subtype" if column == subtype_column(use_rep) else column, *classes(mdata, column, use_rep)


def track_names(
    mdata: MuData, clinical: Sequence[str] | None, title: str, labels: pd.Categorical
) -> list[str]:
    """Those that were asked for, or else the few that differ most clearly between the groups."""
    if clinical is not None or not title:
        return list(dict.fromkeys(as_names(clinical)))
    results = Result.all(mdata)
    # A time of follow-up, or its status, misleads on its own.
    skipped = {
        title,
        *(name for r in results for name in (r.outcome if r.method == "survival" else r.columns)),
    }
    members, pvalues = np.eye(len(labels.categories))[labels.codes], {}
    for name, column in mdata.obs.drop(columns=list(skipped), errors="ignore").items():
        levels, numeric = as_classes(column), holds_numbers(column)
        rows = levels.notna() & labels.notna()
        if rows.sum() >= LEAST_SAMPLES and (numeric or len(levels.categories) <= MAX_LEVELS):
            codes = levels.codes[rows]
            design = rankdata(codes)[:, None] if numeric else np.eye(len(levels.categories))[codes]
            pvalues[name] = against_design(members[rows], [np.arange(members.shape[1])], design)[-1, 1]
    return list(pd.Series(pvalues, dtype=float).loc[lambda p: p <= FDR].nsmallest(MAX_TRACKS).index)


def tracks(mdata: MuData, names: Sequence[str], rows: np.ndarray, use_rep: str) -> list[pd.DataFrame]:
    """The tiles of each track. Numbers are cut into fifths, so that one key serves all tracks."""
    found = []
    for number, name in enumerate(names):
        column = sample_column(mdata, name)
        graded = holds_numbers(column) or getattr(column.dtype, "ordered", False)
        if holds_numbers(column) and column.nunique() > N_SHADES:
            labels, colours = _fifths(as_numeric(column)), dict[str, str]()
        else:
            labels, colours = classes(mdata, name, use_rep)
        if graded and not chosen_colours(mdata, name):
            colours = assign(labels.categories, shades(HUES[number % len(HUES)], len(labels.categories)))
        elif not chosen_colours(mdata, name):
            colours = assign(labels.categories, PALETTES[number % len(PALETTES)])
        found.append(tiles(PANEL, name, labels[rows], colours))
    return found


def tiles(panel: str, row: str, labels: pd.Categorical, colours: dict[str, str]) -> pd.DataFrame:
    """A row of coloured tiles, in order of class, which the key follows."""
    table = pd.DataFrame({"position": range(len(labels)), "label": labels.astype(object), "height": 1.0})
    table = table.assign(panel=panel, row=row, colour=table["label"].map(colours))
    return table.iloc[np.argsort(labels.codes, kind="stable")]


def _fifths(values: np.ndarray) -> pd.Categorical:
    edges = np.unique(np.nanquantile(values, np.linspace(0, 1, N_SHADES + 1), method="nearest"))
    spans = pd.Series(values).groupby(np.searchsorted(edges[1:-1], values))
    low, high = (spans.transform(end).map("{:.4g}".format) for end in ("min", "max"))
    text = low.mask(low != high, low + " to " + high).mask(np.isnan(values))
    return as_classes(pd.Series(pd.Categorical(text, text.iloc[np.argsort(values)].dropna().unique())))
