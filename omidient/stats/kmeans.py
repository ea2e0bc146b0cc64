"""k-means on many resamples and from many starts at once.

Choosing k takes thousands of small runs. One at a time, as scikit-learn makes them, they cost many fits.
Arrays are indexed by set of samples, then start, then centre.
"""

import numpy as np
from scipy.special import entr

MAX_STEPS = 100
# A squared step of a centre, as a share of the samples' variance.
TOLERANCE = 1e-4
N_MERGES = 4


def k_means(points: np.ndarray, k: int, n_starts: int, rng: np.random.Generator) -> np.ndarray:
    """The cluster of each point, in the run with the lowest inertia."""
    sets = _centred(points[None])
    (centres,), (shares,) = _lloyd(sets, _kmeans_plusplus(sets, k, n_starts, rng))
    return nearest(sets[0], centres[(shares * np.square(centres)).sum(axis=(1, 2)).argmax()])


def partitions(
    sets: np.ndarray, sizes: range, n_starts: int, least: float, rng: np.random.Generator
) -> dict[int, np.ndarray]:
    """For each k of `sizes`, the centres of the likeliest run on each set (sets x samples x columns).

    A run that spends a centre on fewer than `least` samples is only a last resort.
    """
    origin, sets = sets.mean(axis=1, keepdims=True), _centred(sets)
    found: dict[int, np.ndarray] = {}
    for k in [sizes.stop, *reversed(sizes)]:
        starts = _kmeans_plusplus(sets, k, n_starts, rng)
        if k + 1 in found:
            # A rare class that random starts pass over is often caught by the finer partition.
            starts = np.concatenate([starts, _without_a_close_centre(found[k + 1])], axis=1)
        centres, shares = _lloyd(sets, starts)
        wasted = (shares * sets.shape[1] < least - 0.5).sum(axis=(2, 3))
        # Centres that coincide share their samples, which hides that one of them has none.
        twins = (centres[:, :, None] == centres[:, :, :, None]).all(axis=4).sum(axis=(2, 3))
        best = np.lexsort([-_likelihood(sets, centres, shares), wasted, twins])[:, 0]
        found[k] = centres[np.arange(len(sets)), best]
    return {k: found[k] + origin for k in sizes}


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The number of each point's nearest centre, for each set of centres if there are several."""
    return excess_distances(points, centres).argmin(axis=-1)


def excess_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Squared distances (points x centres), less each point's own squared length."""
    return np.square(centres).sum(axis=-1)[..., None, :] - 2 * points @ centres.mT


def _centred(sets: np.ndarray) -> np.ndarray:
    return (sets - sets.mean(axis=1, keepdims=True)).astype(np.float32)


def _distances(sets: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """`excess_distances` in one product for each set, and with samples last, which is far quicker here."""
    distances = -2 * centres.reshape(len(sets), -1, sets.shape[2]) @ sets.mT
    distances = distances.reshape(*centres.shape[:3], -1)
    distances += np.square(centres).sum(axis=3, keepdims=True)
    return distances


def _kmeans_plusplus(sets: np.ndarray, k: int, n_starts: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: each next centre is the best of a few samples drawn far from the earlier ones."""
    which, start = np.indices((len(sets), n_starts), sparse=True)
    lengths = np.square(sets).sum(axis=2)[:, None, None]
    closest_dist_sq = np.full((len(sets), n_starts, 1, sets.shape[1]), 4 * lengths.max())
    centres = []
    for n_trials in [1] + [2 + int(np.log(k))] * (k - 1):
        cumulative = closest_dist_sq.cumsum(axis=3)
        drawn = rng.random((len(sets), n_starts, n_trials, 1), np.float32) * cumulative[..., -1:]
        trials = sets[which[..., None], (cumulative >= drawn).argmax(axis=3)]
        trial_dist_sq = (_distances(sets, trials) + lengths).clip(0, closest_dist_sq)
        best = trial_dist_sq.sum(axis=3).argmin(axis=2)
        centres.append(trials[which, start, best])
        closest_dist_sq = trial_dist_sq[which, start, best, None]
    return np.stack(centres, axis=2)


def _without_a_close_centre(centres: np.ndarray) -> np.ndarray:
    """Starts that each lack one of the centres that lie closest to another."""
    room = np.sort(np.square(centres[:, None] - centres[:, :, None]).sum(axis=3), axis=2)[..., 1]
    dropped = room.argsort(axis=1, kind="stable")[:, :N_MERGES, None]
    kept = np.arange(centres.shape[1] - 1)
    return centres[np.arange(len(centres))[:, None, None], kept + (kept >= dropped)]


def _lloyd(sets: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lloyd's steps to rest. Return the centres and the share of the samples that each holds."""
    shares, moving = np.zeros((*centres.shape[:3], 1)), np.arange(len(sets))
    slight = TOLERANCE * np.square(sets).sum(axis=2).mean()
    for _ in range(MAX_STEPS):
        points, before = sets[moving], centres[moving]
        members = _distances(points, before)
        np.equal(members, members.min(axis=2, keepdims=True), out=members, casting="unsafe")
        sizes = members.sum(axis=3, keepdims=True)
        if (sizes.sum(axis=2) > sets.shape[1]).any():
            # A sample that is equally near to several centres is shared among them.
            members /= members.sum(axis=2, keepdims=True)
            sizes = members.sum(axis=3, keepdims=True)
        sums = (members.reshape(len(moving), -1, sets.shape[1]) @ points).reshape(before.shape)
        centres[moving] = np.divide(sums, sizes, out=before.copy(), where=sizes > 0)
        shares[moving] = sizes / sets.shape[1]
        moving = moving[np.square(centres[moving] - before).sum(axis=3).max(axis=(1, 2)) > slight]
        if not len(moving):
            break
    return centres, shares


def _likelihood(sets: np.ndarray, centres: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each run's log likelihood as Gaussian classes of unequal sizes and one, shrunken, covariance.

    With the shares p_c, the covariance T of all samples and B = sum_c p_c m_c m_c' of the centres m_c, it is
    sum_c p_c log p_c - log det(T + ridge - B) / 2, up to a constant. `between` is sets x runs x k x columns.
    Inertia would rather halve a large, long class than give a small one a centre of its own.
    """
    total = (sets.mT @ sets).astype(float) / sets.shape[1]
    variance, between = np.trace(total, axis1=1, axis2=2), centres * np.sqrt(shares)
    # The variance of a dimension within the classes of the tightest run: the same ridge for all runs.
    inertia = variance - np.square(between).sum(axis=(2, 3)).max(axis=1)
    ridge = np.maximum(inertia / sets.shape[2], TOLERANCE * variance + np.finfo(np.float32).tiny)
    precision = np.linalg.inv(total + ridge[:, None, None] * np.eye(sets.shape[2]))
    within = np.eye(centres.shape[2]) - between @ precision[:, None] @ between.mT
    # With few samples for their width any partition fits well, and sizes alone would pick lopsided ones.
    trust = min(1, sets.shape[1] / sets.shape[2] / 2)
    return -np.linalg.slogdet(within)[1] / 2 - trust * entr(shares).sum(axis=(2, 3))
