#' Compare methods on one cohort
#'
#' Cross-validates several methods, with their defaults, on the same folds.
#' Every figure is measured on patients that the fit never saw, so labels
#' flatter no method. Of more than 5,000 samples a random 5,000 are used.
#'
#' @inheritParams runOmidient
#' @param methods Some of `"omidient"`, `"ism"`, `"ilsm"`, `"deepview"` and
#'   `"bayescoop"`. The last needs `labels`; by default, the other four.
#'
#'   Another tool's result may stand beside them: the name of a `colData`
#'   column of clusters or, in a named list, a matrix with a row for each
#'   patient or a vector of clusters named by patient. It was made from all
#'   patients, so `held_out` is `FALSE` and it has no `stability` or `seconds`.
#' @param labels A `colData` column of classes or numbers, or a time and an
#'   event column. A method that predicts learns them from the training folds.
#'   For the others, five nearest neighbours, a ridge regression or a ridge Cox
#'   model does so on the latents.
#' @param subject A column that names whom each sample was taken from. A
#'   subject's samples stay in one fold.
#' @param nFolds The folds of the cross-validation.
#' @param comparison A result of `compareMethods()`.
#' @return `compareMethods()`: a data frame with a row for each method.
#' * `stability`: the correlation of the distances between patients, between
#'   fits on different folds.
#' * `agreement`: that correlation with the other methods, on average.
#' * `seconds`: the processor time of one fit.
#' * With labels, the `score` by a `metric` (AUC, macro F1, R2 or concordance)
#'   and its `standard_error`. With classes also the `ari` of k-means.
#'
#' `plotComparison()`: a ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' compareMethods(miniACC[, , c(1, 5)], c("ism", "ilsm"), "C1A.C1B", nFolds = 2)
#' @export
compareMethods <- function(x, methods = NULL, labels = NULL, subject = NULL,
                           nFolds = 5, omics = NULL, assay = NULL, scale = NULL,
                           seed = 0, progress = interactive()) {
    callTool(
        "compare", x, omics, assay, progress,
        methods = namedMethods(methods), labels = columnNames(labels),
        subject = subjectColumn(subject), n_folds = wholeNumber(nFolds),
        scale = scale, random_state = wholeNumber(seed)
    )
}

# A method's name stands for itself. Another tool's result becomes a table.
namedMethods <- function(methods) {
    if (!is.list(methods)) {
        return(unname(methods))
    }
    given <- methods::allNames(methods)
    isName <- vapply(methods, function(x) is.character(x) && length(x) == 1, NA)
    if (!all(isName | nzchar(given))) {
        stop(
            "Name each result of another tool, as in list(mofa = factors).",
            call. = FALSE
        )
    }
    given[!nzchar(given)] <- unlist(methods[!nzchar(given)])
    methods[!isName] <- Map(byPatient, methods[!isName], given[!isName])
    stats::setNames(methods, given)
}

byPatient <- function(result, name) {
    patients <- if (is.null(dim(result))) names(result) else rownames(result)
    if (is.null(patients)) {
        stop("Name the rows of '", name, "' by patient.", call. = FALSE)
    }
    data.frame(result, row.names = patients)
}

#' @rdname compareMethods
#' @export
plotComparison <- function(comparison) {
    table <- stacked(comparison, "method", "compareMethods", c(
        score = "Score", ari = "ARI of clusters", stability = "Stability",
        agreement = "Agreement", seconds = "Seconds"
    ))
    table$method <- inOrder(table$method)
    table$se <- 0
    if ("score" %in% names(comparison)) {
        table$se[table$measure == "Score"] <- comparison$standard_error
        levels(table$measure)[[1]] <- as.character(comparison$metric[[1]])
    }
    ggplot(table[!is.na(table$value), ], aes(.data$value, .data$method)) +
        geom_col(width = 0.65, fill = accent) +
        geom_linerange(
            aes(xmin = .data$value - .data$se, xmax = .data$value + .data$se)
        ) +
        facet_wrap(vars(.data$measure), scales = "free_x", nrow = 1) +
        scale_x_continuous(n.breaks = 4) +
        scaleRows() +
        labs(x = NULL, y = NULL) +
        themeOmidient()
}
