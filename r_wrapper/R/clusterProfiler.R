# The calls to clusterProfiler. Its releases differ in their arguments and in
# how they cut results off, so every argument is named and nothing is cut there.

withClusterProfiler <- function(prepared, options, progress) {
    gsea <- options$method == "gsea"
    runs <- expand.grid(
        direction = if (gsea) "" else c("up", "down"),
        dimension = prepared$dimensions, stringsAsFactors = FALSE
    )
    shared <- list(
        minGSSize = options$min_size, maxGSSize = options$max_size,
        pvalueCutoff = 1, pAdjustMethod = "BH",
        TERM2GENE = prepared$term2gene, TERM2NAME = prepared$term2name
    )
    advance <- progressBar()
    results <- lapply(seq_len(nrow(runs)), function(i) {
        on.exit(if (isTRUE(progress)) advance(i, nrow(runs)))
        if (gsea) {
            runGsea(prepared$query, runs[i, ], shared, options$random_state)
        } else {
            runOra(prepared$query, runs[i, ], shared, options$n_top)
        }
    })
    names(results) <- paste0(runs$dimension, if (!gsea) "_", runs$direction)
    tables <- lapply(seq_along(results), function(i) {
        columns <- if (!is.null(results[[i]])) results[[i]]@result else list()
        list(runs$dimension[[i]], runs$direction[[i]], columns)
    })
    found <- callPython(
        "enrichments.tidy",
        query = prepared$query, method = options$method, tables = tables,
        max_padj = options$max_padj
    )
    found$results <- lapply(withoutNulls(results), function(result) {
        kept <- which(result@result$p.adjust <= options$max_padj)
        result@result <- result@result[kept, , drop = FALSE]
        result
    })
    found
}

runGsea <- function(query, run, shared, seed) {
    ranked <- callPython(
        "enrichments.ranked",
        query = query, dimension = run$dimension
    )
    arguments <- c(shared, list(
        geneList = stats::setNames(ranked$scores, ranked$genes),
        exponent = 1, verbose = FALSE
    ))
    # Where it exists, `eps` would put a floor of 1e-10 under the p-values.
    if ("eps" %in% names(formals(clusterProfiler::GSEA))) {
        arguments$eps <- 0
    }
    withr::with_seed(seed, do.call(clusterProfiler::GSEA, arguments))
}

# NULL if none of the top genes is in a set.
runOra <- function(query, run, shared, nTop) {
    top <- callPython(
        "enrichments.top",
        query = query, dimension = run$dimension, direction = run$direction,
        n_top = nTop
    )
    arguments <- c(shared, list(
        gene = as.character(top$genes), universe = top$universe,
        qvalueCutoff = 1
    ))
    suppressMessages(do.call(clusterProfiler::enricher, arguments))
}
