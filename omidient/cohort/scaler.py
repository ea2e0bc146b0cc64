"""Standardising an omic with statistics of the training samples alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .scales import Scale, glimpse


@dataclass(frozen=True)
class Scaler:
    """An omic's fitting scale, and each feature's mean, spread and range on that scale."""

    scale: Scale
    # Values beyond these, lower and upper, are strays such as -9999, which would swamp a feature's spread.
    fences: np.ndarray
    mean: np.ndarray
    # Zero marks a feature that was constant or never measured: it is left out of every fit.
    sd: np.ndarray
    low: np.ndarray
    high: np.ndarray
    # On a logarithmic scale, how far the log of a feature's mean lies above its mean log; else zero.
    skew: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, kind: str | None = None) -> Self:
        scale = Scale.learn(values, kind)
        scaled = scale.apply(values)
        fences = _fences(scaled, scale)
        np.clip(scaled, *fences, out=scaled)
        gaps = np.isnan(scaled)
        count = len(scaled) - gaps.sum(axis=0)
        low, high = np.fmin.reduce(scaled, axis=0), np.fmax.reduce(scaled, axis=0)
        scaled[gaps] = 0
        mean = scaled.sum(axis=0, dtype=np.float64) / np.maximum(count, 1)
        if count.any():
            mean[count == 0] = np.median(mean[count > 0])
        mean = mean.astype(np.float32)
        scaled -= mean
        scaled[gaps] = 0
        sd = np.sqrt(np.einsum("ij,ij->j", scaled, scaled, dtype=np.float64) / np.maximum(count, 1))
        sd = np.where(high > low, sd, 0).astype(np.float32)
        skew = np.zeros_like(mean)
        if scale.logarithmic:
            skew = np.log(np.maximum(np.exp(scaled).sum(axis=0, where=~gaps) / np.maximum(count, 1), 1))
        return cls(scale, fences, mean, sd, np.fmin(low, mean), np.fmax(high, mean), skew.astype(np.float32))

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """Return z-scores on the fitting scale; NaN stays NaN."""
        scores = self.scale.apply(values)
        np.clip(scores, *self.fences, out=scores)
        scores -= self.mean
        scores /= np.where(self.sd > 0, self.sd, np.inf)
        return scores

    def restore(self, scores: np.ndarray, observed: np.ndarray, r2: np.ndarray) -> np.ndarray:
        """Return predicted z-scores in input units, held within each feature's training range.

        The exponential of an expected logarithm falls short of the expected value, the more so the less of
        the feature is predicted: `r2` is that share.
        """
        scaled = scores * self.sd + self.mean + self.skew * (1 - np.nan_to_num(r2).clip(0, 1))
        return self.scale.invert(np.clip(scaled, self.low, self.high), observed)


def _fences(scaled: np.ndarray, scale: Scale) -> np.ndarray:
    """Bounds for each feature, far outside the bulk of both the omic and the feature itself."""
    fences = np.repeat(np.array([[-np.inf], [np.inf]], np.float32), scaled.shape[1], axis=1)
    seen = glimpse(scaled)
    if scale.kind != "linear" or not seen.size:
        return fences
    low, high = np.quantile(seen, [0.002, 0.998])
    if low < high:
        low, high = low - 2 * (high - low), high + 2 * (high - low)
        suspects = ((scaled < low) | (scaled > high)).any(axis=0)
        if suspects.any():
            first, last = np.nanquantile(scaled[:, suspects], [0.1, 0.9], axis=0)
            reach = 5 * (last - first)
            fences[:, suspects] = np.minimum(low, first - reach), np.maximum(high, last + reach)
    return fences
