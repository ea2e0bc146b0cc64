"""Standardising an omic with statistics of the training samples alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Omic
from .scales import Scale, as_omic, glimpse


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
    def learn(cls, values: np.ndarray | Omic, kind: str | None = None) -> Self:
        omic = as_omic(values)
        scale = Scale.learn(omic, kind)
        bulk, depth = _bulk(omic) if scale.kind == "linear" else None, scale.depth(omic)
        parts = [
            _measure(scale.apply(block, depth), bulk, scale.logarithmic) for _, block in omic.by_columns()
        ]
        fences, mean, sd, low, high, skew = (
            np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)
        )
        if (never := np.isnan(low)).any() and not never.all():
            mean[never] = np.median(mean[~never])
        return cls(scale, fences, mean, sd, np.fmin(low, mean), np.fmax(high, mean), skew)

    def standardise(
        self, values: np.ndarray, columns: slice | np.ndarray = slice(None), depth: np.ndarray | None = None
    ) -> np.ndarray:
        """Return z-scores on the fitting scale; NaN stays NaN. Just some `columns` need the `depth`."""
        scores = self.scale.apply(values, depth)
        _fence(scores, self.fences[:, columns])
        scores -= self.mean[columns]
        scores /= np.where(self.sd[columns] > 0, self.sd[columns], np.inf)
        return scores

    def restore(self, scores: np.ndarray, observed: np.ndarray, r2: np.ndarray) -> np.ndarray:
        """Return predicted z-scores in input units, held within each feature's training range.

        The exponential of an expected logarithm falls short of the expected value, the more so the less of
        the feature is predicted: `r2` is that share.
        """
        scaled = scores * self.sd + self.mean + self.skew * (1 - np.nan_to_num(r2).clip(0, 1))
        return self.scale.invert(np.clip(scaled, self.low, self.high), observed)


def _measure(scaled: np.ndarray, bulk: np.ndarray | None, logarithmic: bool) -> tuple[np.ndarray, ...]:
    """The fields of a `Scaler` for some features. `scaled` is used up."""
    low, high = np.fmin.reduce(scaled, axis=0), np.fmax.reduce(scaled, axis=0)
    fences = np.repeat(np.array([[-np.inf], [np.inf]], np.float32), scaled.shape[1], axis=1)
    if bulk is not None and (suspects := (low < bulk[0]) | (high > bulk[1])).any():
        first, last = np.nanquantile(scaled[:, suspects], [0.1, 0.9], axis=0)
        reach = 5 * (last - first)
        fences[:, suspects] = np.minimum(bulk[0], first - reach), np.maximum(bulk[1], last + reach)
        _fence(scaled, fences)
        low, high = low.clip(*fences), high.clip(*fences)
    gaps = np.nonzero(np.isnan(scaled)) if np.isnan(scaled.max()) else (np.empty(0, int),) * 2
    count = np.maximum(len(scaled) - np.bincount(gaps[1], minlength=scaled.shape[1]), 1)
    scaled[gaps] = 0
    mean = (scaled.sum(axis=0, dtype=np.float64) / count).astype(np.float32)
    scaled -= mean
    scaled[gaps] = 0
    sd = np.sqrt(np.einsum("ij,ij->j", scaled, scaled, dtype=np.float64) / count)
    skew = np.zeros_like(mean)
    if logarithmic:
        scaled[gaps] = -np.inf
        skew = np.log(np.maximum(np.exp(scaled, out=scaled).sum(axis=0) / count, 1))
    return fences, mean, np.where(high > low, sd, 0).astype(np.float32), low, high, skew.astype(np.float32)


def _bulk(omic: Omic) -> np.ndarray | None:
    """Bounds far outside the bulk of the omic. A feature's fences also lie far outside its own bulk."""
    seen = glimpse(omic)
    low, high = np.quantile(seen, [0.002, 0.998]) if seen.size else (0, 0)
    return np.array([low - 2 * (high - low), high + 2 * (high - low)]) if low < high else None


def _fence(scaled: np.ndarray, fences: np.ndarray) -> None:
    fenced = np.isfinite(fences[0])
    scaled[:, fenced] = scaled[:, fenced].clip(*fences[:, fenced])
