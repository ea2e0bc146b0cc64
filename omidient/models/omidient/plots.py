"""Plots of the Dirichlet groups and of the joint dimensions."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from ...plotting.canvas import Canvas, name_ticks, plot
from ...plotting.colours import DIVERGING
from ...plotting.columns import short
from . import tables


@plot(tables.groups)
def groups(canvas: Canvas, table: pd.DataFrame) -> None:
    """The components of each omic's Dirichlet groups that are high or low, by subtype or by `groupby`."""
    omics, labels = table["omic"].cat.categories, table["label"].cat.categories
    n_groups, n_components = table["group"].max(), len(table["component"].cat.categories)
    # One image, since a panel for each group would take seconds with a dozen omics.
    band, span = len(labels) + 2, n_components + 1
    image = np.full((band * len(omics) - 2, span * n_groups - 1), np.nan)
    y = band * table["omic"].cat.codes.astype(int) + table["label"].cat.codes
    image[y, span * (table["group"] - 1) + table["component"].cat.codes] = table["z"]
    height = max(2.2, 0.17 * len(image) + 0.8)
    (ax,) = canvas.panels(width=max(1.4, 0.16 * span) * n_groups + 2, height=height)
    drawn = ax.imshow(image, canvas.colormap(DIVERGING), vmin=-1, vmax=1, aspect="auto", interpolation="none")
    for row, group in sorted(set(zip(table["omic"].cat.codes, table["group"], strict=True))):
        ax.text(
            span * (group - 1) - 0.5, band * row - 0.75, f"{short(omics[row], 13)}, group {group}", size=8.5
        )
    places = np.add.outer(band * np.arange(len(omics)), range(len(labels))).ravel()
    ax.set_yticks(places, [short(label, 20) for label in labels] * len(omics))
    places = np.add.outer(span * np.arange(n_groups), range(n_components)).ravel()
    ax.set_xticks(places, list(table["component"].cat.categories) * n_groups, size=7.5)
    ax.tick_params(length=0)
    ax.set(xlabel="Component", ylim=(len(image) - 0.5, -1.8), frame_on=False)
    label = "Mean share, as a z-score"
    bar = canvas.figure.colorbar(drawn, label=label, shrink=min(1, 2 / height), aspect=14, extend="both")
    bar.outline.set_visible(False)


@plot(tables.dimension_variance)
def dimension_variance(canvas: Canvas, table: pd.DataFrame) -> None:
    """The share of each omic's variance that each joint dimension explains, beyond what noise would give.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.tl.omidient(mdata, progress=False)
    >>> len(om.pl.dimension_variance(mdata).axes)
    2
    """
    grid = table.pivot(index="omic", columns="dimension", values="r2")
    canvas.heatmap(grid, "Variance explained", format=PercentFormatter(1))


@plot(tables.reproducibility)
def reproducibility(canvas: Canvas, table: pd.DataFrame) -> None:
    """How much of each joint dimension is found again in two halves of the cohort, fitted apart."""
    (ax,) = canvas.panels(width=min(0.38 * len(table), 7) + 2, height=2.4)
    ax.bar(range(len(table)), table["reproducibility"], color=canvas.colormap("Blues")(0.7))
    name_ticks(ax.xaxis, table["dimension"], rotation=40, ha="right", rotation_mode="anchor")
    ax.set(xlim=(-0.6, len(table) - 0.4), ylim=(0, 1), ylabel="Reproducibility")
