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
            latent <- list(values = values[rows, , drop = FALSE])
            latent$bySample <- if (anyDuplicated(patientsOf(name))) values
            latent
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

# The column that Python takes for each sample's subject.
subjectKey <- "omidient_subject"

# Where a patient has several columns in an omic, and the omics call a sample by
# one name, the cohort gets a row for each sample.
bySample <- function(cohort) {
    patients <- lapply(cohort$omics, `[[`, "patients")
    columns <- lapply(cohort$omics, function(omic) {
        own <- omic$colData[["colname"]]
        if (is.null(own)) omic$patients else as.character(own)
    })
    repeats <- any(vapply(patients, anyDuplicated, 1L) > 0L)
    if (!repeats || !namedAlike(columns, patients)) {
        return(cohort)
    }
    map <- unique(data.frame(id = unlist(columns), primary = unlist(patients)))
    rows <- match(map$primary, rownames(cohort$patients))
    map <- map[order(rows), ]
    rows <- sort(rows)
    message(
        "The sampleMap has ", nrow(map), " samples of ", length(unique(rows)),
        " patients. Each sample is a row, and its patient is its subject."
    )
    cohort$patients <- cohort$patients[rows, , drop = FALSE]
    rownames(cohort$patients) <- map$id
    cohort$patients[[subjectKey]] <- map$primary
    for (name in names(columns)) {
        cohort$omics[[name]]$patients <- columns[[name]]
    }
    for (name in names(cohort$latents)) {
        latent <- cohort$latents[[name]]
        cohort$latents[[name]] <- list(values = if (is.null(latent$bySample)) {
            latent$values[rows, , drop = FALSE]
        } else {
            own <- match(map$id, rownames(latent$bySample))
            latent$bySample[own, , drop = FALSE]
        })
    }
    cohort
}

# Whether column names pair the omics' samples. Aliquot barcodes do not, and
# nothing else tells which of a patient's columns go together.
namedAlike <- function(columns, patients) {
    ids <- unlist(columns)
    ofOnePatient <- all(unlist(patients) == unlist(patients)[match(ids, ids)])
    ofOnePatient && all(vapply(seq_along(columns), function(i) {
        elsewhere <- intersect(patients[[i]], unlist(patients[-i]))
        paired <- unique(patients[[i]][columns[[i]] %in% unlist(columns[-i])])
        !anyDuplicated(columns[[i]]) && 2 * length(paired) >= length(elsewhere)
    }, NA))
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
            experiment <- plainOmic(asOmic(experiment, omic), omic) |>
                experimentOfOmic()
        }
        dimnames(values[[omic]]) <- dimnames(experiment)
        assay(experiment, name) <- values[[omic]]
        x[[omic]] <- experiment
    }
    x
}
