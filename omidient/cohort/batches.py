"""The batch of each sample, for a fit that removes batch effects and for the patients that it places."""

from collections.abc import Sequence

import pandas as pd
from mudata import MuData

from ..wording import Argument, InputError, Verb
from .annotations import as_classes, sample_column
from .messages import quoted


def training_batches(mdata: MuData, column: str) -> pd.Series:
    """The labels in `column`, with their categories in order of name."""
    labels = _labels(mdata, column)
    sizes = labels.value_counts()
    if (sizes > 1).sum() < 2 or 2 * (sizes == 1).sum() > len(labels):
        found = f"{len(sizes):,} batches for {len(labels):,} samples" if len(sizes) > 1 else "one batch"
        raise InputError(
            Argument("batch", column),
            f" has {found}. It needs two or more, and most samples must share theirs with another. "
            "Name a column of plates, runs or sites, or leave it out.",
        )
    return labels.cat.reorder_categories(sorted(labels.cat.categories))


def known_batches(mdata: MuData, column: str, known: list[str]) -> pd.Series:
    """The labels of new patients, which must all be of `known` batches."""
    try:
        sample_column(mdata, column)
    except ValueError as error:
        need = f"The model removes the effect of {column!r}, so it needs each sample's: {quoted(known, 20)}."
        raise InputError(f"{need} {error}") from None
    labels = _labels(mdata, column, known)
    if unknown := [name for name in labels.cat.categories if name not in known]:
        raise InputError(
            f"The model has not seen the batch {quoted(unknown)} of {column!r}, so it cannot remove its "
            f"effect. It knows {quoted(known, 20)}. Run ",
            Verb("omidient"),
            " on the earlier and the new samples together.",
        )
    return labels.cat.set_categories(known)


def _labels(mdata: MuData, column: str, known: Sequence[str] = ()) -> pd.Series:
    labels = pd.Series(as_classes(sample_column(mdata, column), known), mdata.obs_names, name=column)
    if labels.isna().any():
        raise InputError(
            f"The batch {column!r} is unknown for {quoted(labels.index[labels.isna()])}. "
            "Give them a label, one of their own if need be, or leave them out."
        )
    return labels
