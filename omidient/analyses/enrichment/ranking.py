"""Ranking genes by their correlation with learned dimensions, Dirichlet groups and classes of samples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from mudata import MuData
from scipy.stats import rankdata

from ...cohort import as_classes, sample_column
from ...results.latent import read_latent
from ...wording import InputError, Option, Words

# A correlation over fewer samples is too often extreme by chance. Small cohorts need half of theirs.
MIN_SAMPLES = 10
BLOCK_VALUES = 2_000_000
# Fewer genes have no distribution of scores to speak of.
MIN_STRATUM = 50


class Target(NamedTuple):
    """One value for each sample, NaN where it has none, to rank genes against."""

    name: str
    kind: str
    values: np.ndarray


def latent_targets(mdata: MuData, key: str) -> Iterator[Target]:
    latent = read_latent(mdata, key)
    names = latent.dimensions["dimension"]
    for name, values in zip(names, latent.values.T, strict=True):
        yield Target(name, "dimension", values)
    log_ratios = latent.unconstrained()
    for name, columns in zip(latent.group_names, latent.groups, strict=True):
        yield Target(name, "group", _main_axis(log_ratios[:, columns]))


def _main_axis(values: np.ndarray) -> np.ndarray:
    """Scores on the first principal axis, pointing to the component that weighs most on it."""
    seen = values[~np.isnan(values).any(axis=1)]
    if len(seen) < 2:
        return np.full(len(values), np.nan)
    axis = np.linalg.eigh(np.atleast_2d(np.cov(seen.T)))[1][:, -1]
    return values @ axis * np.sign(axis[np.abs(axis).round(9).argmax()])


def label_targets(mdata: MuData, groupby: str) -> Iterator[Target]:
    """Each class against the other labelled samples."""
    column = sample_column(mdata, groupby)
    labels = as_classes(column)
    if not 2 <= len(labels.categories) <= labels.notna().sum() / 2 or (
        column.dtype.kind == "f" and (column.dropna() % 1).any()
    ):
        raise InputError(
            Option("groupby"),
            f" needs two or more classes of samples, but {groupby!r} has {len(labels.categories)} "
            f"different values for {labels.notna().sum()} samples.",
            Words(" To rank genes against a measurement, put it in obsm and name it in use_rep.", "", ""),
        )
    for code, level in enumerate(labels.categories):
        yield Target(f"{groupby}={level}", "label", np.where(labels.isna(), np.nan, labels.codes == code))


def correlate(targets: Sequence[Target], genes: np.ndarray) -> np.ndarray:
    """Pearson correlations (targets x genes) over the samples that have both; NaN where there is none."""
    x, has_x = _standardised(np.column_stack([target.values for target in targets]))
    needed = np.clip(has_x.sum(axis=0)[:, None] // 2, 3, MIN_SAMPLES)
    blocks = []
    for block in np.array_split(genes, 1 + genes.size // BLOCK_VALUES, axis=1):
        y, has_y = _standardised(block)
        n, sum_x, sum_y = has_x.T @ has_y, x.T @ has_y, has_x.T @ y
        with np.errstate(divide="ignore", invalid="ignore"):
            spread_x = np.square(x).T @ has_y - sum_x**2 / n
            spread_y = has_x.T @ np.square(y) - sum_y**2 / n
            r = (x.T @ y - sum_x * sum_y / n) / np.sqrt(spread_x * spread_y)
        blocks.append(np.where((n >= needed) & (spread_x > 1e-9) & (spread_y > 1e-9), r, np.nan))
    return np.hstack(blocks)


def _standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns within [0, 1] and 0 where missing, so that one threshold tells a constant in any unit."""
    seen = ~np.isnan(values)
    shifted = np.where(seen, values.astype(np.float64) - np.fmin.reduce(values, axis=0), 0)
    return shifted / np.maximum(shifted.max(axis=0), np.finfo(float).tiny), seen.astype(np.float64)


def equalised(scores: np.ndarray, n_candidates: np.ndarray) -> np.ndarray:
    """Give genes of few features and genes of many the same distribution of scores, that of all.

    The best of many probes is a better probe, so its gene would otherwise rank nearer to either end.
    """
    seen = np.flatnonzero(np.isfinite(scores))
    if np.count_nonzero(n_candidates[seen] > 1) < MIN_STRATUM:
        return scores
    pooled, result, waiting = np.sort(scores[seen]), scores.copy(), np.ones(len(seen), bool)
    for least in np.unique(n_candidates[seen])[::-1]:
        stratum = waiting & (n_candidates[seen] >= least)
        if stratum.sum() >= MIN_STRATUM:
            places = (rankdata(scores[seen[stratum]].round(10)) - 0.5) * len(seen) / stratum.sum() - 0.5
            result[seen[stratum]] = np.interp(places, np.arange(len(seen)), pooled)
            waiting &= ~stratum
    return result


def rank(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the finite scores, best first, and those scores made strictly decreasing.

    Equal scores keep their order. They are moved apart, so that no engine's own sort reorders them.
    """
    # Rounding makes equal what differs only by the order of summation.
    scores = scores.round(10)
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    ordered = scores[order]
    repeats = np.arange(len(order)) - np.searchsorted(-ordered, -ordered)
    return order, ordered - 1e-15 * np.abs(ordered).max(initial=1) * repeats
