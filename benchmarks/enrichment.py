"""Time `om.tl.enrich` against a loop over clusterProfiler, on small and large gene lists.

    python benchmarks/enrichment.py

Needs R with clusterProfiler and org.Hs.eg.db. Both sides run on one core, after a warm-up. Ours is the
whole call, from MuData to table. The peer is only its loop of `GSEA` or `enricher` calls at their defaults,
on lists that are already ranked and already in R.
"""

import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.decomposition import PCA

import omidient as om
from omidient.analyses.enrichment.cluster_profiler import TABLE
from omidient.enrichment import GeneSets, load_gene_sets, prepare
from omidient.r import session

PEER = {
    "gsea": """function(genes, scores, top, sets) {
        clusterProfiler::GSEA(stats::setNames(scores, genes), TERM2GENE = sets, verbose = FALSE)
    }""",
    "ora": """function(genes, scores, top, sets) {
        clusterProfiler::enricher(top, universe = genes, TERM2GENE = sets)
    }""",
}


def planted(sets: GeneSets, genes: pd.Index, n_dimensions: int) -> MuData:
    """300 samples in which each dimension moves the genes of three of the sets."""
    rng = np.random.default_rng(0)
    members = sets.pairs.groupby("term")["gene"].agg(list).loc[lambda genes: genes.map(len).between(30, 300)]
    loadings = rng.normal(0, 0.1, (n_dimensions, len(genes)))
    for row in loadings:
        for chosen in rng.choice(members, 3, replace=False):
            row[genes.isin(chosen)] += rng.choice([-0.12, 0.12])
    latent = rng.normal(size=(300, n_dimensions))
    values = latent @ loadings + rng.normal(size=(300, len(genes)))
    mdata = MuData({"mrna": AnnData(values, var=pd.DataFrame(index=genes))})
    mdata.obsm["X_latent"] = latent
    return mdata


def cases() -> Iterator[tuple[str, MuData, GeneSets]]:
    """A fit has over 100 dimensions; the slow cases take fewer, which counts against our fixed costs."""
    kegg, go = (load_gene_sets(name, r_database=session.sqlite_path) for name in ("kegg_2011", "go"))
    brca = om.datasets.brca()
    for name, sets, n_dimensions in (("KEGG", kegg, 120), ("GO", go, 20)):
        brca.obsm["X_latent"] = PCA(n_dimensions, random_state=0).fit_transform(brca["mrna"].X)
        yield f"breast cancer, {name}", brca, sets
    genome = pd.Index(go.pairs["gene"].unique())
    yield "simulated, KEGG", planted(kegg, genome, 30), kegg
    yield "simulated, GO", planted(go, genome, 3), go


def seconds(run: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    run()
    return time.perf_counter() - wall, time.process_time() - cpu


def compare(mdata: MuData, sets: GeneSets, method: str) -> dict[str, float]:
    query = prepare(mdata, "mrna", sets, use_rep="X_latent")
    in_r = session.call(TABLE, *query.term2gene.to_numpy(object).T)
    lists = [
        [session.to_r(part) for part in (*query.ranked(name), query.top(name, direction))]
        for name in query.dimensions
        for direction in (["up"] if method == "gsea" else ["up", "down"])
    ]

    def ours(dimensions: list[str]) -> None:
        options = {"use_rep": "X_latent", "dimensions": dimensions, "progress": False}
        om.tl.enrich(mdata, "mrna", gene_sets=sets, method=method, **options)

    def peer(lists: list) -> None:
        for arguments in lists:
            session.call(PEER[method], *arguments, in_r)

    ours(query.dimensions[:1])
    peer(lists[:2])
    (wall, cpu), (peer_wall, peer_cpu) = seconds(lambda: ours(query.dimensions)), seconds(lambda: peer(lists))
    return {
        "dimensions": len(query.dimensions),
        "genes": len(query.genes),
        "sets": len(query.sets(query.dimensions[0])[0]),
        "ours (s)": wall,
        "clusterProfiler (s)": peer_wall,
        "ratio": peer_wall / wall,
        "CPU ratio": peer_cpu / cpu,
    }


def main() -> None:
    warnings.simplefilter("ignore")
    session.require("clusterProfiler")
    session.call("function() BiocParallel::register(BiocParallel::SerialParam())")
    version = session.call('function() format(utils::packageVersion("clusterProfiler"))')[0]
    rows = [
        {"case": name, "method": method, **compare(mdata, sets, method)}
        for name, mdata, sets in cases()
        for method in PEER
    ]
    print(f"clusterProfiler {version}")
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
