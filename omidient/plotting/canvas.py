"""What every plot shares: the house style, panels, legends and names that stay text."""

import inspect
import io
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import ceil
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import NullFormatter

from ..wording import InputError, Option
from .colours import assign
from .columns import coloured, short

Palette = str | Sequence[Any] | Mapping[str, Any] | None

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "axes.titlesize": 10,
    "axes.labelsize": 9,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "axes.titlelocation": "left",
    "axes.grid": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#666666",
    "axes.formatter.use_mathtext": False,
    "figure.dpi": 120,
    "text.usetex": False,
    "text.parse_math": False,
}


class HouseFigure(Figure):
    """A Figure that pyplot does not hold until it is shown, and whose files keep their text editable."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none"}):
            super().savefig(*args, **kwargs)

    def show(self, warn: bool = True) -> None:
        from matplotlib import pyplot

        if self.canvas.manager is None:
            window = pyplot.figure(figsize=tuple(self.get_size_inches()), dpi=self.dpi).canvas
            window.figure = self
            self.set_canvas(window)
        pyplot.show()

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


class Canvas:
    """Where a plot draws: a new figure, or the place of the user's axes. `given` has the plot's arguments."""

    figure: Any

    def __init__(self, ax: Axes | None, palette: Palette, given: Mapping[str, Any]) -> None:
        self.ax, self.palette, self.given = ax, palette, given
        self.axes: list[Axes] = []

    def grid(self, width: float, height: float, shape: tuple[int, int], **options: Any) -> np.ndarray:
        """Rows and columns of axes. A new figure is `width` x `height` inches."""
        shared = {name: options.pop(name, False) for name in ("sharex", "sharey")}
        if self.ax is None:
            self.figure = HouseFigure(figsize=(width, height), layout="constrained")
            axes = self.figure.subplots(*shape, squeeze=False, gridspec_kw=options, **shared)
        elif shape == (1, 1):
            self.figure, axes = self.ax.figure, np.array([[self.ax]])
        else:
            self.figure, (left, bottom, right, top) = self.ax.figure, self.ax.get_position().extents
            place = self.ax.get_subplotspec()
            place = place or self.figure.add_gridspec(left=left, bottom=bottom, right=right, top=top)[0]
            self.ax.set_axis_off()
            axes = place.subgridspec(*shape, **options).subplots(squeeze=False, **shared)
        self.axes = list(axes.flat)
        return axes

    def panels(
        self, n_panels: int = 1, *, width: float = 6, height: float = 3, n_columns: int = 3, **shared: Any
    ) -> list[Axes]:
        """Panels of `width` x `height` inches each; `shared` is `sharex` and `sharey`."""
        n_columns = min(n_columns, n_panels)
        n_rows = ceil(n_panels / n_columns)
        self.grid(width * n_columns, height * n_rows, (n_rows, n_columns), **shared)
        while len(self.axes) > n_panels:
            self.axes.pop().remove()
        return self.axes

    def heatmap(self, grid: pd.DataFrame, label: str, **colorbar: Any) -> None:
        """Draw shares from 0 up, with the names of the rows and columns."""
        (ax,) = self.panels(width=min(0.38 * grid.shape[1], 7) + 2, height=0.32 * len(grid) + 1.1)
        image = ax.imshow(grid, cmap=self.colormap("Blues"), vmin=0, aspect="auto")
        name_ticks(ax.xaxis, grid.columns, rotation=40, ha="right", rotation_mode="anchor")
        name_ticks(ax.yaxis, grid.index, most=20)
        ax.set_frame_on(False)
        self.figure.colorbar(image, label=label, aspect=10, **colorbar)

    def legend(self, key: Mapping[Any, Any] | list[tuple], title: str = "", **style: Any) -> Legend:
        """A key to the right of the panels: a colour, or an artist, for each label."""
        entries = list(key.items() if isinstance(key, Mapping) else key)
        per_inch = 6 if "labelspacing" in style else 4.5
        holder, place = self.figure, {"loc": "outside right upper"}
        if self.ax is not None:
            holder = max(self.axes, key=lambda ax: tuple(ax.get_position().max))
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}  # type: ignore[dict-item]
        return holder.legend(
            [Patch(color=look) if isinstance(look, str) else look for _, look in entries],
            [short(label, 28) for label, _ in entries],
            title=short(title, 26) or None,
            alignment="left",
            handlelength=1 if all(isinstance(look, str) for _, look in entries) else 2,
            ncols=ceil(len(key) / (per_inch * self.figure.figure.get_figheight() - 1)) or 1,
            **place,
            **style,
        )

    def note(self, text: str) -> None:
        """A remark under the panels, such as what the plot leaves out."""
        text = textwrap.fill(text, int(15 * self.figure.figure.get_figwidth()) if self.ax is None else 70)
        look: dict[str, Any] = {"size": 8, "color": "#555555", "ha": "left"}
        if text and self.ax is None:
            self.figure.supxlabel(text, x=0.01, **look)
        elif text:
            lowest = min(self.axes, key=lambda ax: tuple(ax.get_position().min[::-1]))
            lowest.annotate(text, (0, -0.3), xycoords=("axes fraction", lowest.xaxis.label), va="top", **look)

    def colormap(self, usual: str) -> Colormap:
        """The scale of a quantity: the `palette`, if it is a colormap or colours to blend."""
        if self.palette is None or isinstance(self.palette, Mapping):
            return mpl.colormaps[usual]
        if isinstance(self.palette, str):
            return _named(self.palette)
        return LinearSegmentedColormap.from_list("palette", list(self.palette))

    def recoloured(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with the `palette` in place of its classes' colours."""
        if self.palette is None or "coloured_by" not in table.attrs:
            return table
        usual = key_of_colours(table, column := table.attrs["coloured_by"])
        palette: Any = self.palette
        if isinstance(palette, str):
            palette = _named(palette)
            palette = palette(range(palette.N) if palette.N <= 20 else np.linspace(0, 1, len(usual)))
        chosen = palette if isinstance(palette, Mapping) else assign(usual, list(palette))
        return coloured(table, column, usual | {str(name): to_hex(own) for name, own in chosen.items()})

    def finish(self) -> None:
        for ax in self.axes:
            for axis in (ax.xaxis, ax.yaxis):
                # The default labels of a log axis are mathtext.
                if axis.get_scale() == "log":
                    axis.set_major_formatter("{x:g}")
                    axis.set_minor_formatter(NullFormatter())
        # This also makes the ticks, which has to be under the house style.
        for text in (self.figure if self.ax is None else self.axes[0]).findobj(Text):
            text.set_parse_math(False)


