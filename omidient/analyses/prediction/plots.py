"""Plots of predicted against observed classes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...plotting.canvas import Canvas, name_ticks, plot
from ...plotting.colours import GREY, INK
from . import tables

# Beyond these many classes, the numbers would not fit their cells.
MOST_NUMBERED = 20


@plot(tables.calibration)
def calibration(canvas: Canvas, table: pd.DataFrame) -> None:
    """How often a class was the true one, by its predicted probability. The diagonal is ideal."""
    ax, colour = _unit_square(canvas, table, width=4), table["colour"][0]
    ax.vlines(table["predicted"], table["lower"], table["upper"], color=colour, linewidth=1, alpha=0.5)
    ax.plot(table["predicted"], table["observed"], "o-", color=colour, linewidth=1, markersize=4.5)
    ax.set(xlabel=table["x_label"][0], ylabel="Observed share, with 95% interval")


@plot(tables.roc)
def roc(canvas: Canvas, table: pd.DataFrame) -> None:
    """The ROC curve of each class against the rest, with the area under it."""
    ax, key = _unit_square(canvas, table, width=4.6 + 0.062 * table["curve"].str.len().max()), []
    for name, curve in table.groupby("curve", observed=True):
        points = curve["false_positive"], curve["true_positive"]
        key.append((name, *ax.plot(*points, color=curve["colour"].iloc[0], linewidth=1.4)))
    ax.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity")
    canvas.legend(key, "Class (AUC)")


@plot(tables.confusion)
def confusion(canvas: Canvas, table: pd.DataFrame) -> None:
    """The samples of each class by their predicted class, shaded by their share of the row."""
    names = table["observed"].cat.categories
    side = min(0.42 * len(names), 6) + 1.2 + 0.05 * min(names.str.len().max(), 24)
    (ax,), colours = canvas.panels(width=max(side, 3) + 1, height=max(side, 2.6)), canvas.colormap("Blues")
    shares, counts = (table[column].to_numpy().reshape(len(names), -1) for column in ("share", "n"))
    image = ax.imshow(shares, cmap=colours, vmin=0, vmax=1)
    for row, column in np.argwhere(counts) if len(names) <= MOST_NUMBERED else ():
        ink = "white" if sum(colours(shares[row, column])[:3]) < 1.75 else INK
        ax.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=ink, size=8.5)
    name_ticks(ax.xaxis, names, most=24, rotation=40, ha="right", rotation_mode="anchor")
    name_ticks(ax.yaxis, names, most=24)
    ax.set(xlabel="Predicted", ylabel="Observed", title=table["title"][0], frame_on=False)
    canvas.figure.colorbar(image, label="Share of the row", aspect=14, shrink=0.75)


def _unit_square(canvas: Canvas, table: pd.DataFrame, width: float) -> Axes:
    (ax,) = canvas.panels(width=width, height=3.9)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), title=table["title"][0])
    return ax
