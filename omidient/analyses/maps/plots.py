"""Maps of the samples."""

import numpy as np
import pandas as pd
from matplotlib.patheffects import withStroke

from ...plotting.canvas import Canvas, key_of_colours, plot
from ...plotting.colours import PALE, SEQUENTIAL
from ...plotting.columns import short
from . import tables


@plot(tables.umap)
def umap(canvas: Canvas, table: pd.DataFrame) -> None:
    """A UMAP of the latent, coloured by subtype, or by any sample column, dimension or feature.

    `color` may be "stage", "joint_2", "ESR1", or "protein:ESR1" for a name that an earlier omic has too.
    It shows `obsm["X_umap"]` if that was made from this latent. Otherwise it computes a UMAP and does not
    keep it; the first one in a session takes umap-learn ten seconds or more to compile. Past 20,000 samples,
    a random 20,000 are drawn.
    """
    _map(canvas, table, "UMAP")


@plot(tables.pca)
def pca(canvas: Canvas, table: pd.DataFrame) -> None:
    """Like `umap`, on the latent's two principal components: instant, but groups overlap more."""
    _map(canvas, table, "Principal component")


def _map(canvas: Canvas, table: pd.DataFrame, axis: str) -> None:
    color = table["variable"][0]
    (ax,) = canvas.panels(width=5.8, height=4.2)
    dots = {"s": np.clip(12_000 / len(table), 1.5, 50), "linewidths": 0, "rasterized": True}
    unknown, known = table[table["value"].isna()], table.dropna(subset="value")
    ax.scatter(unknown["x"], unknown["y"], color=PALE, **dots)
    # In file order, the last class would cover the others.
    known = known.sample(frac=1, random_state=0)
    if "colour" in table:
        ax.scatter(known["x"], known["y"], c=list(known["colour"]), alpha=0.85, **dots)
        colours = key_of_colours(known, "value")
        if color or len(colours) > 1:
            canvas.legend(colours | ({"unknown": PALE} if len(unknown) else {}), color)
        if not color and len(colours) > 1:
            centres = known.groupby("value", observed=True)[["x", "y"]].median()
            halo = [withStroke(linewidth=3, foreground="white")]
            for label, x, y in centres.itertuples():
                ax.text(x, y, label, size=11, weight="bold", ha="center", va="center", path_effects=halo)
    else:
        drawn = ax.scatter(known["x"], known["y"], c=known["value"], cmap=canvas.colormap(SEQUENTIAL), **dots)
        # One extreme value would take the whole scale.
        low, high = known["value"].quantile([0.02, 0.98])
        drawn.set_clim(*((low, high) if low < high else (None, None)))
        bar = canvas.figure.colorbar(drawn, label=short(color), shrink=0.6, extend="both")
        bar.outline.set_visible(False)
    ax.set(xlabel=f"{axis} 1", ylabel=f"{axis} 2", xticks=[], yticks=[])
    ax.set_aspect("equal", adjustable="datalim")