def _named(name: str) -> Colormap:
    if name not in mpl.colormaps:
        raise InputError(Option("palette"), f" must be a colormap's name or colours, not {name!r}.")
    return mpl.colormaps[name]


def plot(tabulate: Callable[..., pd.DataFrame]) -> Callable[[Callable], Callable[..., Any]]:
    """Make a plot of `draw(canvas, table)`, with the arguments of `tabulate`, `ax`, `palette` and `show`."""
    signature = inspect.signature(tabulate)

    def decorate(draw: Callable[[Canvas, pd.DataFrame], None]) -> Callable[..., Any]:
        def styled(
            *args: Any, ax: Axes | None = None, palette: Palette = None, show: bool = False, **options: Any
        ) -> Figure | None:
            given = signature.bind(*args, **options)
            given.apply_defaults()
            canvas = Canvas(ax, palette, given.arguments)
            table = canvas.recoloured(tabulate(*args, **options))
            with mpl.rc_context(STYLE):
                draw(canvas, table)
                canvas.finish()
            if not show:
                return canvas.figure.figure
            HouseFigure.show(canvas.figure.figure)
            return None

        own = inspect.signature(styled)
        parameters = [*signature.parameters.values(), *list(own.parameters.values())[1:-1]]
        styled.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        for name in ("__name__", "__qualname__", "__module__", "__doc__"):
            setattr(styled, name, getattr(draw, name))
        return styled

    return decorate


def name_ticks(axis: Axis, names: Iterable[object], *, most: int = 34, **text: Any) -> None:
    """Put the names at 0, 1, 2 and so on, without tick marks."""
    labels = [short(name, most) for name in names]
    axis.set_ticks(range(len(labels)), labels, **text)
    axis.set_tick_params(length=0)


def key_of_colours(table: pd.DataFrame, column: str) -> dict[str, str]:
    """The `colour` of each category of `column` that the table holds."""
    return {str(k): colour for k, colour in table.groupby(column, observed=True)["colour"].first().items()}
