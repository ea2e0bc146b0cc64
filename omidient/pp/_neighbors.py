"""A neighbour graph on a latent that muon's tools can read."""

import scanpy as sc
from mudata import MuData

from ..cohort import checks
from ..results import DEFAULT_LATENT
from ..results.latent import describe
from ..results.notes import open_graph_to_muon


def neighbors(
    mdata: MuData, *, use_rep: str = DEFAULT_LATENT, n_neighbors: int = 15, random_state: int = 0
) -> None:
    """Run `sc.pp.neighbors` on a latent, and record it so that `mu.tl.umap` accepts the graph.

    `mu.tl.umap` expects a representation for each omic in the graph's parameters, and fails on the single
    name that scanpy writes there. To draw with `sc.tl.umap` instead, call `sc.pp.neighbors` itself.

    Writes `obsp["distances"]`, `obsp["connectivities"]` and `uns["neighbors"]`.
    """
    checks.require_writable(mdata)
    describe(mdata, use_rep)
    sc.pp.neighbors(mdata, use_rep=use_rep, n_neighbors=n_neighbors, random_state=random_state)
    open_graph_to_muon(mdata, use_rep)
