"""The samples that define the subtypes. All others are only assigned to them."""

import numpy as np
from sklearn.metrics import pairwise_distances

from ...stats.kmeans import k_means
from .omics import Sketch
from .stability import SEED
from .verdicts import fewest_members

N_REGIONS, LEAST_OF_REGION = 40, 20
N_NEIGHBOURS = 5
# How much more a group may keep to itself in the latent than in the omics, on a scale of 0 to 1.
MOST_SECLUSION = 0.25
# The group that the others are held against has at least this share of the samples.
LEAST_REFERENCE = 0.2
# An outlier's reach, against that of its neighbour and of a typical sample.
ISOLATION = 1.4


def spread_choice(points: np.ndarray, most: int) -> np.ndarray:
    """About `most` rows: each region of the latent in proportion, but enough of a rare cell type to see."""
    if len(points) <= most:
        return np.arange(len(points))
    rng = np.random.default_rng(SEED)
    regions = k_means(points, N_REGIONS, 1, rng)
    members = [rng.permutation(np.flatnonzero(regions == region)) for region in range(N_REGIONS)]
    chosen = [rows[: max(LEAST_OF_REGION, len(rows) * most // len(points))] for rows in members]
    return np.sort(np.concatenate(chosen))


def placed_by_absence(points: np.ndarray, sketches: list[Sketch]) -> np.ndarray:
    """Which samples lie together in the latent only because they have the same omics.

    Each such group is held against the best measured one. If the omics that both have tell them apart as
    well as the latent does, the difference is real.
    """
    aside = np.zeros(len(points), bool)
    if not sketches:
        return aside
    present = np.transpose([sketch.present for sketch in sketches])
    patterns, codes, sizes = np.unique(present, axis=0, return_inverse=True, return_counts=True)
    large = sizes >= min(LEAST_REFERENCE * len(points), float(sizes.max()))
    reference = codes == np.lexsort([sizes, patterns.sum(axis=1), large])[-1]
    # Rare patterns are pooled: together they may still crowd the middle of the latent.
    codes = np.where(sizes[codes] > N_NEIGHBOURS, codes, -1)
    for code in np.unique(codes[~reference]):
        group = (codes == code) & ~reference
        both = group | reference
        shared = [sketch.components[both] for sketch in sketches if sketch.present[both].all()]
        real = _seclusion(np.hstack(shared), group[both]) if shared else 0
        if _seclusion(points[both], group[both]) - max(real, 0) > MOST_SECLUSION:
            aside |= group
    return aside


def outliers(points: np.ndarray) -> np.ndarray:
    """Which samples, alone or in a handful, must reach far to gather enough others for a subtype."""
    if len(points) <= N_NEIGHBOURS:
        return np.zeros(len(points), bool)
    centred = points - points.mean(axis=0)
    distances, radius = pairwise_distances(centred), np.linalg.norm(centred, axis=1)
    last = np.argpartition(distances, rank := fewest_members(len(points)) - 1, axis=1)[:, rank]
    reach = distances[np.arange(len(points)), last]
    isolated = reach > ISOLATION * np.maximum(reach[last], np.median(reach))
    # In few dimensions the reach varies much by chance, so it must also be long for the whole cohort.
    far = reach > np.median(distances) / 2
    # Leaving out the few in a thin middle would open a gap there.
    return isolated & far & (radius > 0.9 * radius[last])


def _seclusion(points: np.ndarray, group: np.ndarray) -> float:
    """The share of a group's neighbours that are its own members: 0 by chance, 1 if all are."""
    if (n_neighbours := min(N_NEIGHBOURS, group.sum() - 1)) < 2:
        return 0
    distances = pairwise_distances(points[group], points)
    distances[np.arange(group.sum()), np.flatnonzero(group)] = np.inf
    own = group[np.argpartition(distances, n_neighbours - 1, axis=1)[:, :n_neighbours]].mean()
    chance = (group.sum() - 1) / (len(group) - 1)
    return (own - chance) / (1 - chance)
