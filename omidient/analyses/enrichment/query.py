"""Everything that an enrichment engine needs, worked out once for all engines and both languages."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from ...cohort import Omic, Scale, align, as_names, quoted
from ...cohort.checks import require_mudata
from ...registry import DEFAULT_METHOD
from ...results import DEFAULT_LATENT, Fit, subtypes_in_use
from ...results.inputs import Input
from ...results.sampling import chosen_rows
from ...wording import Argument, InputError, Message, NotApplicableError, Option, Verb
from . import ranking
from .gene_sets import GeneSets
from .ids import as_text
from .matching import VAR, match

DIRECTIONS = ("up", "down")
# They fix a correlation to within about 0.007.
MOST_SAMPLES = 20_000

logger = logging.getLogger("omidient")


@dataclass(frozen=True)
class Query:
    """Genes scored against each dimension, and gene sets spelled in the omic's own feature names."""

    dimensions: list[str]
    kinds: list[str]
    # Sorted by name, which is what breaks ties.
    genes: np.ndarray
    # For each dimension, what `order` returns. A gene without a correlation is not in it.
    orders: list[tuple[np.ndarray, np.ndarray]]
    term2name: pd.DataFrame
    # terms x genes
    membership: sparse.csc_array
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
        return pd.DataFrame({"term": self.term2name["term"].to_numpy()[terms], "gene": self.genes[genes]})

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
        return genes[: min(int(n_top), (scores > 0).sum())]

    def sets(self, dimension: str) -> tuple[np.ndarray, sparse.csr_array, int]:
        """The terms of testable size, the ranks of their genes, and how many ranked genes are in any set."""
        ranks = self.membership[:, self.order(dimension)[0]]
        n_annotated = int(np.count_nonzero(np.diff(ranks.indptr)))
        by_term = ranks.tocsr()
        sizes = np.diff(by_term.indptr)
        terms = np.flatnonzero((sizes >= self.min_size) & (sizes <= min(self.max_size, ranks.shape[1] - 1)))
        return terms, by_term[terms], n_annotated


