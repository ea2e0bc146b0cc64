"""How well held-out samples were predicted, and how much of that the omics add to the covariates."""

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from ...stats.survival import concordance
from ..prediction.calibration import LEVEL
from ..prediction.held_out import auc
from .design import Target
from .likelihoods import BINARY, SURVIVAL

# In the order of `likelihoods.KINDS`.
METRICS = ("r2", "auc", "deviance_explained", "concordance")
N_RESAMPLES = 200


def score(targets: list[Target], eta: np.ndarray) -> float:
    """The metric of the outcome's kind, for a predictor of columns x samples."""
    target = targets[0]
    family, y, time = target.response
    if family == SURVIVAL:
        return concordance(time, y, eta[0])
    if family == BINARY:
        eta = eta if len(eta) == 1 else log_softmax(eta, axis=0)
        return pd.Series([auc(t.response.y == 1, row) for t, row in zip(targets, eta, strict=True)]).mean()
    return 1 - target.at(eta[0])[0].sum() / target.at(target.baseline)[0].sum()


def added_value(
    targets: list[Target], without: np.ndarray, with_omics: np.ndarray, seed: int
) -> pd.DataFrame:
    """The score of each predictor, and the `gain`, with a 95% interval from resampling the subjects.

    Covariates that say nothing score below chance when held out, and mere noise would make up for that.
    So the gain is over the better of the covariates and chance.
    """
    chance = 0.5 if targets[0].response.family in (BINARY, SURVIVAL) else 0.0
    rng, subjects = np.random.default_rng(seed), targets[0].subjects
    n_subjects, gains = subjects.max() + 1, []
    for _ in range(N_RESAMPLES):
        copies = rng.multinomial(n_subjects, np.full(n_subjects, 1 / n_subjects))
        rows = np.repeat(np.arange(len(subjects)), copies[subjects])
        some = [target.take(rows) for target in targets]
        with np.errstate(divide="ignore", invalid="ignore"):
            gains.append(score(some, with_omics[:, rows]) - max(score(some, without[:, rows]), chance))
    lower, upper = pd.Series(gains).where(np.isfinite).quantile([(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    alone, together = score(targets, without), score(targets, with_omics)
    row = {
        "covariates": alone,
        "with_omics": together,
        "gain": together - max(alone, chance),
        "lower": lower,
        "upper": upper,
    }
    return pd.DataFrame([{"metric": METRICS[targets[0].response.family], **row}])
