"""Over-representation of gene sets among a dimension's top genes, by the hypergeometric test."""

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from .query import Query


def ora(query: Query, dimension: str, direction: str, n_top: int | None) -> dict:
    """As in clusterProfiler, genes that are in no set do not count, and a term needs one top gene."""
    top = np.array(query.top(dimension, direction, n_top), dtype=object)
    order, _ = query.order(dimension)
    ranks = np.arange(len(top)) if direction == "up" else len(order) - 1 - np.arange(len(top))
    terms, members, n_annotated = query.sets(dimension)
    n_drawn = np.count_nonzero(np.diff(query.membership.indptr)[order[ranks]])
    hits = members[:, ranks].sorted_indices()
    counts = np.diff(hits.indptr)
    tested = np.flatnonzero(counts)
    counts, sizes = counts[tested], np.diff(members.indptr)[tested]
    # Many terms share a count and a size, and scipy's tail is slow.
    codes, distinct = pd.factorize(counts * (len(order) + 1) + sizes)
    count, size = np.divmod(distinct, len(order) + 1)
    pvalues = hypergeom.sf(count - 1, n_annotated, size, n_drawn)[codes]
    genes = top[hits.indices].tolist()
    return {
        "ID": query.terms[terms[tested]],
        "pvalue": pvalues,
        "GeneRatio": [f"{count}/{n_drawn}" for count in counts],
        "BgRatio": [f"{size}/{n_annotated}" for size in sizes],
        "geneID": ["/".join(genes[hits.indptr[row] : hits.indptr[row + 1]]) for row in tested],
        "Count": counts,
    }
