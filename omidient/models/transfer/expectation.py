"""What a model expects of one omic, and how far a sample departs from that.

z-scores follow z = A s + e, with axes A (features x r), scores s ~ N(0, I) and independent noise e.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh, orth

from ...cohort import Omic, Scaler
from ...cohort.disclosure import FEWEST_PATIENTS, MAX_LEVERAGE, judging_axes
from ...cohort.folds import stratified_folds
from .mixture import Mixture

# Evenly spaced features judge a sample as well as all of them.
PANEL = 2_000
MAX_SCORE, NOISE_FLOOR = 6.0, 0.05
N_FOLDS, ENOUGH_HELD_OUT = 4, 100
# Each departure is a logarithm that is large for a sample that does not fit.
REASONS = (
    "hardly varies",
    "is shifted or rescaled",
    "is higher or lower throughout",
    "does not vary together as in training",
    "is far from the training patients",
    "is more extreme than in training",
)
FLATNESS, INCOHERENCE, DISTANCE = 0, 3, 4
# Fewer features may all be near their means, or vary apart, in a sound sample.
FEWEST_TOGETHER = 8
# A patient's limit lies so many robust standard deviations above the held-out median.
N_SD = 3.5
# A batch's median must be a third larger than the held-out one, however alike those patients were.
LEAST_EXCESS = 0.3
# A shift of fewer standard deviations than this does no harm.
SLIGHT_SHIFT = 0.3
# A patient near the mean varies little, but not so many times less than expected.
FLAT = 8


class Reading(NamedTuple):
    # Samples x r.
    scores: np.ndarray
    # The share of the axes' variance that each sample's measured features recover.
    shares: np.ndarray
    # Samples x `REASONS`.
    departures: np.ndarray
    n_seen: np.ndarray


@dataclass(frozen=True)
class FactorModel:
    axes: np.ndarray
    # Each feature's variance off the axes; 0 for one that the model does not use.
    noise: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, used: np.ndarray, rank: int, n_samples: int) -> Self:
        part, rank = rows[:, evenly(np.flatnonzero(used))], min(rank, len(rows))
        basis = eigh(part @ part.T, subset_by_index=(len(rows) - rank, len(rows) - 1))[1][:, ::-1]
        if len(rows) == n_samples:
            basis = _without_loners(basis)
        axes = (rows.T @ basis).astype(np.float32) * used[:, None]
        # What the axes leave of their own samples is less than what they leave of new ones.
        left = (1 - np.square(axes).sum(axis=1)).clip(0) * (n_samples + rank) / max(1, n_samples - rank)
        return cls(axes, ((left + NOISE_FLOOR) * used).astype(np.float32))

    def read(self, omic: Omic, scaler: Scaler) -> Reading:
        """Judge the samples of a matched omic."""
        panel = evenly(np.flatnonzero((omic.columns >= 0) & (self.noise > 0)))
        return self._read(z_scores(omic, scaler, panel), panel, _shifts(scaler, panel))

    def scores(self, z: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores and their posterior variances, from z-scores of the features `columns`.

        With W = 1 / noise on a sample's measured features, s = (I + A'WA)^-1 A'Wz.
        """
        axes, seen = self.axes[columns].astype(float), ~np.isnan(z)
        weighted, prior = axes / self.noise[columns, None], np.eye(axes.shape[1])
        covariance = np.tile(np.linalg.inv(prior + weighted.T @ axes), (len(z), 1, 1))
        if (gapped := ~seen.all(axis=1)).any():
            products = (weighted[:, :, None] * axes[:, None]).reshape(len(axes), prior.size)
            covariance[gapped] = np.linalg.inv(prior + (seen[gapped] @ products).reshape(-1, *prior.shape))
        scores = np.einsum("ikl,il->ik", covariance, np.nan_to_num(z) @ weighted.astype(np.float32))
        return scores.astype(np.float32), np.einsum("ikk->ik", covariance)

    def _read(self, z: np.ndarray, columns: np.ndarray, shifts: np.ndarray) -> Reading:
        usable = self.noise[columns] > 0
        z, columns, shifts = z[:, usable].clip(-MAX_SCORE, MAX_SCORE), columns[usable], shifts[usable]
        scores, variances = self.scores(z, columns)
        seen, weights, z = ~np.isnan(z), 1 / self.noise[columns], np.nan_to_num(z)
        n_seen, residuals = seen.sum(axis=1), (z - scores @ self.axes[columns].T) * seen
        # Each score that the sample's own values settle takes one degree of freedom from them.
        residual = np.square(residuals) @ weights / np.maximum(n_seen - (1 - variances).sum(axis=1), 1)
        total, expected = (part @ weights / np.maximum(n_seen, 1) + 1e-6 for part in (np.square(z), seen))
        off_axes = shifts - self.scores(shifts.T, columns)[0].dot(self.axes[columns].T).T
        along = residuals * weights**0.5 @ orth(off_axes * weights[:, None] ** 0.5) if len(columns) else z
        ratios = [
            expected / total,
            SLIGHT_SHIFT + np.sqrt(np.square(along).sum(axis=1) * len(columns)) / np.maximum(n_seen, 1),
            SLIGHT_SHIFT + np.abs(z @ shifts[:, 0]) / (seen @ shifts[:, 0] + 1e-6),
            1 / (1.02 - np.minimum(residual / total, 1)),
            residual + 1e-6,
            (np.square(scores) + variances).mean(axis=1),
        ]
        departures = np.where(n_seen[:, None] > 0, np.log(ratios).T, np.nan)
        return Reading(scores, self._shares(variances), departures, n_seen)

    def _shares(self, variances: np.ndarray) -> np.ndarray:
        strengths, used = np.square(self.axes).sum(axis=0), np.flatnonzero(self.noise > 0)
        # The weakest axis shows what noise alone would give.
        strengths = strengths - strengths.min() * (len(strengths) > 2)
        at_best = self.scores(np.zeros((1, len(panel := evenly(used)))), panel)[1]
        return np.minimum((1 - variances) @ strengths / ((1 - at_best) @ strengths + 1e-12), 1)


