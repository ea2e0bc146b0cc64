"""How well imputation does on patients that it has not seen."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch

from ...cohort import Cohort, Scaler, Schema
from ...cohort.folds import stratified_folds
from ..blocked import panel
from .gaps import training_scores
from .imputer import MANY_OMICS, Imputer

N_FOLDS = 5
# Folds are run until this many patients of each omic are scored; no fold holds out more than the second.
ENOUGH_PATIENTS, MOST_PATIENTS = 30, 300
# Each of them has hundreds of entries to hide, so a few patients score the scattered gaps well.
MOST_GAPPED = 40
# A refit on more samples would cost as much as the fit, and score little better.
MOST_REFITTED, MOST_OF_MANY_OMICS = 5000, 500
HIDDEN_SHARE = 0.3


@dataclass(frozen=True)
class HeldOutScores:
    """R2 against the training mean, on z-scores of the fitting scale; NaN where nothing could be scored."""

    n_held_out: list[int]
    omic_hidden: list[float]
    entries_hidden: list[float]
    feature_omic_hidden: list[np.ndarray]
    feature_entries_hidden: list[np.ndarray]

    @classmethod
    def measure(cls, schema: Schema, cohort: Cohort, seed: int) -> Self:
        """Refit scalers and imputer without a fifth of the patients, and score on that fifth."""
        most = MOST_REFITTED if len(cohort.omics) <= MANY_OMICS else MOST_OF_MANY_OMICS
        cohort, rng = cohort.at_most(most, seed), np.random.default_rng(seed)
        present = np.array([omic.present for omic in cohort.omics.values()])
        # The rarest omic is the last key, which is sorted first: so every fold gets its share of it.
        strata = list(present[np.argsort(-present.sum(1), kind="stable")])
        n_folds = max(N_FOLDS, math.ceil(len(cohort.samples) / MOST_PATIENTS))
        folds = stratified_folds(len(cohort.samples), n_folds, seed, strata=strata)
        # For each omic: (omic hidden, entries hidden) x (error, error of the mean) x features.
        sums = [np.zeros((2, 2, len(omic.features))) for omic in cohort.omics.values()]
        n_held_out = np.zeros(len(sums), int)
        panels = {name: panel(len(omic.features)) for name, omic in cohort.omics.items()}
        scored = Cohort(cohort.samples, {name: cohort.omics[name].select(panels[name]) for name in panels})
        for held_out in folds[:N_FOLDS]:
            if present[:, ~held_out].sum(1).min() < 3:
                continue
            errors = _score_fold(schema, scored, held_out, rng)
            for total, columns, error in zip(sums, panels.values(), errors, strict=True):
                total[..., columns] += error
            n_held_out += present[:, held_out].sum(1)
            if n_held_out.min() >= ENOUGH_PATIENTS:
                break
        overall = np.array([_r2(total.sum(2)) for total in sums])
        by_feature = [_r2(total).astype(np.float32) for total in sums]
        return cls(
            n_held_out.tolist(),
            overall[:, 0].tolist(),
            overall[:, 1].tolist(),
            [r2[0] for r2 in by_feature],
            [r2[1] for r2 in by_feature],
        )

    def table(self, omics: list[str]) -> pd.DataFrame:
        scores = {"r2_omic_hidden": self.omic_hidden, "r2_entries_hidden": self.entries_hidden}
        return pd.DataFrame({"omic": omics, "n_held_out": self.n_held_out, **scores})


def _r2(sums: np.ndarray) -> np.ndarray:
    return 1 - sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)


def _score_fold(
    schema: Schema, cohort: Cohort, held_out: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    training, truths, trials, ranges = [], [], [], []
    gapped_rows = rng.permutation(held_out.sum())[:MOST_GAPPED]
    for name, omic in cohort.omics.items():
        seen, unseen = omic.take(~held_out).loaded(), omic.take(held_out).values
        scaler = Scaler.learn(seen, schema.omics[name].scaler.scale.kind)
        training.append(training_scores(seen, scaler))
        truths.append(torch.from_numpy(scaler.standardise(unseen)))
        # A filled value stays within the feature's training range.
        ends = np.array([scaler.low, scaler.high]) - scaler.mean
        ranges.append(torch.from_numpy(ends / np.where(scaler.sd > 0, scaler.sd, np.inf)).float())
        gapped = unseen[gapped_rows]
        gapped = scaler.standardise(np.where(rng.random(gapped.shape) < HIDDEN_SHARE, np.nan, gapped))
        trials.append(torch.from_numpy(gapped))
    present = torch.from_numpy(np.array([omic.present[~held_out] for omic in cohort.omics.values()]))
    imputer = Imputer.learn(training, present, rotate=False)
    del training
    errors = []
    for truth, trial, (low, high), guesses in zip(
        truths, trials, ranges, imputer.rehearse(truths, trials), strict=True
    ):
        hidden = truth, torch.where(trial.isnan(), truth[gapped_rows], np.nan)
        pairs = [(guess.clamp_(low, high) - t, t) for guess, t in zip(guesses, hidden, strict=True)]
        errors.append(np.array([[part.square().nansum(0).numpy() for part in pair] for pair in pairs]))
    return errors
