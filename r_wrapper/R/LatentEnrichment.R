#' The result of an enrichment
#'
#' What [enrichLatents()] returns: one table for all dimensions, and a list with
#' an element for each. `length()`, `names()`, `[`, `[[`, `$` and `lapply()`
#' work as on any list.
#'
#' @param x,object A `LatentEnrichment`.
#' @param i,name Of `names(x)`: a dimension, followed for over-representation by
#'   `_up` or `_down`.
#' @param maxPadj Keep the terms with `p.adjust` up to this.
#' @param j,drop Not used.
#' @param ... For anything but a `LatentEnrichment`, `setReadable()` passes
#'   these on to clusterProfiler's function of that name.
#' @return `as.data.frame()`: a row for each dimension and term, with the
#'   columns `dimension`, `kind` and `direction` and then clusterProfiler's, as
#'   in Python.
#'
#'   `x[[i]]`: a `gseaResult` or `enrichResult` of the terms with `p.adjust` up
#'   to 0.05, or up to the `maxPadj` below 1 that [enrichLatents()] was given.
#'   Without clusterProfiler, that part of the table, with all its terms.
#'
#'   `asCompareCluster()`: a `compareClusterResult` with a cluster for each
#'   dimension and direction, which `enrichplot::dotplot()` draws side by side.
#'
#'   `setReadable()`: `x` with human gene symbols in place of feature names.
#'
#'   `metadata()`: the `method`, the `engine`, the source and date of the
#'   `geneSets`, the shares of features `mapped` to a gene and `annotated` to a
#'   set, and their `symbols`.
#' @examplesIf omidientAvailable()
#' fit <- runOmidient(brcaCohort(), nSteps = 20)
#' enriched <- enrichLatents(fit, "mrna", "go", "ora", groupBy = "subtype")
#' names(enriched)
#' if (requireNamespace("enrichplot")) {
#'     enrichplot::dotplot(asCompareCluster(setReadable(enriched)))
#' }
#' @name LatentEnrichment-class
#' @aliases LatentEnrichment
#' @exportClass LatentEnrichment
NULL

#' @rdname LatentEnrichment-class
#' @method as.data.frame LatentEnrichment
#' @export
as.data.frame.LatentEnrichment <- function(x, ...) {
    x@table
}

#' @rdname LatentEnrichment-class
#' @export
setMethod("names", "LatentEnrichment", function(x) {
    as.character(names(as.list(x)))
})

isGsea <- function(x) {
    metadata(x)$method == "gsea"
}

#' @rdname LatentEnrichment-class
#' @method as.list LatentEnrichment
#' @export
as.list.LatentEnrichment <- function(x, ...) {
    if (length(x@results)) x@results else splitTable(x@table, isGsea(x))
}

#' @rdname LatentEnrichment-class
#' @export
setMethod("length", "LatentEnrichment", function(x) length(as.list(x)))

#' @rdname LatentEnrichment-class
#' @export
setMethod("[[", "LatentEnrichment", function(x, i, j, ...) {
    if (is.character(i)) {
        requireKnown(i, names(x), "result")
    }
    result <- as.list(x)[[i]]
    # enrichplot's own error for an empty result does not say so.
    if (isS4(result) && !nrow(result@result)) {
        message("No term is significant here, so there is nothing to draw.")
    }
    result
})

#' @rdname LatentEnrichment-class
#' @method $ LatentEnrichment
#' @export
`$.LatentEnrichment` <- function(x, name) {
    x[[name]]
}

#' @rdname LatentEnrichment-class
#' @export
setMethod("[", "LatentEnrichment", function(x, i, j, ..., drop = TRUE) {
    chosen <- if (!missing(i) && is.character(i)) i else names(x)[i]
    requireKnown(chosen, names(x), "result")
    place <- match(resultNames(x@table, isGsea(x)), chosen)
    x@table <- x@table[order(place, na.last = NA), , drop = FALSE]
    x@results <- x@results[intersect(chosen, names(x@results))]
    x
})

geneColumnOf <- function(x) {
    if (isGsea(x)) "core_enrichment" else "geneID"
}

#' @rdname LatentEnrichment-class
#' @export
asCompareCluster <- function(x, maxPadj = 0.05) {
    if (!requireNamespace("clusterProfiler", quietly = TRUE)) {
        fail("This needs clusterProfiler. Run ", installClusterProfiler, ".")
    }
    table <- findings(x@table, maxPadj)
    if (!nrow(table)) {
        fail("No term has a p.adjust of ", maxPadj, " or less.")
    }
    # A dot shows no direction, so raised and lowered sets get a column each.
    columns <- paste(
        ifelse(
            table$kind == "label",
            sub("^[^=]*=", "", table$dimension), table$dimension
        ),
        table$direction,
        sep = "\n"
    )
    sorted <- order(match(table$dimension, table$dimension), columns)
    rows <- data.frame(
        Cluster = factor(columns, unique(columns[sorted])), table[-(1:3)],
        row.names = NULL, check.names = FALSE
    )
    genes <- lapply(split(rows[[geneColumnOf(x)]], rows$Cluster), function(of) {
        genes <- unique(unlist(strsplit(of, "/", fixed = TRUE)))
        # For GSEA, clusterProfiler reads the genes from the names.
        stats::setNames(genes, genes)
    })
    symbols <- metadata(x)$symbols
    new(
        "compareClusterResult",
        compareClusterResult = rows, geneClusters = genes,
        fun = if (isGsea(x)) "GSEA" else "enricher",
        keytype = keytypeOf(names(symbols), symbols),
        readable = isTRUE(metadata(x)$readable),
        gene2Symbol = c(character(), symbols)
    )
}

#' @rdname LatentEnrichment-class
#' @export
setReadable <- function(x, ...) {
    if (!is(x, "LatentEnrichment")) {
        return(clusterProfiler::setReadable(x, ...))
    }
    symbols <- metadata(x)$symbols
    if (is.null(symbols)) {
        fail("This result is of an earlier release. Run enrichLatents() again.")
    }
    if (isTRUE(metadata(x)$readable)) {
        return(x)
    }
    column <- geneColumnOf(x)
    spelled <- function(table) {
        genes <- strsplit(table[[column]], "/", fixed = TRUE)
        names <- unlist(genes)
        known <- ifelse(names %in% names(symbols), symbols[names], names)
        byRow <- split(known, rep(seq_along(genes), lengths(genes)))
        table[[column]] <- unname(vapply(byRow, paste, "", collapse = "/"))
        table
    }
    x@table <- spelled(x@table)
    x@results <- lapply(x@results, function(result) {
        result@result <- spelled(result@result)
        result@gene2Symbol <- symbols
        result@readable <- TRUE
        result
    })
    metadata(x)$readable <- TRUE
    x
}

#' @rdname LatentEnrichment-class
#' @export
setMethod("show", "LatentEnrichment", function(object) {
    about <- metadata(object)
    significant <- object@table$p.adjust <= 0.05
    writeLines(c(
        paste("LatentEnrichment:", toupper(about$method), "by", about$engine),
        paste("gene sets:", about$geneSets),
        sprintf(
            "features: %.1f%% mapped to a gene, %.1f%% in a set",
            100 * about$mapped, 100 * about$annotated
        ),
        sprintf(
            "rows: %d; with p.adjust <= 0.05: %d, in %d dimensions",
            length(significant), sum(significant),
            length(unique(object@table$dimension[significant]))
        )
    ))
})