def prepare(
    mdata: MuData,
    omic: str,
    gene_sets: GeneSets,
    *,
    use_rep: str | Sequence[str] | None = None,
    groupby: str | None = None,
    dimensions: str | Sequence[str] | None = None,
    gene_column: str | None = None,
    layer: str | None = None,
    scale: str | None = None,
    min_size: int = 10,
    max_size: int = 500,
) -> Query:
    """Rank the genes of `omic` and match them to `gene_sets`. The options are those of `om.tl.enrich`."""
    require_mudata(mdata)
    least, most = Argument("min_size", min_size), Argument("max_size", max_size)
    if not 1 <= min_size <= max_size:
        raise InputError(least, " must be between 1 and ", most, ".")
    read, targets = _targets(mdata, use_rep, groupby, dimensions)
    keys = [what.name for what in read if what.kind == "latent"]
    if layer is None:
        layer, fitted_scale = Fit.behind(mdata, keys[0] if keys else DEFAULT_LATENT).read_as(omic)
        scale = scale or fitted_scale
    measured = align(mdata, omics=[omic], layer=layer or None).omics[omic]
    samples = chosen_rows(mdata.obs_names, measured.present, MOST_SAMPLES, 0, "The ranking of genes")
    if len(samples) < 3:
        raise NotApplicableError(
            f"Only {len(samples)} samples have the omic {omic!r}; a correlation needs three."
        )
    measured = measured.take(samples).loaded()
    fitting = Scale.learn(measured, scale)
    fitting.check(omic, measured, mdata.obs_names[samples])
    depth = fitting.depth(measured)

    def scaled(part: Omic) -> Iterator[np.ndarray]:
        return (fitting.apply(block, depth) for _, block in part.by_columns())

    variance = pd.concat(pd.DataFrame(block, copy=False).var() for block in scaled(measured))
    variance = variance.fillna(0).set_axis(measured.features)
    found = match(omic, _gene_ids(mdata, omic, gene_column), variance, gene_sets)
    names = measured.features.to_numpy(object)
    features = found.features[np.argsort(names[found.features])]
    targets = [target._replace(values=target.values[samples]) for target in targets]
    scores = np.hstack([ranking.correlate(targets, block) for block in scaled(measured.select(features))])
    varies = np.isfinite(scores).any(axis=1)
    flat = quoted(target.name for target, ok in zip(targets, varies, strict=True) if not ok)
    if not varies.any():
        raise NotApplicableError(
            f"No gene can be ranked: over the samples with {omic!r}, it or {flat} is constant."
        )
    if flat:
        logger.info("Left out, being constant over the samples with %r: %s.", omic, flat)
    targets = [target for target, ok in zip(targets, varies, strict=True) if ok]

    rows, terms = pd.factorize(found.pairs["term"], sort=True)
    members = sparse.csc_array(
        (np.ones(len(rows), bool), (rows, found.pairs["feature"])), (len(terms), len(names))
    )
    query = Query(
        dimensions=[target.name for target in targets],
        kinds=[target.kind for target in targets],
        genes=names[features],
        orders=[ranking.rank(row) for row in scores[varies]],
        term2name=pd.DataFrame(
            {"term": terms, "name": [gene_sets.names.get(term) or term for term in terms]}
        ),
        membership=members[:, features],
        min_size=int(min_size),
        max_size=int(max_size),
        source=gene_sets.source,
        mapped=found.mapped,
        annotated=found.annotated,
        inputs=[Input("omic", omic, layer or ""), *read],
    )
    if not any(len(query.sets(name)[0]) for name in query.dimensions):
        sizes = np.bincount(rows)
        raise NotApplicableError(
            "No gene set has between ",
            least,
            " and ",
            most,
            f" of the ranked genes of {omic!r}; they have {sizes.min()} to {sizes.max()} of them. ",
            query.summary,
        )
    logger.info("%s", query.summary)
    return query


def _targets(
    mdata: MuData,
    use_rep: str | Sequence[str] | None,
    groupby: str | None,
    dimensions: str | Sequence[str] | None,
) -> tuple[list[Input], list[ranking.Target]]:
    keys = as_names(use_rep)
    if not keys and groupby is None:
        if not (keys := Fit.behind(mdata, DEFAULT_LATENT).latents):
            remedy = Message(
                " first, or name a latent in ", Option("use_rep"), " or a column in ", Option("groupby")
            )
            raise InputError("There is nothing to enrich yet. Run ", Verb(DEFAULT_METHOD), remedy, ".")
        groupby = subtypes_in_use(mdata, DEFAULT_LATENT)
    targets = [target for key in keys for target in ranking.latent_targets(mdata, key)]
    if groupby is not None:
        targets += ranking.label_targets(mdata, subtypes_in_use(mdata, "", groupby) or groupby)
    read = [*(Input("latent", key) for key in keys), *(Input("column", name) for name in as_names(groupby))]
    names = pd.Index([target.name for target in targets])
    if names.has_duplicates:
        raise ValueError(
            f"Several dimensions are named {quoted(names[names.duplicated()])}. Enrich one array at a time."
        )
    if dimensions is None:
        return read, targets
    wanted = pd.Index(as_names(dimensions)).unique()
    if len(unknown := wanted.difference(names)) or wanted.empty:
        raise ValueError(
            f"No dimension {quoted(unknown) or 'is named'}. The dimensions are {quoted(names, most=10)}."
        )
    return read, [targets[position] for position in names.get_indexer(wanted)]


def _gene_ids(mdata: MuData, omic: str, gene_column: str | None) -> pd.Series:
    var = mdata.mod[omic].var
    if gene_column is not None and gene_column not in var:
        raise InputError(
            f"Omic {omic!r} has no column {gene_column!r} in ",
            VAR,
            f". Its columns are: {quoted(var.columns, most=20) or 'none'}.",
        )
    return as_text(var.index if gene_column is None else var[gene_column])
