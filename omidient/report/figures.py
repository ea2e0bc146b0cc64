"""Plots as images that live inside the page."""

import base64
import io
import warnings
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from .. import pl
from ..results.findings import Findings
from ..wording import NotApplicableError, OutdatedError, Prose

CSS_PIXELS_PER_INCH, POINTS_PER_INCH = 104, 72
# The browser sets the text, in whatever script it is written. A fixed salt makes the page repeat.
SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "omidient", "svg.image_inline": True}


@dataclass(frozen=True)
class Image:
    source: str
    width: int
    height: int


def draw(findings: Findings, plot: str, **options: Any) -> Image | str:
    """The image of a plot of `om.pl`, or the reason why this cohort gives it nothing to draw."""
    try:
        figure = getattr(pl, plot)(findings.mdata, use_rep=findings.use_rep, **options)
    except (NotApplicableError, OutdatedError) as error:
        return Prose().spell(error)
    return _embedded(figure)


def _embedded(figure: Figure) -> Image:
    """An SVG as a data address. As an image, nothing in it can run or be fetched."""
    svg = io.BytesIO()
    with mpl.rc_context(SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        # Left to itself, saving would draw the whole figure twice to lay it out.
        FigureCanvasSVG(figure).figure.set_dpi(POINTS_PER_INCH)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", dpi=170, metadata={"Date": None, "Creator": None})
    width, height = (round(CSS_PIXELS_PER_INCH * inches) for inches in figure.get_size_inches())
    return Image(f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}", width, height)
