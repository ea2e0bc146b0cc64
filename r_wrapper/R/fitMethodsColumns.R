# `$` for a fit. lintr misreads every other `$` in a file that defines it.

#' @rdname OmidientFit-methods
#' @export
setMethod("$", "OmidientFit", function(x, name) {
    cohortOfFit(x)[["patients"]][[name]]
})

#' @rdname OmidientFit-methods
#' @export
setReplaceMethod("$", "OmidientFit", function(x, name, value) {
    colData(x)[[name]] <- value
    x
})

#' @rdname OmidientFit-methods
#' @importFrom utils .DollarNames
#' @export
.DollarNames.OmidientFit <- function(x, pattern = "") { # nolint: object_name.
    columns <- as.character(names(fitContent(x)[["cohort"]][["patients"]]))
    grep(pattern, columns, value = TRUE)
}
