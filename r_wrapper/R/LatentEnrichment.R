#' The result of an enrichment
#'
#' What [enrichLatents()] returns: one table for all dimensions and, if
#' clusterProfiler made it, that package's own object for each.
#'
#' @param x,object A `LatentEnrichment`.
#' @param i One of `names(x)`: a dimension, followed for over-representation by
#'   `_up` or `_down`.
#' @param j,... Not used.
#' @return `as.data.frame()`: a row for each dimension and term, with the
#'   columns `dimension`, `kind` and `direction` and then clusterProfiler's, as
#'   in Python. `x[[i]]`: a `gseaResult` or `enrichResult`, which
#'   `enrichplot::dotplot()` draws. `metadata()`: the `method`, the `engine`,
#'   the source and date of the `geneSets`, and the shares of features `mapped`
#'   to a gene and `annotated` to a set.
#' @examplesIf omidientAvailable()
#' fit <- runOmidient(brcaCohort(), nSteps = 20)
#' enriched <- enrichLatents(
#'     fit, "mrna", "go_brca",
#'     groupBy = "subtype", dimensions = "subtype=Basal"
#' )
#' if (requireNamespace("enrichplot")) {
#'     enrichplot::dotplot(enriched[["subtype=Basal"]])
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
    as.character(names(x@results))
})

#' @rdname LatentEnrichment-class
#' @export
setMethod("[[", "LatentEnrichment", function(x, i, j, ...) {
    if (metadata(x)$engine != "clusterProfiler") {
        fail(
            "gseapy made this, so it is only a table: as.data.frame(x). ",
            "For clusterProfiler's objects, run ", installClusterProfiler,
            " and enrich again with that engine."
        )
    }
    if (is.character(i)) {
        requireKnown(i, names(x), "result")
    }
    x@results[[i]]
})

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
