"""Everything that an enrichment engine needs, worked out once for all engines and both languages."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ...results.inputs import Input
from ...wording import Argument, InputError

DIRECTIONS = ("up", "down")


@dataclass(frozen=True)
class Query:
    """Genes scored against each dimension, and gene sets spelled in the omic's own feature names."""

    dimensions: list[str]
    kinds: list[str]
    # Sorted by name, which is what breaks ties.
    genes: np.ndarray
    # Empty for a feature that is no human gene.
    entrez: np.ndarray
    # For each dimension, what `order` returns. A gene without a correlation is not in it.
    orders: list[tuple[np.ndarray, np.ndarray]]
    terms: np.ndarray
    titles: np.ndarray
    # terms x genes
    membership: sparse.csc_array
    # dimensions x terms: p-values across samples, negative where the set is lowered. None if not calibrated.
    across: np.ndarray | None
    min_size: int
    max_size: int
    source: str
    mapped: float
    annotated: float
    inputs: list[Input]

    @property
    def summary(self) -> str:
        return (
            f"Gene sets: {self.source}. {self.mapped:.1%} of the features map to a gene, and "
            f"{self.annotated:.1%} are in a set."
        )

    @cached_property
    def term2gene(self) -> pd.DataFrame:
        terms, genes = self.membership.nonzero()
        return pd.DataFrame({"term": self.terms[terms], "gene": self.genes[genes]})

    @property
    def term2name(self) -> pd.DataFrame:
        return pd.DataFrame({"term": self.terms, "name": self.titles})

    def across_samples(self, dimension: str, terms: np.ndarray, up: np.ndarray) -> np.ndarray:
        """P-values of the terms' scores in the samples: 1 if they go the other way, NaN if not calibrated."""
        if self.across is None:
            return np.full(len(terms), np.nan)
        signed = self.across[self.dimensions.index(dimension), terms]
        return np.where(np.signbit(signed) == up, 1, np.abs(signed))

    def order(self, dimension: str) -> tuple[np.ndarray, np.ndarray]:
        """Positions in `genes`, from the most positive correlation down, and the correlations."""
        return self.orders[self.dimensions.index(dimension)]

    def ranked(self, dimension: str) -> tuple[list[str], np.ndarray]:
        order, scores = self.order(dimension)
        return self.genes[order].tolist(), scores

    def universe(self, dimension: str) -> list[str]:
        return self.ranked(dimension)[0]

    def top(self, dimension: str, direction: str, n_top: int | None = None) -> list[str]:
        """The genes that correlate most in `direction`: by default a tenth of all, and 300 at most."""
        genes, scores = self.ranked(dimension)
        if n_top is None:
            n_top = min(300, max(1, len(genes) // 10))
        elif not 1 <= n_top < len(genes):
            raise InputError(
                Argument("n_top", n_top), f" must be positive and below the {len(genes):,} ranked genes."
            )
        if direction == "down":
            genes, scores = genes[::-1], -scores[::-1]
        return genes[: min(int(n_top), int((scores > 0).sum()))]

    def sets(self, dimension: str) -> tuple[np.ndarray, sparse.csr_array, int]:
        """The terms of testable size, the ranks of their genes, and how many ranked genes are in any set."""
        ranks = self.membership[:, self.order(dimension)[0]]
        n_annotated = int(np.count_nonzero(np.diff(ranks.indptr)))
        by_term = ranks.tocsr()
        terms = np.flatnonzero(self._testable(np.diff(by_term.indptr), ranks.shape[1]))
        return terms, by_term[terms], n_annotated

    def n_testable(self, dimension: str) -> int:
        order = self.order(dimension)[0]
        sizes = self.membership @ np.bincount(order, minlength=len(self.genes))
        return int(self._testable(sizes, len(order)).sum())

    def _testable(self, sizes: np.ndarray, n_genes: int) -> np.ndarray:
        return (sizes >= self.min_size) & (sizes <= min(self.max_size, n_genes - 1))
