# The calls to clusterProfiler. Its releases differ in their arguments and in
# how they cut results off, so every argument is named and nothing is cut there.

withClusterProfiler <- function(prepared, options, progress) {
    gsea <- options$method == "gsea"
    runs <- expand.grid(
        direction = if (gsea) "" else c("up", "down"),
        dimension = prepared$dimensions, stringsAsFactors = FALSE
    )
    shared <- c(callPython("enrichments.sets", query = prepared$query), list(
        minGSSize = options$min_size, maxGSSize = options$max_size,
        pvalueCutoff = 1, pAdjustMethod = "BH"
    ))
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
    cutoff <- if (options$max_padj < 1) options$max_padj else 0.05
    rows <- splitTable(findings(found$table, cutoff), gsea)
    keytype <- keytypeOf(prepared$genes$name, prepared$genes$symbol)
    results <- withoutNulls(results)
    found$results <- Map(function(result, name) {
        # Python's rows, since their p-values are the calibrated ones.
        own <- if (is.null(rows[[name]])) found$table[0, ] else rows[[name]]
        result@result <- data.frame(
            own[-(1:3)],
            row.names = own$ID, check.names = FALSE
        )
        result@keytype <- keytype
        if (gsea) {
            result@params$pvalueCutoff <- cutoff
        } else {
            result@pvalueCutoff <- cutoff
        }
        result
    }, results, names(results))
    found
}

# enrichplot draws whatever an object holds, so objects hold only these rows.
findings <- function(table, maxPadj) {
    table[table$p.adjust <= maxPadj, , drop = FALSE]
}

# The rows of each dimension and, for over-representation, direction.
splitTable <- function(table, gsea) {
    split(table, resultNames(table, gsea))
}

resultNames <- function(table, gsea) {
    names <- table$dimension
    if (!gsea) {
        names <- sprintf("%s_%s", names, table$direction)
    }
    factor(names, unique(names))
}

# What clusterProfiler's setReadable() looks the names up as.
keytypeOf <- function(names, symbols) {
    known <- names[names != symbols]
    shares <- c(
        SYMBOL = mean(names == symbols),
        ENTREZID = sum(grepl("^[0-9]+$", known)) / length(names),
        ENSEMBL = sum(grepl("^ENSG[0-9]+$", known)) / length(names)
    )
    if (max(shares) > 0.5) names(which.max(shares)) else "UNKNOWN"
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
