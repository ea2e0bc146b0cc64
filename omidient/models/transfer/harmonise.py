"""Bringing another study's omic into the units of the training data.

A platform gives each feature its own offset and gain. Another mix of subtypes moves the features too, and
that part is kept.
"""

import logging
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from ...cohort import Omic, Scaler, quoted
from ...cohort.feature_names import counterparts
from ...cohort.scales import Scale
from ...cohort.schema import OmicSchema
from ...wording import HARMONISE, InputError
from .expectation import INCOHERENCE, MAX_SCORE, Expectation, evenly
from .mixture import shift_by_means
from .screening import LEAST_SIGNAL, read, typical

log = logging.getLogger("omidient")

LEAST_SAMPLES = 10
# Of what the axes explain in held-out training patients. A study of one subtype has far less than they.
LEAST_COHERENCE = 0.15
# Features whose means spread less than this, in their own standard deviations, were centred.
CENTRED = 0.3
# No tumour lies so many times as far from the median of its study as the typical one.
FAR = 2.5


def harmonised(
    name: str, given: Omic, samples: pd.Index, trained: OmicSchema, expected: Expectation | None
) -> tuple[Omic, dict[str, float]]:
    """The omic with the training features and units, and what was carried over. Calls are only renamed."""
    features, scaler = trained.sorted_features, trained.scaler
    columns = counterparts(features, given.features)
    if expected is None:
        matched = replace(given, features=features, columns=columns).loaded()
        shared, share = columns >= 0, float(np.mean(columns >= 0))
        _require_signal(name, given, shared, share)
        scaler.scale.check(name, matched, samples)
        return matched, {"n_features": int(shared.sum()), "signal": share}
    if (n := given.present.sum()) < LEAST_SAMPLES:
        raise InputError(
            HARMONISE,
            f" learns a platform from {LEAST_SAMPLES} or more samples, but {name!r} has {n}. "
            "Place these together with others from their platform.",
        )
    _require_signal(name, given, columns >= 0, float((columns >= 0).any()))
    values = _on_its_own_scale(given.take(given.present), columns, scaler.scale.kind)
    sound = _sound(values)
    own = Scaler.learn(values[sound], "linear")
    shared = (
        (own.sd > 0) & (expected.noise > 0) & ((~np.isnan(values[sound])).sum(axis=0) >= LEAST_SAMPLES / 2)
    )
    _require_signal(name, given, shared, float(shared.any()))
    at = np.flatnonzero(shared)
    z = own.standardise(values)[:, at]
    gains = _shrunk(own.sd[at] / _stretch(z[sound], at, expected), scaler.sd[at], n)
    z *= own.sd[at] / gains
    by_means = None
    if np.std(own.mean[at] / own.sd[at]) < CENTRED < np.std(scaler.mean[at] / scaler.sd[at]):
        warnings.warn(
            f"Omic {name!r} is centred by feature, which hides much of how this study's mix of subtypes "
            "differs from the training one. Give uncentred values if you have them.",
            stacklevel=8,
        )
    else:
        by_means = shift_by_means(own.mean[at], scaler.mean[at], gains, expected.axes[at])
    panel = evenly(np.arange(len(at)))
    shift = expected.mixture.shift(
        expected.scores(z[sound][:, panel].clip(-MAX_SCORE, MAX_SCORE), at[panel])[0], by_means
    )
    scaled = np.full(values.shape, np.nan, np.float32)
    scaled[:, at] = (z + expected.axes[at, : len(shift)] @ shift) * scaler.sd[at] + scaler.mean[at]
    restored = scaler.scale.invert(scaled, np.full_like(scaled[:1], np.nan))
    rows = np.where(given.present, given.present.cumsum() - 1, -1)
    present = given.present.copy()
    present[present] = ~np.isnan(restored).all(axis=1)
    carried = Omic(features, restored, rows, np.where(shared, np.arange(len(features)), -1), present)
    _, shares, departures, _ = read(expected, carried.take(present), scaler)
    _require_signal(name, given, shared, share := float(np.median(shares)))
    _require_coherence(name, typical(departures)[INCOHERENCE], expected.limits[0, INCOHERENCE])
    log.info(
        f"{name}: {len(at):,} of {len(features):,} features are shared, and carry {share:.0%} of the signal."
    )
    return carried, {"n_features": len(at), "signal": share}


