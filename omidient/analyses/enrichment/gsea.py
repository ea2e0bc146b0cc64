"""Gene set enrichment analysis (Subramanian et al. 2005), with fgsea's null and normalisation."""

import logging
from itertools import pairwise

import numpy as np
import pandas as pd

from .query import Query
from .tail import compiled, enrichment_score, tail_pvalue

PERMUTATIONS = 1000
# Below this, too few permutations reach the score for their count to be a p-value.
RESOLVED = 0.02
# Fewer random sets of a score's sign cannot normalise it.
MIN_SAME_SIGN = 10

logger = logging.getLogger("omidient")


def gsea(query: Query, dimension: str, random_state: int) -> dict:
    """Each set's score, and its NES and p-value among random sets of its size whose score has its sign."""
    weights = np.abs(query.order(dimension)[1])
    terms, members, _ = query.sets(dimension)
    if not len(terms):
        return {}
    # Terms often hold the same measured genes; they are worked out once, and get the same p-value.
    by_term = [members.indices[start:end].astype(np.int64) for start, end in pairwise(members.indptr)]
    codes, _ = pd.factorize(np.array([ranks.tobytes() for ranks in by_term], dtype=object))
    firsts = np.unique(codes, return_index=True)[1]
    es = np.array([enrichment_score(weights, by_term[first]) for first in firsts])
    sizes, of_size = np.unique(np.diff(members.indptr)[firsts], return_inverse=True)

    rng = np.random.default_rng(random_state)
    # sets x permutations, positive where a random set has the sign of the real one
    null = _null_scores(weights, sizes, PERMUTATIONS, rng)[of_size] * np.where(es > 0, 1, -1)[:, None]
    n_same_sign = (null > 0).sum(axis=1)
    nes = es * n_same_sign / np.maximum(null.clip(0).sum(axis=1), 1e-300)
    pvalues = ((null >= np.abs(es)[:, None] - 1e-12).sum(axis=1) + 1) / (n_same_sign + 1)

    # Where the test across samples gives the larger p-value anyway, this one need not be resolved.
    floor = query.across_samples(dimension, terms[firsts], es > 0)
    from_bottom = weights[::-1].copy()
    for row in np.flatnonzero(np.fmax(pvalues, floor) < RESOLVED):
        ranks, up = by_term[firsts[row]], es[row] > 0
        depth = _leading_edge(weights, ranks, up)[1]
        pvalues[row] = tail_pvalue(weights if up else from_bottom, len(ranks), abs(es[row]), depth, rng)

    tested = n_same_sign[codes] >= MIN_SAME_SIGN
    if left_out := np.count_nonzero(~tested):
        logger.info(
            "%s: left out %d sets, as random sets hardly ever score with their sign.", dimension, left_out
        )
    found = {"setSize": sizes[of_size], "enrichmentScore": es, "NES": nes, "pvalue": pvalues}
    return {"ID": query.terms[terms[tested]]} | {name: own[codes[tested]] for name, own in found.items()}


def leading_edges(query: Query, dimension: str, terms: np.ndarray, up: np.ndarray) -> dict:
    """The columns that say which genes make each term's score."""
    order, scores = query.order(dimension)
    n, names, weights = len(order), query.genes[order], np.abs(scores)
    members = query.membership[:, order].tocsr()[terms]
    found: dict = {"rank": [], "leading_edge": [], "core_enrichment": []}
    for (start, end), rising in zip(pairwise(members.indptr), up, strict=True):
        core, depth = _leading_edge(weights, members.indices[start:end], rising)
        tags, share = len(core) / (end - start), depth / n
        signal = tags * (1 - share) * n / (n - end + start)
        found["rank"].append(depth)
        found["leading_edge"].append(f"tags={tags:.0%}, list={share:.0%}, signal={signal:.0%}")
        found["core_enrichment"].append("/".join(names[core]))
    return found


def _leading_edge(weights: np.ndarray, ranks: np.ndarray, up: bool) -> tuple[np.ndarray, int]:
    """The ranks of a set's core genes, and how far from its end of the list the running sum peaks."""
    steps = weights[ranks] / max(weights[ranks].sum(), 1e-300)
    levels = steps.cumsum() - (ranks - np.arange(len(ranks))) / (len(weights) - len(ranks))
    if up:
        core = ranks[: levels.argmax() + 1]
        return core, int(core[-1]) + 1
    # The trough lies just before a gene's step.
    core = ranks[(levels - steps).argmin() :]
    return core, len(weights) - int(core[0]) + 1


@compiled
def _null_scores(weights: np.ndarray, sizes: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Scores of random sets (increasing `sizes` x `draws`). In a draw, each set grows into the next."""
    pool, ranks = np.arange(len(weights)), np.empty(sizes[-1], np.int64)
    scores = np.empty((len(sizes), draws))
    for draw in range(draws):
        filled = 0
        for row, size in enumerate(sizes):
            while filled < size:
                pick = filled + int(rng.random() * (len(pool) - filled))
                pool[pick], pool[filled] = pool[filled], pool[pick]
                rank, place = pool[filled], filled
                while place and ranks[place - 1] > rank:
                    ranks[place] = ranks[place - 1]
                    place -= 1
                ranks[place] = rank
                filled += 1
            scores[row, draw] = enrichment_score(weights, ranks[:size])
    return scores
