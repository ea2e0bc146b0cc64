"""From standardised omics to the non-negative columns that are factorised."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...cohort import Scaler, Schema

NORMALISATIONS = ("range", "max", "none")


@dataclass(frozen=True)
class Encoding:
    """Each column is `weight` times the positive part of a line in the z-score of one feature."""

    features: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray
    weight: float

    @classmethod
    def of(cls, scaler: Scaler, normalise: str, weight: float) -> Self:
        """Without "range", a signed feature has a column for either sign."""
        if not scaler.sd.any():
            # The solver needs a column of every omic, so one without a usable feature has a constant.
            return cls(np.zeros(1, int), np.zeros(1, np.float32), np.ones(1, np.float32), weight)
        origin = scaler.low if normalise == "range" else 0
        above, below, varies = scaler.high - origin, origin - scaler.low, scaler.sd > 0
        rising, falling = (np.flatnonzero(varies & (reach > 0)) for reach in (above, below))
        size = np.ones_like(above) if normalise == "none" else np.maximum(above, below)
        features, units = np.r_[rising, falling], np.r_[size[rising], -size[falling]]
        return cls(features, scaler.sd[features] / units, (scaler.mean - origin)[features] / units, weight)

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """NaN stays NaN."""
        columns = scores.take(self.features, axis=1)
        columns *= self.slopes * self.weight
        columns += self.intercepts * self.weight
        return np.maximum(columns, 0, out=columns)

    def by_feature(self, loadings: np.ndarray, n_features: int) -> np.ndarray:
        """Unweighted loadings, features x components; those of a negative part count as negative."""
        net = np.zeros((n_features, len(loadings)), np.float32)
        np.add.at(net, self.features, (loadings * np.sign(self.slopes) / self.weight).T)
        return net


def encodings(schema: Schema, normalise: str, balance: float) -> list[Encoding]:
    """An omic's say in the squared error grows with its number of features to the power 1 - `balance`."""
    scalers = [omic.scaler for omic in schema.omics.values()]
    widths = np.array([np.count_nonzero(scaler.sd) or 1 for scaler in scalers], float)
    weights = np.sqrt(widths**-balance / (widths ** (1 - balance)).sum())
    return [Encoding.of(scaler, normalise, float(w)) for scaler, w in zip(scalers, weights, strict=True)]
