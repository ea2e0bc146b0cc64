"""Predictions and their intervals, with a spread that is learnt out of fold."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import optimize, special, stats

from ...cohort import blocks
from .design import Design, Target
from .likelihoods import CONTINUOUS, COUNT

# Fewer stored draws say too unsteadily which samples are less sure, and get less say.
ENOUGH_DRAWS = 40


class Moments(NamedTuple):
    """What draws say of some samples, a row for each."""

    # Each block's part of the linear predictor; NaN for an omic that the sample lacks.
    parts: np.ndarray
    # What each omic would predict alone, NaN likewise. Without a dense part there are no such columns.
    stand_ins: np.ndarray
    between_draws: np.ndarray
    # The variance of what single missing values would have added.
    from_gaps: np.ndarray

    @classmethod
    def of(cls, coefficients: np.ndarray, deviations: np.ndarray, design: Design) -> Self:
        """`coefficients` has a row for the predictor, and may have another for the stand-ins."""
        mean = coefficients[0]
        parts, *others = (np.where(design.present, design.by_block(row), np.nan) for row in coefficients)
        stand_ins = others[0][1:] if others else parts[:0]
        gapped = np.flatnonzero(design.gaps.any(axis=1))
        present = design.present[np.searchsorted(design.edges, gapped, side="right") - 1]
        from_gaps = np.einsum("j,ji->i", mean[gapped] ** 2, design.gaps[gapped] & present)
        spread = (deviations @ design.x[:, rows] for rows in blocks(parts.shape[1], len(deviations)))
        between = [np.mean(part.astype(float) ** 2, axis=0) for part in spread]
        return cls(parts.T, stand_ins.T, np.concatenate(between), from_gaps)


@dataclass(frozen=True)
class Calibration:
    """What held-out samples showed. It holds sums only, no sample."""

    # Of the omics' parts, their stand-ins and, last, of a continuous outcome's residual.
    covariance: np.ndarray
    # A continuous outcome's error variance; a count's overdispersion.
    noise: float
    # How much of the variance between draws is taken to be error of their mean.
    draw_weight: float
    n_subjects: int

    @classmethod
    def learn(cls, held_out: Moments, target: Target, n_stored: int) -> Self:
        family, y, _ = target.response
        n_subjects = len(np.unique(target.subjects))
        residual = y - np.nansum(held_out.parts, axis=1) if family == CONTINUOUS else np.zeros(len(y))
        values = np.column_stack([held_out.parts[:, 1:], held_out.stand_ins, residual])
        # Each column is scaled by its own count, which keeps the matrix positive however the gaps fall.
        values = np.nan_to_num(values) / np.sqrt(np.maximum((~np.isnan(values)).sum(axis=0), 1))
        covariance = np.einsum("iu,iv->uv", values, values)
        parts, unseen = cls(covariance, 0.0, 1.0, n_subjects).complete(held_out)
        eta, noise, draw_weight = parts.sum(axis=1) + target.offset, 0.0, 1.0
        if family == CONTINUOUS:
            # The draws say which samples are less sure; the held-out errors say how unsure all are.
            error, between = np.mean((y - eta) ** 2), held_out.between_draws.mean()
            draw_weight = error / max(2 * between, error) * min(1, n_stored / ENOUGH_DRAWS)
            noise = max(error - draw_weight * between - unseen.mean(), error / 10)
        elif family == COUNT:
            best = optimize.minimize_scalar(
                lambda log: -_counts(np.exp(eta), np.exp(log)).logpmf(y).sum(), bounds=(-12, 5)
            )
            noise = np.exp(best.x)
        return cls(covariance, float(noise), float(draw_weight), n_subjects)

    def complete(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """Regress the parts of absent omics on the others. Return all parts, and the variance left unseen."""
        parts, unseen = moments.parts.copy(), moments.from_gaps.copy()
        values, n_omics = np.hstack([parts[:, 1:], moments.stand_ins]), parts.shape[1] - 1
        if not np.isnan(values).any():
            return parts, unseen
        patterns, pattern_of = np.unique(np.isnan(values), axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            rows = np.flatnonzero(pattern_of == number)
            absent, seen = np.flatnonzero(pattern[:n_omics]), np.flatnonzero(~pattern)
            known = self.covariance[np.ix_(seen, seen)]
            ridge = np.diag(np.diag(known)) * len(seen) / self.n_subjects
            slopes = np.linalg.pinv(known + ridge) @ self.covariance[np.ix_(seen, absent)]
            parts[np.ix_(rows, absent + 1)] = values[np.ix_(rows, seen)] @ slopes
            error = np.zeros(len(self.covariance))
            error[[*absent, -1]], error[seen] = 1, -slopes.sum(axis=1)
            unseen[rows] += max(error @ self.covariance @ error - self.covariance[-1, -1], 0)
        return parts, unseen

    def predict(self, moments: Moments, family: int, offset: np.ndarray, level: float) -> np.ndarray:
        """Columns: the prediction, and the lower and upper end of its interval. For a class, as logits."""
        parts, unseen = self.complete(moments)
        eta, tails = parts.sum(axis=1) + offset, np.array([1 - level, 1 + level]) / 2
        if family == COUNT:
            mean = np.exp(eta)[:, None]
            return np.hstack([mean, _counts(mean, self.noise + np.expm1(unseen)[:, None]).ppf(tails)])
        # A normal whose variance is drawn from its inverse gamma posterior is Student's t.
        quantiles = special.stdtrit(self.n_subjects - 1 if family == CONTINUOUS else np.inf, tails)
        sd = np.sqrt(self.noise + self.draw_weight * moments.between_draws + unseen)
        return eta[:, None] + np.outer(sd, [0, *quantiles])


def class_scores(calibrations: list[Calibration], moments: list[Moments]) -> np.ndarray:
    """Samples x columns: logits, drawn in as the mean of a logistic-normal is by what a sample lacks."""
    parts, unseen = zip(*(c.complete(m) for c, m in zip(calibrations, moments, strict=True)), strict=True)
    return (np.sum(parts, axis=2) / np.sqrt(1 + np.pi / 8 * np.mean(unseen, axis=0))).T


def _counts(mean: np.ndarray, overdispersion: np.ndarray | float) -> stats.rv_discrete:
    return stats.nbinom(1 / overdispersion, 1 / (1 + overdispersion * mean))
