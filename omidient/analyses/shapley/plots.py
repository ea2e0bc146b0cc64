"""The plot of Shapley values."""

import pandas as pd

from ...plotting.canvas import Canvas, name_ticks, plot
from ...plotting.colours import INK
from . import tables


@plot(tables.shapley)
def shapley(canvas: Canvas, table: pd.DataFrame) -> None:
    """What each part of the latent adds to the recovery of known labels, after `om.tl.shapley`.

    Sampled values have their standard errors drawn.
    """
    parts = table["part"].cat.categories
    axes = canvas.panels(table["measure"].nunique(), width=3.4, height=0.28 * len(parts) + 1, sharey=True)
    for ax, (measure, bars) in zip(axes, table.groupby("measure", observed=True), strict=True):
        errors = bars["se"] if bars["se"].any() else None
        ax.barh(bars["part"].cat.codes, bars["value"], xerr=errors, height=0.65, color=bars["colour"])
        ax.axvline(0, color=INK, linewidth=0.6)
        name_ticks(ax.yaxis, parts, most=24)
        ax.set(title=measure, xlabel="Shapley value", ylim=(len(parts) - 0.4, -0.6))
        ax.locator_params("x", nbins=5)
