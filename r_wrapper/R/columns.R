# From an .h5mu file, text returns as categories and round numbers as integers,
# and it holds neither dates nor a "/" in a column's name. A table in the
# metadata says what such columns were in R.

columnsKey <- "r_columns"
timeFormat <- "%Y-%m-%d %H:%M:%OS6"

# Where each table of a cohort is, as an index for `[[`.
tablePaths <- function(cohort) {
    paths <- list(patients = "patients")
    for (omic in names(cohort$omics)) {
        for (table in c("colData", "rowData")) {
            paths[[paste(table, omic)]] <- c("omics", omic, table)
        }
    }
    paths
}

tablesOf <- function(cohort) {
    lapply(tablePaths(cohort), function(path) as.list(cohort[[path]]))
}

recordColumns <- function(cohort) {
    paths <- tablePaths(cohort)
    records <- NULL
    for (label in names(paths)) {
        table <- cohort[[paths[[label]]]]
        class <- vapply(table, function(x) class(x)[[1]], "", USE.NAMES = FALSE)
        table[class == "POSIXct"] <-
            lapply(table[class == "POSIXct"], format, timeFormat, tz = "UTC")
        cohort[[paths[[label]]]] <- table
        changed <- class %in% c("character", "numeric", "Date", "POSIXct") |
            grepl("/", names(table), fixed = TRUE)
        records <- rbind(records, data.frame(
            table = rep(label, sum(changed)), name = names(table)[changed],
            class = class[changed]
        ))
    }
    cohort$metadata[[columnsKey]] <- if (nrow(records)) records
    cohort
}

restoreColumns <- function(cohort) {
    records <- lapply(cohort$metadata[[columnsKey]], as.character)
    cohort$metadata[[columnsKey]] <- NULL
    paths <- tablePaths(cohort)
    for (i in which(records$table %in% names(paths))) {
        path <- paths[[records$table[[i]]]]
        table <- cohort[[path]]
        at <- match(chartr("/", "_", records$name[[i]]), names(table))
        if (!is.na(at)) {
            table[[at]] <- restoredColumn(table[[at]], records$class[[i]])
            names(table)[[at]] <- records$name[[i]]
            cohort[[path]] <- table
        }
    }
    cohort
}

# A column that was since changed in Python stays as it is.
restoredColumn <- function(column, class) {
    if (is.numeric(column) || is.logical(column) || is.ordered(column)) {
        rounded <- is.integer(column) && class == "numeric"
        return(if (rounded) as.double(column) else column)
    }
    text <- as.character(column)
    restored <- switch(class,
        character = text,
        Date = as.Date(text, "%Y-%m-%d"),
        POSIXct = as.POSIXct(text, "UTC", format = "%Y-%m-%d %H:%M:%OS"),
        column
    )
    if (identical(is.na(restored), is.na(text))) restored else column
}
