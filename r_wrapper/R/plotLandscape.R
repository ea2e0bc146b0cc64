#' Plot all omics, with a column for each patient
#'
#' Each returns a ggplot whose `data` is the table that Python draws from, of
#' 1,000 patients at most.
#' * `plotHeatmap()`: every omic's markers, under clinical tracks.
#' * `plotOncoprint()`: mutations as bars on copy-number calls. Of calls from -2
#'   to 2, only -2 and 2 are shown.
#'
#' @inheritParams plotSubtypes
#' @param variables Columns of `colData(fit)` to draw as tracks. By default, up
#'   to three that differ most between the groups; `character()` for none.
#' @param omics The omics to draw. By default all, or all that hold calls.
#' @param nFeatures The rows of each omic, by default 48 shared among the omics;
#'   or the genes of the oncoprint, those that are altered most often.
#' @param features The genes to draw in place of those.
#' @return A ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[1:2], nSteps = 20)
#' plotHeatmap(fit, "gender", groupBy = "C1A.C1B")
#' plotOncoprint(fit, "gender", groupBy = "C1A.C1B")
#' @export
plotHeatmap <- function(fit, variables = NULL, omics = NULL, nFeatures = NULL,
                        groupBy = NULL, block = "joint") {
    table <- tidyTable(
        fit, "heatmap", block,
        clinical = trackNames(variables), omics = unname(omics),
        n_features = wholeNumber(nFeatures), groupby = columnName(groupBy)
    )
    tiled(table, 1) +
        scaleSigned("fill", "z-score", limits = c(-2.5, 2.5)) +
        guides(fill = guide_colourbar(order = 2, barheight = unit(3, "lines")))
}

#' @rdname plotHeatmap
#' @export
plotOncoprint <- function(fit, variables = NULL, omics = NULL, nFeatures = 20,
                          features = NULL, groupBy = NULL, block = "joint") {
    table <- tidyTable(
        fit, "oncoprint", block,
        clinical = trackNames(variables), omics = unname(omics),
        n_features = wholeNumber(nFeatures), features = unname(features),
        groupby = columnName(groupBy)
    )
    tiled(table, 0.82) + theme(strip.text.y = element_blank())
}

trackNames <- function(variables) {
    if (!is.null(variables)) as.list(columnNames(variables))
}

# A plot has one scale of fill, which the z-scores take. So the other tiles are
# filled directly, and unseen points carry their key.
tiled <- function(table, thickness) {
    key <- table[!is.na(table$entry) & !duplicated(table$entry), ]
    key <- key[order(key$entry), ]
    key$code <- paste(key$entry)
    headings <- key[!duplicated(key$key), ]
    headings$code <- paste(headings$entry - 0.5)
    headings$label <- toupper(headings$key)
    headings$colour <- "transparent"
    key <- rbind(headings, key)
    key <- key[order(as.numeric(key$code)), ]
    # Rows are in order within their panel, though a gene may be in two.
    line <- inOrder(paste(as.integer(table$panel), as.integer(table$row)))
    names <- stats::setNames(shortened(table$row), line)[!duplicated(line)]
    names[table$unnamed[!duplicated(line)]] <- ""
    table$line <- line
    tiles <- table[!is.na(table$entry), ]
    ggplot(table, aes(.data$position, .data$line)) +
        geom_blank() +
        geom_tile(
            aes(fill = clipped(.data$z, 2.5)), table[!is.na(table$z), ],
            width = 1, height = 1
        ) +
        geom_tile(
            aes(height = thickness * .data$height), tiles,
            fill = as.character(tiles$colour), width = 1
        ) +
        geom_point(
            aes(y = line[[1]], colour = .data$code),
            transform(key, panel = table$panel[[1]]),
            alpha = 0
        ) +
        facet_grid(
            vars(.data$panel), vars(.data$group),
            scales = "free", space = "free", labeller = as_labeller(shortened)
        ) +
        scale_x_continuous(breaks = NULL, expand = expansion()) +
        scale_y_discrete(limits = rev, labels = names, expand = expansion()) +
        scale_colour_manual(
            NULL,
            values = as.character(key$colour), limits = key$code,
            labels = shortened(key$label)
        ) +
        guides(colour = guide_legend(
            order = 1, nrow = min(nrow(key), 32), keyheight = unit(9, "pt"),
            override.aes = list(alpha = 1, shape = 15, size = 3)
        )) +
        labs(x = NULL, y = NULL) +
        themeGrid() +
        theme(
            axis.text.y = element_text(size = 6.5), strip.clip = "on",
            legend.text = element_text(size = 7), strip.text.y = horizontal()
        ) +
        noted(table)
}
