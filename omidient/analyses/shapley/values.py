"""Shapley values: what each part of a latent adds to a score, averaged over the orders of the parts."""

from itertools import permutations

import numpy as np
import pandas as pd

from ...evaluation.neighbours import Neighbours, folds_by_class, shuffle_within
from ...evaluation.scores import agreement, clusters_for
from ...jobs import run_jobs

METRICS = ["nmi", "knn_accuracy"]
MOST_EXACT, N_ORDERS = 7, 32
N_NEIGHBORS, N_SHUFFLES = 5, 50


def shapley_tables(parts: dict[str, np.ndarray], codes: np.ndarray, seed: int) -> dict[str, pd.DataFrame]:
    """The `values` and their `totals`. A coalition is its parts side by side."""
    arrays, folds = list(parts.values()), folds_by_class(codes, seed)
    orders = _orders(len(parts), np.random.default_rng(seed))
    # A coalition is a number with a bit for each part.
    bits = np.array([1 << part for part in range(len(parts))])
    growing = bits[orders].cumsum(axis=1)
    coalitions = np.union1d(growing, bits)
    jobs = [
        ([arrays[part] for part in np.flatnonzero(members & bits)], codes, folds, seed)
        for members in coalitions
    ]
    scores = np.array(run_jobs(_worth, jobs))
    baseline = np.array([0, _chance_accuracy(np.hstack(arrays), codes, folds, seed)])
    path = scores[np.searchsorted(coalitions, growing)]
    gains = np.diff(path, axis=1, prepend=np.broadcast_to(baseline, (len(orders), 1, 2)))
    gains = np.take_along_axis(gains, orders.argsort(axis=1)[..., None], axis=1)
    # Sampled orders come with their reverses, so the pair is the independent unit.
    pairs = (gains + gains[::-1])[: len(orders) // 2] / 2
    se = (
        pairs.std(axis=0, ddof=1) / np.sqrt(len(pairs))
        if len(parts) > MOST_EXACT
        else np.zeros_like(gains[0])
    )
    columns = {"shapley": gains.mean(axis=0), "se": se, "alone": scores[np.searchsorted(coalitions, bits)]}
    index = pd.MultiIndex.from_product([list(parts), METRICS], names=["part", "metric"])
    return {
        "values": pd.DataFrame(
            {name: values.ravel() for name, values in columns.items()}, index
        ).reset_index(),
        "totals": pd.DataFrame({"metric": METRICS, "whole": scores[-1], "baseline": baseline}),
    }


def _orders(n_parts: int, rng: np.random.Generator) -> np.ndarray:
    if n_parts <= MOST_EXACT:
        return np.array(list(permutations(range(n_parts))))
    drawn = np.stack([rng.permutation(n_parts) for _ in range(N_ORDERS // 2)])
    return np.vstack([drawn, drawn[::-1, ::-1]])


def _worth(arrays: list[np.ndarray], codes: np.ndarray, folds: list[np.ndarray], seed: int) -> list[float]:
    points = np.hstack(arrays)
    overall, _ = Neighbours.find(points, folds, N_NEIGHBORS).score(codes[None])
    return [float(agreement(codes, clusters_for(points, codes, seed))["nmi"]), overall["knn_accuracy"][0]]


def _chance_accuracy(points: np.ndarray, codes: np.ndarray, folds: list[np.ndarray], seed: int) -> float:
    """What k-NN scores on a part that says nothing, so that such a part earns nothing."""
    shuffled = shuffle_within(folds, codes, N_SHUFFLES, [seed])
    return Neighbours.find(points, folds, N_NEIGHBORS).score(shuffled)[0]["knn_accuracy"].mean()
