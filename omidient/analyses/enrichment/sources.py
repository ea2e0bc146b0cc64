"""What `gene_sets=` may be."""

import json
import lzma
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from . import bioconductor
from .files import from_table, read_gene_sets
from .gene_sets import GeneSets
from .ids import DATA
from .kegg_download import kegg

GeneSetSource = str | os.PathLike[str] | pd.DataFrame | Mapping[str, Iterable[object]] | GeneSets

CHOICES = (
    "'kegg', 'kegg_2011', 'go', 'go_brca', the path of a GMT file or term-gene table, such a table itself, "
    "or named gene lists"
)


def load_gene_sets(source: GeneSetSource, *, r_database: bioconductor.RDatabase) -> GeneSets:
    """Resolve any `gene_sets` that `om.tl.enrich` takes."""
    match source:
        case GeneSets():
            return source
        case pd.DataFrame():
            return from_table(source, "the given table")
        case Mapping():
            return GeneSets.from_mapping(source, {}, "the given lists")
        case "kegg":
            return kegg()
        case "kegg_2011":
            return bioconductor.kegg_2011(r_database)
        case "go":
            return bioconductor.go(r_database)
        case "go_brca":
            return _go_brca()
        case str() | os.PathLike():
            if not (path := Path(source).expanduser()).is_file():
                raise FileNotFoundError(f"There is no file {str(source)!r}. Gene sets are {CHOICES}.")
            return read_gene_sets(path)
    raise TypeError(f"Gene sets are {CHOICES}; not a {type(source).__name__}.")


def _go_brca() -> GeneSets:
    bundle = json.loads(lzma.decompress((DATA / "go_brca.json.xz").read_bytes()))
    sets = GeneSets.from_mapping(bundle["genes"], bundle["names"], bundle["source"])
    return replace(sets, cut_to=frozenset(bundle["cut_to"]))