@dataclass(frozen=True)
class Expectation(FactorModel):
    # For each reason, from held-out patients: the median, the limit of a batch's median, and a patient's.
    limits: np.ndarray
    mixture: Mixture

    @classmethod
    def learn(
        cls, omic: Omic, scaler: Scaler, rows: np.ndarray | None = None, subjects: np.ndarray | None = None
    ) -> Self:
        """Learn from samples that all have the omic. The axes lie in the span of `rows`, if given.

        Those are few rows whose sums of products are about the samples' mean products.
        """
        used, n = scaler.sd > 0, omic.shape[0]
        rank = max(1, min(judging_axes(n), int(used.sum()) // 4))
        panel = evenly(np.flatnonzero(used))
        part, departures = z_scores(omic, scaler, panel), list[np.ndarray]()
        n_subjects = n if subjects is None else len(np.unique(subjects))
        for held in stratified_folds(
            n, min(n, N_FOLDS), 0, subjects=subjects if n_subjects >= N_FOLDS else None
        ):
            if sum(map(len, departures)) < ENOUGH_HELD_OUT:
                known = np.nan_to_num(part[~held])
                mean, sd = known.mean(axis=0), known.std(axis=0)
                sd = np.where(sd > 0.1, sd, np.inf)
                fold = FactorModel.of(
                    (known - mean) / sd / len(known) ** 0.5, np.isfinite(sd), rank, len(known)
                )
                read = fold._read((part[held] - mean) / sd, np.arange(len(panel)), _shifts(scaler, panel))
                departures.append(read.departures)
        if rows is None:
            rows = np.nan_to_num(z_scores(omic, scaler, np.arange(len(used))), copy=False) / n**0.5
        own = FactorModel.of(rows, used, rank, n)
        limits, itself = _limits(np.concatenate(departures)), own._read(part, panel, _shifts(scaler, panel))
        # Training patients lie further out on their own axes than new ones, and must fit too.
        limits[1:] = np.maximum(limits, _limits(itself.departures))[1:]
        if used.sum() < FEWEST_TOGETHER:
            limits[1:, [FLATNESS, INCOHERENCE]], limits[0, INCOHERENCE] = np.inf, -np.log(0.02)
        return cls(
            own.axes, own.noise, limits, Mixture.learn(itself.scores, np.linalg.norm(own.axes, axis=0))
        )


def evenly(columns: np.ndarray) -> np.ndarray:
    return columns[:: max(1, -(-len(columns) // PANEL))]


def z_scores(omic: Omic, scaler: Scaler, columns: np.ndarray) -> np.ndarray:
    omic = omic.loaded()
    scores = scaler.standardise(omic.select(columns).block(), columns, scaler.scale.depth(omic))
    return scores.clip(-MAX_SCORE, MAX_SCORE, out=scores)


def _without_loners(basis: np.ndarray) -> np.ndarray:
    """Take out the directions of single patients, and empty the axes that a few of them make."""
    if (loners := np.square(basis).sum(axis=1) > MAX_LEVERAGE).any():
        own = orth(basis[loners].T)
        basis = basis - basis @ own @ own.T
    squares = np.square(basis)
    return basis * (np.square(squares.sum(axis=0)) >= (FEWEST_PATIENTS - 1) * np.square(squares).sum(axis=0))


def _shifts(scaler: Scaler, columns: np.ndarray) -> np.ndarray:
    """What adding to all values, and what multiplying them, does to the z-scores: features x 2."""
    if not len(columns):
        return np.empty((0, 2), np.float32)
    mean, sd = scaler.mean[columns], scaler.sd[columns]
    # A feature that hardly varies would outweigh all others.
    shifts = np.array([np.ones_like(sd), mean - mean.mean()]) / np.maximum(sd, np.quantile(sd, 0.25))
    return (shifts / (np.abs(shifts).max(axis=1, keepdims=True) + 1e-12)).T


def _limits(departures: np.ndarray) -> np.ndarray:
    if np.isnan(departures).all():
        return np.repeat([[0], [np.inf], [np.inf]], len(REASONS), axis=1)
    median, upper, high, top = np.nanquantile(departures, [0.5, 0.84, 0.95, 0.98], axis=0)
    patient = np.max(
        [median + N_SD * (upper - median), top + LEAST_EXCESS / 2, median + 1.5 * LEAST_EXCESS], 0
    )
    patient[FLATNESS] = max(patient[FLATNESS], np.log(FLAT))
    return np.array([median, np.maximum(high, median + LEAST_EXCESS), patient])
