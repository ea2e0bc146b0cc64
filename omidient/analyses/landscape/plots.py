"""Figures with a column for each sample."""

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array

from ...plotting.canvas import Canvas, key_of_colours, name_ticks, plot
from ...plotting.colours import DIVERGING, INK, Z_LIMIT
from ...plotting.columns import coloured, short
from . import tables
from .tracks import PANEL

ROW_INCHES = 0.135
# Pixels in the height of a row, of which a mutation takes the middle ones.
N_LINES = 11


@plot(tables.heatmap)
def heatmap(canvas: Canvas, table: pd.DataFrame) -> None:
    """A heatmap of every omic's markers under clinical tracks, by subtype or by the column `groupby`.

    Parameters
    ----------
    clinical
        The sample columns to draw as tracks; by default, up to three that differ most between the groups.
    n_features
        The rows of each omic; by default, 48 shared among the omics. Of more than 20, none is named.
    """
    _draw(canvas, table, gap=0)


@plot(tables.oncoprint)
def oncoprint(canvas: Canvas, table: pd.DataFrame) -> None:
    """An oncoprint of mutations and copy-number calls, by subtype or by the column `groupby`.

    A gene's mutations are bars on its copy number. Of calls from -2 to 2, only -2 and 2 are shown.

    Parameters
    ----------
    features
        The genes; by default, the `n_features` that are altered most often.
    clinical
        The sample columns to draw as tracks, as in `heatmap`.
    """
    _draw(canvas, table, gap=1)


def _draw(canvas: Canvas, table: pd.DataFrame, gap: int) -> None:
    """A panel of tiles for each `panel`, with `gap` blank lines above and below each row."""
    table = _recoloured(canvas, table)
    panels = dict(list(table.groupby("panel", observed=True)))
    sizes = [len(panel["row"].unique()) for panel in panels.values()]
    named = [not panel["unnamed"].any() for panel in panels.values()]
    heights = ROW_INCHES * (1 + gap / 4) * np.where(named, sizes, tables.MAX_NAMED)
    key = table.dropna(subset="entry").drop_duplicates("entry").sort_values("entry")
    n_entries = len(key) + key["key"].nunique()
    height = max(sum(heights) + 0.1 * len(panels) + 0.7, min(0.175 * n_entries + 0.4, 7.5) + 0.7 * (not gap))
    # Within a user's axes, a key as tall as all panels needs a column of its own.
    widths = [1] if canvas.ax is None else [2.6, 1]
    grid = canvas.grid(
        9.5, height, (len(panels), len(widths)), height_ratios=heights, width_ratios=widths, hspace=0
    )
    axes = canvas.axes = list(grid[:, 0])
    for spare in grid[:, 1:].flat:
        spare.remove()
    scale = ScalarMappable(Normalize(-Z_LIMIT, Z_LIMIT), DIVERGING)
    spans = table.groupby("group", observed=True)["position"].agg(["min", "max"])
    for ax, (name, panel), with_names in zip(axes, panels.items(), named, strict=True):
        lines, rows = pd.factorize(panel["row"])
        image = np.zeros((len(rows), N_LINES, spans["max"].max() + 1, 4))
        colours = scale.to_rgba(panel["z"].to_numpy())
        colours[panel["colour"].notna()] = _rgba(panel["colour"].dropna())
        shares = panel["height"].to_numpy()
        for share in np.unique(shares)[::-1]:
            edge, own = max(gap, round(N_LINES * (1 - share) / 2)), shares == share
            image[lines[own], edge : N_LINES - edge, panel["position"][own]] = colours[own, None]
        extent = (-0.5, image.shape[2] - 0.5, len(rows) - 0.5, -0.5)
        ax.imshow(np.concatenate(image), aspect="auto", interpolation="none", extent=extent)
        for start in spans["min"][1:]:
            ax.axvline(start - 0.5, color="white", linewidth=2.5)
        name_ticks(ax.yaxis, rows if with_names else [], most=24, size=7.5)
        ax.set(xticks=[], frame_on=False)
        if not gap and ax is not axes[0]:
            ax.set_ylabel(short(name, 14), weight="bold", color=INK)
    for group, (first, last) in spans.iterrows():
        # A group that is too narrow for its name is still in the key.
        if (letters := int(70 * (last - first + 1) / image.shape[2])) >= min(len(str(group)), 8):
            axes[0].text(
                (first + last) / 2, -0.7, short(group, letters), ha="center", va="bottom", weight="bold"
            )
    axes[0].figure.align_ylabels(axes)
    if table["z"].notna().any():
        place = axes[-1].inset_axes((1.03, 0.25 / heights[-1], 0.085, 0.1 / heights[-1]))
        bar = canvas.figure.colorbar(scale, cax=place, orientation="horizontal", ticks=[-2, 0, 2])
        place.set_title("z-score", size=8.5, pad=3)
        place.set_in_layout(False)
        bar.outline.set_visible(False)
    _legend(canvas, key)
    canvas.note(table["note"][0])


def _recoloured(canvas: Canvas, table: pd.DataFrame) -> pd.DataFrame:
    """The `palette` colours the first track, which has the groups."""
    strip = table[(table["panel"] == PANEL) & (table["row"] == table["row"][0])]
    table.loc[strip.index, "colour"] = canvas.recoloured(
        coloured(strip, "label", key_of_colours(strip, "label"))
    )["colour"].to_numpy()
    return table


def _legend(canvas: Canvas, key: pd.DataFrame) -> None:
    """One key, with a heading for each track."""
    entries: list[tuple[object, str]] = []
    for heading, own in key.groupby("key", sort=False):
        entries += [(heading, "none"), *zip(own["label"], own["colour"], strict=True)]
    legend = canvas.legend(entries, fontsize=8, labelspacing=0.3)
    legend.set_in_layout(canvas.ax is None)
    for text, (_, colour) in zip(legend.get_texts(), entries, strict=True):
        text.set_fontweight("bold" if colour == "none" else "normal")


def _rgba(colours: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(colours)
    return to_rgba_array(list(distinct))[codes]
