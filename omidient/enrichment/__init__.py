"""Enrichment without R: gene sets, ranked lists and the result layout that every engine shares."""

from .gene_sets import GeneSets
from .kegg_download import kegg
from .query import Query, prepare
from .sources import GeneSetSource, load_gene_sets
from .tables import tidy

__all__ = ["GeneSetSource", "GeneSets", "Query", "kegg", "load_gene_sets", "prepare", "tidy"]
