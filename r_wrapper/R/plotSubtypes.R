#' Plot the subtypes
#'
#' Each returns a ggplot whose `data` is the table that Python draws from.
#' * `plotChoiceOfK()`: the evidence for each number of subtypes, after
#'   [findSubtypes()]. The one in use is shaded.
#' * `plotMarkers()`: each subtype's strongest markers, in 400 patients at most.
#' * `plotGroups()`: which components of each Dirichlet group are high or low in
#'   each subtype.
#' * `plotSurvival()`: Kaplan-Meier curves and the numbers at risk, after
#'   [testSurvival()]. Up to three curves get their 95% bands.
#' * `plotForest()`: the hazard ratios of its Cox model.
#'
#' @inheritParams findSubtypes
#' @param nMarkers The markers to show for each subtype.
#' @param groupBy A column of `colData(fit)` to use in place of the subtypes.
#' @return A ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' plotMarkers(findSubtypes(fit, maxK = 3))
#' @name plotSubtypes
NULL

#' @rdname plotSubtypes
#' @export
plotChoiceOfK <- function(fit, block = "joint", key = NULL) {
    table <- tidyTable(fit, "choice_of_k", block, key = key)
    chosen <- table$k[table$chosen][1]
    ggplot(table, aes(
        .data$k, .data$value,
        colour = .data$measure, shape = .data$measure
    )) +
        annotate(
            "rect",
            xmin = chosen - 0.3, xmax = chosen + 0.3, ymin = -Inf, ymax = Inf,
            fill = pale
        ) +
        geom_path() +
        geom_point() +
        scale_x_continuous(breaks = unique(table$k)) +
        scale_colour_manual(values = c(accent, "#999999", "#E69F00")) +
        expand_limits(y = 0:1) +
        labs(x = "Number of subtypes", y = NULL, colour = NULL, shape = NULL) +
        themeOmidient()
}

#' @rdname plotSubtypes
#' @export
plotMarkers <- function(fit, nMarkers = 8, block = "joint", key = NULL) {
    table <- tidyTable(
        fit, "markers", block,
        n_markers = wholeNumber(nMarkers), key = key
    )
    ggplot(table, aes(.data$position, .data$row)) +
        geom_raster(aes(fill = clipped(.data$z, 2.5))) +
        facet_grid(
            vars(.data$marker_of), vars(.data$subtype),
            scales = "free", space = "free"
        ) +
        scale_x_continuous(breaks = NULL, expand = expansion()) +
        scaleRows(expand = expansion()) +
        scaleSigned("fill", "z-score") +
        labs(x = "Patients", y = NULL) +
        themeGrid() +
        theme(strip.text.y = element_blank())
}

#' @rdname plotSubtypes
#' @export
plotGroups <- function(fit, groupBy = NULL, block = "joint") {
    table <- tidyTable(fit, "groups", block, groupby = columnName(groupBy))
    ggplot(table, aes(.data$component, .data$label)) +
        geom_raster(aes(fill = clipped(.data$z, 1))) +
        facet_grid(
            vars(inOrder(shortened(.data$omic))),
            vars(inOrder(paste("Group", .data$group)))
        ) +
        scale_x_discrete(expand = expansion()) +
        scaleRows(expand = expansion()) +
        scaleSigned("fill", "Mean share,\nas a z-score", limits = c(-1, 1)) +
        labs(x = "Component", y = NULL) +
        themeGrid() +
        theme(panel.spacing = unit(6, "pt"), strip.text.y = horizontal())
}

#' @rdname plotSubtypes
#' @export
plotSurvival <- function(fit, block = "joint", key = NULL) {
    table <- tidyTable(fit, "survival", block, key = key)
    result <- storedResult(fit, "survival", block, key)
    groups <- levels(table$label)
    steps <- table[!table$tick, ]
    # The numbers at risk stand in rows below the curves.
    rows <- -0.06 * (seq_along(groups) + 2)
    logRank <- result$tests$pvalue[result$tests$test == "log-rank"]
    bands <- if (length(groups) <= 3) {
        geom_rect(
            aes(
                xmin = .data$time, xmax = .data$until, ymin = .data$lower,
                ymax = .data$upper, fill = .data$label
            ),
            withEnds(steps),
            alpha = 0.15, colour = NA, na.rm = TRUE
        )
    }
    ggplot(table, aes(.data$time, .data$survival, colour = .data$label)) +
        bands +
        geom_hline(yintercept = 0, colour = pale) +
        geom_step(data = steps) +
        geom_point(data = table[table$censored > 0, ], shape = 3, size = 0.6) +
        geom_text(
            aes(y = rows[match(.data$label, groups)], label = .data$at_risk),
            table[table$tick, ],
            size = 2.8, show.legend = FALSE
        ) +
        scale_x_continuous(breaks = unique(table$time[table$tick])) +
        scale_y_continuous(
            breaks = c(0:4 / 4, -0.12, rows),
            labels = c(percent(0:4 / 4), "At risk", shortened(groups))
        ) +
        scaleAsIn(table, "label", c("colour", "fill")) +
        labs(
            x = as.character(table$unit[[1]]), y = "Event-free",
            subtitle = sprintf("Log-rank p = %.2g", logRank)
        ) +
        themeOmidient() +
        theme(axis.ticks.y = element_blank())
}

withEnds <- function(steps) {
    steps$until <- stats::ave(steps$time, steps$label, FUN = function(time) {
        c(time[-1], NA)
    })
    steps
}

#' @rdname plotSubtypes
#' @export
plotForest <- function(fit, block = "joint", key = NULL) {
    table <- tidyTable(fit, "forest", block, key = key)
    rows <- rev(seq_len(nrow(table)))
    face <- ifelse(table$text == "reference", "white", paste(table$colour))
    borders <- rows[!duplicated(table$variable)][-1] + 0.5
    ggplot(table, aes(.data$hazard_ratio, rows, colour = I(.data$colour))) +
        geom_hline(yintercept = borders, colour = pale) +
        geom_vline(xintercept = 1, colour = "#999999", linewidth = 0.3) +
        geom_linerange(
            aes(xmin = .data$lower, xmax = .data$upper),
            linewidth = 0.6, na.rm = TRUE
        ) +
        geom_point(fill = face, shape = 22, size = 2.2, na.rm = TRUE) +
        scale_x_log10(labels = function(x) sprintf("%g", x)) +
        expand_limits(x = c(0.5, 2)) +
        scale_y_continuous(
            breaks = rows, labels = shortened(table$row),
            expand = expansion(add = 0.6),
            sec.axis = dup_axis(name = NULL, labels = as.character(table$text))
        ) +
        labs(x = "Hazard ratio (95% interval)", y = NULL) +
        themeOmidient() +
        theme(axis.line.y = element_blank(), axis.ticks.y = element_blank()) +
        noted(table)
}
