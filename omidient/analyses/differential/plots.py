"""The volcano plot."""

import pandas as pd

from ...plotting.canvas import Canvas, key_of_colours, plot
from ...plotting.colours import GREY
from ...plotting.columns import short
from . import tables


@plot(tables.volcano)
def volcano(canvas: Canvas, table: pd.DataFrame) -> None:
    """A volcano plot of `om.tl.differential`, with a panel for each group and its strongest features named.

    Without p-values, the height is the size of the statistic and nothing is coloured.

    Parameters
    ----------
    omic, group
        The omic, by default the first; and one group, by default all.
    """
    panels = table.groupby("group", observed=True)
    axes = canvas.panels(
        len(panels), width=4.6 if len(panels) > 1 else 5.8, height=3.2, n_columns=2 if len(panels) < 5 else 3
    )
    for ax, (group, panel) in zip(axes, panels, strict=True):
        ax.axvline(0, color=GREY, linewidth=0.5, zorder=0)
        for _, points in list(panel.groupby("status", observed=True))[::-1]:
            colour = points["colour"].iloc[0]
            ax.plot(
                points["effect"], points["evidence"], "o", c=colour, ms=2.8, mew=0, alpha=0.8, rasterized=True
            )
        named = panel.dropna(subset="name_x")
        for point in named.to_dict("records"):
            x, y = point["name_x"], point["name_y"]
            ax.plot([point["effect"], 0.98 * x], [point["evidence"], y], color=GREY, linewidth=0.4)
            ax.text(
                x, y, point["name"], size=7.5, va="center", ha="left" if x > 0 else "right", in_layout=False
            )
        reach = panel["reach"].iloc[0]
        ax.set(
            xlim=(-reach, reach),
            title=short(group, 44),
            xlabel=table["x_title"][0],
            ylabel=table["y_title"][0],
        )
    if table["padj"].notna().any():
        canvas.legend(key_of_colours(table, "status"))
    canvas.note(table["note"][0])
