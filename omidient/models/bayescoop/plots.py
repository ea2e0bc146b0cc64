"""Plots of BayesCOOP's effects and of its held-out predictions."""

import pandas as pd

from ...plotting.canvas import Canvas, key_of_colours, name_ticks, plot
from ...plotting.colours import GREY, INK
from ...plotting.columns import short
from ...results import Fit
from . import tables

METRICS = {"r2": "R²", "auc": "AUC", "deviance_explained": "deviance explained"}


@plot(tables.bayescoop_effects)
def bayescoop_effects(canvas: Canvas, table: pd.DataFrame) -> None:
    """The largest mean effects with their 95% credible intervals, and the share of draws that use each."""
    (ax,) = canvas.panels(width=6.5, height=0.2 * len(table) + 1)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.hlines(table.index, table["lower"], table["upper"], colors=list(table["colour"]), linewidth=1.2)
    ax.scatter(table["mean"], table.index, c=table["colour"], s=22)
    name_ticks(ax.yaxis, table["label"])
    ax.set(xlabel="Effect per standard deviation", ylim=(len(table) - 0.4, -0.6))
    if table["frequency"].notna().all():
        right = ax.secondary_yaxis("right")
        name_ticks(right.yaxis, table["frequency"].map("{:.0%}".format))
        right.set_ylabel("Draws that use it")
    canvas.legend(key_of_colours(table, "omic"), "Omic")


@plot(tables.bayescoop_predictions)
def bayescoop_predictions(canvas: Canvas, table: pd.DataFrame) -> None:
    """Out-of-fold predictions with their 95% intervals, against what was observed."""
    summary = Fit.behind(canvas.given["mdata"], canvas.given["use_rep"])["summary"].iloc[0]
    (ax,) = canvas.panels(width=5.8, height=3.8)
    ax.vlines(
        table["x"], table["lower"], table["upper"], colors=list(table["colour"]), linewidth=0.6, alpha=0.3
    )
    ax.scatter(table["x"], table["prediction"], c=table["colour"], s=12, linewidths=0)
    if summary["kind"] in ("continuous", "count"):
        ax.axline((table["x"].mean(),) * 2, slope=1, color=GREY, linewidth=0.8, zorder=0)
    ax.set(xlabel=short(table["x_label"][0], 60), ylabel=short(table["y_label"][0], 50))
    ax.set_title(f"Out of fold: {METRICS.get(summary['metric'], summary['metric'])} {summary['score']:.2f}")
    canvas.legend(key_of_colours(table, "status"))
