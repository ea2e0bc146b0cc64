"""Columns that several tables share."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from mudata import MuData

from ..cohort import as_classes, sample_column
from ..results import subtypes_in_use
from ..results.notes import chosen_colours
from ..wording import NotApplicableError, Verb
from .colours import class_colours

MAX_CLASSES = 50


def in_order(values: Iterable[Any]) -> pd.Categorical:
    """Text whose categories are in order of first appearance."""
    text: list[Any] = [str(value) for value in values]
    return pd.Categorical(text, categories=list(dict.fromkeys(text)))


def ordered(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The table with these columns `in_order`."""
    return table.assign(**{column: in_order(table[column]) for column in columns}).reset_index(drop=True)


def feature_rows(table: pd.DataFrame) -> pd.Categorical:
    """Name features with their omic, since a gene can be in two."""
    return in_order(
        f"{feature} ({omic})" for feature, omic in zip(table["feature"], table["omic"], strict=True)
    )


def short(name: object, most: int = 34) -> str:
    """A name on one line, cut in the middle: names that start alike often differ at the end.

    >>> short("positive regulation of cell migration", 24)
    'positive regula…igration'
    """
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def coloured(table: pd.DataFrame, column: str, colours: Mapping[str, str] | None = None) -> pd.DataFrame:
    """The table with a `colour` for each value of `column`: as given, or else in the house's order."""
    colours = class_colours(table[column]) if colours is None else colours
    table = table.assign(colour=table[column].astype(object).map(colours)).reset_index(drop=True)
    table.attrs["coloured_by"] = column
    return table


def classes(mdata: MuData, column: str | None, use_rep: str) -> tuple[pd.Categorical, dict[str, str]]:
    """A sample column as text categories, and their colours; by default, the subtypes of `use_rep`."""
    if not (column := subtypes_in_use(mdata, use_rep, column)):
        raise NotApplicableError(f"There are no subtypes of {use_rep!r}. Run ", Verb("subtypes"), " first.")
    labels = as_classes(sample_column(mdata, column))
    if len(labels.categories) > MAX_CLASSES:
        raise NotApplicableError(
            f"{column!r} has {len(labels.categories):,} different values, and a plot can tell at most "
            f"{MAX_CLASSES} classes apart. Name a column of classes."
        )
    chosen = {name: _as_hex(colour) for name, colour in chosen_colours(mdata, column).items()}
    return labels, class_colours(labels) | chosen


def _as_hex(colour: Any) -> str:
    from matplotlib.colors import to_hex

    return to_hex(colour)
