from itertools import combinations
from math import comb

import numpy as np
import pytest

from omidient.analyses.enrichment.tail import tail_pvalue


def positive_scores(weights, members):
    hit = np.zeros((len(members), len(weights)), bool)
    np.put_along_axis(hit, members, True, axis=1)
    gains = hit * weights
    walks = (gains / gains.sum(axis=1, keepdims=True) - ~hit / (len(weights) - members.shape[1])).cumsum(
        axis=1
    )
    return np.sort(walks.max(axis=1)[walks.max(axis=1) > -walks.min(axis=1)])


def estimates(weights, size, score, peak):
    rng = np.random.default_rng(0)
    return np.array([tail_pvalue(weights, size, score, peak, rng) for _ in range(30)])


def ranked_weights(n, shift):
    return np.abs(np.sort(np.random.default_rng(0).standard_t(5, n) + shift)[::-1])


@pytest.mark.parametrize("shift", [-0.5, 0, 1])
def test_agrees_with_counting_every_possible_set(shift):
    weights = ranked_weights(30, shift)
    null = positive_scores(weights, np.array(list(combinations(range(30), 5))))
    for score in null[[-500, -20, -1]]:
        exact = np.mean(null >= score - 1e-12)
        found = estimates(weights, 5, score, peak=5)
        assert found.mean() == pytest.approx(exact, rel=0.15)
        assert np.log2(found / exact).std() < 0.5


def test_agrees_with_plain_permutations_for_a_large_set():
    weights = ranked_weights(300, 0)
    null = positive_scores(weights, np.random.default_rng(1).random((30_000, 300)).argsort(axis=1)[:, :80])
    assert estimates(weights, 80, null[-200], peak=60).mean() == pytest.approx(200 / len(null), rel=0.2)


def test_reaches_the_single_best_set():
    # With equal weights only the top 20 genes score 1, and half of all sets score above 0.
    assert estimates(np.ones(200), 20, 1.0, peak=20).mean() == pytest.approx(
        2 / comb(200, 20), rel=0.2, abs=0
    )
