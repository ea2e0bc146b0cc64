#' Plot the subtypes
#'
#' Each returns a ggplot whose `data` is the table that Python draws from.
#' * `plotChoiceOfK()`: the evidence for each number of subtypes, after
#'   [findSubtypes()]. The one in use is shaded.
#' * `plotMarkers()`: each subtype's strongest markers, in 400 patients at most.
#' * `plotGroups()`: the mean composition of each Dirichlet group, by subtype.
#' * `plotSurvival()`: Kaplan-Meier curves and the numbers at risk, after
#'   [testSurvival()]. Up to three curves get their 95% bands.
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
    ggplot(table, aes(.data$share, .data$label, fill = .data$component)) +
        geom_col(position = position_stack(reverse = TRUE)) +
        facet_grid(
            vars(shortened(.data$omic)),
            vars(inOrder(paste("Group", .data$group)))
        ) +
        scale_x_continuous(breaks = NULL, expand = expansion(0.02)) +
        scaleRows() +
        scaleAsIn(table, "component", "fill", "Component") +
        labs(x = "Mean share of each component", y = NULL) +
        themeGrid()
}

#' @rdname plotSubtypes
#' @export
plotSurvival <- function(fit, block = "joint", key = NULL) {
    table <- tidyTable(fit, "survival", block, key = key)
    result <- storedResult(fit, "survival", block, key)
    groups <- levels(table$label)
    times <- Filter(function(t) t <= max(table$time), pretty(table$time))
    # The numbers at risk stand in rows below the curves.
    rows <- -0.06 * (seq_along(groups) + 2)
    logRank <- result$tests$pvalue[result$tests$test == "log-rank"]
    bands <- if (length(groups) <= 3) {
        geom_rect(
            aes(
                xmin = .data$time, xmax = .data$until, ymin = .data$lower,
                ymax = .data$upper, fill = .data$label
            ),
            withEnds,
            alpha = 0.15, colour = NA, na.rm = TRUE
        )
    }
    ggplot(table, aes(.data$time, .data$survival, colour = .data$label)) +
        bands +
        geom_hline(yintercept = 0, colour = pale) +
        geom_step() +
        geom_point(data = table[table$censored > 0, ], shape = 3, size = 0.6) +
        geom_text(
            aes(y = rows[match(.data$label, groups)], label = .data$at_risk),
            atRisk(result$curves, times),
            size = 2.8, show.legend = FALSE
        ) +
        scale_x_continuous(breaks = times) +
        scale_y_continuous(
            breaks = c(0:4 / 4, -0.12, rows),
            labels = c(percent(0:4 / 4), "At risk", shortened(groups))
        ) +
        scaleAsIn(table, "label", c("colour", "fill")) +
        labs(
            x = result$params$time, y = "Event-free",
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

atRisk <- function(curves, times) {
    do.call(rbind, lapply(split(curves, ~ inOrder(group)), function(curve) {
        step <- findInterval(times, curve$time, left.open = TRUE) + 1
        data.frame(
            label = as.character(curve$group[[1]]), time = times,
            at_risk = c(curve$at_risk, 0)[step]
        )
    }))
}
