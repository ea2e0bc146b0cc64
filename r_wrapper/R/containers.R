# Bioconductor's containers for one experiment, as omics of a cohort.

asOmic <- function(experiment, name) {
    if (length(dim(experiment)) != 2L) {
        fail(
            "Omic ", quoted(name), " must be a SummarizedExperiment or a ",
            "matrix, not of class ", quoted(class(experiment)[[1]]), "."
        )
    }
    omic <- list(
        patients = as.character(colnames(experiment)),
        features = as.character(rownames(experiment))
    )
    # It is refused only if it is used: a study often holds one beside others.
    if (is(experiment, "RaggedExperiment")) {
        return(c(omic, list(ragged = TRUE)))
    }
    omic <- c(omic, contentOf(experiment))
    omic$unusedAltExps <- altExpsOf(experiment) |> names()
    names(omic$assays) <- assayLabels(omic$assays)
    omic$main <- names(omic$assays)[1]
    omic
}

contentOf <- function(experiment) {
    if (is(experiment, "SummarizedExperiment")) {
        list(
            assays = as.list(assays(experiment, withDimnames = FALSE)),
            colData = colData(experiment), rowData = rowData(experiment)
        )
    } else if (is(experiment, "DGEList")) {
        # As counts, they would be divided by their totals, which undoes the
        # factors. edgeR's own pseudocount would depend on the other samples.
        logCPM <- log2(edgeR::cpm(experiment) + 1)
        list(
            assays = list(logCPM = logCPM, counts = experiment$counts),
            colData = experiment$samples, rowData = experiment$genes
        )
    } else if (is(experiment, "eSet")) {
        list(assays = list(assay(experiment)))
    } else {
        list(assays = list(experiment))
    }
}

# Unnamed assays are called X, X2, X3...
assayLabels <- function(assays) {
    labels <- sub("^X1$", "X", sprintf("X%d", seq_along(assays)))
    named <- nzchar(names(assays))
    replace(labels, named, names(assays)[named])
}

altExpsOf <- function(experiment) {
    if (is(experiment, "SingleCellExperiment")) {
        alternatives <- as.list(SingleCellExperiment::altExps(experiment))
        if (length(alternatives)) alternatives
    }
}

# A SingleCellExperiment and its altExps, as a named list.
withAltExps <- function(x, name = SingleCellExperiment::mainExpName(x)) {
    main <- list(SingleCellExperiment::removeAltExps(x))
    c(stats::setNames(main, c(name, "main")[[1]]), altExpsOf(x))
}

requireRectangular <- function(omic, name) {
    if (isTRUE(omic$ragged)) {
        fail(
            "Omic ", quoted(name), " is a RaggedExperiment, whose rows are ",
            "each sample's own segments or variants. Leave it out with ",
            "`omics`, or reduce it to genes, given as a named GRanges. For ",
            "copy number:\n",
            "  qreduceAssay(x, genes, function(value, range, gene) ",
            "sum(value * width(range)) / sum(width(range)), i = 1)\n",
            "where `i` is the assay of the segment means. For mutations:\n",
            "  qreduceAssay(x, genes, function(value, range, gene) ",
            "rep(1, length(value)), background = 0)\n",
            "Then set the result's row names to names(genes)."
        )
    }
}

# One table of the columns that the omics bring. Where omics disagree, as on
# their plates, each keeps its own, as "mrna:plate".
joinedColData <- function(omics, ids) {
    tables <- lapply(omics, function(omic) {
        plainTable(omic$colData, size = length(omic$patients))
    })
    joined <- list()
    for (name in unique(unlist(lapply(tables, names)))) {
        columns <- withoutNulls(lapply(tables, `[[`, name))
        owners <- lapply(omics[names(columns)], `[[`, "patients")
        values <- endToEnd(unname(columns))
        known <- !is.na(values)
        owner <- unlist(owners, use.names = FALSE)[known]
        values <- values[known]
        if (all(values == values[match(owner, owner)])) {
            joined[[name]] <- values[match(ids, owner)]
        } else {
            joined[paste0(names(columns), ":", name)] <-
                Map(function(x, own) x[match(ids, own)], columns, owners)
        }
    }
    plainTable(joined, ids)
}

# c() would turn a factor beside text into its codes.
endToEnd <- function(columns) {
    filled <- Filter(function(column) !all(is.na(column)), columns)
    alike <- length(unique(lapply(filled, class))) <= 1L ||
        all(vapply(filled, is.numeric, NA))
    do.call(c, lapply(columns, function(column) {
        if (!alike) {
            as.character(column)
        } else if (length(filled) && all(is.na(column))) {
            filled[[1]][rep(NA_integer_, length(column))]
        } else {
            column
        }
    }))
}
