# What every plot shares. The colours are those of omidient/plotting/.

utils::globalVariables(".data")

accent <- "#0072B2"
pale <- "#E6E6E6"
unknownColour <- "#CCCCCC"

# The table that Python's plot of this name draws from.
tidyTable <- function(fit, name, block = "joint", ..., corrected = TRUE) {
    latent <- latentKey(fit, block, corrected)
    valueForFit(fit, paste0("pl.tables.", name), use_rep = latent, ...)
}

themeOmidient <- function() {
    theme_classic(base_size = 10) + theme(
        axis.line = element_line(colour = "#666666", linewidth = 0.3),
        axis.ticks = element_line(colour = "#666666", linewidth = 0.3),
        strip.background = element_blank(),
        strip.text.x = element_text(hjust = 0, margin = margin(2, 0, 3, 0)),
        legend.key.size = unit(0.8, "lines"), legend.justification = "top"
    )
}

# For heatmaps and dot grids, which need no axis lines.
themeGrid <- function(slanted = FALSE) {
    themeOmidient() + theme(
        axis.line = element_blank(), axis.ticks = element_blank(),
        axis.text.x = if (slanted) element_text(angle = 50, hjust = 1),
        panel.spacing = unit(2, "pt"), strip.clip = "off"
    )
}

# The table's remark under the plot, such as what it leaves out.
noted <- function(table, before = NULL) {
    note <- paste(c(before, as.character(table$note[[1]])), collapse = " ")
    note <- strwrap(note, 100)
    list(
        labs(caption = if (any(nzchar(note))) paste(note, collapse = "\n")),
        theme(
            plot.caption = element_text(hjust = 0, colour = "#555555"),
            plot.caption.position = "plot"
        )
    )
}

horizontal <- function() {
    element_text(angle = 0, hjust = 0)
}

# Names down the y axis, the first on top.
scaleRows <- function(...) {
    scale_y_discrete(limits = rev, labels = shortened, ...)
}

scaleClasses <- function(aesthetic, name = waiver()) {
    colours <- c(
        accent, "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
        "#F0E442", "#000000"
    )
    scale_discrete_manual(
        aesthetic,
        values = rep_len(colours, 1000L),
        name = name, labels = shortened, na.value = unknownColour
    )
}

# The colours that a table from Python gives to the values of its `column`.
scaleAsIn <- function(table, column, aesthetic, name = NULL) {
    first <- !duplicated(table[[column]]) & !is.na(table[[column]])
    values <- as.character(table$colour[first])
    scale_discrete_manual(
        aesthetic,
        values = stats::setNames(values, table[[column]][first]),
        name = name, labels = shortened, na.value = unknownColour
    )
}

scaleSigned <- function(aesthetic, name = waiver(), ...) {
    scale_colour_gradient2(
        name, ...,
        low = "#2166AC", mid = "#F7F7F7", high = "#B2182B",
        na.value = unknownColour, aesthetics = aesthetic
    )
}

clipped <- function(x, limit) {
    pmax(pmin(x, limit), -limit)
}

percent <- function(x) {
    paste0(round(100 * x), "%")
}

inOrder <- function(x) {
    factor(x, unique(as.character(x)))
}

# Cut in the middle: names that start alike often differ at the end.
shortened <- function(names) {
    sub("^(.{26}).{4,}(.{11})$", "\\1...\\2", as.character(names))
}
