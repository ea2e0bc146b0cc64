"""The one table layout of all engines, with clusterProfiler's column names."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from ...stats.pvalues import FDR
from ...wording import Argument, InputError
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


def tested_terms(query: Query, terms: np.ndarray, pvalues: np.ndarray) -> dict[str, np.ndarray]:
    """The columns that name the terms and correct for testing all of them."""
    adjusted = false_discovery_control(pvalues)
    # Storey's share of true nulls, at the threshold that clusterProfiler uses; with none, it has no q-value.
    nulls = min(1, np.count_nonzero(pvalues >= 0.05) / (0.95 * max(len(pvalues), 1))) or np.nan
    ids, names = query.term2name.to_numpy()[terms].T
    return {
        "ID": ids,
        "Description": names,
        "pvalue": pvalues,
        "p.adjust": adjusted,
        "qvalue": nulls * adjusted,
    }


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
    parts, best = [], 1.0
    for dimension, direction, columns in tables:
        if not np.size(columns.get("ID", ())):
            continue
        part = pd.DataFrame({name: np.atleast_1d(columns[name]) for name in COLUMNS[method]})
        best = min(best, part["p.adjust"].min())
        part = part[part["p.adjust"] <= max_padj].sort_values(["pvalue", "ID"])
        sign = direction or np.where(part["enrichmentScore"] > 0, "up", "down")
        kind = query.kinds[query.dimensions.index(dimension)]
        parts.append(part.assign(dimension=dimension, kind=kind, direction=sign))
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(layout))
    table = table[list(layout)].astype(layout)
    # A tail beyond double precision is still not impossible.
    table[list(_TEST)] = table[list(_TEST)].clip(lower=np.finfo(float).tiny)
    table.attrs = {"gene_sets": query.source, "mapped": query.mapped, "annotated": query.annotated}
    if best > (cutoff := max_padj if max_padj < 1 else FDR):
        warnings.warn(
            f"No term is significant: the smallest p.adjust is {best:.2g}, above {cutoff}. {query.summary}",
            stacklevel=2,
        )
    return table
