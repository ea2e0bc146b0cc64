"""The plot of survival."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from ...plotting.canvas import Canvas, key_of_colours, name_ticks, plot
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
    times = [time for time in ax.get_xticks() if 0 <= time <= table["time"].max()]
    for row, (label, curve) in enumerate(table.groupby("label", observed=True)):
        colour, censored = colours[str(label)], curve[curve["censored"] > 0]
        ax.step(curve["time"], curve["survival"], where="post", color=colour, linewidth=1.5)
        ax.plot(censored["time"], censored["survival"], "|", color=colour, ms=4, mew=0.6, rasterized=True)
        if len(colours) <= MAX_BANDS:
            ax.fill_between(curve["time"], curve["lower"], curve["upper"], step="post", fc=colour, alpha=0.15)
        # From every step: the drawn curve of a large cohort skips some.
        steps = result["curves"].loc[lambda curves, label=label: curves["group"] == label]
        counts = np.append(steps["at_risk"], 0)[np.searchsorted(steps["time"], times)]
        for time, count in zip(times, counts, strict=True):
            at_risk.text(time, row, f"{count:,}", ha="center", va="center", size=8)
    pvalue = result["tests"].set_index("test")["pvalue"]["log-rank"]
    ax.set(xticks=times, xlabel=short(result.params["time"], 60), title=f"Log-rank p = {pvalue:.2g}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    name_ticks(at_risk.yaxis, colours, most=16)
    at_risk.tick_params(pad=20)
    at_risk.set(xlim=ax.get_xlim(), ylim=(len(colours) - 0.5, -0.5), xticks=[], frame_on=False)
    at_risk.set_title("At risk", size=8.5, pad=3)
    canvas.legend(colours)
