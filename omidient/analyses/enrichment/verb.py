"""Gene set enrichment of learned dimensions and of classes of samples."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import pandas as pd
from mudata import MuData

from ...cohort import as_names
from ...jobs import run_jobs
from ...models.progress import tracking
from ...r.session import sqlite_path
from ...results import DEFAULT_LATENT, Draft, Fit, subtypes_in_use
from ...results.latent import describe, read_latent
from ...stats.pvalues import FDR
from ...wording import NotApplicableError
from .cluster_profiler import ClusterProfiler
from .gsea import gsea
from .matching import FeatureGenes
from .ora import ora
from .preparing import prepare
from .query import DIRECTIONS, Query
from .sources import GeneSetSource, load_gene_sets
from .statistics import Statistics
from .terms import tidy

N_ENRICHED, N_KEPT_TERMS = 12, 300


def enrich(
    mdata: MuData,
    omic: str,
    *,
    gene_sets: GeneSetSource,
    method: Literal["gsea", "ora"] = "gsea",
    engine: Literal["builtin", "gseapy", "clusterProfiler"] = "builtin",
    use_rep: str | Sequence[str] | None = None,
    groupby: str | None = None,
    statistics: Statistics | None = None,
    dimensions: str | Sequence[str] | None = None,
    gene_column: str | None = None,
    feature_genes: FeatureGenes | None = None,
    layer: str | None = None,
    scale: str | None = None,
    min_size: int = 10,
    max_size: int = 500,
    n_top: int | None = None,
    calibrate: bool = True,
    max_padj: float = 1.0,
    progress: bool = True,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Find the gene sets behind each latent dimension, each Dirichlet group and each subtype.

    The genes of `omic` are ranked by their Pearson correlation with each of those, over the samples that have
    the omic: at most a random 20,000. Without `key_added`, `mdata` is only read.

    A set must stand out among the genes, and its score must follow the dimension across samples; `pvalue` is
    the larger of those two p-values. If the dimension or subtype was learnt from `omic`, a significant set
    says what it consists of, not that it is real.

    Parameters
    ----------
    gene_sets
        "go", "go_mf" or "go_cc" (bundled); "kegg", "reactome" or "hallmark" (downloaded once and cached; add
        "_mouse" for mice); "kegg_2011" (offline, from R's org.Hs.eg.db); the path of a GMT file or term-gene
        table; a DataFrame of term, gene and optionally name; or a dict of gene lists.
    method
        "gsea" tests the whole ranking. "ora" tests the `n_top` genes at each end (default: a tenth of the
        genes, 300 at most) for over-representation against the measured genes.
    engine
        "builtin" (formerly "gseapy") needs no R. "clusterProfiler" needs R, that package and `omidient[r]`.
    use_rep, groupby
        `obsm` arrays to enrich, and a sample column whose classes are each enriched against the rest. With
        neither: all that `om.tl.omidient` wrote, and `obs["omidient_subtype"]` if it exists.
    statistics
        Rank by these instead: a table, or its path, with `feature`, a signed `statistic` and optionally
        `group` and `pvalue`, for all tested features of `omic`. The omic tells which genes are co-expressed.
    dimensions
        Only these of them, such as "joint_3", "mrna_g1" (a whole group) or "subtype=LumA".
    gene_column
        The `var` column with gene ids, if they are not the feature names.
    feature_genes
        Or a table of `feature` and `gene`, its path or a dict, for probes, CpGs, miRNAs or sites. Either may
        have several of the other. Features without a gene in it are left out.
    layer, scale
        The values to correlate. By default, those that the model was fitted on; layer="" is `.X`.
    min_size, max_size
        Sets are tested if they hold this many of the measured genes.
    calibrate
        False gives the classic p-values, which take genes to be independent and so are far too small.
    max_padj
        Keep the rows with `p.adjust` up to this. The adjustment is within each dimension.
    key_added
        Also store the table, as `uns[key_added]["terms"]`.

    Returns
    -------
    A row for each dimension and term: `dimension`, `kind` ("dimension", "group", "label" or "statistic"),
    `direction` ("up" or "down"), clusterProfiler's columns, and `pvalue_samples` of the test across samples.
    Genes appear under the omic's feature names. `.attrs` holds the `gene_sets`' source and date, and the
    shares of features `mapped` to a gene and `annotated`.

    Examples
    --------
    >>> import omidient as om
    >>> table = enrich(om.datasets.brca(), "mrna", gene_sets="go", groupby="subtype", progress=False)
    >>> list(table.columns[:8])
    ['dimension', 'kind', 'direction', 'ID', 'Description', 'setSize', 'enrichmentScore', 'NES']
    """
    if method not in ("gsea", "ora"):
        raise ValueError(f"Unknown method {method!r}. The methods are 'gsea' and 'ora'.")
    if engine not in ("builtin", "gseapy", "clusterProfiler"):
        raise ValueError(f"Unknown engine {engine!r}. The engines are 'builtin' and 'clusterProfiler'.")
    keys = as_names(use_rep)
    draft = (
        None if key_added is None else Draft(mdata, "enrichment", (keys or [DEFAULT_LATENT])[0], key_added)
    )
    query = prepare(
        mdata,
        omic,
        load_gene_sets(gene_sets, r_database=sqlite_path),
        use_rep=use_rep,
        groupby=groupby,
        statistics=statistics,
        dimensions=dimensions,
        gene_column=gene_column,
        feature_genes=feature_genes,
        layer=layer,
        scale=scale,
        min_size=min_size,
        max_size=max_size,
        calibrate=calibrate,
    )
    table = run_engine(query, method, engine, n_top, max_padj, progress, random_state)
    if draft:
        params: dict = {"omic": omic, "random_state": random_state, **table.attrs}
        draft.store(params, {"terms": table}, inputs=query.inputs)
    return table


