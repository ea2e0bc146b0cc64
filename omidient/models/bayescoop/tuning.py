"""Choosing rho and the prior by cross-validation of the predictor that will be used."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, product
from typing import Self

import numpy as np
import pandas as pd

from ..tuning import try_candidates
from .design import Design, Target, Training, in_sample_order
from .draws import Recipe, Setting, draw, pair_means
from .em import Prior
from .likelihoods import CONTINUOUS

# The spike's penalty, as a share of the least that keeps every feature out of a plain lasso.
PENALTIES = 0.6 ** np.arange(-2, 13)
FIRST_PENALTY = 4
# Beside a dense part, the penalty falls no further once a draw uses so many terms.
MOST_STACKED_TERMS = 40
# The spike's scale, in units of what its penalty takes off a coefficient. A feature then joins the slab at
# about three times that amount, where SCAD and MCP also stop shrinking.
SPIKE_WIDTH = 0.4
# A narrow slab is close to the lasso. A wide one leaves clear effects unshrunk, and lets classes separate.
SLAB_TO_SPIKE = (2, 5, 20)
# The variance that the jitter adds to the linear predictor, as a share of the outcome's. Much jitter spreads
# an effect over correlated features, which suits a dense signal; little suits a sparse one.
JITTER_SHARES = (0.005, 0.2, 1.0)
# The luck of a few draws evens out over many held-out samples.
DRAWS_PER_FOLD, DRAWS_PER_LARGE_FOLD, LARGE_FOLD = 4, 2, 50
MAX_ROUNDS = 20

# Steps from where the search starts, in penalty, slab and jitter; and which rho.
Place = tuple[int, int, int, int]


def candidates(
    design: Design,
    target: Target,
    recipe: Recipe,
    rhos: Sequence[float],
    scales: Sequence[float] | None,
    alone: bool,
) -> dict[Place, Setting]:
    """The settings to choose from. Unless `scales` are given, they follow the outcome's unit.

    Only a sparse part that stands `alone` has to serve a dense signal too, by much jitter.
    """
    if scales is not None:
        prior = Prior(scales[0], scales[1], 1.0)
        return {(0, 0, 0, r): Setting(rho, prior, prior.spike) for r, rho in enumerate(rhos)}
    deviance, score, curvature = target.at(target.baseline)
    features, information = design.x[design.edges[1] :], curvature.sum()
    largest = float(np.abs(np.einsum("ji,i->j", features, score)).max())
    axes = (
        enumerate(largest * PENALTIES, -FIRST_PENALTY),
        enumerate(SLAB_TO_SPIKE, -1 if target.response.family == CONTINUOUS else 0),
        enumerate(JITTER_SHARES if recipe.jitter == "prior" and alone else JITTER_SHARES[:1]),
        enumerate(rhos),
    )
    grid = {}
    for (p, penalty), (s, ratio), (j, share), (r, rho) in product(*axes):
        spike = SPIKE_WIDTH * penalty / information
        jitter = np.sqrt(share * deviance.sum() / information / (2 * len(features)))
        prior = Prior(spike, ratio * spike, penalty * spike)
        grid[p, s, j, r] = Setting(rho, prior, jitter if recipe.jitter == "prior" else spike)
    return grid


@dataclass(frozen=True)
class Search:
    """The settings that were tried, and each sample's out-of-fold deviance under them."""

    settings: list[Setting]
    losses: np.ndarray

    @classmethod
    def run(
        cls,
        grid: dict[Place, Setting],
        folds: list[Training],
        target: Target,
        recipe: Recipe,
        seed: list[int],
        alone: bool,
    ) -> Self:
        """Walk downhill through the grid."""
        tried: dict[Place, np.ndarray] = {}
        frontier = [place for place in grid if not any(place)]
        splits = [
            (fold.design(), target.take(fold.rows), fold.held_out(), recipe, [*seed, number])
            for number, fold in enumerate(folds)
        ]
        for _ in range(MAX_ROUNDS):
            if frontier:
                settings = [grid[place] for place in frontier]
                by_fold, sizes = zip(*try_candidates(_predict_fold, [settings], splits)[0], strict=True)
                for place in compress(frontier, (np.mean(sizes, axis=0) > MOST_STACKED_TERMS) & (not alone)):
                    grid = {p: s for p, s in grid.items() if p[0] <= place[0] or p in tried or p in frontier}
                etas = in_sample_order(folds, by_fold, axis=2)
                tried |= {place: _loss(target, eta) for place, eta in zip(frontier, etas, strict=True)}
                frontier = _next_places(grid, sorted(tried, key=lambda place: tried[place].sum()))
        return cls(
            [grid[place] for place in sorted(tried)], np.array([tried[place] for place in sorted(tried)])
        )

    def choose(self, target: Target, rows: np.ndarray, n_draws: int | None, seed: list[int]) -> list[Setting]:
        """The best setting for these samples or, for each pair of draws, under bootstrap weights of its own.

        So the draws carry the doubt about rho and the prior, and a lucky winner does not take all.
        """
        rng, losses = np.random.default_rng(seed), self.losses[:, rows]
        if n_draws is None:
            return [self.settings[losses.sum(axis=1).argmin()]]
        theirs = target.take(rows)
        weights = (theirs.bootstrap_weights(rng, 1)[0, 0] for _ in range(0, n_draws, 2))
        best = [np.einsum("si,i->s", losses, weight).argmin() for weight in weights]
        return [self.settings[best[number // 2]] for number in range(n_draws)]

    def table(self, chosen: list[Setting]) -> pd.DataFrame:
        rows = [
            (s.rho, *s.prior, s.jitter_scale, loss, sum(c is s for c in chosen) / len(chosen))
            for s, loss in zip(self.settings, self.losses.mean(axis=1), strict=True)
        ]
        return pd.DataFrame(rows, columns=["rho", *Prior._fields, "jitter", "loss", "weight"])


def _next_places(grid: dict[Place, Setting], ranked: list[Place]) -> list[Place]:
    """The best place's untried neighbours in penalty, which matters most; its others; the runner-up's."""
    near = [
        [p for p in grid if np.abs(np.subtract(place, p)).sum() == 1 and p not in ranked]
        for place in ranked[:2]
    ]
    return [place for place in near[0] if place[1:] == ranked[0][1:]] or near[0] or near[-1]


def _predict_fold(
    settings: list[Setting], design: Design, target: Target, held_out: Design, recipe: Recipe, seed: list[int]
) -> tuple[np.ndarray, list[float]]:
    """Settings x pairs x held-out samples, and the terms in a draw. All settings meet the same weights."""
    n_draws = DRAWS_PER_FOLD if held_out.x.shape[1] < LARGE_FOLD else DRAWS_PER_LARGE_FOLD
    n_draws = n_draws if recipe.jitter else 1
    fits = [draw(design, target, recipe, [setting] * n_draws, seed).coefficients for setting in settings]
    return np.array([pair_means(fit @ held_out.x) for fit in fits]), [fit.nnz / n_draws for fit in fits]


def _loss(target: Target, etas: np.ndarray) -> np.ndarray:
    """The deviance of the mean of endless draws, extrapolated from that of a few pairs and of single ones."""
    of_mean = target.at(etas.mean(axis=0))[0]
    of_one = np.mean([target.at(eta)[0] for eta in etas], axis=0)
    return of_mean - (of_one - of_mean) / max(len(etas) - 1, 1)
