"""Gene set enrichment of learned dimensions and of classes of samples."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import pandas as pd
from mudata import MuData
from tqdm import tqdm

from ...cohort import as_names
from ...r.session import sqlite_path
from ...results import DEFAULT_LATENT, Draft, Fit, subtypes_in_use
from ...results.latent import describe, read_latent
from ...wording import NotApplicableError
from .cluster_profiler import ClusterProfiler
from .gsea import gsea
from .ora import ora
from .query import DIRECTIONS, Query, prepare
from .sources import GeneSetSource, load_gene_sets
from .terms import tidy

N_ENRICHED, N_KEPT_TERMS = 12, 300


def enrich(
    mdata: MuData,
    omic: str,
    *,
    gene_sets: GeneSetSource,
    method: Literal["gsea", "ora"] = "gsea",
    engine: Literal["gseapy", "clusterProfiler"] = "gseapy",
    use_rep: str | Sequence[str] | None = None,
    groupby: str | None = None,
    dimensions: str | Sequence[str] | None = None,
    gene_column: str | None = None,
    layer: str | None = None,
    scale: str | None = None,
    min_size: int = 10,
    max_size: int = 500,
    n_top: int | None = None,
    max_padj: float = 1.0,
    progress: bool = True,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Find the gene sets behind each latent dimension, each Dirichlet group and each subtype.

    The genes of `omic` are ranked by their Pearson correlation with each of those, over the samples that have
    the omic: at most a random 20,000. Without `key_added`, `mdata` is only read.

    Parameters
    ----------
    gene_sets
        "kegg" (downloaded once and cached), "kegg_2011" or "go" (offline, from R's org.Hs.eg.db), "go_brca"
        (bundled, only for the genes of `om.datasets.brca()`), the path of a GMT file or term-gene table, a
        DataFrame of term, gene and optionally name, or a dict of gene lists.
    method
        "gsea" tests the whole ranking. "ora" tests the `n_top` genes at each end (default: a tenth of the
        genes, 300 at most) for over-representation against the measured genes.
    engine
        "gseapy" needs no R. "clusterProfiler" needs R, that package and the extra `omidient[r]`.
    use_rep, groupby
        `obsm` arrays to enrich, and a sample column whose classes are each enriched against the rest. With
        neither: all that `om.tl.omidient` wrote, and `obs["omidient_subtype"]` if it exists.
    dimensions
        Only these of them, such as "joint_3", "mrna_g1" (a whole group) or "subtype=LumA".
    gene_column
        The `var` column with gene ids, if they are not the feature names.
    layer, scale
        The values to correlate. By default, those that the model was fitted on; layer="" is `.X`.
    min_size, max_size
        Sets are tested if they hold this many of the measured genes.
    max_padj
        Keep the rows with `p.adjust` up to this. The adjustment is within each dimension.
    key_added
        Also store the table, as `uns[key_added]["terms"]`.

    Returns
    -------
    A row for each dimension and term: `dimension`, `kind` ("dimension", "group" or "label"), `direction`
    ("up" or "down"), then clusterProfiler's columns. Genes appear under the omic's feature names. `.attrs`
    holds the `gene_sets`' source and date, and the shares of features `mapped` to a gene and `annotated`.

    Examples
    --------
    >>> import omidient as om
    >>> table = enrich(om.datasets.brca(), "mrna", gene_sets="go_brca", groupby="subtype", progress=False)
    >>> list(table.columns[:8])
    ['dimension', 'kind', 'direction', 'ID', 'Description', 'setSize', 'enrichmentScore', 'NES']
    """
    if method not in ("gsea", "ora"):
        raise ValueError(f"Unknown method {method!r}. The methods are 'gsea' and 'ora'.")
    if engine not in ("gseapy", "clusterProfiler"):
        raise ValueError(f"Unknown engine {engine!r}. The engines are 'gseapy' and 'clusterProfiler'.")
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
        dimensions=dimensions,
        gene_column=gene_column,
        layer=layer,
        scale=scale,
        min_size=min_size,
        max_size=max_size,
    )
    table = _test(query, method, engine, n_top, max_padj, progress, random_state)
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
    terms = _test(query, "ora", random_state=random_state)
    best = terms.groupby("ID")["pvalue"].min().nsmallest(N_KEPT_TERMS).index
    tables = dict.fromkeys(["terms", "dimension_terms"], terms[terms["ID"].isin(best)].reset_index(drop=True))
    if column := subtypes_in_use(mdata, use_rep):
        layer, scale = fit.read_as(name)
        by_subtype = prepare(mdata, name, sets, groupby=column, layer=layer or "", scale=scale)
        tables["terms"] = _test(by_subtype, "gsea", random_state=random_state)
    params: dict = {"omic": name, "random_state": random_state, **terms.attrs}
    draft.store(params, tables, columns_read=as_names(column), inputs=query.inputs)


def _test(
    query: Query,
    method: str,
    engine: str = "gseapy",
    n_top: int | None = None,
    max_padj: float = 1,
    progress: bool = False,
    random_state: int = 0,
) -> pd.DataFrame:
    run_gsea: Callable = partial(gsea, query)
    run_ora: Callable = partial(ora, query)
    if engine == "clusterProfiler":
        in_r = ClusterProfiler(query)
        run_gsea, run_ora = in_r.gsea, in_r.ora
    names = tqdm(query.dimensions, desc="Enriching", unit="dimension", leave=False, disable=not progress)
    if method == "gsea":
        tables = ((name, "", run_gsea(name, random_state)) for name in names)
    else:
        tables = ((name, end, run_ora(name, end, n_top)) for name in names for end in DIRECTIONS)
    return tidy(query, method, tables, max_padj)
