# A cohort is the plain form that every input is brought to. It is what a fit
# keeps, and what omidient/r/bridge/cohorts.py makes a MuData of:
#   patients  a data frame, with the patients' ids as row names
#   omics     for each omic: `assays` (features x patients), `main` (the name of
#             the assay that is MuData's X), the ids `patients` and `features`,
#             and the data frames `colData` and `rowData`
#   latents   for each obsm key: `values` (patients x dimensions), `dimensions`
#             (a data frame) and, for Dirichlet groups, `logRatios`
#   metadata  MuData's uns
#   loadings  for each omic, the data frames of its varm
#   outdated  for each result whose inputs have changed, the message to give
# Until plainCohort() has run, assays and tables may be of any class.

asCohort <- function(x) {
    if (is(x, "MultiAssayExperiment")) {
        cohortOfMultiAssay(x)
    } else if (is(x, "OmidientFit")) {
        cohortOfFit(x)
    } else if (is(x, "SingleCellExperiment")) {
        cohortOfList(withAltExps(x))
    } else if (is.character(x) && length(x) == 1L) {
        callPython("cohorts.read", path = path.expand(unname(x)))
    } else if ((is.list(x) || is(x, "SimpleList")) && is.null(dim(x))) {
        cohortOfList(as.list(x))
    } else {
        fail(
            "Expected a MultiAssayExperiment, a named list of ",
            "SummarizedExperiments or matrices, a SingleCellExperiment or the ",
            "path of an .h5mu file, ",
            "not an object of class ", quoted(class(x)[[1]]), ". ",
            "readOmics() reads tables from files."
        )
    }
}

cohortOfList <- function(experiments) {
    names <- names(experiments)
    if (!length(names) || !all(nzchar(names)) || anyDuplicated(names)) {
        fail("Give each omic a name of its own: list(mrna = ..., meth = ...).")
    }
    if (length(names) == 1L && length(altExpsOf(experiments[[1]]))) {
        return(cohortOfList(withAltExps(experiments[[1]], names)))
    }
    omics <- Map(asOmic, experiments, names)
    Map(requireIds, omics, names)
    callPython(
        "cohorts.check_list",
        rows = lapply(omics, `[[`, "features"),
        columns = lapply(omics, `[[`, "patients"),
        bare = !vapply(experiments, is, NA, "SummarizedExperiment")
    )
    ids <- unique(unlist(lapply(omics, `[[`, "patients")))
    list(patients = joinedColData(omics, ids), omics = omics)
}

requireIds <- function(omic, name) {
    requireRectangular(omic, name)
    if (!length(omic$assays)) {
        fail("Omic ", quoted(name), " has no assay.")
    }
    named <- vapply(omic[c("features", "patients")], function(ids) {
        sum(!is.na(ids) & nzchar(ids))
    }, 1L)
    if (any(lacking <- named < dim(omic$assays[[1]]))) {
        fail(
            "Omic ", quoted(name), " needs a name for each of its ",
            c("rows", "columns")[lacking][[1]], ", since they are matched by ",
            "name. Set the names, or leave out what has none."
        )
    }
}

requireOneAliquot <- function(omic, name) {
    repeated <- unique(omic$patients[duplicated(omic$patients)])
    if (length(repeated)) {
        columns <- omic$colData[["colname"]][omic$patients == repeated[[1]]]
        fail(
            "Omic ", quoted(name), " has several columns for patient ",
            quoted(repeated), ".",
            if (length(columns)) {
                c(" Those of ", quoted(repeated[1]), ": ", quoted(columns), ".")
            },
            " Keep one aliquot for each patient (the tumour, say). To use ",
            "them all, give each sample a column name of its own, the same in ",
            "every omic."
        )
    }
}

# Keeps `omics`, one assay of each, and the patients that they cover.
narrowCohort <- function(cohort, omics = NULL, assay = NULL) {
    requireKnown(omics, names(cohort$omics), "omic")
    chosen <- perOmic(assay, names(cohort$omics), "assay")
    omics <- if (is.null(omics)) names(cohort$omics) else unique(omics)
    narrowed <- Map(withOneAssay, cohort$omics[omics], omics, chosen[omics])
    covered <- unlist(lapply(narrowed, `[[`, "patients"), use.names = FALSE)
    kept <- rownames(cohort$patients) %in% covered
    if (!all(kept)) {
        message(
            "Left out, being in none of ", quoted(omics), ": ",
            quoted(rownames(cohort$patients)[!kept]), "."
        )
    }
    list(patients = cohort$patients[kept, , drop = FALSE], omics = narrowed)
}

