"""SNF and NEMO, by their authors' R packages and with the settings that these recommend.

In R: install.packages("SNFtool"); remotes::install_github("Shamir-Lab/NEMO/NEMO")
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from omidient.r.session import call, require

PACKAGES = {"SNF": "SNFtool", "NEMO": "NEMO"}
GRAPHS = {
    "SNF": """function(...) {
        similar <- function(x) SNFtool::affinityMatrix(sqrt(SNFtool::dist2(x, x)), 20, 0.5)
        SNFtool::SNF(lapply(list(...), similar), 20, 20)
    }""",
    # NEMO calls SNFtool without importing it, and matches samples by column name.
    "NEMO": """function(...) {
        library(SNFtool)
        NEMO::nemo.affinity.graph(lapply(list(...), function(x) `colnames<-`(t(x), seq_len(nrow(x)))))
    }""",
}
CHOICES = {
    "SNF": "function(w) SNFtool::estimateNumberOfClustersGivenGraph(w, 2:15)[[1]]",
    "NEMO": "function(w) { utils::capture.output(k <- NEMO::nemo.num.clusters(w)); k }",
}
CLUSTERS = "function(w, k) SNFtool::spectralClustering(w, k)"


class Fused(NamedTuple):
    """A graph's spectral embedding, and the package's own clusters with k given and chosen."""

    latent: np.ndarray
    given: np.ndarray
    chosen: np.ndarray


def installed(method: str) -> bool:
    try:
        require(PACKAGES[method])
    except ImportError:
        return False
    return True


def fuse(method: str, z_scores: list[np.ndarray], k: int, n_dimensions: int) -> Fused:
    n = len(z_scores[0])
    graph = call(GRAPHS[method], *z_scores)
    given, chosen = (np.array(call(CLUSTERS, graph, size)) for size in (k, call(CHOICES[method], graph)[0]))
    # The leading eigenvectors of D^-1/2 W D^-1/2, which spectral clustering starts from.
    weights = np.array(graph).reshape(n, n)
    degree = np.sqrt(weights.sum(axis=1))
    latent = eigh(weights / np.outer(degree, degree), subset_by_index=(n - n_dimensions, n - 1))[1]
    return Fused(latent, given, chosen)
