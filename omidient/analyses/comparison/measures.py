"""How alike two latents are, and how well one predicts the labels of a test fold."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.linear_model import RidgeCV
from sklearn.metrics import adjusted_rand_score, f1_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from ...cohort import Outcome
from ...evaluation import cluster_scores
from ...stats.survival import concordance, fit_cox
from ..survival.validation import PRIOR_SD
from .trials import Trial

MOST_COMPARED = 500
N_NEIGHBORS = 5
METRICS = {"binary": "auc_roc", "classes": "macro_f1", "continuous": "r2", "survival": "concordance"}


def likeness(first: Trial, second: Trial, tested: np.ndarray) -> float:
    """The correlation of the distances between test samples. Rotating or rescaling a latent leaves it."""
    rows = np.flatnonzero(tested)
    rows = rows[:: 1 + len(rows) // (MOST_COMPARED + 1)]
    distances = np.array([pdist(trial.latent[rows]) for trial in (first, second)])
    return float(np.corrcoef(distances)[0, 1]) if np.ptp(distances, axis=1).all() else np.nan


def label_scores(trial: Trial, outcome: Outcome, tested: np.ndarray, seed: int) -> dict[str, float]:
    """The metric of the test samples as `score`; for classes also the `ari` of their clusters."""
    learnt, scored = outcome.known & ~tested, outcome.known & tested
    truth = outcome.values[scored]
    if trial.clustered and outcome.classes:
        # Neighbours within a cluster all tie, so the whole cluster votes. The cohort breaks a tie.
        classes = np.eye(len(outcome.classes))[outcome.values[learnt].astype(int)]
        votes = trial.latent[scored] @ (trial.latent[learnt].T @ classes) + classes.mean(axis=0)
        predictions = votes[:, 1] / votes.sum(axis=1) if outcome.kind == "binary" else votes.argmax(axis=1)
    elif trial.predictions is None:
        predictions = _predict(
            trial.latent[learnt], outcome.of(outcome.samples[learnt]), trial.latent[scored]
        )
    else:
        predictions = trial.predictions[scored]
    if outcome.classes:
        if not np.ptp(truth):
            return {"score": np.nan, "ari": np.nan}
        measure = roc_auc_score if outcome.kind == "binary" else partial(f1_score, average="macro")
        # NMI would be high by chance among the few samples of a fold; ARI is not.
        if trial.clustered:
            ari = adjusted_rand_score(truth, trial.latent[scored].argmax(axis=1))
        else:
            ari = cluster_scores(trial.latent[scored], truth, random_state=seed)["ari"]
        return {"score": measure(truth, predictions), "ari": ari}
    if outcome.kind == "survival":
        return {"score": concordance(truth, outcome.events[scored], predictions)}
    baseline = outcome.values[outcome.known].var()
    return {"score": 1 - np.square(predictions - truth).mean() / baseline}


def _predict(latent: np.ndarray, outcome: Outcome, new: np.ndarray) -> np.ndarray:
    """One plain predictor for every unsupervised method, so that only the latents differ."""
    unit = np.sqrt(latent.var(axis=0, dtype=float).mean()) or 1
    latent, new = latent / unit, new / unit
    if outcome.classes:
        # The mean of two classes' codes is the share of votes for the second.
        voter = KNeighborsRegressor if outcome.kind == "binary" else KNeighborsClassifier
        search = voter(min(N_NEIGHBORS, len(latent)), algorithm="brute")
        return search.fit(latent, outcome.values).predict(new)
    if outcome.kind == "survival":
        penalty = latent.shape[1] / PRIOR_SD**2
        return new @ fit_cox(latent, outcome.values, outcome.events, penalty=penalty).coef
    return RidgeCV(np.logspace(-2, 4, 13)).fit(latent, outcome.values).predict(new)
