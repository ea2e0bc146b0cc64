"""How well imputation does on patients that it has not seen, and how far it errs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ...cohort import Cohort, Scaler, Schema
from ...cohort.folds import stratified_folds
from ..blocked import panel
from .gaps import HIDDEN_SHARE, training_scores
from .imputer import LINK_EFFORT, MANY_OMICS, Guess, Imputer

N_FOLDS = 5
# Folds are run until this many patients of each omic are scored; no fold holds out more than the second.
ENOUGH_PATIENTS, MOST_PATIENTS = 30, 300
# Each of them has hundreds of entries to hide, so a few patients score the scattered gaps well.
MOST_GAPPED = 40
# A refit on more samples would cost as much as the fit, and score little better.
MOST_REFITTED, MOST_OF_MANY_OMICS = 5000, 500
# Each fold searches fewer links than the fit does, and so errs on the low side.
REHEARSED_EFFORT = LINK_EFFORT / 8
TAILS = (0.025, 0.975)
# Fewer patients or values than this cannot tell where the tails lie; more values tell no better.
FEWEST_TESTED, FEWEST_ERRORS, MOST_ERRORS = 10, 60, 100_000


@dataclass(frozen=True)
class HeldOutScores:
    """R2 against the training mean, on z-scores of the fitting scale; NaN where nothing could be scored."""

    n_held_out: list[int]
    omic_hidden: list[float]
    entries_hidden: list[float]
    feature_omic_hidden: list[np.ndarray]
    feature_entries_hidden: list[np.ndarray]
    # The `TAILS` of (true - imputed) / expected error: two for an absent omic, then two for scattered gaps.
    tails: list[np.ndarray]

    @classmethod
    def unknown(cls, cohort: Cohort) -> Self:
        n, by_feature = len(cohort.omics), [np.full(omic.shape[1], np.nan) for omic in cohort.omics.values()]
        return cls([0] * n, [np.nan] * n, [np.nan] * n, by_feature, by_feature, [_no_tails()] * n)

    @classmethod
    def measure(cls, schema: Schema, cohort: Cohort, seed: int, reach: Callable[[float], None]) -> Self:
        """Refit scalers and imputer without a fifth of the patients, and score on that fifth.

        `reach` hears the share of the work that is done.
        """
        most = MOST_REFITTED if len(cohort.omics) <= MANY_OMICS else MOST_OF_MANY_OMICS
        cohort, rng = cohort.at_most(most, seed), np.random.default_rng(seed)
        present = np.array([omic.present for omic in cohort.omics.values()])
        # The rarest omic is the last key, which is sorted first: so every fold gets its share of it.
        strata = list(present[np.argsort(-present.sum(1), kind="stable")])
        n_folds = max(N_FOLDS, math.ceil(len(cohort.samples) / MOST_PATIENTS))
        folds = stratified_folds(len(cohort.samples), n_folds, seed, strata=strata, subjects=cohort.subjects)
        # For each omic: (omic hidden, entries hidden) x (error, error of the mean) x features.
        sums = [np.zeros((2, 2, len(omic.features))) for omic in cohort.omics.values()]
        n_held_out, ratios = np.zeros(len(sums), int), [([np.empty(0)], [np.empty(0)]) for _ in sums]
        panels = {name: panel(len(omic.features)) for name, omic in cohort.omics.items()}
        scored = Cohort(cohort.samples, {name: cohort.omics[name].select(panels[name]) for name in panels})
        usable = [fold for fold in folds[:N_FOLDS] if present[:, ~fold].sum(1).min() >= 3]
        so_far = np.cumsum([present[:, fold].sum(1) for fold in usable], axis=0).reshape(-1, len(sums))
        needed = usable[: 1 + np.count_nonzero(so_far.min(1) < ENOUGH_PATIENTS)]
        for done, held_out in enumerate(needed):
            for omic, trial, errors, ratio in _score_fold(schema, scored, held_out, rng):
                # Most of a fold's work is the refit, which comes before its first score.
                reach((done + 0.6 + 0.4 * (omic + 1) / len(sums)) / len(needed))
                sums[omic][trial, :, panel(sums[omic].shape[2])] += errors
                ratios[omic][trial].append(ratio)
            n_held_out += present[:, held_out].sum(1)
        overall = np.array([_r2(total.sum(2)) for total in sums])
        by_feature = [_r2(total).astype(np.float32) for total in sums]
        return cls(
            n_held_out.tolist(),
            overall[:, 0].tolist(),
            overall[:, 1].tolist(),
            [r2[0] for r2 in by_feature],
            [r2[1] for r2 in by_feature],
            [_tails(pair, n) for pair, n in zip(ratios, n_held_out, strict=True)],
        )

    def with_bounds(self, omic: int, guess: Guess) -> list[Tensor]:
        """The imputed z-scores, and the lower and upper ends of their intervals."""
        tails = torch.from_numpy(self.tails[omic]).view(2, 2)[guess.has_omic.long()]
        return [guess.scores, *(guess.scores.addcmul(guess.spread, end[:, None]) for end in tails.T)]

    def table(self, omics: list[str]) -> pd.DataFrame:
        scores = {"r2_omic_hidden": self.omic_hidden, "r2_entries_hidden": self.entries_hidden}
        return pd.DataFrame({"omic": omics, "n_held_out": self.n_held_out, **scores})


def _r2(sums: np.ndarray) -> np.ndarray:
    return 1 - sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)


def _no_tails() -> np.ndarray:
    return np.full(4, np.nan, np.float32)


def _tails(trials: tuple[list[np.ndarray], ...], n_patients: int) -> np.ndarray:
    absent, gapped = map(np.concatenate, trials)
    if n_patients < FEWEST_TESTED or len(absent) < FEWEST_ERRORS:
        return _no_tails()
    # A narrow omic has few gaps to go by.
    gapped = gapped if len(gapped) >= FEWEST_ERRORS else np.r_[gapped, absent]
    return np.r_[np.quantile(absent, TAILS), np.quantile(gapped, TAILS)].astype(np.float32)


def _score_fold(
    schema: Schema, cohort: Cohort, held_out: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
    """For each omic and trial (omic hidden, entries hidden): sums of squares, and errors over spreads."""
    training, scalers, truths, trials = [], [], [], []
    gapped_rows = rng.permutation(held_out.sum())[:MOST_GAPPED]
    for name, omic in cohort.omics.items():
        seen, unseen = omic.take(~held_out).loaded(), omic.take(held_out).values
        scalers.append(scaler := Scaler.learn(seen, schema.omics[name].scaler.scale.kind, for_model=True))
        training.append(training_scores(seen, scaler))
        truths.append(torch.from_numpy(scaler.standardise(unseen)))
        gapped = unseen[gapped_rows]
        gapped = scaler.standardise(np.where(rng.random(gapped.shape) < HIDDEN_SHARE, np.nan, gapped))
        trials.append(torch.from_numpy(gapped))
    present = torch.from_numpy(np.array([omic.present[~held_out] for omic in cohort.omics.values()]))
    imputer = Imputer.learn(training, present, cohort.features, REHEARSED_EFFORT)
    del training
    guessed = zip(cohort.omics.values(), scalers, truths, imputer.rehearse(truths, trials), strict=True)
    for number, (omic, scaler, truth, guesses) in enumerate(guessed):
        # A filled value stays within the feature's range.
        varies, ends = scaler.sd > 0, np.nan_to_num(np.array([scaler.low, scaler.high]) - scaler.mean)
        low, high = torch.from_numpy(ends / np.where(varies, scaler.sd, np.inf)).float()
        hidden = truth, torch.where(trials[number].isnan(), truth[gapped_rows], np.nan)
        # An interval must also allow for the sequencing depth, which is judged from what is left.
        as_given = list(hidden)
        if scaler.scale.has_depth:
            counts = omic.take(held_out).values
            left = np.where(trials[number].isnan(), np.nan, counts[gapped_rows])
            absent = scaler.standardise(counts, depth=np.ones(1))
            gapped = scaler.standardise(counts[gapped_rows], depth=scaler.scale.depth(left))
            as_given = [
                torch.from_numpy(absent),
                torch.from_numpy(gapped).where(trials[number].isnan(), np.nan),
            ]
        for trial, ((scores, spread, _), true) in enumerate(zip(guesses, hidden, strict=True)):
            ratios = ((as_given[trial] - scores) / spread).numpy()
            ratios = ratios[~np.isnan(ratios) & varies]
            errors = [part.square().nansum(0).numpy() for part in (scores.clamp_(low, high) - true, true)]
            yield number, trial, np.array(errors), ratios[:: 1 + len(ratios) // MOST_ERRORS]
