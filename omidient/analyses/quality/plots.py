"""The plot of the check of the labels."""

import pandas as pd

from ...plotting.canvas import Canvas, key_of_colours, plot
from ...plotting.colours import GREY
from . import tables


@plot(tables.sample_qc)
def sample_qc(canvas: Canvas, table: pd.DataFrame) -> None:
    """How well each sample fits its own patient's other omics, and any other's, after `om.pp.sample_qc`.

    A sample far above the diagonal fits another patient better than its own.
    """
    n_omics = table["omic"].nunique()
    axes = canvas.panels(n_omics, width=3.3, height=2.8, n_columns=2 if n_omics == 4 else 3)
    for ax, (omic, points) in zip(axes, table.groupby("omic", observed=True), strict=True):
        sizes = 7 + 15 * (points["problem"] != "in order")
        dots: dict = {"s": sizes, "c": points["colour"], "linewidths": 0, "rasterized": len(points) > 500}
        ax.scatter(points["own"], points["best_other"], **dots)
        ax.set(title=omic, xlim=ax.get_xlim(), ylim=ax.get_ylim())
        ax.set(xlabel="Evidence for its own patient (log10)", ylabel="For the best other patient")
        ax.axline((0, 0), slope=1, color=GREY, linewidth=0.6, linestyle="--", zorder=0)
        for point in points[points["name"] != ""].to_dict("records"):
            place = point["own"], point["best_other"]
            ax.annotate(point["name"], place, (4, 0), textcoords="offset points", size=6.5, va="center")
    if table["problem"].nunique() > 1:
        canvas.legend(key_of_colours(table, "problem"))