def enrich_briefly(
    mdata: MuData, gene_sets: GeneSetSource, *, omic: str | None = None, use_rep: str, random_state: int
) -> None:
    """Store a GSEA of the subtypes, and the far quicker over-representation test of the first dimensions."""
    draft, fit = Draft(mdata, "enrichment", use_rep), Fit.behind(mdata, use_rep)
    sets, dimensions = load_gene_sets(gene_sets, r_database=sqlite_path), describe(mdata, use_rep)
    keys = list(dict.fromkeys([use_rep, *fit.tables.get("dimensions", dimensions).query("group > 0")["key"]]))
    names = [
        *dimensions["dimension"][:N_ENRICHED],
        *(g for key in keys for g in read_latent(mdata, key).group_names),
    ]
    refusals = []
    for name in as_names(omic) or mdata.mod:
        try:
            query = prepare(mdata, name, sets, use_rep=keys, dimensions=names)
            break
        except NotApplicableError as refusal:
            refusals.append(refusal)
    else:
        raise refusals[0]
    terms = run_engine(query, "ora", random_state=random_state)
    best = terms.groupby("ID")["pvalue"].min().nsmallest(N_KEPT_TERMS).index
    kept = terms[terms["ID"].isin(best) | (terms["p.adjust"] <= FDR)].reset_index(drop=True)
    tables = dict.fromkeys(["terms", "dimension_terms"], kept)
    if column := subtypes_in_use(mdata, use_rep):
        layer, scale = fit.read_as(name)
        by_subtype = prepare(mdata, name, sets, groupby=column, layer=layer or "", scale=scale)
        tables["terms"] = run_engine(by_subtype, "gsea", random_state=random_state)
    params: dict = {"omic": name, "random_state": random_state, **terms.attrs}
    draft.store(params, tables, columns_read=as_names(column), inputs=query.inputs)


def run_engine(
    query: Query,
    method: str,
    engine: str = "builtin",
    n_top: int | None = None,
    max_padj: float = 1,
    progress: bool = False,
    random_state: int = 0,
) -> pd.DataFrame:
    tests = list(product(query.dimensions, [""] if method == "gsea" else DIRECTIONS))
    jobs = [(name, end, n_top) if end else (name, random_state) for name, end in tests]
    with tracking(len(jobs), progress, "Enriching") as advance:
        if engine == "clusterProfiler":
            # R has one thread.
            test, found = getattr(ClusterProfiler(query), method), []
            for job in jobs:
                found.append(test(*job))
                advance()
        else:
            found = run_jobs(
                gsea if method == "gsea" else ora, [(query, *job) for job in jobs], on_done=advance
            )
    return tidy(query, method, [(*test, own) for test, own in zip(tests, found, strict=True)], max_padj)
