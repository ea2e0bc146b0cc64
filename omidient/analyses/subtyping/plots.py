"""Plots of the subtypes: how many, and what marks them."""

import matplotlib as mpl
import numpy as np
import pandas as pd

from ...plotting.canvas import Canvas, name_ticks, plot
from ...plotting.colours import DIVERGING, PALE, Z_LIMIT
from . import tables


@plot(tables.choice_of_k)
def choice_of_k(canvas: Canvas, table: pd.DataFrame) -> None:
    """The evidence of `om.tl.subtypes` for each number of subtypes; the one in use is shaded."""
    (ax,) = canvas.panels(width=6.4, height=2.7)
    for k in table.loc[table["chosen"], "k"].unique():
        ax.axvspan(k - 0.3, k + 0.3, color=PALE, linewidth=0)
    lines = {}
    for (measure, line), form in zip(
        table.groupby("measure", observed=True), ["o-", "s--", "^:"], strict=True
    ):
        (lines[measure],) = ax.plot(line["k"], line["value"], form, color=line["colour"].iloc[0], ms=4)
    ax.set(xlabel="Number of subtypes", xticks=table["k"].unique(), ylim=(min(0, table["value"].min()), 1.03))
    ax.set_xlim(table["k"].min() - 0.6, table["k"].max() + 0.6)
    canvas.legend(lines)


@plot(tables.markers)
def markers(canvas: Canvas, table: pd.DataFrame) -> None:
    """A heatmap of each subtype's `n_markers` strongest markers, from any omic, after `om.tl.subtypes`.

    Columns are samples, a random 400 at most. Values that were not measured are grey.
    """
    rows, samples = table.drop_duplicates("row"), table.drop_duplicates("position")
    height = 0.155 * len(rows) + 0.3
    (strip,), (ax,) = canvas.grid(
        8, height + 0.6, (2, 1), sharex=True, height_ratios=[0.13, height], hspace=0
    )
    image = ax.imshow(
        table["z"].to_numpy().reshape(len(rows), len(samples)),
        cmap=mpl.colormaps[DIVERGING].with_extremes(bad="#BBBBBB"),
        vmin=-Z_LIMIT,
        vmax=Z_LIMIT,
        aspect="auto",
        interpolation="none",
    )
    for subtype, members in samples.groupby("subtype", observed=True):
        start = members["position"].min() - 0.5
        strip.axvspan(start, start + len(members), color=members["colour"].iloc[0], linewidth=0)
        strip.text(start + len(members) / 2, 1.2, str(subtype), ha="center", va="bottom", weight="bold")
        ax.axvline(start, color="white", linewidth=2)
    for border in np.flatnonzero(np.diff(rows["marker_of"].cat.codes)):
        ax.axhline(border + 0.5, color="white", linewidth=2)
    strip.set_axis_off()
    name_ticks(ax.yaxis, rows["row"], size=8)
    ax.set(xticks=[], xlabel="Samples", frame_on=False)
    bar = canvas.figure.colorbar(
        image, ax=[strip, ax], label="z-score", shrink=min(1, 1.6 / height), aspect=12, pad=0.02
    )
    bar.outline.set_visible(False)
