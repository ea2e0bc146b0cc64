"""The plots of survival."""

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, PercentFormatter

from ...plotting.canvas import Canvas, key_of_colours, name_ticks, plot
from ...plotting.colours import GREY, PALE
from ...plotting.columns import short
from ...results import Result
from . import tables

# With more curves than this, their bands hide them.
MAX_BANDS = 3


@plot(tables.survival)
def survival(canvas: Canvas, table: pd.DataFrame) -> None:
    """The Kaplan-Meier curves of `om.tl.survival`, with the log-rank p and the numbers at risk.

    Ticks mark censored samples. Up to three curves get their 95% bands.
    """
    result = Result.read(canvas.given["mdata"], "survival", canvas.given["use_rep"], canvas.given["key"])
    colours = key_of_colours(table, "label")
    below = 0.19 * len(colours)
    (ax,), (at_risk,) = canvas.grid(7, 3.9 + below, (2, 1), height_ratios=[3, below])
    ax.set(xlim=(0, 1.03 * table["time"].max()), ylim=(0, 1.03), ylabel="Event-free")
    times = table.loc[table["tick"], "time"].unique()
    for row, (label, own) in enumerate(table.groupby("label", observed=True)):
        colour, curve, censored = colours[str(label)], own[~own["tick"]], own[own["censored"] > 0]
        ax.step(curve["time"], curve["survival"], where="post", color=colour, linewidth=1.5)
        ax.plot(censored["time"], censored["survival"], "|", color=colour, ms=4, mew=0.6, rasterized=True)
        if len(colours) <= MAX_BANDS:
            ax.fill_between(curve["time"], curve["lower"], curve["upper"], step="post", fc=colour, alpha=0.15)
        for time, count in zip(times, own.loc[own["tick"], "at_risk"], strict=True):
            at_risk.text(time, row, f"{count:,}", ha="center", va="center", size=8)
    pvalue = result["tests"].set_index("test")["pvalue"]["log-rank"]
    ax.set(xticks=times, xlabel=short(table["unit"][0], 60), title=f"Log-rank p = {pvalue:.2g}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    name_ticks(at_risk.yaxis, colours, most=16)
    at_risk.tick_params(pad=20)
    at_risk.set(xlim=ax.get_xlim(), ylim=(len(colours) - 0.5, -0.5), xticks=[], frame_on=False)
    at_risk.set_title("At risk", size=8.5, pad=3)
    canvas.legend(colours)


@plot(tables.forest)
def forest(canvas: Canvas, table: pd.DataFrame) -> None:
    """A forest plot of the Cox model of `om.tl.survival`: hazard ratios with their 95% intervals."""
    ((ax, numbers),) = canvas.grid(7.4, 0.24 * len(table) + 1.1, (1, 2), width_ratios=[3, 2.1], wspace=0)
    rows, reference = np.arange(len(table)), table["text"] == "reference"
    ax.axvline(1, color=GREY, linewidth=0.8, zorder=0)
    ax.hlines(rows, table["lower"], table["upper"], list(table["colour"]), linewidth=1.4)
    faces = list(table["colour"].mask(reference, "white"))
    ax.scatter(table["hazard_ratio"], rows, 26, faces, marker="s", edgecolors=list(table["colour"]), zorder=3)
    for row, text in enumerate(table["text"]):
        numbers.text(0.04, row, text, va="center", size=8.5)
    for own in (ax, numbers):
        own.set_ylim(len(table) - 0.4, -0.6)
        for border in np.flatnonzero(np.diff(table["variable"].cat.codes)):
            own.axhline(border + 0.5, color=PALE, linewidth=0.8)
    ax.set(xscale="log", xlabel="Hazard ratio")
    low, high = ax.set_xlim(min(ax.get_xlim()[0], 0.48), max(ax.get_xlim()[1], 2.1))
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 500 else (1,)))
    ax.tick_params(which="minor", length=0)
    ax.spines["left"].set_visible(False)
    name_ticks(ax.yaxis, table["row"])
    numbers.set_axis_off()
    numbers.set_title("Hazard ratio (95% interval)", size=8.5, x=0.04, pad=3)
    canvas.note(table["note"][0])
