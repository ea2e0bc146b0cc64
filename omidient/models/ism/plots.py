"""The plot of the choice of ISM's rank."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from ...plotting.canvas import Canvas, key_of_colours, plot
from ...plotting.colours import INK
from . import tables


@plot(tables.ism_rank)
def ism_rank(canvas: Canvas, table: pd.DataFrame) -> None:
    """Error and stability at each rank of `om.tl.ism_rank`, with the suggested rank marked."""
    colours = key_of_colours(table, "measure")
    errors, stability = canvas.panels(2, width=3.8, height=2.6)
    lines = table.groupby("measure", observed=True)
    for ax, (measure, line) in zip((errors, errors, stability), lines, strict=True):
        ax.plot(line["n_components"], line["value"], "o-", color=colours[str(measure)], markersize=3)
    for ax, title in ((errors, "Relative error"), (stability, "Stability")):
        ax.axvline(table.loc[table["suggested"], "n_components"].iloc[0], color=INK, linewidth=0.6, ls="--")
        ax.set(title=title, xlabel="Factors")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    canvas.legend(colours)
