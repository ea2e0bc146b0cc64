#' @rdname runISM
#' @export
plotLoadings <- function(fit, dimensions = NULL, omics = NULL, nFeatures = 3) {
    table <- tidyTable(
        fit, "loadings",
        corrected = FALSE, dimensions = unname(dimensions),
        omics = unname(omics), n_features = wholeNumber(nFeatures)
    )
    # A feature can stand in several panels, and in two omics of one.
    table$row <- factor(seq_len(nrow(table)))
    ggplot(table, aes(.data$loading, .data$row, fill = .data$omic)) +
        geom_col(width = 0.75) +
        geom_vline(xintercept = 0, linewidth = 0.3) +
        facet_wrap(vars(.data$dimension), scales = "free_y", ncol = 3) +
        scale_y_discrete(
            limits = rev,
            labels = function(row) shortened(table$feature[as.integer(row)])
        ) +
        scaleAsIn(table, "omic", "fill", "Omic") +
        labs(x = NULL, y = NULL) +
        themeOmidient()
}

#' @rdname runISM
#' @export
plotOmicWeights <- function(fit) {
    table <- tidyTable(fit, "omic_weights", corrected = FALSE)
    omicTiles(table, "weight", "Weight")
}

#' Read the dimensions of a fit
#'
#' Each returns a ggplot whose `data` is also in [diagnostics()].
#' * `plotDimensionVariance()`: the share of each omic's variance that each
#'   joint dimension explains, beyond what noise would give.
#' * `plotReproducibility()`: how much of each dimension is found again in two
#'   halves of the cohort, fitted apart. Read little into one under 0.5.
#'
#' [plotLoadings()] draws the features of each dimension, and
#' [plotOmicWeights()] the omics that it draws on.
#'
#' @param fit A fit of [runOmidient()] with the default recipe.
#' @return A ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)])
#' plotDimensionVariance(fit)
#' @export
plotDimensionVariance <- function(fit) {
    table <- tidyTable(fit, "dimension_variance", corrected = FALSE)
    omicTiles(table, "r2", "Variance explained", labels = percent)
}

#' @rdname plotDimensionVariance
#' @export
plotReproducibility <- function(fit) {
    table <- tidyTable(fit, "reproducibility", corrected = FALSE)
    ggplot(table, aes(.data$dimension, .data$reproducibility)) +
        geom_col(fill = "#2E7EBC", width = 0.8) +
        scale_y_continuous(limits = c(0, 1), expand = expansion(0)) +
        labs(x = NULL, y = "Reproducibility") +
        themeOmidient() +
        theme(axis.text.x = element_text(angle = 50, hjust = 1))
}

# A heatmap of a share, for each dimension and omic.
omicTiles <- function(table, column, title, ...) {
    ggplot(table, aes(.data$dimension, .data$omic, fill = .data[[column]])) +
        geom_tile() +
        scaleRows() +
        scale_fill_gradient(
            title,
            low = "#F7FBFF", high = "#08306B", limits = c(0, NA), ...
        ) +
        labs(x = NULL, y = NULL) +
        themeGrid(slanted = TRUE)
}

#' @rdname runISM
#' @export
plotRanks <- function(ranks) {
    table <- stacked(ranks, "n_components", "chooseRank", c(
        training_error = "Training error", held_out_error = "Held-out error",
        stability = "Stability"
    ))
    table$panel <- ifelse(
        table$measure == "Stability", "Stability", "Relative error"
    )
    suggested <- ranks$n_components[ranks$suggested]
    ggplot(table, aes(.data$n_components, .data$value)) +
        geom_vline(xintercept = suggested, linewidth = 0.3, linetype = 2) +
        geom_line(aes(colour = .data$measure)) +
        geom_point(aes(colour = .data$measure)) +
        facet_wrap(vars(.data$panel), scales = "free_y") +
        scaleClasses("colour", NULL) +
        labs(x = "Factors", y = NULL) +
        themeOmidient()
}

# The `measures` that a result of `maker` holds, one below another.
stacked <- function(table, id, maker, measures) {
    if (!is.data.frame(table) || !all(c(id, "stability") %in% names(table))) {
        fail("This plot takes the data frame that ", maker, "() returns.")
    }
    measures <- measures[names(measures) %in% names(table)]
    data.frame(
        table[id],
        measure = inOrder(rep(unname(measures), each = nrow(table))),
        value = unlist(table[names(measures)]), row.names = NULL
    )
}
