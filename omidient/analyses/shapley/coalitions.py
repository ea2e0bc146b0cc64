"""The scores of a coalition that grows part by part, at a cost that does not grow with its width."""

import numpy as np

from ...evaluation.neighbours import Neighbours
from ...evaluation.scores import agreement

N_NEIGHBORS = 5
MAX_STEPS = 20


def growing_scores(
    arrays: list[np.ndarray],
    clusters: np.ndarray,
    whole: np.ndarray,
    codes: np.ndarray,
    folds: list[np.ndarray],
) -> np.ndarray:
    """The NMI and k-NN accuracy of the first 2, 3, ... parts, short of all: (parts - 2) x 2.

    The inner products of parts side by side are the sum of their own. k-means starts from the clusters of
    the coalition before, of the part that joins (`clusters`), and of all parts (`whole`).
    """
    parts = list(map(_centred, arrays))
    barred = np.zeros((len(codes), len(codes)), np.float32)
    for fold in folds:
        barred[np.ix_(fold, fold)] = np.inf
    gram, labels, scores = parts[0] @ parts[0].T, clusters[0], []
    for part, own in zip(parts[1:-1], clusters[1:-1], strict=True):
        # A copy, as numpy takes a slower route for a product with its own transpose.
        gram += part @ part.T.copy()
        labels = _kernel_k_means(gram, np.stack([labels, own, whole]), codes.max() + 1)
        accuracy = Neighbours(folds, _nearest(gram, barred)).accuracy(codes)
        scores.append([agreement(codes, labels)["nmi"], accuracy])
    return np.array(scores)


def best_clusters(arrays: list[np.ndarray], starts: np.ndarray, k: int) -> np.ndarray:
    """k-means of all parts side by side, from the given labellings (starts x samples)."""
    points = _centred(np.hstack(arrays))
    return _kernel_k_means(points @ points.T, starts, k)


def _centred(array: np.ndarray) -> np.ndarray:
    return (array - array.mean(axis=0)).astype(np.float32)


def _nearest(gram: np.ndarray, barred: np.ndarray) -> np.ndarray:
    """Each sample's nearest ones. For so few, repeated minima are quicker than a partial sort."""
    distances, rows, found = barred - gram, np.arange(len(gram)), []
    distances += gram.diagonal() / 2
    for _ in range(N_NEIGHBORS):
        found.append(distances.argmin(axis=1))
        distances[rows, found[-1]] = np.inf
    return np.transpose(found)


def _kernel_k_means(gram: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Lloyd's steps from each of `labels` (starts x samples); the run with the lowest inertia.

    With w the members' weights, 1 / size: |x_i - centre|^2 = G_ii - 2 (w G)_i + w G w.
    """
    for _ in range(MAX_STEPS):
        members = (labels[:, None] == np.arange(k)[:, None]).astype(np.float32)
        weights = members / np.maximum(members.sum(axis=2, keepdims=True), 1)
        products = (weights.reshape(-1, len(gram)) @ gram).reshape(weights.shape)
        excess = (products * weights).sum(axis=2, keepdims=True) - 2 * products
        before, labels = labels, excess.argmin(axis=1)
        if np.array_equal(before, labels):
            break
    return labels[excess.min(axis=1).sum(axis=1).argmin()]
