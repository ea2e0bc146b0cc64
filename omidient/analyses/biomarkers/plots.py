"""The plot of the biomarkers."""

import pandas as pd

from ...plotting.canvas import Canvas, key_of_colours, name_ticks, plot
from . import tables


@plot(tables.biomarkers)
def biomarkers(canvas: Canvas, table: pd.DataFrame) -> None:
    """The `n_top` best features of `om.tl.biomarkers`, coloured by omic."""
    (ax,) = canvas.panels(width=6.4, height=0.18 * len(table) + 0.8)
    ax.barh(range(len(table)), table["score"], height=0.75, color=table["colour"])
    name_ticks(ax.yaxis, table["row"])
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel="Biomarker score")
    canvas.legend(key_of_colours(table, "omic"), "Omic")
