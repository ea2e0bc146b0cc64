"""Clinical columns, wherever a MuData keeps them, as numbers or as classes."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ..wording import NAN, InputError, Words
from .messages import quoted
from .spellings import respellings, spelt_like

log = logging.getLogger("omidient")

# How spreadsheets, R and TCGA write that a value is unknown, in lower case.
UNKNOWN = frozenset(
    [
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "null",
        "<na>",
        "#n/a",
        "#div/0!",
        "#num!",
        "#value!",
        "'--",
        "not reported",
        "not available",
        "not allowed to collect",
    ]
) | {
    f"[{why}]"
    for why in ("not available", "not applicable", "not evaluated", "unknown", "discrepancy", "not reported")
}


def sample_column(mdata: MuData, name: str, *, verbatim: bool = False) -> pd.Series:
    """Return a column in `mdata.obs_names` order, with each class in its commonest spelling.

    Ordered categories, like any column that is read `verbatim`, stay as they are.
    """
    column = _stored_column(mdata, name)
    if verbatim or pd.api.types.is_numeric_dtype(column) or getattr(column.dtype, "ordered", False):
        return column
    if not (respelt := respellings(column)):
        return column
    log.info(f"In column {name!r}, read {quoted(respelt, 3)} as {quoted(respelt.values(), 3)}.")
    merged = column.astype(object).replace(respelt)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return merged.astype(pd.CategoricalDtype(column.cat.categories.drop(list(respelt))))
    return merged


def _stored_column(mdata: MuData, name: str) -> pd.Series:
    """From the global `obs`, or else joined from the omics."""
    # An .h5mu file cannot hold a column such as ER/PR, and stores it as ER_PR.
    for spelling in (name, name.replace("/", "_")):
        if spelling in mdata.obs:
            return mdata.obs[spelling]
    holders = [omic for omic, adata in mdata.mod.items() if name in adata.obs]
    if not holders:
        known = dict.fromkeys(c for part in (mdata, *mdata.mod.values()) for c in part.obs.columns)
        raise ValueError(f"No sample column {name!r}. The columns are: {quoted(known, most=20) or 'none'}.")
    stacked = pd.concat([mdata.mod[omic].obs[name].dropna() for omic in holders])
    disputed = stacked.groupby(level=0).nunique().loc[lambda count: count > 1].index
    if len(disputed):
        raise InputError(
            f"The omics {quoted(holders)} disagree on {name!r} for {quoted(disputed)}. Put it in ",
            Words(f"mdata.obs[{name!r}]", "the cohort's own colData", "the cohort's own sample table"),
            ".",
        )
    return stacked[~stacked.index.duplicated()].reindex(mdata.obs_names)


def has_column(mdata: MuData, name: str) -> bool:
    return name.replace("/", "_") in mdata.obs or any(
        name in part.obs for part in (mdata, *mdata.mod.values())
    )


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case.

    >>> words_of("isAlive_5.years")
    ['is', 'alive', 'years']
    """
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column is a quantity. Categories, text and TRUE/FALSE are labels."""
    kind = pd.api.types.infer_dtype(column, skipna=True)
    return kind in ("integer", "floating", "mixed-integer-float", "decimal")


def as_classes(column: pd.Series, like: Sequence[str] = ()) -> pd.Categorical:
    """The labels that occur, as text, in the order of the categories or else sorted; NA is unknown.

    Those that are only another spelling of a class in `like`, such as a model's, are written as that is.
    """
    labels = pd.Categorical(column).remove_unused_categories()
    # A gap turns a column of whole numbers into floats.
    names = [str(int(c) if isinstance(c, float) and c.is_integer() else c).strip() for c in labels.categories]
    names = spelt_like(names, list(like)) if like else names
    kept = pd.Index([name for name in dict.fromkeys(names) if name.lower() not in UNKNOWN], dtype=object)
    codes = np.append(kept.get_indexer(pd.Index(names, dtype=object)), -1)[labels.codes]
    return pd.Categorical.from_codes(codes, kept, ordered=labels.ordered)


def as_numeric(column: pd.Series) -> np.ndarray:
    """The column as floats, NaN where unknown; numbers that are stored as text or categories are read."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan, copy=True)
    else:
        labels = as_classes(column)
        numbers = pd.to_numeric(labels.categories.to_series(), errors="coerce").to_numpy(float)
        if len(text := labels.categories[np.isnan(numbers)]):
            raise InputError(
                f"Column {column.name!r} must hold numbers, but has {quoted(text, 3)}. "
                "Replace those with numbers, or with ",
                NAN,
                " where unknown.",
            )
        values = np.append(numbers, np.nan)[labels.codes]
    if np.isinf(values).any():
        raise InputError(
            f"Column {column.name!r} is infinite for {quoted(column.index[np.isinf(values)])}. "
            "Replace those values with ",
            NAN,
            ".",
        )
    return values
