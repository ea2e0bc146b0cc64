"""What may be said of one subtype. These are the package's only bounds for the stability of a subtype."""

import numpy as np

# For a cluster's mean Jaccard index under resampling (Hennig, 2007).
DISSOLVES, HOLDS = 0.6, 0.75
DISTINCT, INDISTINCT, UNSTABLE, TOO_SMALL = "distinct", "indistinct", "unstable", "too small"


def fewest_members(n_samples: int) -> int:
    """A smaller group is a handful of outliers.

    >>> [fewest_members(n) for n in (15, 24, 2000)]
    [3, 4, 6]
    """
    return min(max(n_samples // 6, 3), 6)


def verdicts(sizes: np.ndarray, stability: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Each subtype's verdict, from its members, its Jaccard index and whether a gap surrounds it.

    >>> verdicts(np.array([50, 50, 50, 4]), np.array([0.9, 0.9, 0.5, 1]), np.array([1, 0, 0, 1]) > 0).tolist()
    ['distinct', 'indistinct', 'unstable', 'too small']
    """
    reasons = [sizes < fewest_members(sizes.sum()), stability < DISSOLVES, apart & (stability >= HOLDS)]
    return np.select(reasons, [TOO_SMALL, UNSTABLE, DISTINCT], INDISTINCT)
