"""What `gene_sets=` may be."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ...genes.ids import DATA
from . import bioconductor
from .downloads import DOWNLOADS, download
from .files import from_table, read_gene_sets
from .gene_sets import GeneSets

GeneSetSource = str | os.PathLike[str] | pd.DataFrame | Mapping[str, Iterable[object]] | GeneSets

# "go_brca" is the name under which 0.2.0 bundled a part of "go".
GO = {"go": "bp", "go_brca": "bp", "go_mf": "mf", "go_cc": "cc"}
CHOICES = (
    f"{', '.join(map(repr, ['go', 'go_mf', 'go_cc', 'kegg_2011', *DOWNLOADS]))}, the path of a GMT file or "
    "term-gene table, such a table itself, or named gene lists"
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
        case str() if source in DOWNLOADS:
            return download(source)
        case "kegg_2011":
            return bioconductor.kegg_2011(r_database)
        case str() if source in GO:
            return _go(GO[source])
        case str() | os.PathLike():
            if not (path := Path(source).expanduser()).is_file():
                raise FileNotFoundError(f"There is no file {str(source)!r}. Gene sets are {CHOICES}.")
            return read_gene_sets(path)
    raise TypeError(f"Gene sets are {CHOICES}; not a {type(source).__name__}.")


def _go(ontology: str) -> GeneSets:
    with np.load(DATA / f"go_{ontology}.npz") as stored:
        terms, titles, genes = (
            stored[part].astype(str).astype(object) for part in ("terms", "titles", "genes")
        )
        # The steps from each member to the next compress well. They wrap around, as unsigned numbers do.
        members = stored["steps"].cumsum(dtype=np.uint16)
        coded = {"term": (np.arange(len(terms)).repeat(stored["sizes"]), terms), "gene": (members, genes)}
        pairs = pd.DataFrame({name: pd.Categorical.from_codes(*column) for name, column in coded.items()})
        return GeneSets(pairs, dict(zip(terms, titles, strict=True)), str(stored["source"]))
