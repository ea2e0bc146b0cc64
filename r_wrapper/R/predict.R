#' Place new patients, and fill in what they lack
#'
#' New patients may have any subset of the fit's omics. Features are matched by
#' name; those that are absent count as missing.
#'
#' @param object,fit A fit from [runOmidient()] or [importModel()].
#' @param newdata Anything that [runOmidient()] takes, in the units of the
#'   training data. By default, the training data.
#' @param block `"joint"`, `"shared"`, or an omic's name.
#' @param assay The assay to use, for all omics or by omic. By default, the one
#'   with the name of the assay that was fitted.
#' @param ... Not used.
#' @return `predict()`: a patients x dimensions matrix, as [latents()] gives.
#'   `imputeOmics()`: a MultiAssayExperiment with every omic of the fit for
#'   every patient, in input units, with observed values kept. Its assay
#'   `imputed` marks the others, and `diagnostics(fit, "imputation")` says how
#'   far to trust them.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC[, 1:80], nSteps = 20)
#' predict(fit, miniACC[, 81:92])[, 1:3]
#' imputeOmics(fit, miniACC[, 81:92])
#' @export
predict.OmidientFit <- function(object, newdata = object, block = "joint",
                                assay = NULL, ...) {
    if (...length()) {
        fail("predict() takes only `newdata`, `block` and `assay`.")
    }
    key <- latentKey(object, block, corrected = FALSE)
    cohort <- newCohort(object, newdata, assay)
    latent <- annotations(object, cohort)$latents[[key]]
    if (block %in% correctedBlocks(object)) {
        warning(
            "Predictions are not corrected for batch. Compare them with ",
            "latents(fit, corrected = FALSE).",
            call. = FALSE
        )
    }
    namedLatent(latent, rownames(cohort$patients))
}

#' @rdname predict.OmidientFit
#' @export
imputeOmics <- function(fit, newdata = fit, assay = NULL) {
    cohort <- newCohort(fit, newdata, assay)
    content <- fitContent(fit)
    cohort$omics <- callPython(
        "models.impute",
        model = content$model, cohort = withoutTables(cohort)
    )
    for (omic in names(cohort$omics)) {
        names(cohort$omics[[omic]]$assays)[[1]] <- content$assays[[omic]]
    }
    multiAssayOfCohort(cohort)
}

# The `latents` and `metadata` of a cohort, as the fit's model gives them.
annotations <- function(fit, cohort) {
    callPython(
        "models.annotate",
        model = fitContent(fit)$model, cohort = withoutTables(cohort)
    )
}

# The fit's omics in `x`, each with the assay that matches the fitted one.
newCohort <- function(fit, x, assay) {
    fitted <- fitContent(fit)$assays
    cohort <- asCohort(x)
    omics <- intersect(names(fitted), names(cohort$omics))
    if (!length(omics)) {
        fail(
            "The data has none of the fit's omics, ", quoted(names(fitted)),
            ". It has ", quoted(names(cohort$omics)), "."
        )
    }
    if (length(others <- setdiff(names(cohort$omics), omics))) {
        message("Not used, being no omic of the fit: ", quoted(others), ".")
    }
    chosen <- perOmic(assay, names(cohort$omics), "assay")[omics]
    # X stands for an assay without a name, which matches any but one that
    # correctBatch() made: that has other values, and often another scale.
    bare <- vapply(cohort$omics[omics], function(omic) {
        identical(names(omic$assays), "X")
    }, NA)
    matches <- bare & fitted[omics] != "corrected"
    byName <- is.na(chosen) & fitted[omics] != "X" & !matches
    chosen[byName] <- fitted[omics][byName]
    plainCohort(narrowCohort(cohort, omics, chosen))
}
