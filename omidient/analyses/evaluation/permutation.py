"""Scores beside those of shuffled labels."""

import numpy as np
import pandas as pd

from ...evaluation.neighbours import Neighbours, folds_by_class, shuffle_within
from ...evaluation.scores import agreement, clusters_for
from ...jobs import run_jobs

PER_JOB = 50


def permutation_tables(
    points: np.ndarray,
    labels: pd.Categorical,
    subjects: np.ndarray,
    n_neighbors: int,
    n_permutations: int,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """The `scores` and the `classes`. Neither clusters nor neighbours depend on labels, so they are kept."""
    codes = labels.codes.astype(int)
    neighbours = Neighbours.find(points, folds_by_class(codes, seed, subjects), n_neighbors)
    clusters = clusters_for(points, codes, seed)
    counts = np.diff([*range(0, n_permutations, PER_JOB), n_permutations])
    jobs = [
        (neighbours, clusters, codes, subjects, count, [seed, number]) for number, count in enumerate(counts)
    ]
    null_scores, null_aucs = map(np.concatenate, zip(*run_jobs(_shuffled, jobs), strict=True))
    overall, by_class = neighbours.score(codes[None])
    scores = pd.DataFrame(agreement(codes[None], clusters) | overall).melt(var_name="metric")
    classes = pd.DataFrame({"label": labels.categories, "n_samples": np.bincount(codes)})
    classes = classes.assign(**{name: values[0] for name, values in by_class.items()})
    return {
        "scores": scores.assign(
            chance=null_scores.mean(axis=0), pvalue=_pvalues(scores["value"], null_scores)
        ),
        "classes": classes.assign(pvalue=_pvalues(classes["auc_roc"], null_aucs)),
    }


def agreement_table(
    labels: np.ndarray, clusters: np.ndarray, subjects: np.ndarray, n_permutations: int, seed: int
) -> pd.DataFrame:
    """Like `scores`, for the NMI and the ARI of given clusters."""
    shuffled = shuffle_within([np.arange(len(labels))], labels, n_permutations, [seed], subjects)
    table = pd.DataFrame(agreement(labels[None], clusters)).melt(var_name="metric")
    null = np.column_stack([*agreement(shuffled, clusters).values()])
    return table.assign(chance=null.mean(axis=0), pvalue=_pvalues(table["value"], null))


def _shuffled(
    neighbours: Neighbours,
    clusters: np.ndarray,
    codes: np.ndarray,
    subjects: np.ndarray,
    count: int,
    seed: list[int],
) -> tuple[np.ndarray, np.ndarray]:
    shuffled = shuffle_within(neighbours.folds, codes, count, seed, subjects)
    overall, by_class = neighbours.score(shuffled)
    return np.column_stack([*(agreement(shuffled, clusters) | overall).values()]), by_class["auc_roc"]


def _pvalues(observed: pd.Series, null: np.ndarray) -> np.ndarray:
    return (1 + (~(null < observed.to_numpy() - 1e-12)).sum(axis=0)) / (1 + len(null))
