#' The latent dimensions of a fit
#'
#' `latents()` gives a matrix. `latentExperiment()` gives a
#' SummarizedExperiment, with the patients' data, that [limma::lmFit()] takes as
#' it is. `addLatents()` adds that to a MultiAssayExperiment.
#'
#' An omic's own block is made of Dirichlet groups, each summing to 1, and holds
#' the prior mean for patients who lack the omic. Its experiment therefore has
#' two assays: `logRatio`, on which linear models are valid and which is `NA`
#' for those patients, and `latent`. `lmFit()` uses the first.
#'
#' @param fit A fit from [runOmidient()] or another method.
#' @param block `"joint"` (the one to cluster), which every method has; for
#'   OMIDIENT also `"shared"` or an omic's name. Printing a fit lists them.
#' @param corrected Whether to give the result of [correctBatch()], if there is
#'   one for this block, or the original.
#' @param x A MultiAssayExperiment; for `as.matrix()`, a `LatentExperiment`.
#' @param ... Not used.
#' @return `latents()`: a patients x dimensions matrix. `latentExperiment()`: a
#'   dimensions x patients `LatentExperiment`. `addLatents()`: `x`, with an
#'   experiment named as in Python's `obsm`, such as `X_omidient`. Later fits
#'   never take that experiment for an omic.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' latents(fit)[1:3, 1:3]
#' dimensions <- latentExperiment(fit)
#' limma::lmFit(dimensions, model.matrix(~gender, colData(dimensions)))
#' addLatents(miniACC, fit)
#' @aliases LatentExperiment-class
#' @exportClass LatentExperiment
#' @export
latents <- function(fit, block = "joint", corrected = TRUE) {
    cohort <- cohortOfFit(fit)
    latent <- cohort$latents[[latentKey(fit, block, corrected)]]
    namedLatent(latent, rownames(cohort$patients))
}

#' @rdname latents
#' @export
latentExperiment <- function(fit, block = "joint", corrected = TRUE) {
    cohort <- cohortOfFit(fit)
    latent <- cohort$latents[[latentKey(fit, block, corrected)]]
    experimentOfLatent(latent, cohort$patients)
}

#' @rdname latents
#' @export
addLatents <- function(x, fit, block = "joint", corrected = TRUE) {
    if (!is(x, "MultiAssayExperiment")) {
        fail("`x` must be a MultiAssayExperiment: addLatents(x, fit).")
    }
    key <- latentKey(fit, block, corrected)
    if (key %in% names(x)) {
        fail("`x` already has the experiment ", quoted(key), ". Remove it.")
    }
    experiment <- latentExperiment(fit, block, corrected)
    ids <- primary <- intersect(rownames(colData(x)), colnames(experiment))
    subjects <- as.character(colData(fit)[[subjectKey]])
    if (length(ids) < sum(known <- subjects %in% rownames(colData(x)))) {
        ids <- colnames(experiment)[known]
        primary <- subjects[known]
    }
    if (!length(ids)) {
        fail("`x` has none of the fit's patients. predict() places new ones.")
    }
    entries <- cohortOfFit(fit)$metadata
    metadata(x)[names(entries)] <- entries
    experiments <- as.list(experiments(x))
    experiments[[key]] <- experiment[, ids]
    added <- DataFrame(assay = factor(key), primary = primary, colname = ids)
    MultiAssayExperiment(
        experiments, colData(x), rbind(sampleMap(x), added), metadata(x)
    )
}

#' @rdname latents
#' @method as.matrix LatentExperiment
#' @export
as.matrix.LatentExperiment <- function(x, ...) {
    assay(x)
}

blocksOf <- function(fit) {
    fitContent(fit)$blocks
}

# The block's key in a MuData's obsm.
latentKey <- function(fit, block, corrected) {
    requireKnown(requireString(block), blocksOf(fit), "block")
    parts <- c("X", fitContent(fit)$method, setdiff(block, "joint"))
    key <- paste(parts, collapse = "_")
    correctedKey <- paste0(key, "_corrected")
    available <- correctedKey %in% names(fitContent(fit)$cohort$metadata)
    if (isTRUE(corrected) && available) correctedKey else key
}

latentKeys <- function(fit, blocks, corrected) {
    lapply(unname(blocks), latentKey, fit = fit, corrected = corrected)
}

# The prefixes of a block's results: those of its corrected latent first.
resultKeys <- function(fit, block) {
    keys <- c(latentKey(fit, block, TRUE), latentKey(fit, block, FALSE))
    sub("^X_", "", unique(keys))
}

correctedBlocks <- function(fit) {
    Filter(function(block) {
        latentKey(fit, block, TRUE) != latentKey(fit, block, FALSE)
    }, blocksOf(fit))
}

namedLatent <- function(latent, ids, part = "values") {
    names <- as.character(latent$dimensions$dimension)
    `dimnames<-`(latent[[part]], list(ids, names))
}

experimentOfLatent <- function(latent, patients) {
    ids <- rownames(patients)
    parts <- c(logRatio = "logRatios", latent = "values")
    assays <- lapply(parts[parts %in% names(latent)], function(part) {
        t(namedLatent(latent, ids, part))
    })
    about <- latent$dimensions[c("omic", "group")]
    new("LatentExperiment", SummarizedExperiment(
        assays,
        rowData = asDataFrame(about, rownames(assays$latent)),
        colData = asDataFrame(patients, ids)
    ))
}
