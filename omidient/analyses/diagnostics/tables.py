"""Tables of a cohort and of a fit."""

from collections.abc import Sequence

import pandas as pd
from mudata import MuData

from ...cohort import as_names, quoted
from ...plotting.colours import omic_colours, part_colours
from ...plotting.columns import coloured, ordered
from ...registry import DEFAULT_METHOD
from ...results import DEFAULT_LATENT, Fit
from ...results.latent import describe
from ...wording import NotApplicableError, Verb

MAX_PATTERNS, MOST_PANELS = 12, 12
# The row of the overlap table that stands for all the rarer combinations of omics.
OTHER = "Other"
PARTS = part_colours(["shared", "specific"])


def overlap(mdata: MuData, *, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """A row for each combination of omics that samples have, and each omic.

    Columns: `pattern`, `n_samples`, `omic`, `present`, `colour`.
    """
    fit = Fit.behind(mdata, use_rep)
    present = {omic: fit.omic(omic).present for omic in mdata.mod}
    counts = pd.DataFrame(present).value_counts()
    patterns: list[tuple] = [
        (str(rank), count, has) for rank, (has, count) in enumerate(counts.items(), start=1)
    ]
    if len(patterns) > MAX_PATTERNS:
        patterns[MAX_PATTERNS - 1 :] = [
            (OTHER, counts.iloc[MAX_PATTERNS - 1 :].sum(), [False] * len(present))
        ]
    table = pd.DataFrame(
        [(name, n, *cell) for name, n, has in patterns for cell in zip(present, has, strict=True)],
        columns=["pattern", "n_samples", "omic", "present"],
    )
    return coloured(ordered(table, "pattern", "omic"), "omic", omic_colours(mdata))


def training(mdata: MuData, *, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """Columns: `step`, `stage`, `term`, `value`, `colour`."""
    history = _fit(mdata, use_rep).table("history", DEFAULT_METHOD)
    if "step" not in history:
        raise NotApplicableError(
            f"The fit behind {use_rep!r} trains no network, so it has no training curve."
        )
    table = history.melt(["step", "stage"], var_name="term")
    # A term that a stage lacks is recorded as 0.
    table = table[table["value"].fillna(0).ne(0).groupby([table["stage"], table["term"]]).transform("any")]
    return coloured(ordered(table, "stage", "term"), "term")


def variance_explained(mdata: MuData, *, use_rep: str = DEFAULT_LATENT) -> pd.DataFrame:
    """Columns: `omic`, `part`, `share`, `colour`."""
    if "fit" in (fit := _fit(mdata, use_rep)):
        table = fit["fit"].assign(part="all factors", share=fit["fit"]["r2"].clip(lower=0))
        return coloured(
            ordered(table[["omic", "part", "share"]], "omic", "part"), "part", part_colours(table["part"][:1])
        )
    table = fit.table("variance_explained", DEFAULT_METHOD).melt("omic", list(PARTS), "part", "share")
    return coloured(ordered(table, "omic", "part"), "part", PARTS)


def loadings(
    mdata: MuData,
    *,
    use_rep: str | None = None,
    dimensions: str | Sequence[str] | None = None,
    omics: str | Sequence[str] | None = None,
    n_features: int = 3,
) -> pd.DataFrame:
    """Columns: `dimension`, `omic`, `feature`, `loading`, `colour`; by dimension, omic and size."""
    use_rep = use_rep or _with_factors(mdata)
    if not (tables := _fit(mdata, use_rep).feature_tables):
        raise NotApplicableError("This fit has no loadings. ", Verb("top_features"), " describes any fit.")
    columns = list(next(iter(tables.values())).select_dtypes(float).columns)
    # Where the columns are not factors, the first is the main figure and the rest qualify it.
    usual = (
        columns[:MOST_PANELS] if set(columns) <= set(describe(mdata, use_rep)["dimension"]) else columns[:1]
    )
    rows = [
        (dimension, omic, feature, tables[omic].at[feature, dimension])
        for dimension in _chosen(dimensions, columns, "dimension") or usual
        for omic in _chosen(omics, list(tables), "omic") or tables
        for feature in tables[omic][dimension].abs().loc[lambda size: size > 0].nlargest(n_features).index
    ]
    if not rows:
        raise NotApplicableError(
            "None of the chosen loadings differs from zero. Choose other dimensions or omics."
        )
    table = pd.DataFrame(rows, columns=["dimension", "omic", "feature", "loading"])
    return coloured(ordered(table, "dimension", "omic"), "omic", omic_colours(mdata))


def omic_weights(mdata: MuData, *, use_rep: str | None = None) -> pd.DataFrame:
    """Columns: `dimension`, `omic`, `weight`."""
    table = _fit(mdata, use_rep or _with_factors(mdata)).table("omic_weights", DEFAULT_METHOD)
    return ordered(table[["dimension", "omic", "weight"]], "dimension", "omic")


def _with_factors(mdata: MuData) -> str:
    """The latent whose factors are drawn unless another is named."""
    return "X_ism" if "X_ism" in mdata.obsm else DEFAULT_LATENT


def _fit(mdata: MuData, use_rep: str) -> Fit:
    describe(mdata, use_rep)
    return Fit.behind(mdata, use_rep).current()


def _chosen(given: str | Sequence[str] | None, known: list[str], what: str) -> list[str]:
    if unknown := [name for name in as_names(given) if name not in known]:
        raise ValueError(f"No {what} {quoted(unknown)} has loadings. These have: {quoted(known, most=20)}.")
    return as_names(given)
