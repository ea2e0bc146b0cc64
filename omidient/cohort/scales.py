"""The scale that an omic is fitted on, learnt from training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..wording import Argument, InputError
from .arrays import Omic
from .disclosure import FEWEST_PATIENTS
from .messages import first_entry, quoted
from .recognition import ROUND_OFF, TRANSFORMS, negative_share, pseudo_count, recognise

KINDS = ("linear", "log", "counts", "proportion", "binary", *TRANSFORMS)
# New patients overshoot a range that was set on others, as min-max scaling sets it.
OVERSHOOT_SHARE = 0.05


@dataclass(frozen=True)
class Scale:
    """A map from input units to a scale on which differences are comparable, and back."""

    kind: str
    # What is added before the logarithm; or, to counts that come transformed, what was.
    offset: float
    # Mean training count of each feature, 0 if only a few samples have any; empty without depth.
    profile: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray | Omic, kind: str | None = None) -> Self:
        """Learn the scale of `values` (samples x features); `kind=None` recognises it from the values."""
        if kind is not None and kind not in KINDS:
            raise ValueError(f"Unknown scale {kind!r}. The scales are {quoted(KINDS)}.")
        omic = as_omic(values)
        some = _some_features(omic) if kind in (None, "log", *TRANSFORMS) else np.empty(0)
        kind = kind or recognise(omic, some)
        offset, profile = 0.0, np.empty(0, np.float32)
        if kind == "counts" or kind in TRANSFORMS:
            offset = pseudo_count(kind, some) if kind in TRANSFORMS else 1.0
            counted = (cls(kind, offset, profile)._counts(block) for _, block in omic.by_columns())
            means = [
                np.nansum(b, axis=0)
                / np.maximum((b == b).sum(axis=0), 1)
                * ((b > 0).sum(axis=0) >= FEWEST_PATIENTS)
                for b in counted
            ]
            profile = np.concatenate(means).astype(np.float32)
        elif kind == "log":
            offset = float(np.quantile(some[some > 0], 0.05)) if (some > 0).any() else 1.0
        return cls(kind, offset, profile)

    @property
    def logarithmic(self) -> bool:
        return self.kind == "log" or self.has_depth

    @property
    def has_depth(self) -> bool:
        return self.kind == "counts" or self.is_transformed

    @property
    def is_transformed(self) -> bool:
        """Whether the input is a logarithm or a root of counts."""
        return self.kind in TRANSFORMS

    def _counts(self, values: np.ndarray) -> np.ndarray:
        if not self.is_transformed:
            return values
        counts = TRANSFORMS[self.kind].undone(values) - self.offset
        # Round-off must not turn zeros into counts.
        return np.where(counts < 1e-3, 0, counts).astype(values.dtype)

    def apply(
        self, values: np.ndarray, depth: np.ndarray | None = None, dtype: type = np.float32
    ) -> np.ndarray:
        """Return a copy of `values` on the fitting scale; NaN stays NaN.

        With the samples' `depth`, `values` may be just some of the features.
        """
        scaled: np.ndarray = values.astype(dtype)
        if self.has_depth:
            depth = self.depth(scaled) if depth is None else depth
            scaled = self._counts(scaled)
            scaled /= depth
        if self.logarithmic:
            np.maximum(scaled, 0, out=scaled)
            scaled += 1 if self.has_depth else self.offset
            np.log(scaled, out=scaled)
        return scaled

    def invert(self, scaled: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Return `scaled` in input units; counts take the depth of the sample's `observed` values."""
        if self.is_transformed:
            counts = np.maximum(np.exp(scaled) - 1, 0) * self.depth(observed)
            return TRANSFORMS[self.kind].done(np.maximum(counts + self.offset, 1e-30))
        if self.logarithmic:
            return np.maximum(np.exp(scaled) - self.offset, 0) * self.depth(observed)
        return scaled if self.kind == "linear" else np.clip(scaled, 0, 1)

    def depth(self, values: np.ndarray | Omic) -> np.ndarray:
        """Each sample's total over the training mean of the same features, as a column; 1 unless counts."""
        depth = np.ones((values.shape[0], 1), np.float32)
        if not self.has_depth:
            return depth
        # The sums of the counts and of their training means, and the same two of the largest count.
        sums, peak = np.zeros((2, 2, len(depth)))
        for columns, block in values.by_columns() if isinstance(values, Omic) else [(slice(None), values)]:
            profile, seen = self.profile[columns], ~np.isnan(block)
            complete = seen.all()
            counts = self._counts(block) if complete else np.where(seen, self._counts(block), 0)
            sums[0] += counts.sum(axis=1, dtype=float)
            sums[1] += (profile if complete else seen * profile).sum(axis=-1, dtype=float)
            largest = counts.argmax(axis=1)
            top = np.array([counts[np.arange(len(depth)), largest], profile[largest]])
            peak = np.where(top[0] > peak[0], top, peak)
        rest = sums - peak
        # One wild count would otherwise shrink every other feature of its sample.
        wild = (peak[0] > np.maximum(rest[0], 1000)) & (peak[0] * rest[1] > 100 * peak[1] * rest[0])
        total, expected = np.where(wild, rest, sums)
        np.divide(total, expected, out=depth[:, 0], where=(total > 0) & (expected > 0))
        return depth

    def check(self, name: str, omic: Omic, samples: pd.Index) -> None:
        """Refuse values that this scale cannot hold."""
        highest = np.inf if self.logarithmic else 1 + ROUND_OFF
        lowest = -ROUND_OFF
        if self.is_transformed and self.offset:
            lowest = TRANSFORMS[self.kind].done(np.array(self.offset)) - 0.01
        if self.kind == "linear" or (omic.extremes[0] >= lowest and omic.extremes[1] <= highest):
            return
        n_outside, n_measured, example = 0, 0, ""
        for columns, block in omic.by_columns():
            outside = (block < lowest) | (block > highest)
            if outside.any() and not example:
                example = first_entry(block, outside, samples, omic.features[columns])
            n_outside, n_measured = n_outside + int(outside.sum()), n_measured + int((~np.isnan(block)).sum())
        if n_outside > (negative_share(omic) if self.has_depth else OVERSHOOT_SHARE) * n_measured:
            raise InputError(
                f"Omic {name!r} is on the {self.kind!r} scale, which cannot hold {example}. "
                "Give it in the units of the training data, or fit with ",
                Argument("scale", {name: "linear"}),
                ".",
            )


def as_omic(values: np.ndarray | Omic) -> Omic:
    return values.loaded() if isinstance(values, Omic) else Omic.of(pd.RangeIndex(values.shape[1]), values)


def glimpse(omic: Omic) -> np.ndarray:
    """The measured values of evenly spaced columns: enough to judge an omic, and quick at any width."""
    columns = _some_features(omic)
    return columns[~np.isnan(columns)]


def _some_features(omic: Omic) -> np.ndarray:
    step = max(1, omic.shape[0] * omic.shape[1] // 1_000_000)
    return omic.block(slice(None, None, step)).astype(np.float32, copy=False)
