"""The plot of a comparison of methods."""

import pandas as pd

from ...plotting.canvas import Canvas, name_ticks, plot
from . import tables


@plot(tables.compare)
def compare(canvas: Canvas, table: pd.DataFrame) -> None:
    """A panel for each measure of `om.tl.compare`. The score against labels has its standard error drawn."""
    methods, height = table["method"].cat.categories, 0.28 * table["method"].nunique() + 0.8
    axes = canvas.panels(table["measure"].nunique(), width=1.9, height=height, n_columns=5, sharey=True)
    for ax, (measure, bars) in zip(axes, table.groupby("measure", observed=True), strict=True):
        errors = bars["se"] if bars["se"].any() else None
        ax.barh(bars["method"].cat.codes, bars["value"], xerr=errors, height=0.65, color=bars["colour"])
        name_ticks(ax.yaxis, methods, most=20)
        ax.set(title=measure, ylim=(len(methods) - 0.4, -0.6))
