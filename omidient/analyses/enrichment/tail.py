"""Small GSEA p-values by importance sampling.

Random gene sets are drawn so that about half of them reach the observed score, and each is then weighted by
how much likelier that made it. The cost does not grow as the p-value shrinks, as multilevel splitting's does.

The ranking is cut into bins. For each place where the running sum might peak, a tilt gives every bin the
inclusion probability that reaches the score there with the least departure from uniform. Sets come from a
mixture of those tilts. Any tilt gives an unbiased estimate; a good one gives a precise one.
"""

import math

import numpy as np
from numba import njit

DRAWS = 300
# Uniform sets are drawn this many at a time, until half as many have had a positive score.
SAME_SIGN_DRAWS = 100

compiled = njit(cache=True, nogil=True, error_model="numpy")


def tail_pvalue(weights: np.ndarray, size: int, score: float, peak: int, rng: np.random.Generator) -> float:
    """Among random sets of `size` with a positive enrichment score, the share that reach `score`.

    `weights` are the absolute ranking scores, in order. The observed set peaked after `peak` genes.
    """
    n = len(weights)
    edges = np.unique(
        np.r_[np.linspace(0, n, 21), n ** np.linspace(0.2, 0.9, 14), peak].round().astype(np.int64)
    )
    widths = np.diff(edges)
    means = np.add.reduceat(weights, edges[:-1]) / widths / weights.mean()
    tilts, divergences = _tilts(edges, means, size, score)
    # Flattened, since a place of peaking that is drawn too seldom costs more than one drawn too often.
    shares = np.exp(0.7 * (divergences.min() - divergences))
    draws = np.round(DRAWS * shares / shares.sum()).astype(np.int64)
    tilts, draws = tilts[draws > 0], draws[draws > 0]

    counts, scores, log_norms = zip(
        *(
            _sample(weights, edges, tilt, size, number, rng)
            for tilt, number in zip(tilts, draws, strict=True)
        ),
        strict=True,
    )
    reached = np.concatenate(counts)[np.concatenate(scores) >= score - 1e-12]
    log_tilted = reached @ np.log(tilts).T + (widths - reached) @ np.log1p(-tilts).T - log_norms
    log_uniform = math.lgamma(size + 1) + math.lgamma(n - size + 1) - math.lgamma(n + 1)
    # Should no draw reach the score, the large-deviation estimate stands in.
    log_tail = -divergences.min()
    if len(reached):
        log_tail = np.logaddexp.reduce(log_uniform - np.logaddexp.reduce(log_tilted + np.log(draws), axis=1))

    uniform, positive, drawn = np.full(len(widths), size / n), 0, 0
    while positive < SAME_SIGN_DRAWS // 2 and drawn < 50 * SAME_SIGN_DRAWS:
        positive += int((_sample(weights, edges, uniform, size, SAME_SIGN_DRAWS, rng)[1] > 0).sum())
        drawn += SAME_SIGN_DRAWS
    return min(1.0, max(math.exp(log_tail) * drawn / max(positive, 1), np.finfo(float).tiny))


@compiled
def _tilts(edges: np.ndarray, means: np.ndarray, size: int, score: float) -> tuple[np.ndarray, np.ndarray]:
    """For a peak at the end of each bin: inclusion probabilities, and their divergence from uniform."""
    bins, n = len(means), edges[-1]
    tilts, divergences = np.full((bins, bins), 0.5), np.full(bins, np.inf)
    odds = np.empty(bins)
    for last in range(bins):
        # Past here, the genes outside the set have cost more than the set can gain.
        if (edges[last + 1] - size) / (n - size) > 1 - score + 1e-9:
            break
        tilt, hits, total = tilts[last], 0.0, float(size)
        low, high, shortfall = math.log(0.01), math.log(300.0), 0.0
        for _ in range(11):
            strength = math.exp((low + high) / 2)
            needed = min(1.0, score + (edges[last + 1] - hits) / (n - size))
            for b in range(bins):
                gain = means[b] * (1 - needed) + total / (n - size) if b <= last else -means[b] * needed
                odds[b] = math.exp(min(max(strength * gain, -40.0), 40.0))
            _include(edges, odds, size, tilt)
            hits, total, early = 0.0, 1e-300, 0.0
            for b in range(bins):
                expected = tilt[b] * (edges[b + 1] - edges[b])
                total += expected * means[b]
                if b <= last:
                    hits, early = hits + expected, total
            shortfall = score - early / total + (edges[last + 1] - hits) / (n - size)
            if shortfall > 1e-4:
                low = math.log(strength)
            else:
                high = math.log(strength)
        # Where even the strongest tilt falls short, the sum cannot peak.
        divergences[last] = 1e4 if shortfall > 0.02 else 0.0
        for b in range(bins):
            p, width = tilt[b], edges[b + 1] - edges[b]
            divergences[last] += width * (
                p * math.log(p * n / size) + (1 - p) * math.log((1 - p) * n / (n - size))
            )
    return tilts, divergences


