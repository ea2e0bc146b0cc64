"""Large omics: the factors are found on a panel of the columns, and then given loadings on all."""

from dataclasses import replace

import numpy as np

from .integration import SCORING_SWEEPS, Factors, scored
from .solver import View, descend

# A view of more values is thinned, but not to fewer columns than this.
MOST_VALUES, FEWEST_COLUMNS = 4_000_000, 4_000


def panel_of(view: View) -> View:
    """Evenly spaced columns, scaled so that the view keeps its say among the others."""
    step = min(-(-view.values.size // MOST_VALUES), view.values.shape[1] // FEWEST_COLUMNS)
    if step < 2:
        return view
    values = view.values[:, ::step] * np.float32(step**0.5)
    gaps = None if view.gaps is None else view.gaps[:, ::step]
    return replace(View.of(values), present=view.present, gaps=gaps)


def on_all_columns(views: list[View], found: Factors) -> Factors:
    """The factors that were `found` on the views' panels, with loadings on every column."""
    pairs = list(zip(views, found.loadings, strict=True))
    if all(part.shape[1] == view.values.shape[1] for view, part in pairs):
        return found
    loadings = [_widened(view, found.scores, part) for view, part in pairs]
    return scored(views, found.scores, loadings, found.weights)


def _widened(view: View, scores: np.ndarray, on_panel: np.ndarray) -> np.ndarray:
    """Fit each column's loadings to the scores. A component keeps the share of zeros that it had."""
    if on_panel.shape[1] == (width := view.values.shape[1]):
        return on_panel
    equations = view.for_loadings(scores)
    n_zeros = (on_panel == 0).mean(axis=1, keepdims=True) * width
    support = on_panel.any(axis=1, keepdims=True).repeat(width, 1)
    loadings = np.zeros(support.shape, on_panel.dtype)
    # The zeros come in stages, so that the other loadings can take over what they held.
    for stage in (0, 0.5, 0.75, 0.9, 1):
        support &= loadings.argsort(axis=1, kind="stable").argsort(axis=1) >= stage * n_zeros
        descend(loadings, *equations, support, SCORING_SWEEPS)
    return loadings
