"""Holding new patients' omics against what the model expects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...cohort import Cohort, Omic, Scaler, Schema, blocks
from ...wording import HARMONISE, InputError
from .expectation import DISTANCE, INCOHERENCE, N_SD, PANEL, REASONS, Expectation, Reading

# Fewer patients than this may all be unusual by chance.
LEAST_BATCH = 5
N_CHANCE = 2
# Features that carry less of an omic's signal cannot stand for it.
LEAST_SIGNAL = 0.5


@dataclass(frozen=True)
class Screening:
    # Why each sample does not fit the model; empty if it does.
    reasons: np.ndarray
    # Samples x omics: the share of the omic's signal that the sample's values carry.
    shares: np.ndarray

    @classmethod
    def of(
        cls,
        schema: Schema,
        expected: Mapping[str, Expectation],
        cohort: Cohort,
        *,
        judged: bool = True,
        harmonised: bool = False,
    ) -> Self:
        """Refuse an omic that is foreign as a whole. Unless `judged`, only the shares are worked out."""
        reasons = np.full(len(cohort.samples), "", dtype=object)
        shares = np.array([omic.present for omic in cohort.omics.values()], np.float32).T
        for i, (name, omic) in enumerate(cohort.omics.items()):
            reasons[omic.has_failed & omic.present] = f"the assay of {name} failed"
            if name not in expected or not omic.present.any() or (not judged and omic.complete):
                continue
            if not len(rows := np.flatnonzero(omic.present & ~omic.has_failed)):
                continue
            reading = read(expected[name], omic.take(rows), schema.omics[name].scaler)
            shares[rows, i] = reading.shares
            if judged:
                beyond = _judge(name, reading, expected[name].limits, harmonised=harmonised)
                unfit = beyond.any(axis=1) & (reasons[rows] == "")
                reasons[rows[unfit]] = [f"{name} {REASONS[j]}" for j in beyond[unfit].argmax(axis=1)]
        return cls(reasons, shares)


def read(expectation: Expectation, omic: Omic, scaler: Scaler) -> Reading:
    rows = blocks(omic.shape[0], max(PANEL, omic.shape[1] // 10))
    readings = (expectation.read(omic.take(block), scaler) for block in rows)
    return Reading(*map(np.concatenate, zip(*readings, strict=True)))


def typical(departures: np.ndarray) -> np.ndarray:
    judged = departures[~np.isnan(departures[:, 0])]
    return np.median(judged, axis=0) if len(judged) else np.full(len(REASONS), np.nan)


def _judge(name: str, reading: Reading, limits: np.ndarray, *, harmonised: bool) -> np.ndarray:
    """Which samples depart too far, for each reason. An omic that is foreign as a whole is refused."""
    # Few features depart by chance: the log of a mean of n squares has the variance 2 / n.
    departures = reading.departures - N_CHANCE * np.sqrt(2 / np.maximum(reading.n_seen, 1))[:, None]
    # Features that carry little of the signal cannot be expected to vary together.
    departures[reading.shares < LEAST_SIGNAL, INCOHERENCE] = limits[0, INCOHERENCE]
    if harmonised:
        departures = _among_their_own(departures, limits)
    _refuse_foreign(name, departures, limits)
    beyond = departures > limits[2]
    # A patient near the mean has little on the axes too, but no more than usual off them.
    beyond[:, INCOHERENCE] &= departures[:, DISTANCE] > limits[0, DISTANCE]
    return beyond


def _among_their_own(departures: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Another platform has its own noise, so its patients are held against one another."""
    # The spread is read below the median, where failed samples cannot widen it.
    lower, median = np.nanquantile(departures, [0.16, 0.5], axis=0)
    excess = np.maximum(median - limits[0], median + N_SD * (median - lower) - limits[2])
    return departures - excess.clip(0)


def _refuse_foreign(name: str, departures: np.ndarray, limits: np.ndarray) -> None:
    if len(departures) < LEAST_BATCH:
        return
    medians = typical(departures)
    # A batch of one subtype may lie far out on the axes, and a rare subtype is poorly explained by them.
    beyond = medians > np.append(limits[1, :DISTANCE], limits[1:, DISTANCE:].mean(axis=0))
    if beyond.any():
        raise InputError(
            f"Omic {name!r} is foreign to the model: in most of these {len(departures):,} samples it "
            f"{REASONS[beyond.argmax()]}. If it is from another study or platform, or in other units, use ",
            HARMONISE,
            ". Otherwise check its feature names and normalisation, or leave it out.",
        )