@compiled
def _include(edges: np.ndarray, odds: np.ndarray, size: int, tilt: np.ndarray) -> None:
    """Fill `tilt` with probabilities in the ratio of `odds` that include `size` genes on average."""
    factor = 0.0
    # Newton's method, which from 0 rises steadily to the root of a concave function.
    for _ in range(100):
        expected, slope = 0.0, 0.0
        for b in range(len(odds)):
            out, width = 1 / (1 + factor * odds[b]), edges[b + 1] - edges[b]
            tilt[b] = min(max(1 - out, 1e-12), 1 - 1e-9)
            expected += width * (1 - out)
            slope += width * odds[b] * out * out
        if expected > size - 0.02:
            return
        factor += (size - expected) / slope


@compiled
def _sample(
    weights: np.ndarray, edges: np.ndarray, tilt: np.ndarray, size: int, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Draw sets of exactly `size` from a tilt: their counts by bin, their scores, and log P(that size)."""
    bins = len(tilt)
    # chances[b, c]: that bin b gives c genes. rest[b, r]: that the bins from b on give r genes together.
    chances, rest = np.zeros((bins, size + 1)), np.zeros((bins + 1, size + 1))
    least, most = np.empty(bins, np.int64), np.empty(bins, np.int64)
    rest[bins, 0] = 1
    for b in range(bins - 1, -1, -1):
        p, width = tilt[b], edges[b + 1] - edges[b]
        reach = 6 * math.sqrt(width * p * (1 - p)) + 5
        least[b], most[b] = max(0, int(width * p - reach)), min(width, size, int(width * p + reach))
        c = least[b]
        ways = math.lgamma(width + 1) - math.lgamma(c + 1) - math.lgamma(width - c + 1)
        chance = math.exp(ways + c * math.log(p) + (width - c) * math.log1p(-p))
        for c in range(least[b], most[b] + 1):
            chances[b, c] = chance
            chance *= (width - c) / (c + 1) * p / (1 - p)
        for r in range(size + 1):
            if rest[b + 1, r] > 1e-12:
                for c in range(least[b], min(most[b], size - r) + 1):
                    rest[b, r + c] += chances[b, c] * rest[b + 1, r]
            else:
                rest[b + 1, r] = 0

    counts, scores, ranks = np.zeros((draws, bins)), np.empty(draws), np.empty(size, np.int64)
    for draw in range(draws):
        filled = 0
        for b in range(bins):
            left, count = size - filled, 0
            u = rng.random() * rest[b, left]
            for c in range(least[b], min(most[b], left) + 1):
                mass = chances[b, c] * rest[b + 1, left - c]
                if mass > 0:
                    count = c
                    u -= mass
                    if u < 0:
                        break
            # Each new gene is one of those still free in the bin, and is inserted in order.
            for taken in range(count):
                rank = edges[b] + int(rng.random() * (edges[b + 1] - edges[b] - taken)) + taken
                place = filled + taken
                while place > filled and ranks[place - 1] >= rank:
                    ranks[place] = ranks[place - 1]
                    place, rank = place - 1, rank - 1
                ranks[place] = rank
            counts[draw, b] = count
            filled += count
        scores[draw] = enrichment_score(weights, ranks)
    return counts, scores, math.log(rest[0, size])


@compiled
def enrichment_score(weights: np.ndarray, ranks: np.ndarray) -> float:
    """The extreme of GSEA's running sum for a set at increasing `ranks`."""
    total = 1e-300
    for rank in ranks:
        total += weights[rank]
    gain, loss = 1 / total, 1 / (len(weights) - len(ranks))
    gathered, top, bottom = 0.0, 0.0, 0.0
    for hit in range(len(ranks)):
        lost = (ranks[hit] - hit) * loss
        bottom = min(bottom, gathered - lost)
        gathered += weights[ranks[hit]] * gain
        top = max(top, gathered - lost)
    return top if top > -bottom else bottom
