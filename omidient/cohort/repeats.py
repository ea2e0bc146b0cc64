"""Samples that plainly repeat: a few that are far more like one another than like any other."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Cohort, Omic, blocks
from .scales import Scale

FEWEST_SAMPLES, MOST_SAMPLES = 16, 10_000
PANEL, MAX_SCORE = 400, 3
# Narrower omics count for less, and a pair that shares less of the omics is drawn towards no likeness.
WIDE, LEAST_SHARED = 100, 0.6
# A group larger than this share of the cohort, within these bounds, may be a subtype and is no subject.
GROUP_SHARE, LARGEST_GROUP = 1 / 16, (4, 20)
# So many groups, of at most so many samples on average, are patients sooner than kinds of tumour.
MANY_GROUPS, FEW_EACH = 15, 6
NEARLY_ALL = 0.9
# The drop in correlation from a group to the next sample: as it is, and as a share of what is left to 1.
SHARP, CLEAR, FAINT, SLIGHT = (0.25, 0.4), (0.15, 0.25), (0.1, 0.2), (0.06, 0.06)
# The shares of samples in sharp, or in clear groups, that tell repeats from the odd pair of like tumours.
SHARP_SHARE, CLEAR_SHARE, FEWEST_GROUPS = 0.08, 0.4, 4
# The squared distance within a group, against that of other samples from their nearest.
NEARER = 0.7


@dataclass(frozen=True)
class Likeness:
    """Each sample's nearest others, by the mean over omics of the correlation of their z-scores."""

    # Samples x neighbours, the nearest first.
    nearest: np.ndarray
    correlation: np.ndarray
    # The mean square of each sample's z-scores.
    spread: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort) -> Self | None:
        """None if the cohort is too small or too large to tell, or has nothing but mutation calls."""
        if not FEWEST_SAMPLES <= (n := len(cohort.samples)) <= MOST_SAMPLES:
            return None
        parts = [z for _, omic in sorted(cohort.omics.items()) if (z := _profiles(omic)) is not None]
        if not parts:
            return None
        weights = np.sqrt([min(1, part.shape[1] / WIDE) for part in parts], dtype=np.float32)
        lengths = np.column_stack([np.linalg.norm(part, axis=1) for part in parts])
        has, factors = (lengths > 0) * weights, weights / (lengths + 1e-9)
        profiles = np.hstack([part * own[:, None] for part, own in zip(parts, factors.T, strict=True)])
        spread = (lengths**2 / [part.shape[1] for part in parts] * has).sum(axis=1) / (has.sum(axis=1) + 1e-9)
        width, found = int(np.clip(max(GROUP_SHARE * n, min(n / FEW_EACH, FEW_EACH)), *LARGEST_GROUP)), []
        for rows in blocks(n, n):
            shared = np.maximum(has[rows] @ has.T, LEAST_SHARED * np.square(weights).sum())
            alike = profiles[rows] @ profiles.T / shared
            alike[np.arange(len(alike)), np.arange(n)[rows]] = -1
            nearest = np.argpartition(-alike, width, axis=1)[:, :width]
            nearest = np.take_along_axis(nearest, np.argsort(-np.take_along_axis(alike, nearest, 1)), 1)
            found.append((nearest, np.take_along_axis(alike, nearest, 1)))
        nearest, correlation = map(np.concatenate, zip(*found, strict=True))
        return cls(nearest, correlation, spread)

    def links(self, drop: tuple[float, float]) -> sparse.csr_array:
        """The pairs in which each lies before the other's steepest drop in correlation, if so steep."""
        steps, rows = -np.diff(self.correlation), np.arange(len(self.nearest))
        last = steps.argmax(axis=1)
        steep = steps[rows, last] > np.maximum(drop[0], drop[1] * (1 - self.correlation[rows, last + 1]))
        own, rank = np.nonzero(steep[:, None] & (np.arange(self.nearest.shape[1]) <= last[:, None]))
        chosen = sparse.csr_array(
            (self.correlation[own, rank], (own, self.nearest[own, rank])), (len(rows),) * 2
        )
        return sparse.csr_array(chosen * (chosen.T != 0))

    def groups(self) -> np.ndarray | None:
        """A number for each sample's group, if repeats are a feature of the cohort and no accident."""
        if not (self._are_common(SHARP, SHARP_SHARE) or self._are_common(CLEAR, CLEAR_SHARE)):
            return None
        # Where most samples repeat, a doubtful pair is likelier to be one subject than two.
        links = self.links(FAINT)
        if np.mean(links.sum(axis=1) != 0) > 0.5:
            links = links + (self.links((0, 0)) > 0.6 * np.median(links.data))
        return connected_components(links, directed=False)[1]

    def faint_groups(self) -> np.ndarray | None:
        """Like `groups`, for a likeness that only counts because nearly every sample has it."""
        groups = connected_components(self.links(SLIGHT), directed=False)[1]
        return groups if is_a_design(groups) else None

    def _are_common(self, drop: tuple[float, float], share: float) -> bool:
        groups = connected_components(self.links(drop), directed=False)[1]
        distance = self.spread * (1 - self.correlation[:, 0])
        grouped = is_shared(groups)
        if grouped.mean() < share or len(np.unique(groups[grouped])) < FEWEST_GROUPS:
            return False
        # Rare subtypes stand apart too, but their members are no nearer than those of a common one.
        rivals = distance[self.links(FAINT).sum(axis=1) == 0]
        return len(rivals) < len(groups) / 2 or np.median(distance[grouped]) < NEARER * np.median(rivals)


def is_shared(groups: np.ndarray) -> np.ndarray:
    """Which samples have another in their group."""
    return np.bincount(groups)[groups] > 1


def are_many_and_small(groups: np.ndarray, many: int) -> bool:
    sizes = np.bincount(groups)
    return bool((sizes > 1).sum() >= many and sizes[sizes > 1].mean() <= FEW_EACH)


def is_a_design(groups: np.ndarray) -> bool:
    """Whether nearly every sample is in one of many small groups, as it seldom is unless planned."""
    return bool(np.mean(is_shared(groups)) >= NEARLY_ALL) and are_many_and_small(groups, MANY_GROUPS)


def repeated_pairs(cohort: Cohort) -> pd.DataFrame:
    """Each `sample` with a `partner` that is far more like it than any other, and their `correlation`."""
    likeness = Likeness.of(cohort)
    links = sparse.coo_array(likeness.links(SHARP) if likeness else (1, 1))
    pairs = {"sample": cohort.samples[links.row], "partner": cohort.samples[links.col]}
    return pd.DataFrame(pairs | {"correlation": links.data})


def _profiles(omic: Omic) -> np.ndarray | None:
    """Z-scores of evenly spaced features; 0 where the omic is absent."""
    if omic.present.sum() < FEWEST_SAMPLES:
        return None
    values = omic.take(omic.present).panel(PANEL)
    if (scale := Scale.learn(values)).kind == "binary":
        return None
    scaled = scale.apply(values)
    seen = ~np.isnan(scaled)
    counts, z = np.maximum(seen.sum(axis=0), 1), np.where(seen, scaled, 0)
    z = (z - z.sum(axis=0, dtype=float) / counts) * seen
    z = (z / (np.sqrt(np.square(z).sum(axis=0) / counts) + 1e-9)).clip(-MAX_SCORE, MAX_SCORE)
    z -= z.mean(axis=0)
    profiles = np.zeros((len(omic.present), z.shape[1]), np.float32)
    profiles[omic.present] = z
    return profiles
