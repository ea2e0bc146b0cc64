#' Plot a cohort and a fit
#'
#' Each returns a ggplot whose `data` is the table that Python draws from.
#' * `plotOverlap()`: who has which omic.
#' * `plotTraining()`: the loss and its terms at each step.
#' * `plotVarianceExplained()`: of each omic, by the shared and the specific
#'   latent.
#' * `plotLatents()`: a map of the patients, 20,000 at most.
#' * `plotImputation()`: imputed against true values, after
#'   [evaluateImputation()].
#'
#' @inheritParams findSubtypes
#' @param x A fit, or a cohort in any form that [runOmidient()] takes.
#' @param colourBy A column of `colData(fit)`, a dimension such as `"joint_2"`,
#'   or a feature such as `"ESR1"` or `"protein:ESR1"`. By default, subtypes.
#' @param layout `"pca"` is instant. `"umap"` parts groups more clearly, but the
#'   first of a session takes some tens of seconds to compile.
#' @return A ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' plotLatents(fit, "C1A.C1B") + ggplot2::ggtitle("Adrenocortical carcinoma")
#' @name plotFit
NULL

#' @rdname plotFit
#' @export
plotOverlap <- function(x) {
    table <- if (is(x, "OmidientFit")) {
        tidyTable(x, "overlap", corrected = FALSE)
    } else {
        cohort <- plainCohort(narrowCohort(asCohort(x)))
        runTool("pl.tables.overlap", cohort, list())$value
    }
    patterns <- table[!duplicated(table$pattern), ]
    listed <- table[table$pattern != "Other", ]
    counts <- paste0(
        ifelse(patterns$pattern == "Other", "all others: ", ""),
        format(patterns$n_samples, big.mark = ",", trim = TRUE)
    )
    ggplot(table, aes(.data$omic, .data$pattern)) +
        geom_point(data = listed, colour = pale, size = 5) +
        geom_point(aes(colour = .data$omic), table[table$present, ], size = 5) +
        scale_x_discrete(labels = shortened) +
        scale_y_discrete(
            limits = rev(levels(table$pattern)), labels = rev(counts)
        ) +
        scaleAsIn(table, "omic", "colour") +
        coord_equal() +
        labs(x = NULL, y = "Patients") +
        themeGrid(slanted = TRUE) +
        theme(legend.position = "none")
}

#' @rdname plotFit
#' @export
plotTraining <- function(fit) {
    table <- tidyTable(fit, "training", corrected = FALSE)
    ggplot(table, aes(.data$step, .data$value, colour = .data$term)) +
        geom_line() +
        facet_wrap(vars(.data$stage), scales = "free") +
        scaleClasses("colour", NULL) +
        labs(x = "Step", y = NULL) +
        themeOmidient()
}

#' @rdname plotFit
#' @export
plotVarianceExplained <- function(fit) {
    table <- tidyTable(fit, "variance_explained", corrected = FALSE)
    ggplot(table, aes(.data$share, .data$omic, fill = .data$part)) +
        geom_col(position = position_stack(reverse = TRUE), width = 0.65) +
        scale_x_continuous(labels = percent, expand = expansion(c(0, 0.03))) +
        expand_limits(x = 1) +
        scaleRows() +
        scaleAsIn(table, "part", "fill") +
        labs(x = "Variance explained", y = NULL) +
        themeOmidient()
}

#' @rdname plotFit
#' @export
plotLatents <- function(fit, colourBy = NULL, layout = c("pca", "umap"),
                        block = "joint", seed = 0) {
    layout <- match.arg(layout)
    table <- tidyTable(
        fit, layout, block,
        color = columnName(colourBy),
        random_state = if (layout == "umap") wholeNumber(seed)
    )
    axis <- c(pca = "Principal component", umap = "UMAP")[[layout]]
    title <- if (!is.null(colourBy)) as.character(table$variable[[1]])
    colours <- if (is.factor(table$value)) {
        scaleAsIn(table, "value", "colour", title)
    } else {
        # One extreme value would take the whole scale.
        ends <- stats::quantile(table$value, c(0.02, 0.98), na.rm = TRUE)
        scale_colour_viridis_c(
            name = title, na.value = unknownColour,
            limits = if (isTRUE(diff(ends) > 0)) unname(ends),
            oob = function(x, range) pmin(pmax(x, range[[1]]), range[[2]])
        )
    }
    size <- min(2, max(0.2, 35 / sqrt(nrow(table))))
    # Unknown values go underneath, and no class covers the others.
    layered <- function(points) points[order(!is.na(points$value), points$x), ]
    ggplot(table, aes(.data$x, .data$y, colour = .data$value)) +
        geom_point(data = layered, size = size, shape = 16, alpha = 0.85) +
        colours +
        coord_equal() +
        labs(x = paste(axis, 1), y = paste(axis, 2)) +
        themeOmidient() +
        theme(axis.text = element_blank(), axis.ticks = element_blank())
}

#' @rdname plotFit
#' @export
plotImputation <- function(fit, key = NULL) {
    table <- tidyTable(fit, "imputation", corrected = FALSE, key = key)
    panels <- table[!duplicated(table[c("omic", "hidden")]), ]
    hidden <- function(what) paste(sub("^omic$", "Whole omic", what), "hidden")
    ggplot(table, aes(.data$true, .data$imputed)) +
        geom_abline(linewidth = 0.3) +
        geom_point(aes(colour = .data$omic), size = 0.3, alpha = 0.4) +
        geom_text(
            aes(-Inf, Inf, label = sprintf("R\u00b2 %.2f", .data$r2)), panels,
            hjust = -0.1, vjust = 1.3, size = 3
        ) +
        facet_grid(
            vars(.data$omic), vars(.data$hidden),
            labeller = labeller(hidden = hidden, omic = shortened)
        ) +
        scaleAsIn(table, "omic", "colour") +
        coord_equal(xlim = c(-4, 4), ylim = c(-4, 4)) +
        labs(x = "True (z-score)", y = "Imputed (z-score)") +
        themeOmidient() +
        theme(legend.position = "none")
}
