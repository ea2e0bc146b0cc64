"""A collection of gene sets, whatever it came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ...genes.ids import as_text


@dataclass(frozen=True, repr=False)
class GeneSets:
    """`pairs` has a row for each `term` and `gene`; `source` says where and when they are from."""

    pairs: pd.DataFrame
    names: Mapping[str, str]
    source: str
    # Whether ids are translated as human ones.
    human: bool = True

    @cached_property
    def matrix(self) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
        """The sorted terms, the genes, and which of them go together."""
        rows, terms = pd.factorize(self.pairs["term"], sort=True)
        columns, genes = pd.factorize(self.pairs["gene"])
        together = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)))
        return terms.to_numpy(object), genes.to_numpy(object), together

    @classmethod
    def from_pairs(
        cls,
        terms: list | pd.Series,
        genes: list | pd.Series,
        names: Mapping[str, str],
        source: str,
        human: bool = True,
    ) -> Self:
        pairs = pd.DataFrame({"term": as_text(terms), "gene": as_text(genes)})
        pairs = pairs[(pairs != "").all(axis=1)].drop_duplicates(ignore_index=True)
        if pairs.empty:
            raise ValueError(f"There is no gene set in {source}. Each needs a name and at least one gene.")
        return cls(pairs, names, source, human)

    @classmethod
    def from_mapping(
        cls, sets: Mapping[str, Iterable[object]], names: Mapping[str, str], source: str, human: bool = True
    ) -> Self:
        # R hands over a set of one gene as a scalar.
        lists = {
            term: list(genes) if pd.api.types.is_list_like(genes) else [genes] for term, genes in sets.items()
        }
        terms = [term for term, genes in lists.items() for _ in genes]
        return cls.from_pairs(
            terms, [gene for genes in lists.values() for gene in genes], names, source, human
        )

    def __repr__(self) -> str:
        return f"<{self.pairs['term'].nunique():,} gene sets: {self.source}>"
