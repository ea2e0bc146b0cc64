"""Gene set enrichment analysis with gseapy's port of fgsea."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from gseapy.gse import fgsea_rs

from .query import Query
from .tail import tail_pvalue
from .terms import tested_terms

PERMUTATIONS = 1000
# Below this, too few permutations reach the score for their count to be a p-value.
RESOLVED = 0.02
# gseapy keeps a running sum over all genes for every set; this bounds the memory that it takes.
BLOCK_VALUES = 20_000_000

logger = logging.getLogger("omidient")


def gsea(query: Query, dimension: str, random_state: int) -> pd.DataFrame:
    """gseapy gives scores, NES and permutation p-values; the small ones are then resolved in `tail`."""
    genes, scores = query.ranked(dimension)
    terms, members, _ = query.sets(dimension)
    # Terms often hold the same measured genes; they are worked out once, and get the same p-value.
    by_term = [members.indices[start:end] for start, end in pairwise(members.indptr)]
    codes, _ = pd.factorize(np.array([ranks.tobytes() for ranks in by_term], dtype=object))
    sets = [by_term[first] for first in np.unique(codes, return_index=True)[1]]
    es, nes, pvalues = _permute(scores, sets, random_state).T

    n, names, weights = len(genes), np.array(genes, dtype=object), np.abs(scores)
    from_bottom = weights[::-1].copy()
    rng = np.random.default_rng(random_state)
    rows = []
    for row, ranks in enumerate(sets):
        up = es[row] > 0
        core, depth = _leading_edge(weights, ranks, up)
        if pvalues[row] < RESOLVED:
            pvalues[row] = tail_pvalue(weights if up else from_bottom, len(ranks), abs(es[row]), depth, rng)
        tags, share = len(core) / len(ranks), depth / n
        edge = f"tags={tags:.0%}, list={share:.0%}, signal={tags * (1 - share) * n / (n - len(ranks)):.0%}"
        rows.append((len(ranks), es[row], nes[row], depth, edge, "/".join(names[core])))
    table = pd.DataFrame(
        rows, columns=["setSize", "enrichmentScore", "NES", "rank", "leading_edge", "core_enrichment"]
    )

    tested = np.isfinite(pvalues[codes])
    if left_out := np.count_nonzero(~tested):
        logger.info(
            "%s: left out %d sets, as random sets hardly ever score with their sign.", dimension, left_out
        )
    return table.take(codes[tested]).assign(**tested_terms(query, terms[tested], pvalues[codes[tested]]))


def _leading_edge(weights: np.ndarray, ranks: np.ndarray, up: bool) -> tuple[np.ndarray, int]:
    """The ranks of a set's core genes, and how far from its end of the list the running sum peaks."""
    steps = weights[ranks] / max(weights[ranks].sum(), np.finfo(float).tiny)
    levels = steps.cumsum() - (ranks - np.arange(len(ranks))) / (len(weights) - len(ranks))
    if up:
        core = ranks[: levels.argmax() + 1]
        return core, core[-1] + 1
    # As in clusterProfiler: the trough lies before a gene's step, but the core starts at the lowest gene.
    return ranks[levels.argmin() :], len(weights) - ranks[(levels - steps).argmin()] + 1


def _permute(scores: np.ndarray, sets: list[np.ndarray], seed: int) -> np.ndarray:
    """ES, NES and p-value of each set of ranks."""
    # Ranks serve as names, so gseapy's own spelling rules never touch the user's ids.
    labels = np.arange(len(scores)).astype(str).astype(object)
    results = np.full((len(sets), 3), np.nan)
    # Permutations cost by the largest set of a block.
    rows = np.argsort([len(ranks) for ranks in sets], kind="stable")
    step = max(1, BLOCK_VALUES // len(scores))
    for start in range(0, len(rows), step):
        block = {str(row): labels[sets[row]].tolist() for row in rows[start : start + step]}
        # With the smallest multilevel sample, gseapy keeps its permutation p-values and skips the tails.
        with _stderr_muted():
            run = fgsea_rs(
                labels.tolist(),
                scores.tolist(),
                block,
                min_size=1,
                max_size=len(scores),
                sample_size=3,
                nperm=PERMUTATIONS,
                eps=1e-3,
                threads=1,
                seed=seed,
            )
        for result in run.summaries:
            results[int(result.term)] = result.es, result.nes, result.pval
    return results


@contextmanager
def _stderr_muted() -> Iterator[None]:
    """gseapy's compiled code prints its own count of the sets that `gsea` reports as left out."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
