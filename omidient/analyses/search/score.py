"""A score that compares any two fits: bi-cross-validation, after Owen and Perry (2009).

Losses cannot be compared, as their terms change with the options. Here some features are kept from the fit,
a ridge regression reads them from the training patients' latent, and it is judged on the test patients.
"""

import numpy as np
from mudata import MuData
from sklearn.linear_model import RidgeCV

from ...cohort import Cohort, Omic, Scaler
from ...models.contract import Model
from ..holdout import as_mudata, refit

FEATURE_SHARE, MOST_FEATURES = 0.2, 500
# One wild value must not decide between candidates.
MAX_SCORE = 4.0

# The omics that a fit may see, and the z-scores of each one's other features.
Part = tuple[MuData, list[np.ndarray]]


def set_features_aside(training: Cohort, test: Cohort, scale: dict[str, str | None], seed: int) -> list[Part]:
    """Return the training and the test part."""
    rng = np.random.default_rng(seed)
    aside, scalers = {}, {}
    for name, omic in training.omics.items():
        scalers[name] = Scaler.learn(omic, scale[name])
        varying = rng.permutation(np.flatnonzero(scalers[name].sd > 0))
        chosen = varying[: min(MOST_FEATURES, int(FEATURE_SHARE * len(varying)))]
        aside[name] = np.isin(np.arange(len(omic.features)), chosen)
    if not any(columns.any() for columns in aside.values()):
        raise ValueError("A search sets a fifth of the features aside, so some omic needs five that vary.")
    parts = []
    for cohort in (training, test):
        seen, targets = {}, []
        for name, omic in cohort.omics.items():
            seen[name] = Omic.of(omic.features[~aside[name]], omic.values[:, ~aside[name]])
            if aside[name].any():
                z_scores = scalers[name].standardise(omic.values)[:, aside[name]]
                targets.append(z_scores.clip(-MAX_SCORE, MAX_SCORE))
        given = Cohort(cohort.samples, seen, cohort.batches, cohort.subjects)
        parts.append((as_mudata(given.take(given.covered)), [target[given.covered] for target in targets]))
    return parts


def held_out_score(model: Model, training: Part, test: Part) -> np.ndarray:
    """Fit `model`, and return a value for each test patient: their mean is the omics' mean R2."""
    fit = refit(model, training[0])
    known, new = (fit.transform(mdata).astype(float) for mdata, _ in (training, test))
    penalties = np.logspace(-3, 3, 13) * max(known.var(axis=0).sum(), 1e-12)
    gains = []
    for seen, truth in zip(training[1], test[1], strict=True):
        has = ~np.isnan(seen).all(axis=1)
        if baseline := np.nansum(np.square(truth)):
            ridge = RidgeCV(penalties).fit(known[has], np.nan_to_num(seen[has]))
            error = np.square(ridge.predict(new).reshape(truth.shape) - truth)
            gains.append(np.nansum(np.square(truth) - error, axis=1) / baseline)
    return np.mean(gains, axis=0) * len(new)
