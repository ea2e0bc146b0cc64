"""The scores of a latent against labels, on arrays without gaps."""

import numpy as np
from numpy.typing import ArrayLike

from ..stats.contingency import adjusted_rand, cross_tables, normalised_mutual_information
from ..stats.kmeans import k_means
from .neighbours import Neighbours, folds_by_class

N_STARTS = 30


def score_latent(
    latent: np.ndarray, labels: ArrayLike, *, n_neighbors: int = 5, random_state: int = 0
) -> dict[str, float]:
    """`cluster_scores` and `neighbour_scores` together.

    >>> score_latent(np.arange(20.0)[:, None] // 10, ["a"] * 10 + ["b"] * 10)
    {'nmi': 1.0, 'ari': 1.0, 'knn_accuracy': 1.0, 'macro_f1': 1.0, 'auc_roc': 1.0}
    """
    of_neighbours = neighbour_scores(latent, labels, n_neighbors=n_neighbors, random_state=random_state)
    return cluster_scores(latent, labels, random_state=random_state) | of_neighbours


def cluster_scores(latent: np.ndarray, labels: ArrayLike, *, random_state: int = 0) -> dict[str, float]:
    """The `nmi` and `ari` of k-means with a cluster for each class, the best of 30 starts."""
    codes = _codes(latent, labels)
    return {name: float(v) for name, v in agreement(codes, clusters_for(latent, codes, random_state)).items()}


def neighbour_scores(
    latent: np.ndarray, labels: ArrayLike, *, n_neighbors: int = 5, random_state: int = 0
) -> dict[str, float]:
    """The `knn_accuracy`, `macro_f1` and one-against-rest `auc_roc` of k-NN: means of 5 stratified folds."""
    codes = _codes(latent, labels)
    neighbours = Neighbours.find(latent, folds_by_class(codes, random_state), n_neighbors)
    return {name: float(values[0]) for name, values in neighbours.score(codes[None])[0].items()}


def clusters_for(points: np.ndarray, codes: np.ndarray, seed: int) -> np.ndarray:
    return k_means(points, codes.max() + 1, N_STARTS, np.random.default_rng(seed))


def agreement(codes: np.ndarray, clusters: np.ndarray) -> dict[str, np.ndarray]:
    tables = cross_tables(codes, clusters, max(codes.max(), clusters.max()) + 1)
    return {"nmi": normalised_mutual_information(tables), "ari": adjusted_rand(tables)}


def _codes(latent: np.ndarray, labels: ArrayLike) -> np.ndarray:
    codes = np.unique(labels, return_inverse=True)[1]
    if len(codes) != len(latent) or not np.isfinite(latent).all():
        raise ValueError(f"Expected a finite row for each of the {len(codes)} labels; got {latent.shape}.")
    return codes
