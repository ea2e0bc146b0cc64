"""Plots of a cohort and of a fit."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...plotting.canvas import Canvas, key_of_colours, name_ticks, plot
from ...plotting.colours import GREY, INK, PALE
from ...plotting.columns import short
from . import tables


@plot(tables.overlap)
def overlap(canvas: Canvas, table: pd.DataFrame) -> None:
    """Who has which omic: a row for each combination, with its number of samples.

    It needs no fit. After one, it reads the layers that were fitted.

    >>> import omidient as om
    >>> len(om.pl.overlap(om.datasets.simulate(n_samples=30)).axes)
    2
    """
    patterns, omics = table.drop_duplicates("pattern"), table["omic"].cat.categories
    width = 0.4 * len(omics) + 0.4
    height = 0.27 * len(patterns) + 0.6 + 0.05 * max(len(short(omic, 20)) for omic in omics)
    ((dots, bars),) = canvas.grid(width + 3.6, height, (1, 2), sharey=True, width_ratios=[width, 3])
    listed = table[table["pattern"] != tables.OTHER]
    colours = listed["colour"].where(listed["present"], PALE)
    dots.scatter(listed["omic"].cat.codes, listed["pattern"].cat.codes, c=colours, s=110)
    if len(listed) < len(table):
        dots.text((len(omics) - 1) / 2, len(patterns) - 1, "all others", ha="center", va="center")
    name_ticks(dots.xaxis, omics, most=20, rotation=40, ha="right", rotation_mode="anchor")
    dots.set(xlim=(-0.6, len(omics) - 0.4), ylim=(len(patterns) - 0.4, -0.6), yticks=[], frame_on=False)
    counts = bars.barh(range(len(patterns)), patterns["n_samples"], height=0.65, color=GREY)
    bars.bar_label(counts, [f"{n:,}" for n in patterns["n_samples"]], padding=3)
    bars.set(title="Samples", xlim=(0, 1.2 * patterns["n_samples"].max()), xticks=[], frame_on=False)


@plot(tables.training)
def training(canvas: Canvas, table: pd.DataFrame) -> None:
    """The loss and its terms at each step, a panel for each stage of training."""
    colours = key_of_colours(table, "term")
    axes = canvas.panels(table["stage"].nunique(), width=3.8, height=2.6)
    for ax, (stage, steps) in zip(axes, table.groupby("stage", observed=True), strict=True):
        for term, line in steps.groupby("term", observed=True):
            ax.plot(line["step"], line["value"], color=colours[str(term)], linewidth=1)
        ax.set(title=str(stage).capitalize(), xlabel="Step")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    canvas.legend(colours)


@plot(tables.variance_explained)
def variance_explained(canvas: Canvas, table: pd.DataFrame) -> None:
    """The share of each omic's variance that the fit explains in training: in all, or shared and specific."""
    omics = table["omic"].cat.categories
    (ax,) = canvas.panels(width=6.4, height=0.3 * len(omics) + 0.9)
    left = np.zeros(len(omics))
    for _, part in table.groupby("part", observed=True):
        bars = ax.barh(range(len(omics)), part["share"], left=left, height=0.65, color=part["colour"])
        left = left + part["share"].to_numpy()
    ax.bar_label(bars, [f"{share:.0%}" for share in left], padding=3)
    name_ticks(ax.yaxis, omics)
    ax.set(xlim=(0, max(1, left.max() + 0.1)), xlabel="Variance explained")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()
    canvas.legend(key_of_colours(table, "part"))


@plot(tables.loadings)
def loadings(canvas: Canvas, table: pd.DataFrame) -> None:
    """Each omic's `n_features` largest loadings, a panel for each of `dimensions` (default: up to 12).

    It draws ISM's fit if there is one, and else OMIDIENT's, unless `use_rep` names another.
    For a method without factors it draws the features' scores or coefficients.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.tl.ism(mdata, n_components=4, progress=False)
    >>> len(om.pl.loadings(mdata).axes)
    4
    """
    counts = table["dimension"].value_counts()
    width = 2.7 if len(counts) > 1 else 5.5
    axes = canvas.panels(len(counts), width=width, height=0.16 * counts.max() + 0.7, sharex=True)
    for ax, (dimension, bars) in zip(axes, table.groupby("dimension", observed=True), strict=True):
        ax.barh(range(len(bars)), bars["loading"], height=0.75, color=bars["colour"])
        ax.axvline(0, color=INK, linewidth=0.6)
        name_ticks(ax.yaxis, bars["feature"], most=18)
        ax.set(title=short(dimension), ylim=(counts.max() - 0.4, -0.6))
        ax.tick_params(labelbottom=True)
    canvas.legend(key_of_colours(table, "omic"), "Omic")


@plot(tables.omic_weights)
def omic_weights(canvas: Canvas, table: pd.DataFrame) -> None:
    """The weight of each omic in each dimension. A dimension's weights sum to 1."""
    canvas.heatmap(table.pivot(index="omic", columns="dimension", values="weight"), "Weight")
