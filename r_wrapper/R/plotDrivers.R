#' Plot what the dimensions stand for
#'
#' Each returns a ggplot whose `data` is the table that Python draws from.
#' * `plotAssociations()`: signed -log10 p of each dimension and variable, after
#'   [testAssociations()], with rows of pathways if there are any. Tests
#'   without a direction are grey, and dots mark an FDR of 5% or less. A
#'   caption counts what is significant but not shown. Untested cells are buff.
#' * `plotEnrichedTerms()`: the best gene sets of each dimension or subtype.
#' * `plotBiomarkers()`: the best features of [findBiomarkers()].
#' * `plotShapley()`: the values of [computeShapley()].
#'
#' @inheritParams findSubtypes
#' @param enrichment A result of [enrichLatents()]. By default, the one that
#'   [analyseFit()] stored, if any.
#' @param dimensions The columns to draw, such as `"joint_3"` or `"mrna_g1"`.
#'   By default, the 32 that are most clearly linked.
#' @param nVariables The variables to show, those with the smallest p-values.
#' @param nPathways,nTerms The gene sets to show: in all, and for each column.
#' @param nTop The features to show.
#' @return A ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' plotAssociations(testAssociations(fit, c("C1A.C1B", "purity", "COC")))
#' @name plotDrivers
NULL

#' @rdname plotDrivers
#' @export
plotAssociations <- function(fit, enrichment = NULL, dimensions = NULL,
                             nPathways = 12, block = "joint", key = NULL,
                             nVariables = 30) {
    table <- tidyTable(
        fit, "associations", block,
        enrichment = termsOf(enrichment), dimensions = unname(dimensions),
        n_pathways = wholeNumber(nPathways),
        n_variables = wholeNumber(nVariables), key = key
    )
    tested <- table[!is.na(table$score), ]
    unsigned <- tested[!tested$signed, ]
    marked <- tested[tested$padj <= 0.05, ]
    named <- nlevels(table$dimension) <= 48
    cells <- function(...) geom_tile(..., width = 1, height = 1)
    ink <- "#222222"
    ggplot(table, aes(.data$dimension, .data$row)) +
        cells(aes(fill = clipped(.data$score, 10))) +
        cells(data = unsigned, fill = "#F7F7F7") +
        cells(aes(alpha = clipped(.data$score, 10)), unsigned, fill = ink) +
        geom_point(
            aes(colour = I(ifelse(abs(.data$score) > 6, "white", "black"))),
            marked,
            size = if (named) 0.8 else 0.4, shape = 16
        ) +
        facet_grid(
            vars(.data$section), vars(.data$block),
            scales = "free", space = "free"
        ) +
        scale_x_discrete(breaks = if (named) waiver(), expand = expansion()) +
        scaleRows(expand = expansion()) +
        scaleSigned("fill", "\u00b1 log10 p", limits = c(-10, 10)) +
        scale_alpha(
            "-log10 p,\nno direction",
            range = 0:1, limits = c(0, 10), breaks = c(2, 6, 10)
        ) +
        labs(x = if (!named) "Dimensions", y = NULL) +
        themeGrid() +
        theme(
            axis.text.x = element_text(angle = 90, hjust = 1, vjust = 0.5),
            panel.background = element_rect("#F3EBD3"),
            strip.text.x = if (named) element_blank(),
            strip.text.y = element_blank()
        ) +
        noted(table, "Dots mark an FDR of 5% or less.")
}

#' @rdname plotDrivers
#' @export
plotEnrichedTerms <- function(fit, enrichment = NULL, dimensions = NULL,
                              nTerms = 4) {
    table <- tidyTable(
        fit, "enrichment",
        enrichment = termsOf(enrichment), dimensions = unname(dimensions),
        n_terms = wholeNumber(nTerms)
    )
    reach <- max(abs(table$effect))
    ggplot(table, aes(.data$dimension, .data$term, fill = .data$effect)) +
        geom_point(
            aes(size = clipped(-log10(.data$padj), 8)),
            shape = 21, stroke = 0.2
        ) +
        scale_x_discrete(labels = shortened, drop = FALSE) +
        scaleRows() +
        scaleSigned("fill", "Lower to higher", limits = c(-reach, reach)) +
        scale_size_area(
            "-log10 FDR",
            max_size = 6, limits = c(0, 8), breaks = c(2, 4, 8)
        ) +
        labs(x = NULL, y = NULL, caption = table$note[[1]]) +
        themeGrid(slanted = TRUE) +
        theme(panel.grid.major = element_line(pale, linewidth = 0.3))
}

#' @rdname plotDrivers
#' @export
plotBiomarkers <- function(fit, nTop = 20, block = "joint", key = NULL) {
    table <- tidyTable(
        fit, "biomarkers", block,
        corrected = FALSE, n_top = wholeNumber(nTop), key = key
    )
    ggplot(table, aes(.data$score, .data$row, fill = .data$omic)) +
        geom_col(width = 0.75) +
        scale_x_continuous(expand = expansion(c(0, 0.03))) +
        scaleRows() +
        scaleAsIn(table, "omic", "fill", "Omic") +
        labs(x = "Biomarker score", y = NULL) +
        themeOmidient()
}

#' @rdname plotDrivers
#' @export
plotShapley <- function(fit, key = NULL) {
    table <- tidyTable(fit, "shapley", key = key)
    ggplot(table, aes(.data$value, .data$part)) +
        geom_col(aes(fill = I(.data$colour)), width = 0.65) +
        geom_linerange(
            aes(xmin = .data$value - .data$se, xmax = .data$value + .data$se)
        ) +
        geom_vline(xintercept = 0, linewidth = 0.3) +
        facet_wrap(vars(.data$measure), scales = "free_x") +
        scaleRows() +
        labs(x = "Shapley value", y = NULL) +
        themeOmidient()
}
