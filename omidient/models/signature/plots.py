"""The plot of a signature's score against its size."""

import pandas as pd
from matplotlib.ticker import LogLocator

from ...plotting.canvas import Canvas, plot
from ...plotting.colours import GREY, INK
from . import tables


@plot(tables.signature_sizes)
def signature_sizes(canvas: Canvas, table: pd.DataFrame) -> None:
    """The held-out score of each size, with the chosen one in colour, beside that of all features."""
    (ax,), first = canvas.panels(width=5, height=3.3), table.iloc[0]
    line = ax.axhline(first["score_of_all"], color=INK, linewidth=0.8, linestyle="--")
    ax.plot(table["n_features"], table["score"], color=GREY, linewidth=1)
    ax.scatter(table["n_features"], table["score"], c=table["colour"], s=16 + 54 * table["chosen"], zorder=3)
    ax.set(xscale="log", xlabel="Features", ylabel=first["y_label"], title=first["title"])
    ax.set_ylim(bottom=min(first["chance"], ax.get_ylim()[0]), top=ax.get_ylim()[1] + 0.02)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.legend([line], [first["all_label"]], loc="best")
