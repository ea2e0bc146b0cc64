"""Whether a subtype's members keep together in a study's own components, beyond a slice of a continuum."""

import numpy as np

from ...stats.kmeans import excess_distances

N_NEIGHBOURS, N_NULL = 5, 499


def in_group_proportions(
    components: np.ndarray, latent: np.ndarray, centres: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each subtype's share of members among its members' nearest neighbours, its null mean and its p-value.

    The null cohorts are one Gaussian with the components' covariance, and a latent that is linear in them.
    In each, a subtype is as many samples as it has here, those that lean most to its centre.
    """
    sizes = np.bincount(excess_distances(latent, centres).argmin(axis=1), minlength=len(centres))
    observed, mean = _proportions(components, latent, centres, sizes), latent.mean(axis=0)
    axes, factor = np.linalg.qr(components - components.mean(axis=0))
    # Scatter about this line would blur the null's borders, although it may only be the latent's bend.
    slopes, null = axes.T @ (latent - mean), []
    for _ in range(N_NULL):
        # Exactly the observed covariance: scatter in it would add to the null what the data has already.
        draws = rng.standard_normal(axes.shape)
        drawn = np.linalg.qr(draws - draws.mean(axis=0))[0]
        null.append(_proportions(drawn @ factor, drawn @ slopes + mean, centres, sizes))
    return observed, np.mean(null, axis=0), (1 + (null >= observed).sum(axis=0)) / (1 + N_NULL)


def _proportions(
    components: np.ndarray, latent: np.ndarray, centres: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    points = components.astype(np.float32)
    distances = excess_distances(points, points)
    np.fill_diagonal(distances, np.inf)
    neighbours = distances.argpartition(N_NEIGHBOURS, axis=1)[:, :N_NEIGHBOURS]
    to_centres = excess_distances(latent, centres)
    first, second = np.sort(to_centres, axis=1)[:, :2, None].transpose(1, 0, 2)
    lag = to_centres - np.where(to_centres == first, second, first)
    members = lag.argsort(axis=0).argsort(axis=0) < sizes
    return (members[neighbours].mean(axis=1) * members).sum(axis=0) / np.maximum(sizes, 1)
