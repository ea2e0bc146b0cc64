"""Standardising an omic with statistics of the training samples alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Omic
from .disclosure import ends_of
from .scales import Scale, as_omic, glimpse


@dataclass(frozen=True)
class Scaler:
    """An omic's fitting scale, and each feature's mean, spread and range on that scale."""

    scale: Scale
    # Values beyond these, lower and upper, are strays such as -9999, which would swamp a feature's spread.
    fences: np.ndarray
    mean: np.ndarray
    # Zero marks a feature that is left out of every fit.
    sd: np.ndarray
    # The means of the five least and the five greatest values; NaN if there are fewer.
    low: np.ndarray
    high: np.ndarray
    # On a logarithmic scale, how far the log of a feature's mean lies above its mean log; else zero.
    skew: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray | Omic, kind: str | None = None, *, for_model: bool = False) -> Self:
        """`for_model` takes a feature that fewer than five patients have, or differ in, for a constant."""
        omic = as_omic(values)
        scale = Scale.learn(omic, kind)
        bulk, depth = _bulk(omic) if scale.kind == "linear" else None, scale.depth(omic)
        parts = [
            _measure(scale.apply(block, depth), bulk, scale.logarithmic, for_model)
            for _, block in omic.by_columns()
        ]
        fences, mean, sd, low, high, skew = (
            np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)
        )
        never = np.isnan(mean)
        mean[never] = 0 if never.all() else np.median(mean[~never])
        return cls(scale, fences, mean, sd, low, high, skew)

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
        """Return predicted z-scores in input units, held between each feature's `low` and `high`.

        The exponential of an expected logarithm falls short of the expected value, the more so the less of
        the feature is predicted: `r2` is that share.
        """
        scaled = scores * self.sd + self.mean + self.skew * (1 - np.nan_to_num(r2).clip(0, 1))
        return self.scale.invert(np.fmin(np.fmax(scaled, self.low), self.high), observed)

    def restore_with_bounds(
        self, scores: Sequence[np.ndarray], observed: np.ndarray, r2: np.ndarray
    ) -> list[np.ndarray]:
        """Like `restore`, for z-scores and the lower and upper ends of their 95% intervals.

        Nothing is known of a feature that was hardly measured, so it has no interval.
        """
        values = self.restore(scores[0], observed, r2)
        unknown = np.where(np.isnan(self.low), np.float32(np.nan), np.float32(0))
        lower, upper = (end * self.sd + (self.mean + unknown) for end in scores[1:])
        if self.scale.kind == "binary":
            # The value is 0 or 1. The interval leaves out one whose probability is under 5%.
            ends = values > 0.95, values >= 0.05
            return [values, *(np.where(np.isnan(lower), np.nan, end) for end in ends)]
        lower, upper = (self.scale.invert(end, observed) for end in (lower, upper))
        return [values, np.minimum(lower, values), np.maximum(upper, values)]


def _measure(
    scaled: np.ndarray, bulk: np.ndarray | None, logarithmic: bool, for_model: bool
) -> tuple[np.ndarray, ...]:
    """The fields of a `Scaler` for some features. `scaled` is used up."""
    least, greatest = np.fmin.reduce(scaled, axis=0), np.fmax.reduce(scaled, axis=0)
    fences = np.repeat(np.array([[-np.inf], [np.inf]], np.float32), scaled.shape[1], axis=1)
    if bulk is not None and (suspects := (least < bulk[0]) | (greatest > bulk[1])).any():
        first, last = np.nanquantile(scaled[:, suspects], [0.1, 0.9], axis=0)
        reach = 5 * (last - first)
        lower, upper = np.minimum(bulk[0], first - reach), np.maximum(bulk[1], last + reach)
        # Rounded, since a quantile is one or two patients' values.
        step = np.exp2(np.floor(np.log2((upper - lower) / 16)))
        fences[:, suspects] = np.floor(lower / step) * step, np.ceil(upper / step) * step
        _fence(scaled, fences)
    low, high, rare = ends_of(scaled)
    flat = rare if for_model else ~(greatest > least)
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
    mean[flat], sd[flat], skew[flat] = (low if for_model else least)[flat], 0, 0
    fences[:, flat] = [[-np.inf], [np.inf]]
    return fences, mean, sd.astype(np.float32), low, high, skew.astype(np.float32)


def _bulk(omic: Omic) -> np.ndarray | None:
    """Bounds far outside the bulk of the omic. A feature's fences also lie far outside its own bulk."""
    seen = glimpse(omic)
    low, high = np.quantile(seen, [0.002, 0.998]) if seen.size else (0, 0)
    return np.array([low - 2 * (high - low), high + 2 * (high - low)]) if low < high else None


def _fence(scaled: np.ndarray, fences: np.ndarray) -> None:
    fenced = np.isfinite(fences[0])
    scaled[:, fenced] = scaled[:, fenced].clip(*fences[:, fenced])
