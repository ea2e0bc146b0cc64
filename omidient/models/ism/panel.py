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
    return replace(
        View.of(values), present=view.present, gaps=view.gaps if view.gaps is None else view.gaps[:, ::step]
    )


def on_all_columns(views: list[View], found: Factors) -> Factors:
    """Fit each column's loadings to the scores. A component keeps its share of zeros in each view."""
    if all(part.shape[1] == view.values.shape[1] for view, part in zip(views, found.loadings, strict=True)):
        return found
    loadings = []
    for view, part in zip(views, found.loadings, strict=True):
        if part.shape[1] < (width := view.values.shape[1]):
            equations, n_zeros = (
                view.for_loadings(found.scores),
                (part == 0).mean(axis=1, keepdims=True) * width,
            )
            support, part = (
                part.any(axis=1, keepdims=True).repeat(width, 1),
                np.zeros((len(part), width), part.dtype),
            )
            # The zeros come in stages, so that the other loadings can take over what they held.
            for stage in (0, 0.5, 0.75, 0.9, 1):
                support &= part.argsort(axis=1, kind="stable").argsort(axis=1) >= stage * n_zeros
                descend(part, *equations, support, SCORING_SWEEPS)
        loadings.append(part)
    return scored(views, found.scores, loadings, found.weights)
