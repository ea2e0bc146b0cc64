"""The plot of the Dirichlet groups."""

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection

from ...plotting.canvas import Canvas, key_of_colours, plot
from ...plotting.columns import short
from . import tables


@plot(tables.groups)
def groups(canvas: Canvas, table: pd.DataFrame) -> None:
    """The mean composition of each omic's Dirichlet groups, for each subtype or class of `groupby`."""
    omics, labels = table["omic"].cat.categories, table["label"].cat.categories
    n_groups, band = table["group"].max(), len(labels) + 1.6
    (ax,) = canvas.panels(width=1.4 * n_groups + 2, height=max(2, 0.18 * band * len(omics) + 0.5))
    # One collection, since a panel for each group would take seconds with a dozen omics.
    filled = table.groupby(["omic", "group", "label"], observed=True)["share"].cumsum()
    right = table["group"] - 1 + 0.94 * filled
    left, top = (
        right - 0.94 * table["share"],
        band * table["omic"].cat.codes + table["label"].cat.codes - 0.42,
    )
    corners = np.array([(left, top), (right, top), (right, top + 0.84), (left, top + 0.84)])
    ax.add_collection(PolyCollection(list(corners.transpose(2, 0, 1)), facecolors=list(table["colour"])))
    for row, omic in enumerate(omics):
        for group in range(n_groups):
            ax.text(group, band * row - 0.7, f"{short(omic, 13)}, group {group + 1}", size=8.5)
    places = np.add.outer(band * np.arange(len(omics)), range(len(labels))).ravel()
    ax.set_yticks(places, [short(label, 16) for label in labels] * len(omics))
    ax.tick_params(length=0)
    ax.set(xlim=(0, n_groups), ylim=(places[-1] + 0.6, -1.6), xticks=[], frame_on=False)
    ax.set_xlabel("Mean share of each component")
    canvas.legend(key_of_colours(table, "component"), "Component")
