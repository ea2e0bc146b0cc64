"""The one table layout of all engines, with clusterProfiler's column names."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...stats.pvalues import FDR, adjusted, positive
from ...wording import Argument, InputError
from .gsea import leading_edges
from .query import Query

_TERM = {"ID": str, "Description": str}
_TEST = {"pvalue": float, "p.adjust": float, "qvalue": float}
COLUMNS: dict[str, dict[str, type]] = {
    "gsea": _TERM
    | {"setSize": int, "enrichmentScore": float, "NES": float}
    | _TEST
    | {"rank": int, "leading_edge": str, "core_enrichment": str},
    "ora": _TERM | {"GeneRatio": str, "BgRatio": str} | _TEST | {"geneID": str, "Count": int},
}


# Last in a calibrated table, and the mark of one.
ACROSS_SAMPLES = "pvalue_samples"


def tidy(
    query: Query,
    method: str,
    tables: Iterable[tuple[str, str, pd.DataFrame | Mapping[str, Any]]],
    max_padj: float = 1.0,
) -> pd.DataFrame:
    """Stack an engine's (dimension, direction, columns) into one table, best terms first within each."""
    if not 0 < max_padj <= 1:
        raise InputError(Argument("max_padj", max_padj), " must be above 0 and at most 1.")
    layout = {"dimension": str, "kind": str, "direction": str} | COLUMNS[method]
    layout |= {} if query.across is None else {ACROSS_SAMPLES: float}
    parts, best, known = [], 1.0, pd.Index(query.terms)
    for dimension, direction, columns in tables:
        if not np.size(columns.get("ID", ())):
            continue
        part = {name: np.atleast_1d(columns[name]) for name in COLUMNS[method] if name in columns}
        terms = known.get_indexer(pd.Index(part["ID"]))
        up = np.full(len(terms), direction == "up") if direction else part["enrichmentScore"] > 0
        part |= _tests(query, dimension, terms, up, part["pvalue"])
        part |= {"Description": query.titles[terms], "direction": np.where(up, "up", "down")}
        best = min(best, part["p.adjust"].min())
        kept = np.lexsort((terms, part["pvalue"]))
        kept = kept[part["p.adjust"][kept] <= max_padj]
        part = {name: column[kept] for name, column in part.items()}
        if method == "gsea":
            # clusterProfiler 4.10 misplaces the leading edge of some lowered sets.
            part |= leading_edges(query, dimension, terms[kept], up[kept])
        kind = query.kinds[query.dimensions.index(dimension)]
        parts.append(pd.DataFrame({**part, "dimension": dimension, "kind": kind}))
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(layout))
    table = table[list(layout)].astype(layout)
    table.attrs = {"gene_sets": query.source, "mapped": query.mapped, "annotated": query.annotated}
    if best > (cutoff := max_padj if max_padj < 1 else FDR):
        warnings.warn(
            f"No term is significant: the smallest p.adjust is {best:.2g}, above {cutoff}. {query.summary}",
            stacklevel=2,
        )
    return table


def _tests(query: Query, dimension: str, terms: np.ndarray, up: np.ndarray, of_genes: np.ndarray) -> dict:
    """The larger of each term's two p-values, which is valid if either is, and its false discovery rate."""
    across = query.across_samples(dimension, terms, up)
    pvalues = positive(np.fmax(of_genes, across))
    # Over-representation lists only the sets with a top gene, but the others had their chance too.
    n_unlisted = 0 if query.across is None else max(query.n_testable(dimension) - len(terms), 0)
    tested = np.r_[pvalues, np.ones(n_unlisted)]
    rates = adjusted(tested)[: len(terms)]
    # Storey's share of true nulls, at the threshold that clusterProfiler uses; with none, it has no q-value.
    nulls = min(1, np.mean(tested >= 0.05) / 0.95) or np.nan
    return {"pvalue": pvalues, "p.adjust": rates, "qvalue": nulls * rates, ACROSS_SAMPLES: positive(across)}
