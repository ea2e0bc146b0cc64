"""Numbers that are no measurements: codes for "not measured", and the rows of assays that failed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ..wording import InputError, Option
from .arrays import Cohort, Omic
from .messages import quoted
from .recognition import LARGEST_LOGARITHM, mostly_whole, transform_behind
from .scales import Scale

# An omic's codes; None to recognise them; False to take every number for a measurement.
Codes = float | Sequence[float] | Literal[False] | None
MissingOption = Codes | Mapping[str, Codes]

GLIMPSE_VALUES, GLIMPSE_ROWS = 200_000, (20, 200)
NINES = re.compile(r"-?99+(\.9+)?|-9")
# Logarithms of intensities lie above this. Copy number and methylation, whose zeros are real, lie below.
LEAST_LEVEL = 4.5
# A code lies so many standard deviations below a feature's values, and turns up in this share of features.
FAR_BELOW, SPREAD = 5, 0.02
MOST_CODED = 0.85
# Against the usual sample, a failed one detects this share of features: in bulk, and in single cells.
FEW_DETECTED, FEW_IN_A_CELL = 0.25, 0.02
# Or it has this share of the reads, and detects fewer for it or counts only a background.
SHALLOW, FEWER_DETECTED = 0.01, 0.8


@dataclass(frozen=True)
class Blanks:
    """How to find an omic's blanks, a sample at a time. The default finds none."""

    codes: Sequence[float] = ()
    # New data may have codes that training had not. They lie beyond these bounds.
    plausible: Sequence[float] = ()
    # An assay failed if at most this share of its values rise above its least; or the next, with a low mean.
    least_detected: float = -1.0
    fewer_detected: float = 0.0
    least_mean: float = 0.0

    @classmethod
    def learn(cls, omic: Omic, samples: pd.Index, given: Codes = None) -> Self:
        if given is False or not omic.present.any():
            return cls()
        rows = np.flatnonzero(omic.present)
        rows = rows[samples[rows].argsort()]
        n_rows = np.clip(GLIMPSE_VALUES // omic.shape[1], *GLIMPSE_ROWS)
        raw = omic.take(rows[:: -(-len(rows) // n_rows)]).panel(GLIMPSE_VALUES // n_rows)
        detected, means = _detection(raw)
        raw = raw[detected > 0] if (detected > 0).any() else raw
        if given is not None:
            codes = np.ravel(given).astype(float).tolist()
        else:
            codes = [] if _is_sparse(omic) else _codes(raw, omic.extremes)
        values = np.where(np.isin(raw, np.array(codes, raw.dtype)), np.nan, raw)
        if not (seen := values[~np.isnan(values)]).size or not (detected > 0).any():
            return cls(codes)
        limits = _limits(values, np.median(detected[detected > 0]), np.median(means), coded=bool(codes))
        return cls(codes, _plausible(seen) if given is None else (), *limits)

    @property
    def finds_any(self) -> bool:
        return bool(len(self.codes) or self._finds_failures or len(self.plausible))

    @property
    def _finds_failures(self) -> bool:
        return self.least_detected >= 0 or self.least_mean > 0

    def apply(self, omic: Omic, *, new: bool = False) -> Omic:
        """The omic with NaN for its codes, and absent where its assay failed."""
        codes, failed = list(self.codes), np.zeros(len(omic.rows), bool)
        if new and len(self.plausible) and not _is_sparse(omic):
            (lowest, highest), (low, high) = omic.extremes, self.plausible
            strays = [v for v in (lowest, highest) if _is_nines(v)] + [0.0] * bool(lowest <= 0)
            codes += [float(v) for v in strays if not low <= v <= high and v not in codes]
        if not omic.present.any() or not (codes or self._finds_failures):
            return omic
        columns = omic.columns[omic.columns >= 0]
        for positions, part in omic.stored_rows():
            part = part if len(columns) == part.shape[1] else part[:, columns]
            detected, means = _detection(part)
            if (shallow := (means < self.least_mean) & (self.least_mean > 0)).any():
                # Logarithms of a sound assay are low too, and are refused later as other units.
                whole = ~(_dense(part[shallow]) % 1 > 0).any(axis=1)
                shallow[shallow] = whole | (detected[shallow] < self.fewer_detected)
            failed[positions] = (detected <= self.least_detected) | shallow
            if codes:
                blank = np.isin(dense := _dense(part), np.array(codes, omic.dtype)) | np.isnan(dense)
                failed[positions] |= blank.all(axis=1)
        return omic.with_blanks(codes, failed & omic.present)


def checked_missing(missing: Any) -> MissingOption:
    """The option as plain values."""
    if isinstance(missing, Mapping):
        return {name: _checked_codes(codes) for name, codes in missing.items() if codes is not None}
    return _checked_codes(missing)


def learn_blanks(cohort: Cohort, missing: MissingOption, omics: Sequence[str]) -> dict[str, Blanks]:
    """The blanks of each omic of `cohort`. `missing` may name any of `omics`."""
    given = checked_missing(missing)
    by_omic = given if isinstance(given, Mapping) else dict.fromkeys(omics, given)
    if unknown := [name for name in by_omic if name not in omics]:
        raise InputError(
            Option("missing"), f" names {quoted(unknown)}, but the omics are {quoted(omics, 20)}."
        )
    return {
        name: Blanks.learn(omic, cohort.samples, by_omic.get(name)) for name, omic in cohort.omics.items()
    }


def without_blanks(cohort: Cohort, blanks: Mapping[str, Blanks]) -> Cohort:
    return replace(cohort, omics={name: blanks[name].apply(omic) for name, omic in cohort.omics.items()})


def describe_blanks(cohort: Cohort) -> dict[str, str]:
    """A sentence for each omic that has any."""
    notes = {}
    for name, omic in cohort.omics.items():
        said = []
        if omic.codes and (count := omic.n_coded):
            said.append(f"{count:,} values of {spelt(omic.codes)} stand for 'not measured', and are missing")
        if len(who := cohort.samples[omic.has_failed & ~omic.present]):
            said.append(
                f"the assay failed in {len(who):,} of the samples ({quoted(who)}), which lack this omic"
            )
        if said:
            notes[name] = f"In {name!r}, {'; '.join(said)}."
    return notes


def blanks_table(cohort: Cohort) -> pd.DataFrame:
    """By omic: its codes, how many values they made missing, and in how many samples its assay failed."""
    rows = [(spelt(omic.codes), omic.n_coded, omic.has_failed.sum()) for omic in cohort.omics.values()]
    return pd.DataFrame(rows, list(cohort.omics), ["missing_codes", "n_coded", "n_failed"])


def failed_table(cohort: Cohort) -> pd.DataFrame:
    rows = [
        (sample, name) for name, omic in cohort.omics.items() for sample in cohort.samples[omic.has_failed]
    ]
    return pd.DataFrame(sorted(rows), columns=["sample", "omic"])


def spelt(codes: Sequence[float]) -> str:
    return ", ".join(np.format_float_positional(np.float32(code), trim="-") for code in codes)


def _checked_codes(codes: Any) -> Codes:
    if codes is None or (isinstance(codes, bool | np.bool_) and not codes):
        return None if codes is None else False
    values = np.ravel(np.array(codes, object)).tolist()
    if not all(isinstance(v, Real) and not isinstance(v, bool) and np.isfinite(float(v)) for v in values):
        raise InputError(
            Option("missing"), f" must be the numbers that stand for 'not measured', not {codes!r}."
        )
    return [float(v) for v in values] or False


def _codes(values: np.ndarray, extremes: tuple[float, float]) -> list[float]:
    """Codes are peeled off the ends: -999 may hide a 0."""
    codes: list[float] = []
    for end, extreme in ((np.fmax, extremes[1]), (np.fmin, extremes[0])):
        while _is_code(float(extreme), values):
            codes.append(float(extreme))
            values = np.where(values == extreme, np.nan, values)
            extreme = end.reduce(values, axis=None)
    return sorted(codes)


def _is_code(value: float, values: np.ndarray) -> bool:
    coded = values == value
    if not (others := values[~coded & ~np.isnan(values)]).size:
        return False
    repeated = coded.any(axis=0).sum() >= max(3, SPREAD * values.shape[1])
    if value > others.max() or _is_nines(value):
        low, high = np.quantile(others, [0.001, 0.999])
        apart = max(low - value, value - high) > high - low or value < 0 <= others.min()
        # Among whole numbers, a high one that repeats may be an amplification.
        far = repeated and value.is_integer() and value > high + 5 * (high - low) and (others % 1).any()
        return bool(apart and (_is_nines(value) or far))
    if value < 0 and value.is_integer():
        # -1 among copy-number calls is a loss.
        if others.min() >= 0 and (len(np.unique(others[:5000])) >= 20 or np.median(others) >= 2):
            # It is also log2(0 + 0.5).
            return transform_behind(values) is None
        if repeated and others.min() - value > np.ptp(others) > 0:
            return value <= -9
    if others.min() <= max(value, 0) or coded.mean() > MOST_CODED or np.median(others) < LEAST_LEVEL:
        return False
    if not (repeated or (value == 0 and others.min() >= LEAST_LEVEL)):
        return False
    if value == 0 and _is_counted_from_zero(values, others):
        return False
    # A true floor, such as no reads, is where a feature's other values lead up to.
    if others.max() > 2 * LARGEST_LOGARITHM:
        values, value = np.log1p(values.clip(0)), np.log1p(max(value, 0))
    rest = pd.DataFrame(np.where(coded, np.nan, values))
    depths = ((rest.mean() - value) / rest.std().where(rest.count() >= 5)).to_numpy()
    depths = depths[np.nonzero(coded)[1]]
    return bool(np.sum(depths > FAR_BELOW) > np.sum(depths <= FAR_BELOW))


def _is_counted_from_zero(values: np.ndarray, positive: np.ndarray) -> bool:
    """Whether these are copies, reads or reads per million, logged or not, so that zeros are real."""
    logged = positive.max() <= 2 * LARGEST_LOGARITHM
    if positive.min() <= (1 if logged else 2) or (mostly_whole(positive) and positive.min() < 100):
        return True
    totals = np.nansum(np.exp2(values, dtype=float) - 1 if logged else values, axis=1, dtype=float)
    return bool(np.mean(np.abs(totals / 1e6 - 1) < 0.01) > 0.9) or transform_behind(values) is not None


def _plausible(seen: np.ndarray) -> list[float]:
    low, high, median = float(seen.min()), float(seen.max()), np.median(seen)
    span = high - low
    intensities = low >= (LEAST_LEVEL if high < 2 * LARGEST_LOGARITHM else 20)
    # Rounded outwards, since the ends are single patients' values.
    below, above = np.exp2(np.ceil(np.log2(np.maximum([span - low, high + span], 1))))
    return [1.0 if intensities else 0.0 if low >= 0 and median > 0 else -float(below), float(above)]


def _limits(values: np.ndarray, detected: float, mean: float, *, coded: bool) -> tuple[float, ...]:
    """The last fields of `Blanks`, from the usual sample. They are rounded, so that they tell of no one."""
    seen, scale, width = values[~np.isnan(values)], Scale.learn(values), values.shape[1]
    (levels, counts), (lower, upper) = np.unique(seen, return_counts=True), np.quantile(seen, [0.1, 0.9])
    neutral = counts.max() > 0.05 * seen.size and np.mean(seen < levels[counts.argmax()]) > 0.02
    if not scale.has_depth and (len(levels) < 20 or neutral or detected < 0.3):
        # A tumour may well have no mutation, and no change of copy number. But it has some copies.
        return (-1.0, 0.0, SHALLOW) if levels[0] >= 0 and lower >= 1 else ()
    if detected * width < 6:
        return ()
    amounts = scale.logarithmic or coded or (lower >= 0 and upper > LEAST_LEVEL)
    if not amounts or detected * width < 20:
        return (0.0,)
    if detected < 0.5 and not coded:
        return (round(FEW_IN_A_CELL * detected, 4),)
    least_mean = float(f"{SHALLOW * mean:.1g}") if scale.kind in ("counts", "log") else 0.0
    return (
        round(FEW_DETECTED * detected, 2),
        round(FEWER_DETECTED * detected, 2) * (least_mean > 0),
        least_mean,
    )


def _detection(part: Any) -> tuple[np.ndarray, np.ndarray]:
    """Of each row's measured values: the share above the least, and their mean. NaN if they are too few."""
    if sparse.issparse(part):
        if not np.isnan(part.data).any() and not (part.data < 0).any() and part.nnz < np.prod(part.shape) / 2:
            return tuple(np.ravel(own.sum(axis=1)) / part.shape[1] for own in (part > 0, part))
        part = part.toarray()
    sums, counts = part.sum(axis=1, dtype=float), np.full(len(part), part.shape[1])
    if (gapped := np.isnan(sums)).any():
        sums[gapped], counts[gapped] = np.nansum(part[gapped], axis=1), (~np.isnan(part[gapped])).sum(axis=1)
    above = np.count_nonzero(part > np.fmin.reduce(part, axis=1, keepdims=True), axis=1)
    enough = np.where(counts >= 6, counts, np.nan)
    return above / enough, sums / enough


def _dense(part: Any) -> np.ndarray:
    return part.toarray() if sparse.issparse(part) else part


def _is_sparse(omic: Omic) -> bool:
    return sparse.issparse(omic.matrix) or hasattr(omic.matrix, "format")


def _is_nines(value: float) -> bool:
    return bool(np.isfinite(value) and NINES.fullmatch(spelt([value])))
