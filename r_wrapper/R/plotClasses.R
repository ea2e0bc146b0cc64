#' Plot how well classes are predicted
#'
#' These show only patients whom the model did not learn from: the training
#' patients, each held out in turn, or new patients whose class is known.
#'
#' * `plotCalibration()`: how often a class was the true one, by its predicted
#'   probability. The diagonal is ideal.
#' * `plotROC()`: each class against the rest, with the area under its curve.
#' * `plotConfusion()`: the patients of each class, by their predicted class.
#'
#' @inheritParams predict.OmidientFit
#' @param fit A fit to classes, from [runBayesCOOP()], [runDeepView()] or
#'   [findSignature()].
#' @param newdata New patients, whose class is in a column of the same name as
#'   in training. By default, the held-out training patients are shown.
#' @return A ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- findSignature(miniACC[, , c(1, 5)], "C1A.C1B", maxFeatures = 20)
#' plotCalibration(fit)
#' plotROC(fit)
#' plotConfusion(fit)
#' @export
plotCalibration <- function(fit, newdata = NULL, assay = NULL,
                            harmonise = FALSE) {
    table <- classTable(fit, "calibration", newdata, assay, harmonise)
    ggplot(table, aes(.data$predicted, .data$observed)) +
        unitSquare(table) +
        geom_linerange(
            aes(ymin = .data$lower, ymax = .data$upper),
            colour = accent, alpha = 0.5
        ) +
        geom_line(colour = accent) +
        geom_point(colour = accent) +
        labs(x = table$x_label[[1]], y = "Observed share, with 95% interval")
}

#' @rdname plotCalibration
#' @export
plotROC <- function(fit, newdata = NULL, assay = NULL, harmonise = FALSE) {
    table <- classTable(fit, "roc", newdata, assay, harmonise)
    ggplot(table, aes(.data$false_positive, .data$true_positive)) +
        unitSquare(table) +
        geom_path(aes(colour = .data$curve), linewidth = 0.6) +
        scaleAsIn(table, "curve", "colour", "Class (AUC)") +
        labs(x = "1 - specificity", y = "Sensitivity")
}

#' @rdname plotCalibration
#' @export
plotConfusion <- function(fit, newdata = NULL, assay = NULL,
                          harmonise = FALSE) {
    table <- classTable(fit, "confusion", newdata, assay, harmonise)
    table$ink <- ifelse(table$share > 0.6, "white", "#222222")
    ggplot(table, aes(.data$predicted, .data$observed)) +
        geom_tile(aes(fill = .data$share)) +
        geom_text(
            aes(label = .data$n, colour = I(.data$ink)),
            table[table$n > 0, ],
            size = 3
        ) +
        scale_fill_gradientn(
            "Share of\nthe row",
            colours = c("#F7FBFF", "#6BAED6", "#08306B"), limits = c(0, 1)
        ) +
        scale_x_discrete(labels = shortened) +
        scaleRows() +
        coord_fixed() +
        labs(x = "Predicted", y = "Observed", subtitle = table$title[[1]]) +
        themeGrid(slanted = TRUE)
}

classTable <- function(fit, name, newdata, assay, harmonise) {
    if (!is.null(newdata)) {
        cohort <- newCohort(fit, newdata, assay)
        cohortOfFit(fit) <- annotated(fit, cohort, harmonise)
    }
    tidyTable(fit, name, corrected = FALSE)
}

unitSquare <- function(table) {
    list(
        geom_abline(colour = "#999999", linetype = "dashed", linewidth = 0.3),
        coord_fixed(xlim = c(0, 1), ylim = c(0, 1)),
        labs(subtitle = table$title[[1]]),
        themeOmidient()
    )
}
