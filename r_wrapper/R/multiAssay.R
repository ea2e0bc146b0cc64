# A MultiAssayExperiment to and from a cohort.

cohortOfMultiAssay <- function(x) {
    experiments <- as.list(experiments(x))
    map <- sampleMap(x)
    patientsOf <- function(name) {
        own <- as.character(map$assay) == name
        columns <- colnames(experiments[[name]])
        as.character(map$primary[own])[match(columns, map$colname[own])]
    }
    names <- stats::setNames(nm = names(experiments))
    learnt <- vapply(experiments, is, NA, "LatentExperiment")
    list(
        patients = colData(x),
        omics = lapply(names[!learnt], function(name) {
            underPatientIds(asOmic(experiments[[name]], name), patientsOf(name))
        }),
        latents = lapply(names[learnt], function(name) {
            rows <- match(rownames(colData(x)), patientsOf(name))
            values <- t(assay(experiments[[name]], "latent"))
            list(values = values[rows, , drop = FALSE])
        }),
        metadata = metadata(x)
    )
}

# An experiment's own column names, such as aliquot barcodes, become a column.
underPatientIds <- function(omic, patients) {
    if (!identical(omic$patients, patients)) {
        omic$colData <- as.list(omic$colData)
        omic$colData$colname <- omic$patients
        omic$patients <- patients
    }
    omic
}

multiAssayOfCohort <- function(cohort) {
    ids <- rownames(cohort$patients)
    experiments <- c(
        lapply(cohort$omics, experimentOfOmic),
        lapply(cohort$latents, experimentOfLatent, cohort$patients[0])
    )
    primary <- c(
        lapply(cohort$omics, `[[`, "patients"),
        lapply(cohort$latents, function(latent) ids)
    )
    map <- DataFrame(
        assay = factor(rep(names(primary), lengths(primary)), names(primary)),
        primary = unlist(primary, use.names = FALSE),
        colname = unlist(lapply(experiments, colnames), use.names = FALSE)
    )
    MultiAssayExperiment(
        experiments, asDataFrame(cohort$patients, ids), map,
        metadata = as.list(cohort$metadata)
    )
}

experimentOfOmic <- function(omic) {
    columns <- as.character(omic$colData[["colname"]])
    if (length(columns) && !anyNA(columns) && !anyDuplicated(columns)) {
        omic$colData$colname <- NULL
    } else {
        columns <- omic$patients
    }
    SummarizedExperiment(
        lapply(omic$assays, `dimnames<-`, list(omic$features, columns)),
        rowData = asDataFrame(omic$rowData, omic$features),
        colData = asDataFrame(omic$colData, columns)
    )
}

asDataFrame <- function(table, rows) {
    DataFrame(table, row.names = rows, check.names = FALSE)
}

# Adds an assay to each of the experiments that `values` names.
withAssay <- function(x, name, values) {
    for (omic in names(values)) {
        experiment <- x[[omic]]
        if (!is(experiment, "SummarizedExperiment")) {
            experiment <- SummarizedExperiment(list(X = bareAssay(experiment)))
        }
        dimnames(values[[omic]]) <- dimnames(experiment)
        assay(experiment, name) <- values[[omic]]
        x[[omic]] <- experiment
    }
    x
}
