"""A collection of gene sets, whatever it came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from .ids import as_text


@dataclass(frozen=True, repr=False)
class GeneSets:
    """`pairs` has a row for each `term` and `gene`; `source` says where and when they are from."""

    pairs: pd.DataFrame
    names: Mapping[str, str]
    source: str
    # For a collection that was cut down: the only Entrez ids of which it tells the truth.
    cut_to: frozenset[str] | None = None

    @classmethod
    def from_pairs(
        cls, terms: list | pd.Series, genes: list | pd.Series, names: Mapping[str, str], source: str
    ) -> Self:
        pairs = pd.DataFrame({"term": as_text(terms), "gene": as_text(genes)})
        pairs = pairs[(pairs != "").all(axis=1)].drop_duplicates(ignore_index=True)
        if pairs.empty:
            raise ValueError(f"There is no gene set in {source}. Each needs a name and at least one gene.")
        return cls(pairs, names, source)

    @classmethod
    def from_mapping(
        cls, sets: Mapping[str, Iterable[object]], names: Mapping[str, str], source: str
    ) -> Self:
        # R hands over a set of one gene as a scalar.
        lists = {
            term: list(genes) if pd.api.types.is_list_like(genes) else [genes] for term, genes in sets.items()
        }
        terms = [term for term, genes in lists.items() for _ in genes]
        return cls.from_pairs(terms, [gene for genes in lists.values() for gene in genes], names, source)

    def __repr__(self) -> str:
        return f"<{self.pairs['term'].nunique():,} gene sets: {self.source}>"
