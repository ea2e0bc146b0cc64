"""Enrichment without R: gene sets, ranked lists and the result layout that every engine shares."""

from .analyses.enrichment.downloads import download, kegg
from .analyses.enrichment.gene_sets import GeneSets
from .analyses.enrichment.preparing import prepare
from .analyses.enrichment.query import Query
from .analyses.enrichment.sources import GeneSetSource, load_gene_sets
from .analyses.enrichment.terms import tidy

__all__ = ["GeneSetSource", "GeneSets", "Query", "download", "kegg", "load_gene_sets", "prepare", "tidy"]
