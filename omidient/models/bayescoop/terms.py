"""How the columns of the covariates or of one omic become standardised terms. No outcome takes part."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ...cohort import blocks
from ...cohort.disclosure import FEWEST_PATIENTS, ends_of

# In SDs, how far the outer fifths of a normal feature lie from its middle fifth is 1.4. Where the nearer one
# is closer than this, a long tail holds most of the variance.
LONG_TAILED = 1.0
NARROWEST = 0.1


@dataclass(frozen=True)
class Terms:
    """term = clip((asinh(softness * (value - centre)) - mean) / sd, low, high)

    The asinh draws in a long tail. At a `softness` of 0 it is left out, and the value is used as it is.
    """

    columns: np.ndarray
    centre: np.ndarray
    softness: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, clip: float | None, *, soften: bool) -> Self:
        """Of the columns that vary in five samples."""
        parts = [_describe(values[:, part], soften) for part in blocks(values.shape[1], len(values))]
        described = np.hstack([np.empty((6, 0)), *parts])
        columns = np.flatnonzero(described[-1] > described[-2])
        centre, softness, mean, sd, low, high = described[:, columns]
        reach = np.inf if clip is None else clip
        low, high = np.minimum((low - mean) / sd, -reach), np.maximum((high - mean) / sd, reach)
        return cls(columns, centre, softness, mean, sd, low, high)

    def take(self, kept: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[kept] for field in fields(self)))

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """Terms x samples, NaN where a value is missing."""
        scores = _softened(values.T[self.columns], self.centre, self.softness)
        mean, sd, low, high = (
            part.astype(scores.dtype)[:, None] for part in (self.mean, self.sd, self.low, self.high)
        )
        scores -= mean
        scores /= sd
        return np.clip(scores, low, high, out=scores)


def edges_of(terms: list[Terms]) -> np.ndarray:
    """Where each block of terms starts, and the last ends. The first also holds the intercept."""
    return np.array([0, *(1 + np.cumsum([len(block.columns) for block in terms]))])


def _softened(rows: np.ndarray, centre: np.ndarray, softness: np.ndarray) -> np.ndarray:
    soft = np.flatnonzero(softness)
    shift, factor = (part[soft, None].astype(rows.dtype) for part in (centre, softness))
    rows[soft] = np.arcsinh(factor * (rows[soft] - shift))
    return rows


def _describe(values: np.ndarray, soften: bool) -> np.ndarray:
    """Rows: each column's centre, softness, mean, SD, and lower and upper end."""
    ordered = np.array(values.T, order="C")
    ordered.sort(axis=1)
    count = (~np.isnan(ordered)).sum(axis=1)
    centre, softness = _long_tails(ordered, count) if soften else np.zeros((2, len(ordered)))
    low, high, _ = ends_of(_softened(ordered, centre, softness).T)
    gaps = np.isnan(ordered)
    ordered[gaps] = 0
    mean = ordered.sum(axis=1, dtype=np.float64) / np.maximum(count, 1)
    ordered -= mean[:, None].astype(ordered.dtype)
    ordered[gaps] = 0
    variance = np.einsum("ji,ji->j", ordered, ordered, dtype=np.float64) / np.maximum(count - 1, 1)
    return np.array([centre, softness, mean, np.sqrt(variance), low, high])


def _long_tails(ordered: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The centre and softness of sorted rows of z-scores, from means of fifths: a quantile is one patient."""
    fifth, sums = count // 5, ordered.cumsum(axis=1)

    def mean_from(start: np.ndarray) -> np.ndarray:
        before, through = (sums[np.arange(len(sums)), end - 1] for end in (start, start + fifth))
        return (through - np.where(start > 0, before, 0)) / np.maximum(fifth, 1)

    first, middle, last = (mean_from(start) for start in (0 * fifth, (count - fifth) // 2, count - fifth))
    width = np.minimum(middle - first, last - middle)
    long = (width < LONG_TAILED) & (fifth >= FEWEST_PATIENTS)
    return np.where(long, [middle, 1 / np.maximum(width, NARROWEST)], 0)
