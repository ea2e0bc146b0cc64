"""For a continuous outcome: the mean of a spike-and-slab posterior, by Gibbs sampling.

A mode keeps one of several correlated features, and shrinks it or not. The mean weighs every choice by its
probability, and predicts a sparse signal better.

    y = X b + N(0, noise);  b_j = 0, or with the probability rate_v of its omic v, N(0, slab_v)
"""

import numpy as np

from .design import Design
from .likelihoods import compiled

# The prior of a rate is Beta(1, this). Each slab is drawn towards the others' as by this many features.
PRIOR_ZEROS, POOLING = 9.0, 4.0


def posterior_mean(
    design: Design, residual: np.ndarray, widths: np.ndarray, n_sweeps: int, seed: list[int]
) -> np.ndarray:
    """A coefficient for each term. `widths` counts each omic's features, also those screened out."""
    x, unit = design.beyond_covariates(), residual.std() or 1.0
    edges, y = design.edges[1:] - design.edges[1], (residual / unit).astype(np.float32)
    mean = _sample(x, y, edges, widths, n_sweeps, np.random.default_rng(seed))
    return np.r_[np.zeros(design.edges[1]), unit * mean]


@compiled
def _sample(
    x: np.ndarray,
    y: np.ndarray,
    edges: np.ndarray,
    widths: np.ndarray,
    n_sweeps: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The mean of each coefficient's conditional mean, after a fifth of the sweeps. `y` has variance 1."""
    (p, n), n_omics, burn_in = x.shape, len(widths), n_sweeps // 5
    squares, b, mean, residual = (x * x).sum(axis=1), np.zeros(p), np.zeros(p), y.copy()
    noise, rate, slab = 0.5, np.full(n_omics, 0.05), np.full(n_omics, 20 / max(p, 20))
    for sweep in range(n_sweeps):
        used, sizes = np.zeros(n_omics), np.zeros(n_omics)
        for v in range(n_omics):
            for j in range(edges[v], edges[v + 1]):
                product = np.float32(0)
                for i in range(n):
                    product += x[j, i] * residual[i]
                variance = 1 / (squares[j] / noise + 1 / slab[v])
                centre = variance * (product + squares[j] * b[j]) / noise
                against = (1 - rate[v]) * np.sqrt(slab[v] / variance) * np.exp(-(centre**2) / variance / 2)
                chance, drawn = rate[v] / (rate[v] + against), 0.0
                if rng.random() < chance:
                    drawn = centre + np.sqrt(variance) * rng.standard_normal()
                    used[v], sizes[v] = used[v] + 1, sizes[v] + drawn**2
                if sweep >= burn_in:
                    mean[j] += chance * centre
                change, b[j] = np.float32(drawn - b[j]), drawn
                if change:
                    for i in range(n):
                        residual[i] -= change * x[j, i]
        typical = (sizes.sum() + 0.1) / (used.sum() + 1)
        for v in range(n_omics):
            rate[v] = rng.beta(1 + used[v], PRIOR_ZEROS + widths[v] - used[v])
            slab[v] = (sizes[v] + POOLING * typical) / rng.chisquare(used[v] + POOLING)
        noise = ((residual * residual).sum() + 0.1) / rng.chisquare(n + 1)
    return mean / (n_sweeps - burn_in)
