"""What a model may keep of its patients, so that its file describes the cohort and none of them."""

from typing import NamedTuple

import numpy as np

# Nothing that is kept rests on fewer patients.
FEWEST_PATIENTS = 5
# The most of a patient's own noise that the axes may hold. The average patient has a third at most.
MAX_LEVERAGE = 0.7


def most_axes(n_samples: int) -> int:
    """Further axes would describe single patients."""
    return max(1, n_samples // 3)


def judging_axes(n_samples: int) -> int:
    """Those of `most_axes` by which a model judges new patients."""
    return min(20, max(1, n_samples // 10))


def own_axes(n_samples: int) -> int:
    """What that leaves for a method whose own axes cannot serve to judge."""
    return max(1, most_axes(n_samples) - judging_axes(n_samples))


class Ends(NamedTuple):
    """For each column: the means of its five least and five greatest values, NaN if it has fewer."""

    low: np.ndarray
    high: np.ndarray
    # Whether all but a few patients have one value, as with a rare mutation. Both ends are then that value.
    rare: np.ndarray


def ends_of(values: np.ndarray) -> Ends:
    """What stands in for the range of each column, whose true ends are single patients' values.

    >>> ends_of(np.array([[0, 1, 2, 3, 4, 5, 6, 7, 8, 99], [0, 0, 0, 0, 0, 0, 0, 0, 1, 1]], float).T)
    Ends(low=array([2., 0.]), high=array([25.,  0.]), rare=array([False,  True]))
    """
    ordered = np.array(values.T, order="C")
    ordered.sort(axis=1)
    gapped, count = np.isnan(ordered[:, -1]), np.full((len(ordered), 1), len(values))
    count[gapped, 0] = (ordered[gapped] == ordered[gapped]).sum(axis=1)

    def at(places: np.ndarray) -> np.ndarray:
        return np.take_along_axis(ordered, places.clip(0, len(values) - 1), axis=1)

    steps = np.arange(FEWEST_PATIENTS)[None]
    least, greatest, median = at(steps), at(count - 1 - steps), at(count // 2)
    # If fewer than five differ from the median, they are all among the five at either end.
    differing = (least < median).sum(axis=1) + (greatest > median).sum(axis=1)
    rare = differing < np.minimum(FEWEST_PATIENTS, count[:, 0] - 1)
    low, high = (
        np.where(rare, median[:, 0], side.mean(axis=1, dtype=float).astype(values.dtype))
        for side in (least, greatest)
    )
    unmeasured = count[:, 0] < FEWEST_PATIENTS
    # The two means close in on each other in under ten patients, so there they reach at least one SD.
    if (few := (count[:, 0] < 2 * FEWEST_PATIENTS) & ~unmeasured & ~rare).any():
        mean, sd = np.nanmean(ordered[few], axis=1), np.nanstd(ordered[few], axis=1)
        low[few], high[few] = np.minimum(low[few], mean - sd), np.maximum(high[few], mean + sd)
    low[unmeasured] = high[unmeasured] = np.nan
    return Ends(low, high, rare | unmeasured)
