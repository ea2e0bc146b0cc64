"""The plot of enriched gene sets."""

import numpy as np
import pandas as pd

from ...plotting.canvas import Canvas, name_ticks, plot
from ...plotting.colours import DIVERGING, INK, PALE
from ...stats.pvalues import FDR
from . import tables


@plot(tables.enrichment)
def enrichment(canvas: Canvas, table: pd.DataFrame) -> None:
    """A dot for each of the `n_terms` best gene sets of each dimension, wherever its FDR is 5% or less.

    A set that mostly repeats the genes of a better one is passed over. A note counts what is left out.

    Parameters
    ----------
    enrichment
        A table of `om.tl.enrich`; by default, the one that `om.tl.analyse` stored.
    dimensions
        The columns; by default the table's subtypes or, without any, its first 16 dimensions with a set.
    """
    columns, terms = table["dimension"].cat.categories, table["term"].cat.categories
    height = max(3.2, 0.23 * len(terms) + 1.3)
    (ax,) = canvas.panels(width=0.4 * len(columns) + 5, height=height)
    reach = table["effect"].abs().max()
    dots = ax.scatter(
        table["dimension"].cat.codes,
        table["term"].cat.codes,
        s=_area(table["padj"]),
        c=table["effect"],
        cmap=canvas.colormap(DIVERGING),
        vmin=-reach,
        vmax=reach,
        edgecolors=INK,
        linewidths=0.3,
    )
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if max(map(len, columns)) > 4 else {}
    name_ticks(ax.xaxis, columns, most=22, **slant)
    name_ticks(ax.yaxis, terms, most=52)
    ax.set(xlim=(-0.6, len(columns) - 0.4), ylim=(len(terms) - 0.4, -0.6), axisbelow=True)
    ax.set_xlabel(table["note"].iloc[0], loc="right", fontsize=8, color="#555555")
    ax.grid(color=PALE, linewidth=0.6)
    ax.spines[:].set_visible(False)
    share = 1.2 / (height - 0.6)
    bar = canvas.figure.colorbar(
        dots, cax=ax.inset_axes((1.06, 1 - share, 0.12 / (0.4 * len(columns) + 1), share))
    )
    bar.set_label("Enrichment")
    bar.outline.set_visible(False)
    for padj in (FDR, 1e-4, 1e-8):
        ax.scatter([], [], s=_area(padj), color=PALE, edgecolors=INK, linewidths=0.3, label=f"{padj:g}")
    ax.legend(title="FDR", loc="lower left", bbox_to_anchor=(1.02, 0), alignment="left")


def _area(padj: float | pd.Series) -> np.ndarray:
    return 15 * np.minimum(-np.log10(padj), 8)
