"""A neighbour graph on a latent that muon's tools can read."""

import scanpy as sc
from mudata import MuData

from ..cohort import checks, quoted


def neighbors(
    mdata: MuData, *, use_rep: str = "X_omidient", n_neighbors: int = 15, random_state: int = 0
) -> None:
    """Run `sc.pp.neighbors` on a latent, and record it so that `mu.tl.umap` accepts the graph.

    `mu.tl.umap` expects a representation for each omic in the graph's parameters, and fails on the single
    name that scanpy writes there. To draw with `sc.tl.umap` instead, call `sc.pp.neighbors` itself.

    Writes `obsp["distances"]`, `obsp["connectivities"]` and `uns["neighbors"]`.
    """
    checks.require_writable(mdata)
    if use_rep not in mdata.obsm:
        latents = [key for key in mdata.obsm if key not in mdata.mod]
        raise ValueError(
            f"No obsm[{use_rep!r}]; there is: {quoted(latents) or 'none'}. Run om.tl.omidient first."
        )
    sc.pp.neighbors(mdata, use_rep=use_rep, n_neighbors=n_neighbors, random_state=random_state)
    mdata.uns["neighbors"]["params"].update(latent=use_rep, use_rep={}, n_pcs={})
