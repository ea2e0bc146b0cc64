"""Shapley values: what each part of a latent adds to a score, averaged over the orders of the parts."""

from itertools import permutations

import numpy as np
import pandas as pd

from ...evaluation.neighbours import Neighbours, folds_by_class, shuffle_within
from ...evaluation.scores import agreement, clusters_for
from ...jobs import run_jobs
from .coalitions import N_NEIGHBORS, best_clusters, growing_scores

METRICS = ["nmi", "knn_accuracy"]
MOST_EXACT, N_SHUFFLES = 7, 50
# A sampled order costs the square of the samples, so a large cohort gets half as many.
N_ORDERS, SMALL_COHORT = 32, 400


def shapley_tables(
    parts: dict[str, np.ndarray], codes: np.ndarray, subjects: np.ndarray, seed: int
) -> dict[str, pd.DataFrame]:
    """The `values` and their `totals`. A coalition is its parts side by side."""
    arrays, folds = list(parts.values()), folds_by_class(codes, seed, subjects)
    n_orders = N_ORDERS if len(codes) <= SMALL_COHORT else N_ORDERS // 2
    orders = _orders(len(parts), n_orders, np.random.default_rng(seed))
    score = _every_coalition if len(parts) <= MOST_EXACT else _along_orders
    alone, path = score(arrays, orders, codes, folds, seed)
    baseline = np.array([0, _chance_accuracy(np.hstack(arrays), codes, subjects, folds, seed)])
    gains = np.diff(path, axis=1, prepend=np.broadcast_to(baseline, (len(orders), 1, 2)))
    gains = np.take_along_axis(gains, orders.argsort(axis=1)[..., None], axis=1)
    # Sampled orders come with their reverses, so the pair is the independent unit.
    pairs = (gains + gains[::-1])[: len(orders) // 2] / 2
    se = (
        pairs.std(axis=0, ddof=1) / np.sqrt(len(pairs))
        if len(parts) > MOST_EXACT
        else np.zeros_like(gains[0])
    )
    columns = {"shapley": gains.mean(axis=0), "se": se, "alone": alone}
    index = pd.MultiIndex.from_product([list(parts), METRICS], names=["part", "metric"])
    return {
        "values": pd.DataFrame(
            {name: values.ravel() for name, values in columns.items()}, index
        ).reset_index(),
        "totals": pd.DataFrame({"metric": METRICS, "whole": path[0, -1], "baseline": baseline}),
    }


def _orders(n_parts: int, n_orders: int, rng: np.random.Generator) -> np.ndarray:
    if n_parts <= MOST_EXACT:
        return np.array(list(permutations(range(n_parts))))
    drawn = np.stack([rng.permutation(n_parts) for _ in range(n_orders // 2)])
    return np.vstack([drawn, drawn[::-1, ::-1]])


def _every_coalition(
    arrays: list[np.ndarray], orders: np.ndarray, codes: np.ndarray, folds: list[np.ndarray], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The scores of each part (parts x metrics), and of each order as it grows (orders x parts x metrics)."""
    # A coalition is a number with a bit for each part.
    bits = 1 << np.arange(len(arrays))
    jobs = [
        ([arrays[i] for i in np.flatnonzero(n & bits)], codes, folds, seed) for n in range(1, 2 * bits[-1])
    ]
    scores = np.array([worth for worth, _ in run_jobs(_worth, jobs)])
    return scores[bits - 1], scores[bits[orders].cumsum(axis=1) - 1]


def _along_orders(
    arrays: list[np.ndarray], orders: np.ndarray, codes: np.ndarray, folds: list[np.ndarray], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The same for many parts, where each coalition is scored from the one before it."""
    jobs = [(members, codes, folds, seed) for members in [*([array] for array in arrays), arrays]]
    scores, clusters = map(np.array, zip(*run_jobs(_worth, jobs), strict=True))
    # Random starts do poorly among so many columns, and the last part of an order would take the blame.
    (whole,) = run_jobs(best_clusters, [(arrays, clusters, codes.max() + 1)])
    scores[-1, 0] = agreement(codes, whole)["nmi"]
    steps = [([arrays[i] for i in order], clusters[order], whole, codes, folds) for order in orders]
    paths = zip(orders, run_jobs(growing_scores, steps), strict=True)
    return scores[:-1], np.array([[scores[order[0]], *path, scores[-1]] for order, path in paths])


def _worth(
    arrays: list[np.ndarray], codes: np.ndarray, folds: list[np.ndarray], seed: int
) -> tuple[list[float], np.ndarray]:
    points = np.hstack(arrays)
    clusters, neighbours = clusters_for(points, codes, seed), Neighbours.find(points, folds, N_NEIGHBORS)
    return [float(agreement(codes, clusters)["nmi"]), neighbours.accuracy(codes)], clusters


def _chance_accuracy(
    points: np.ndarray, codes: np.ndarray, subjects: np.ndarray, folds: list[np.ndarray], seed: int
) -> float:
    """What k-NN scores on a part that says nothing, so that such a part earns nothing."""
    shuffled = shuffle_within(folds, codes, N_SHUFFLES, [seed], subjects)
    return Neighbours.find(points, folds, N_NEIGHBORS).score(shuffled)[0]["knn_accuracy"].mean()
