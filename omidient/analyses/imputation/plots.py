"""The plot of imputed values."""

import pandas as pd

from ...plotting.canvas import Canvas, plot
from ...plotting.colours import INK
from ...plotting.columns import short
from . import tables


@plot(tables.imputation)
def imputation(canvas: Canvas, table: pd.DataFrame) -> None:
    """Imputed against true values of held-out samples, after `om.tl.evaluate_imputation`.

    A row for each omic and a column for each way of hiding. R2 is of all hidden entries, drawn or not.
    """
    omics, ways = table["omic"].cat.categories, table["hidden"].cat.categories
    size = 1.8 * len(ways) + 0.6, 1.7 * len(omics) + 0.6
    axes = canvas.grid(*size, (len(omics), len(ways)), sharex=True, sharey=True)
    reach = table["true"].abs().quantile(0.998)
    for (omic, way), points in table.groupby(["omic", "hidden"], observed=True):
        ax = axes[list(omics).index(omic), list(ways).index(way)]
        ax.axline((0, 0), slope=1, color=INK, linewidth=0.6)
        colour = points["colour"].iloc[0]
        ax.scatter(points["true"], points["imputed"], s=5, color=colour, alpha=0.4, lw=0, rasterized=True)
        ax.text(0.05, 0.97, f"R² {points['r2'].iloc[0]:.2f}", transform=ax.transAxes, va="top")
    axes[0, 0].set(xlim=(-reach, reach), ylim=(-reach, reach))
    for ax, way in zip(axes[0], ways, strict=True):
        ax.set_title("Whole omic hidden" if way == "omic" else f"{way} hidden")
    for ax, omic in zip(axes[:, 0], omics, strict=True):
        ax.set_ylabel(f"{short(omic, 20)}\nImputed (z-score)")
    for ax in axes[-1]:
        ax.set_xlabel("True (z-score)")