# Spells out an option given once for all omics, or by omic; NA where unset.
perOmic <- function(option, omics, what) {
    option <- if (is.null(option)) NA_character_ else unlist(option)
    byOmic <- !is.null(names(option))
    if (!is.character(option) || (!byOmic && length(option) != 1L)) {
        fail("`", what, "` must be one name, or by omic: c(mrna = \"...\").")
    }
    requireKnown(names(option), omics, "omic")
    spelt <- if (byOmic) option[omics] else rep(option, length(omics))
    stats::setNames(spelt, omics)
}

withOneAssay <- function(omic, name, assay) {
    requireRectangular(omic, name)
    if (is.na(assay)) {
        assay <- intersect(c(omic$main, names(omic$assays)), names(omic$assays))
        assay <- utils::head(assay, 1L)
    } else if (!assay %in% names(omic$assays)) {
        fail(
            "Omic ", quoted(name), " has no assay ", quoted(assay), "; it has ",
            quoted(names(omic$assays)), ". Choose by omic: assay = c(",
            encodeString(name, quote = "\""), " = \"...\")."
        )
    }
    omic$assays <- omic$assays[assay]
    omic
}

# Base R's and Matrix's classes only. Columns of other kinds, such as lists, are
# left out: nothing that a fit does can use them.
plainCohort <- function(cohort) {
    cohort$patients <- plainTable(cohort$patients, rownames(cohort$patients))
    cohort <- bySample(cohort)
    unused <- unlist(lapply(cohort$omics, `[[`, "unusedAltExps"))
    if (length(unused <- setdiff(unused, names(cohort$omics)))) {
        message(
            "The altExps ", quoted(unused), " are not used. To use them, add ",
            "each as an omic, or give the SingleCellExperiment alone."
        )
    }
    cohort$omics <- Map(plainOmic, cohort$omics, names(cohort$omics))
    cohort
}

plainOmic <- function(omic, name) {
    requireIds(omic, name)
    requireOneAliquot(omic, name)
    omic$unusedAltExps <- NULL
    omic$assays <- lapply(omic$assays, plainAssay, name)
    omic$colData <- plainTable(omic$colData, size = length(omic$patients))
    omic$rowData <- plainTable(omic$rowData, size = length(omic$features))
    omic
}

plainAssay <- function(assay, omic) {
    if (is.matrix(assay) && !isS4(assay)) {
        return(assay)
    }
    if (is(assay, "sparseMatrix") || DelayedArray::is_sparse(assay)) {
        return(as(as(as(assay, "CsparseMatrix"), "generalMatrix"), "dMatrix"))
    }
    if (is.data.frame(assay) || is(assay, "DataFrame")) {
        numbers <- vapply(assay, function(x) is.numeric(x) || is.logical(x), NA)
        if (!all(numbers)) {
            fail(
                "Omic ", quoted(omic), " has columns that are not numbers: ",
                quoted(names(assay)[!numbers]), ". Feature ids belong in the ",
                "row names, and missing values must be NA."
            )
        }
    }
    as.matrix(assay)
}

plainTable <- function(table, rows = NULL, size = length(rows)) {
    columns <- lapply(as.list(table), decoded)
    table <- list2DF(Filter(isPlainColumn, columns), size)
    rownames(table) <- rows
    table
}

decoded <- function(column) {
    if (is(column, "Rle")) {
        S4Vectors::decode(column)
    } else if (inherits(column, "difftime")) {
        as.double(column)
    } else if (is.array(column) && NCOL(column) == 1L) {
        as.vector(column)
    } else {
        column
    }
}

isPlainColumn <- function(column) {
    is.atomic(column) && is.null(dim(column)) && !is.complex(column)
}

# `changes` has, for each part, its new items and NULL for each removed one.
withChanges <- function(cohort, changes) {
    for (part in names(changes)) {
        for (name in names(changes[[part]])) {
            cohort[[part]][[name]] <- changes[[part]][[name]]
        }
    }
    cohort
}
