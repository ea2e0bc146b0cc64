"""The plot of iDeepViewLearn's feature scores."""

import pandas as pd

from ...plotting.canvas import Canvas, plot
from ...plotting.colours import GREY
from ...plotting.columns import short
from . import tables


@plot(tables.feature_scores)
def feature_scores(canvas: Canvas, table: pd.DataFrame) -> None:
    """Each omic's feature scores by rank, the selected in colour. A drop shows how many are worth keeping.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate_linear(n_samples=60, n_features=50)
    >>> model = om.tl.deepview(mdata, n_features=20, n_steps=10, progress=False)
    >>> len(om.pl.feature_scores(mdata).axes)
    2
    """
    axes = canvas.panels(table["omic"].nunique(), width=2.9, height=2.4, sharey=True)
    for ax, (omic, points) in zip(axes, table.groupby("omic", observed=True), strict=True):
        colours = points["colour"].where(points["selected"], GREY)
        ax.scatter(points["rank"], points["score"], s=9, c=colours.tolist(), linewidths=0)
        ax.set(title=short(omic), xscale="log", xlabel="Rank")
    axes[0].set(ylabel="Score (selected in colour)", ylim=(0, None))
