#' @rdname runBayesCOOP
#' @export
plotEffects <- function(fit, nFeatures = 20) {
    table <- bayesTable(fit, "effects", n_features = wholeNumber(nFeatures))
    used <- paste0("  ", percent(table$frequency))
    labels <- paste0(table$label, used[!is.na(table$frequency)])
    ggplot(table, aes(.data$mean, .data$row, colour = .data$omic)) +
        geom_vline(xintercept = 0, linewidth = 0.3) +
        geom_linerange(
            aes(xmin = .data$lower, xmax = .data$upper),
            na.rm = TRUE
        ) +
        geom_point() +
        scale_y_discrete(limits = rev, labels = rev(labels)) +
        scaleAsIn(table, "omic", "colour", "Omic") +
        labs(
            x = "Effect per standard deviation",
            y = if (!anyNA(table$frequency)) "Feature, and draws that use it"
        ) +
        themeOmidient()
}

#' @rdname runBayesCOOP
#' @export
plotPredictions <- function(fit) {
    table <- bayesTable(fit, "predictions")
    sameUnit <- diagnostics(fit, "summary")$kind %in% c("continuous", "count")
    ggplot(table, aes(.data$x, .data$prediction, colour = .data$status)) +
        list(if (sameUnit) geom_abline(colour = "#999999", linewidth = 0.3)) +
        geom_linerange(
            aes(ymin = .data$lower, ymax = .data$upper),
            alpha = 0.3, linewidth = 0.3, na.rm = TRUE
        ) +
        geom_point(size = 1) +
        scaleAsIn(table, "status", "colour") +
        labs(x = table$x_label[[1]], y = table$y_label[[1]]) +
        themeOmidient()
}

bayesTable <- function(fit, name, ...) {
    requireMethod(fit, "bayescoop")
    tidyTable(fit, paste0("bayescoop_", name), corrected = FALSE, ...)
}
