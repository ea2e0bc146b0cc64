"""The plot of a validation."""

import pandas as pd

from ...plotting.canvas import Canvas, name_ticks, plot
from ...plotting.colours import INK
from . import tables


@plot(tables.validation)
def validation(canvas: Canvas, table: pd.DataFrame) -> None:
    """The evidence that each subtype replicates, after `om.tl.validate`.

    A tick marks the in-group proportion of a study without clusters.
    """
    subtypes = table["subtype"].cat.categories
    axes = canvas.panels(table["measure"].nunique(), width=2.6, height=0.3 * len(subtypes) + 0.9, sharey=True)
    for ax, (measure, bars) in zip(axes, table.groupby("measure", observed=True), strict=True):
        places = bars["subtype"].cat.codes
        ax.barh(places, bars["value"], height=0.65, color=bars["colour"])
        ax.vlines(bars["null"], places - 0.42, places + 0.42, color=INK, linewidth=1.4)
        name_ticks(ax.yaxis, subtypes, most=24)
        ax.set(title=measure, xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(len(subtypes) - 0.4, -0.6))
