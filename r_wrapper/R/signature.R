#' Find a small signature
#'
#' The fewest features that keep the held-out score for classes, a number or
#' survival. Each fold selects anew. The result needs only those features:
#' [predict()] takes an assay of just them, and [exportModel()] saves it.
#'
#' * `diagnostics(fit, "panel")` lists the features to measure. With counts,
#'   five steady genes have the `role` "reference": they stand for the depth.
#' * `diagnostics(fit, "summary")` has the held-out scores to quote.
#' * `plotSignatureSizes()` draws the score against the size.
#' * `predict()` gives a class with its `probability` and `class_set`, a number
#'   with `lower` and `upper`, or the log relative hazard.
#'
#' @inheritParams runOmidient
#' @inheritParams runDeepView
#' @param outcome A column of `colData`, or for survival a time and an event
#'   column. Patients without it are left out of the fit.
#' @param keep The share of the best score's lead over chance that the
#'   signature must keep; by default 0.95.
#' @param maxFeatures The largest size that is tried; by default 100.
#' @param nFeatures A size to take, in place of the one that `keep` gives.
#' @param nFolds The number of folds; by default 10.
#' @param fit A result of `findSignature()`.
#' @return `findSignature()`: an [OmidientFit]. `plotSignatureSizes()`: a
#'   ggplot.
#' @seealso [plotCalibration()]
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- findSignature(miniACC[, , c(1, 5)], "C1A.C1B", maxFeatures = 20)
#' diagnostics(fit, "panel")
#' plotSignatureSizes(fit)
#' @export
findSignature <- function(x, outcome, kind = NULL, keep = NULL,
                          maxFeatures = NULL, nFeatures = NULL, nFolds = NULL,
                          omics = NULL, assay = NULL, scale = NULL,
                          subject = NULL, seed = 0, progress = interactive(),
                          missing = NULL) {
    fit <- fitMethod(
        "signature", x, omics, assay, progress,
        outcome = columnNames(outcome), kind = kind, keep = keep,
        max_features = wholeNumber(maxFeatures),
        n_features = wholeNumber(nFeatures), n_folds = wholeNumber(nFolds),
        scale = scale, subject = subjectColumn(subject),
        missing = missingCodes(missing),
        random_state = wholeNumber(seed)
    )
    content <- fitContent(fit)
    used <- as.character(diagnostics(fit, "omics")$omic)
    content$assays <- content$assays[used]
    newFit(content)
}

#' @rdname findSignature
#' @export
plotSignatureSizes <- function(fit) {
    requireMethod(fit, "signature")
    table <- tidyTable(fit, "signature_sizes", corrected = FALSE)
    ggplot(table, aes(.data$n_features, .data$score)) +
        geom_hline(
            aes(yintercept = .data$score_of_all, linetype = .data$all_label),
            table[1, ],
            linewidth = 0.3
        ) +
        geom_line(colour = "#999999") +
        geom_point(aes(
            colour = I(.data$colour), size = I(1.3 + 2 * .data$chosen)
        )) +
        scale_x_log10(breaks = c(outer(c(1, 2, 5), 10^(0:3)))) +
        scale_linetype_manual(NULL, values = "dashed") +
        expand_limits(y = table$chance[[1]]) +
        labs(
            x = "Features", y = table$y_label[[1]], subtitle = table$title[[1]]
        ) +
        themeOmidient() +
        theme(legend.position = "bottom")
}
