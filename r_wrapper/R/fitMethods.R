#' A fit as a Bioconductor object
#'
#' As in a SummarizedExperiment, the columns of a fit are its patients, and `$`
#' reads and sets the columns of its `colData`. Its rows are the dimensions of
#' the joint latent.
#'
#' `fit[, patients]` keeps the model, and those patients' data, latents and
#' subtypes. The results of analyses were about all patients, so they go out of
#' date: run them again.
#'
#' `as(fit, "MultiAssayExperiment")` has the omics, the joint latent as one more
#' experiment, the subtypes in its `colData` and the results in its `metadata`.
#'
#' @param x,object An [OmidientFit].
#' @param name,value A column of `colData`, and its new values.
#' @param pattern What has been typed of a column's name.
#' @param i,drop Not used. The model needs all of its dimensions; for some of
#'   them, subset [latentExperiment()].
#' @param j Patients, by id, position or a logical vector.
#' @param y What to colour the patients by. By default, their subtypes.
#' @param ... For `plot()`, further arguments of [plotLatents()].
#' @return `plot()` gives a ggplot. `summary()` gives a list of data frames: the
#'   `omics` that the model was fitted on, its `diagnostics` and, if found, the
#'   `subtypes`.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)]) |> findSubtypes(k = 2)
#' summary(fit)
#' table(fit$omidient_subtype, fit$C1A.C1B)
#' plot(fit[, fit$gender == "female"], "years_to_birth")
#' as(fit, "MultiAssayExperiment")
#' @name OmidientFit-methods
#' @aliases coerce,OmidientFit,MultiAssayExperiment-method
#' @exportMethod coerce
NULL

#' @rdname OmidientFit-methods
#' @export
setMethod("dim", "OmidientFit", function(x) {
    if (!is.null(dimnames(x))) lengths(dimnames(x))
})

#' @rdname OmidientFit-methods
#' @export
setMethod("dimnames", "OmidientFit", function(x) {
    if (!is.null(fitContent(x)$cohort)) rev(dimnames(latents(x)))
})

#' @rdname OmidientFit-methods
#' @export
setMethod("[", "OmidientFit", function(x, i, j, ..., drop = FALSE) {
    if (!missing(i) || ...length()) {
        fail(
            "Choose patients, as in fit[, patients]. For some of the ",
            "dimensions, use latentExperiment(fit)[dimensions, ]."
        )
    }
    if (missing(j)) {
        return(x)
    }
    rows <- chosenPatients(j, rownames(cohortOfFit(x)$patients))
    # Results of earlier releases must first note whom they were about.
    whole <- runTool("r.bridge.cohorts.vouch", cohortOfFit(x), list())$cohort
    part <- cohortOfPatients(whole, rows)
    outdated <- runTool("r.bridge.cohorts.outdated", part, list())$value
    part$outdated <- withoutNulls(outdated)
    cohortOfFit(x) <- part
    x
})

chosenPatients <- function(j, ids) {
    if (anyNA(j)) {
        fail("The choice of patients has NA. Use which(), or %in% for ==.")
    }
    j <- if (is.factor(j)) as.character(j) else decoded(j)
    if (is.character(j)) {
        requireKnown(j, ids, "patient")
    }
    rows <- unname(stats::setNames(seq_along(ids), ids)[j])
    if (anyNA(rows) || !length(rows) || anyDuplicated(rows)) {
        fail("Choose some of the ", length(ids), " patients, each once.")
    }
    rows
}

cohortOfPatients <- function(cohort, rows) {
    cohort$patients <- cohort$patients[rows, , drop = FALSE]
    cohort$omics <- lapply(cohort$omics, function(omic) {
        own <- match(rownames(cohort$patients), omic$patients, nomatch = 0L)
        omic$patients <- omic$patients[own]
        omic$assays <- lapply(omic$assays, `[`, , own, drop = FALSE)
        omic$colData <- omic$colData[own, , drop = FALSE]
        rownames(omic$colData) <- NULL
        omic
    })
    cohort$latents <- lapply(cohort$latents, function(latent) {
        parts <- intersect(c("values", "logRatios"), names(latent))
        replace(latent, parts, lapply(latent[parts], `[`, rows, , drop = FALSE))
    })
    cohort
}

#' @rdname OmidientFit-methods
#' @export
plot.OmidientFit <- function(x, y = NULL, ...) {
    plotLatents(x, colourBy = y, ...)
}

#' @rdname OmidientFit-methods
#' @export
summary.OmidientFit <- function(object, ...) {
    omics <- diagnostics(object, "omics")
    omics$assay <- fitContent(object)$assays[as.character(omics$omic)]
    tables <- list(
        omics = omics[c("omic", "assay", "scale", "n_samples", "n_features")],
        diagnostics = diagnostics(object),
        subtypes = if ("subtypes" %in% resultsOf(object, "joint")) {
            resultTable(object, "subtypes", "summary")
        }
    )
    structure(withoutNulls(tables), class = "summary.OmidientFit")
}

#' @export
print.summary.OmidientFit <- function(x, ...) {
    for (name in names(x)) {
        cat(if (name != names(x)[[1]]) "\n", name, ":\n", sep = "")
        print(x[[name]], digits = 2, row.names = FALSE, max = 200)
    }
    invisible(x)
}

setAs("OmidientFit", "MultiAssayExperiment", function(from) {
    cohort <- cohortOfFit(from)
    joint <- c(latentKey(from, "joint", FALSE), latentKey(from, "joint", TRUE))
    cohort$latents <- cohort$latents[unique(joint)]
    multiAssayOfCohort(cohort)
})
