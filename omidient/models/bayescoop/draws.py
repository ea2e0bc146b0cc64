"""Draws of the coefficients: posterior modes under Bayesian bootstrap weights and a jittered prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from .descent import Problem
from .design import Design, Target
from .em import Precision, Prior, posterior_mode
from .likelihoods import CONTINUOUS, Response


class Setting(NamedTuple):
    """What is tuned. A `rho` of NaN is drawn from its conditional, given the draw before."""

    rho: float
    prior: Prior
    jitter_scale: float


@dataclass(frozen=True)
class Recipe:
    """The options that reach a draw. `jitter` is None for the MAP fit, which has no weights either."""

    jitter: str | None
    by_omic: bool
    # Whether the start standardises the columns of the augmented matrix, as the published MAP fit does.
    scaled_start: bool
    precision: Precision


class Draws(NamedTuple):
    """A row for each draw. An effect is the sum of its coefficient, which is mostly zero, and its jitter."""

    coefficients: sparse.csr_array
    jitter: np.ndarray
    rho: np.ndarray
    theta: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        """The mean effects. The jitter's mean is known to be zero."""
        return self.coefficients.mean(axis=0)

    def deviations(self, most: int | None = None) -> np.ndarray:
        """How far the effects of some draws lie from their mean. Where it can, it takes one of a pair."""
        most = most or len(self.jitter)
        step = 2 if 2 * most <= len(self.jitter) else 1
        some = slice(0, most * step, step)
        return (self.coefficients[some] + self.jitter[some] - self.mean).astype(np.float32)


def draw(
    design: Design, target: Target, recipe: Recipe, settings: Sequence[Setting], seed: list[int]
) -> Draws:
    """One draw under each setting. They come in pairs of opposed weights and jitter, so noise cancels."""
    rng, (n_blocks, n), n_terms = np.random.default_rng(seed), design.present.shape, len(design.x)
    first, second = np.array(np.triu_indices(n_blocks - 1, 1)) + 1
    paired, n_rows = design.present[first] & design.present[second], n * (1 + len(first))
    block = np.repeat(np.arange(n_blocks), np.diff(design.edges))
    groups = np.minimum(np.arange(n_blocks), n_blocks if recipe.by_omic else 1)
    baseline, group = target.baseline, groups[block]
    precision, in_block = recipe.precision, block == np.arange(n_blocks)[:, None]
    tolerance = precision.tolerance * target.at(baseline)[0].mean()
    weights, centre = np.ones((1 + len(first), n)), np.zeros(n_terms)
    jitter = np.zeros((len(settings), n_terms), np.float32)
    values, columns, rhos, thetas, next_rho = [], [], [], [], 0.0

    for number, setting in enumerate(settings):
        rho = next_rho if np.isnan(setting.rho) else setting.rho
        offsets = np.zeros((n_blocks, n))
        if recipe.jitter:
            if number % 2 == 0:
                opposed = target.bootstrap_weights(rng, len(weights))
                shift = rng.laplace(size=n_terms) * (block > 0)
                shifted = (
                    (in_block * shift.astype(np.float32)) @ design.x if recipe.jitter == "prior" else offsets
                )
            weights, scale = opposed[number % 2], setting.jitter_scale * (1 if number % 2 else -1)
            if recipe.jitter == "prior":
                jitter[number], offsets[:] = scale * shift, scale * shifted
            else:
                centre = scale * shift
        offsets[0] = target.offset + baseline
        agreement = np.zeros((n_blocks, n_blocks, n))
        agreement[first, second] = agreement[second, first] = -rho * weights[1:] * paired
        agreement[range(n_blocks), range(n_blocks)] = -agreement.sum(axis=0)
        problem = Problem(
            design.x, block, target.response, weights[0], agreement, tolerance, precision.caution
        )
        start_scale = np.sqrt((n - 1) * (1 + rho * (n_blocks - 2)) / n_rows) if recipe.scaled_start else 1.0
        start_ridge = 0.05 / _spread(target.response, weights[0], n_rows)
        coefficients, predictors, theta = posterior_mode(
            problem, precision, setting.prior, offsets, group, centre, start_scale, start_ridge
        )
        coefficients[0] += baseline
        columns.append(np.flatnonzero(coefficients))
        values.append(coefficients[columns[-1]])
        rhos.append(rho)
        thetas.append(theta[groups[1:]])
        if np.isnan(setting.rho):
            disagreement = ((predictors[first] - predictors[second]) ** 2 * paired).sum()
            next_rho = _draw_rho(rng, target.response, predictors.sum(axis=0), rho, disagreement, n_rows)

    stored = np.concatenate(values), np.concatenate(columns), np.cumsum([0, *map(len, columns)])
    return Draws(sparse.csr_array(stored, (len(rhos), n_terms)), jitter, np.array(rhos), np.array(thetas))


def pair_means(values: np.ndarray) -> np.ndarray:
    """The mean of each pair of draws: unlike the draws, these are independent."""
    return values if len(values) < 2 else (values[:-1:2] + values[1::2]) / 2


def _spread(response: Response, weight: np.ndarray, n_rows: int) -> float:
    """The weighted SD of the centred outcome over real and pseudo-rows; 1 on a link scale."""
    if response.family != CONTINUOUS:
        return 1.0
    centred = response.y - response.y.mean()
    return np.sqrt(weight @ centred**2 / n_rows - (weight @ centred / n_rows) ** 2)


def _draw_rho(
    rng: np.random.Generator,
    response: Response,
    eta: np.ndarray,
    rho: float,
    disagreement: float,
    n_rows: int,
) -> float:
    """The published Gibbs steps: the error variance, then the root of rho from a normal cut to (0, 1)."""
    variance = 1.0
    if response.family == CONTINUOUS:
        squares = ((response.y - eta) ** 2).sum() + rho * disagreement
        variance = (squares + 1) / 2 / rng.gamma((n_rows + 1) / 2)
    sd = np.sqrt(variance / (disagreement + 1e-5))
    return (sd * special.ndtri(rng.uniform(0.5, special.ndtr(1 / sd)))) ** 2