def _on_its_own_scale(given: Omic, columns: np.ndarray, trained_kind: str) -> np.ndarray:
    """The training features on a scale like the training one. Depth is that of all the study's features."""
    scale = Scale.learn(given)
    shared = replace(given, features=pd.RangeIndex(len(columns)), columns=columns)
    values = scale.apply(shared.values, scale.depth(given))
    if scale.has_depth and (seen := ~np.isnan(values).any(axis=0)).any():
        # A few abundant features sway a sample's total, but not its median ratio.
        values -= np.median(values[:, seen] - values[:, seen].mean(axis=0), axis=1, keepdims=True)
    if scale.kind == "proportion" and trained_kind == "linear":
        # Methylation: beta values for M-values, and then the reverse.
        return np.log2((values + 0.01) / (1.01 - values))
    if scale.kind == "linear" and trained_kind == "proportion" and np.nanmin(values, initial=0) < 0:
        return 1 / (1 + np.exp2(-values.clip(-30, 30)))
    return values


def _sound(values: np.ndarray) -> np.ndarray:
    """The samples to learn the platform from: not flat, and not far from all the others."""
    part = pd.DataFrame(values[:, evenly(np.flatnonzero(~np.isnan(values).all(axis=0)))])
    gaps = (part - part.median()).abs()
    distances = (gaps / gaps.mean()).mean(axis=1)
    sound = ((distances <= FAR * distances.median()) & (part.std(axis=1) > 0)).to_numpy()
    return sound | ~sound.any()


def _stretch(z: np.ndarray, columns: np.ndarray, expected: Expectation) -> np.ndarray:
    """Each feature's standard deviation in this study, in training units: less if one subtype prevails."""
    axes, panel = expected.axes[columns], evenly(np.arange(len(columns)))
    off_axes, stretch = (1 - np.square(axes).sum(axis=1)).clip(0.05), np.ones(len(columns), np.float32)
    for _ in range(3):
        scores, variances = expected.scores(z[:, panel] * stretch[panel], columns[panel])
        covariance = scores.T @ scores / len(z) + np.diag(variances.mean(axis=0))
        # A noisier platform weakens all axes alike, which is no change of mix.
        covariance /= np.median(covariance.diagonal())
        on_axes = ((axes @ covariance) * axes).sum(axis=1)
        stretch = np.sqrt((on_axes + off_axes) / (np.square(axes).sum(axis=1) + off_axes)).astype(np.float32)
    return stretch


def _shrunk(spreads: np.ndarray, trained: np.ndarray, n_samples: int) -> np.ndarray:
    """Few samples measure a feature's spread poorly, so its gain is drawn towards the omic's."""
    logs = np.log(spreads / trained)
    reliability = max(0, 1 - 1 / n_samples / (logs.var() + 1e-12))
    return trained * np.exp(logs.mean() + reliability * (logs - logs.mean()))


def _require_signal(name: str, given: Omic, shared: np.ndarray, share: float) -> None:
    if share < LEAST_SIGNAL:
        raise ValueError(
            f"Omic {name!r} shares {shared.sum():,} usable features of the model's {len(shared):,}, which "
            f"carry {share:.0%} of its signal; {LEAST_SIGNAL:.0%} is needed. Its own features look like "
            f"{quoted(given.features, 3)}. Leave it out, or fit the model on features that both studies have."
        )


def _require_coherence(name: str, departure: float, usual: float) -> None:
    explained, in_training = np.exp(-np.array([departure, usual])) - 0.02
    if in_training > 0.05 and explained < LEAST_COHERENCE * in_training:
        raise ValueError(
            f"The features of {name!r} do not vary together as in training, even after harmonising: the "
            f"model explains {explained:.0%} of them, and {in_training:.0%} of its own. Check that the names "
            "belong to the values and that the tissue is the same, or leave this omic out."
        )
