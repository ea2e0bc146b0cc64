"""Enrichment without R: gene sets, ranked lists and the result layout that every engine shares."""

from .analyses.enrichment.gene_sets import GeneSets
from .analyses.enrichment.kegg_download import kegg
from .analyses.enrichment.query import Query, prepare
from .analyses.enrichment.sources import GeneSetSource, load_gene_sets
from .analyses.enrichment.terms import tidy

__all__ = ["GeneSetSource", "GeneSets", "Query", "kegg", "load_gene_sets", "prepare", "tidy"]
