"""The map that links dimensions to clinical variables and pathways."""

import matplotlib as mpl
import numpy as np
import pandas as pd

from ...plotting.canvas import Canvas, name_ticks, plot
from ...plotting.colours import DIVERGING, GREY, INK
from ...plotting.columns import short
from ...stats.pvalues import FDR
from . import tables

SCORE_LIMIT = 10
MAX_NAMED = 48


@plot(tables.associations)
def associations(canvas: Canvas, table: pd.DataFrame) -> None:
    """The association map of `om.tl.associate`: sign x -log10 p for each dimension and clinical variable.

    Tests without a direction are grey, untested cells are hatched, and dots mark an FDR of 5% or less.
    A note counts what is significant but not shown.

    Parameters
    ----------
    enrichment
        A table of `om.tl.enrich`, for up to `n_pathways` more rows; by default, that of `om.tl.analyse`.
    dimensions
        The columns, such as "joint_3" or a whole Dirichlet group, "mrna_g1"; by default those that
        were enriched, or else the latent's dimensions and each Dirichlet group: the 32 most clearly linked.
    n_variables
        Of more clinical variables than this, those with the smallest p-values are shown.
    """
    rows = table.drop_duplicates("row")
    columns = table.drop_duplicates("dimension").sort_values("dimension")
    named = len(columns) <= MAX_NAMED
    height = 0.2 * len(rows)
    letters = max(len(short(name, 20)) for name in columns["dimension"]) if named else 4
    (ax,) = canvas.panels(
        width=min(4.2 + 0.2 * len(columns), 11.5), height=max(height, 1.2) + 1 + 0.07 * letters
    )
    x, y = table["dimension"].cat.codes, table["row"].cat.codes
    scales = [
        (True, canvas.colormap(DIVERGING), -SCORE_LIMIT, "sign x -log10 p"),
        (False, mpl.colormaps["Greys"], 0, "-log10 p, no direction"),
    ]
    for signed, colours, low, label in scales[::-1]:
        if (cells := table["signed"] == signed).any():
            scores = np.full((len(rows), len(columns)), np.nan)
            scores[y[cells], x[cells]] = table["score"][cells]
            image = ax.imshow(
                scores, colours, vmin=low, vmax=SCORE_LIMIT, aspect="auto", interpolation="none"
            )
            bar = canvas.figure.colorbar(
                image, label=label, shrink=min(1, 1.5 / height), aspect=14, pad=0.015, fraction=0.03
            )
            bar.outline.set_visible(False)
    for strong, colour in [(True, "white"), (False, INK)]:
        dotted = (table["padj"] <= FDR) & ((table["score"].abs() > 0.6 * SCORE_LIMIT) == strong)
        ax.plot(
            x[dotted], y[dotted], ".", color=colour, markersize=6 if named else 2.5, mew=0, rasterized=True
        )
    for border in np.flatnonzero(np.diff(rows["section"].cat.codes)):
        ax.axhline(border + 0.5, color=INK, linewidth=0.8)
    _name_blocks(ax, columns, named)
    name_ticks(ax.yaxis, rows["row"], most=42)
    ax.patch.set(hatch="////", edgecolor="#BBBBBB")
    ax.spines[:].set_visible(False)
    canvas.note(f"Dots mark an FDR of {FDR:.0%} or less. {table['note'][0]}")


def _name_blocks(ax: mpl.axes.Axes, columns: pd.DataFrame, named: bool) -> None:
    """Part the columns by omic and Dirichlet group, and name each column if there is room."""
    starts = np.flatnonzero(np.diff(columns["block"].cat.codes, prepend=-1))
    for start, end in zip(starts, [*starts[1:], len(columns)], strict=True):
        if start:
            ax.axvline(start - 0.5, color=INK, linewidth=0.8, zorder=3)
        if not named and (letters := int(80 * (end - start) / len(columns))) >= 4:
            name = short(columns["block"].iloc[start], letters)
            ax.text((start + end - 1) / 2, -0.65, name, ha="center", va="bottom", weight="bold", size=8)
    if named:
        name_ticks(ax.xaxis, columns["dimension"], most=20, rotation=90)
        return
    groups = (
        columns["dimension"].astype(str).str.extract(r"_(g\d+)_k1(?!\d)")[0].reset_index(drop=True).dropna()
    )
    for start in groups.index:
        ax.axvline(start - 0.5, color=GREY, linewidth=0.4)
    ax.set_xticks(groups.index, groups if len(groups) <= MAX_NAMED / 2 else [""] * len(groups), ha="left")
    ax.tick_params(length=0)
    ax.set_xlabel("Dimensions, by omic and Dirichlet group")
