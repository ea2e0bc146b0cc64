#' Compare every feature between subtypes or other classes
#'
#' `testDifferential()` compares each group with the other patients.
#' Measurements get the moderated t-test of limma. Mutations (0/1) and
#' copy-number calls (-2 to 2) get frequencies, odds ratios and exact tests.
#' Subtypes get no p-values in the omics that they were cut from, where they
#' would differ even in noise.
#'
#' `plotVolcano()` draws the result, with a panel for each group.
#'
#' @inheritParams findSubtypes
#' @param omics The omics to test. By default all.
#' @param groupBy The column of groups to compare. By default, the subtypes.
#' @param reference A class to compare each of the others with.
#' @param covariates Columns to adjust for. Calls take factors only.
#' @param clustered `TRUE` for clusters of your own from these omics, which then
#'   get no p-values. `FALSE` for known classes that happen to coincide with the
#'   subtypes, which would be taken for a copy of them.
#' @param robust Whether to raise the p-values of clearly skewed features
#'   between groups of unequal size. With `FALSE`, all are limma's.
#' @param omic,group The omic to draw, by default the first; and one group, by
#'   default all.
#' @param nLabels The features to name in each panel.
#' @return `testDifferential()`: the fit. `resultTable(fit, "differential")` has
#'   the `effect`, `statistic`, `pvalue` and `padj` of each `group`, `omic` and
#'   `feature`. `plotVolcano()`: a ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20) |>
#'     testDifferential("RNASeq2GeneNorm", "C1A.C1B", reference = "C1B")
#' head(resultTable(fit, "differential"))
#' plotVolcano(fit)
#' @export
testDifferential <- function(fit, omics = NULL, groupBy = NULL,
                             reference = NULL, covariates = NULL,
                             clustered = NULL, robust = TRUE, block = "joint",
                             seed = 0, keyAdded = NULL) {
    analysed(
        fit, "differential", block,
        omics = unname(omics), groupby = columnName(groupBy),
        reference = columnName(reference), covariates = columnNames(covariates),
        clustered = clustered, robust = robust,
        random_state = wholeNumber(seed), key_added = columnName(keyAdded)
    )
}

#' @rdname testDifferential
#' @export
plotVolcano <- function(fit, omic = NULL, group = NULL, nLabels = 10,
                        block = "joint", key = NULL) {
    table <- tidyTable(
        fit, "volcano", block,
        omic = columnName(omic), group = columnName(group),
        n_labels = wholeNumber(nLabels), key = key
    )
    named <- table[!is.na(table$name_x), ]
    ggplot(table, aes(.data$effect, .data$evidence)) +
        geom_vline(xintercept = 0, colour = "#999999", linewidth = 0.2) +
        geom_point(aes(colour = .data$status), size = 0.9, shape = 16) +
        geom_segment(
            aes(xend = 0.98 * .data$name_x, yend = .data$name_y), named,
            colour = "#999999", linewidth = 0.15
        ) +
        geom_text(
            aes(
                .data$name_x, .data$name_y,
                label = .data$name, hjust = as.numeric(.data$name_x < 0)
            ),
            named,
            size = 2.4
        ) +
        geom_blank(aes(.data$reach)) +
        geom_blank(aes(-.data$reach)) +
        facet_wrap(vars(.data$group), scales = "free") +
        scaleAsIn(table, "status", "colour") +
        guides(colour = if (all(is.na(table$padj))) "none" else "legend") +
        labs(x = paste(table$x_title[[1]]), y = paste(table$y_title[[1]])) +
        themeOmidient() +
        noted(table)
}
