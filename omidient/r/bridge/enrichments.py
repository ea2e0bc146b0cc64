"""Enrichment: what R hands to clusterProfiler, and the default engine for an R without it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import omidient as om

from ... import enrichment
from .cohorts import Lists, to_mudata
from .wire import Reference


def kegg(refresh: bool, url: str, cache_dir: str) -> Reference:
    return Reference(enrichment.kegg(refresh=refresh, url=url or None, cache_dir=cache_dir or None))


def gene_sets(source: Any, r_database: Callable[[str], str]) -> Reference:
    if isinstance(source, dict):
        source = {term: np.atleast_1d(genes) for term, genes in source.items()}
    return Reference(enrichment.load_gene_sets(source, r_database=r_database))


def prepare(cohort: Lists, omic: str, sets: enrichment.GeneSets, targets: Lists) -> Lists:
    query = enrichment.prepare(to_mudata(cohort), omic, sets, **targets)
    parts = ("dimensions", "term2gene", "term2name")
    return {"query": Reference(query), **{part: getattr(query, part) for part in parts}}


def ranked(query: enrichment.Query, dimension: str) -> Lists:
    genes, scores = query.ranked(dimension)
    return {"genes": genes, "scores": scores}


def top(query: enrichment.Query, dimension: str, direction: str, n_top: int | None) -> Lists:
    return {"genes": query.top(dimension, direction, n_top), "universe": query.universe(dimension)}


def tidy(query: enrichment.Query, method: str, tables: list[Any], max_padj: float) -> Lists:
    return _with_attributes(enrichment.tidy(query, method, tables, max_padj))


def without_cluster_profiler(
    cohort: Lists, omic: str, sets: enrichment.GeneSets, targets: Lists, options: Lists
) -> Lists:
    table = om.tl.enrich(to_mudata(cohort), omic, gene_sets=sets, progress=False, **targets, **options)
    return _with_attributes(table)


def _with_attributes(table: pd.DataFrame) -> Lists:
    return {"table": table, "about": table.attrs}
