"""Enrichment: what R hands to clusterProfiler, and the default engine for an R without it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ... import enrichment
from ...analyses.enrichment.downloads import DOWNLOADS, url_variable
from ...analyses.enrichment.verb import run_engine
from ...genes.ids import to_symbol
from ...wording import InputError, Option
from .cohorts import Lists, to_mudata
from .wire import Reference


def gene_sets(
    source: Any, r_database: Callable[[str], str], refresh: bool = False, settings: Lists | None = None
) -> Reference:
    """`settings` are R's environment variables, of which Python does not see those set after it started."""
    if isinstance(source, str) and source in DOWNLOADS:
        url, folder = (
            (settings or {}).get(name) or None for name in (url_variable(source), "OMIDIENT_CACHE_DIR")
        )
        return Reference(enrichment.download(source, refresh=refresh, url=url, cache_dir=folder))
    if refresh:
        raise InputError(Option("refresh"), " applies only to gene sets that are downloaded.")
    if isinstance(source, dict):
        source = {term: np.atleast_1d(genes) for term, genes in source.items()}
    return Reference(enrichment.load_gene_sets(source, r_database=r_database))


def prepare(cohort: Lists, omic: str, collection: enrichment.GeneSets, targets: Lists) -> Lists:
    query = enrichment.prepare(to_mudata(cohort), omic, collection, **targets)
    symbols = [to_symbol(gene) or name for name, gene in zip(query.genes, query.entrez, strict=True)]
    genes = pd.DataFrame({"name": query.genes, "symbol": symbols})
    return {"query": Reference(query), "dimensions": query.dimensions, "genes": genes}


def sets(query: enrichment.Query) -> Lists:
    return {"TERM2GENE": query.term2gene, "TERM2NAME": query.term2name}


def ranked(query: enrichment.Query, dimension: str) -> Lists:
    genes, scores = query.ranked(dimension)
    return {"genes": genes, "scores": scores}


def top(query: enrichment.Query, dimension: str, direction: str, n_top: int | None) -> Lists:
    return {"genes": query.top(dimension, direction, n_top), "universe": query.universe(dimension)}


def tidy(query: enrichment.Query, method: str, tables: list[Any], max_padj: float) -> Lists:
    return _with_attributes(enrichment.tidy(query, method, tables, max_padj))


def without_cluster_profiler(query: enrichment.Query, options: Lists) -> Lists:
    return _with_attributes(run_engine(query, **options))


def _with_attributes(table: pd.DataFrame) -> Lists:
    return {"table": table, "about": table.attrs}
