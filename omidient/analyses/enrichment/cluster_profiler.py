"""clusterProfiler, called in the way that both its 4.10 and its later engines accept."""

from typing import Any

import pandas as pd

from ...r.session import call, require, to_frame
from .query import Query

TABLE = "function(first, second) data.frame(first, second, stringsAsFactors = FALSE)"

# The user's R generator is put back as it was. Without eps = 0, p-values stop at 1e-10.
GSEA = """function(genes, scores, sets, names, min_size, max_size, seed) {
    before <- get0(".Random.seed", globalenv())
    on.exit(if (!is.null(before)) assign(".Random.seed", before, globalenv()))
    set.seed(seed)
    run <- function(...) clusterProfiler::GSEA(
        geneList = stats::setNames(scores, genes), exponent = 1, minGSSize = min_size, maxGSSize = max_size,
        pvalueCutoff = 1, pAdjustMethod = "BH", TERM2GENE = sets, TERM2NAME = names, verbose = FALSE, ...
    )
    if ("eps" %in% names(formals(clusterProfiler::GSEA))) run(eps = 0) else run()
}"""

ENRICHER = """function(genes, universe, sets, names, min_size, max_size) {
    clusterProfiler::enricher(
        gene = genes, universe = universe, minGSSize = min_size, maxGSSize = max_size, pvalueCutoff = 1,
        qvalueCutoff = 1, pAdjustMethod = "BH", TERM2GENE = sets, TERM2NAME = names
    )
}"""

# As doubles, since an integer or logical NA does not survive the way back.
COLUMNS = """function(result) {
    if (is.null(result)) return(list())
    lapply(result@result, function(x) if (is.character(x)) x else as.double(x))
}"""


class ClusterProfiler:
    """Runs one query, whose gene sets are sent to R once."""

    def __init__(self, query: Query) -> None:
        require("clusterProfiler")
        self.query = query
        tables = [call(TABLE, *table.to_numpy(object).T) for table in (query.term2gene, query.term2name)]
        self.options: list[Any] = [*tables, query.min_size, query.max_size]

    def gsea(self, dimension: str, random_state: int) -> pd.DataFrame:
        if not self.query.n_testable(dimension):
            return pd.DataFrame()
        return to_frame(call(COLUMNS, call(GSEA, *self.query.ranked(dimension), *self.options, random_state)))

    def ora(self, dimension: str, direction: str, n_top: int | None) -> pd.DataFrame:
        if not (top := self.query.top(dimension, direction, n_top)):
            return pd.DataFrame()
        return to_frame(call(COLUMNS, call(ENRICHER, top, self.query.universe(dimension), *self.options)))
