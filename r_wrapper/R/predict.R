#' Place new patients, and fill in what they lack
#'
#' New patients may have any subset of the fit's omics. Features are matched by
#' name; those that are absent count as missing. An omic that is foreign to the
#' model is refused, and a single patient who does not fit gets no prediction.
#'
#' @param object,fit A fit of any method, also from [importModel()]. Only
#'   OMIDIENT imputes.
#' @param newdata Anything that [runOmidient()] takes, in the units of the
#'   training data. By default, the training data.
#' @param block `"joint"`, `"shared"`, or an omic's name.
#' @param assay The assay to use, for all omics or by omic. By default, the one
#'   with the name of the assay that was fitted.
#' @param harmonise Whether `newdata` is ten or more patients of another study
#'   or platform, to be brought into the units of the training data first.
#' @param type `"response"`, the default for a fit to an outcome;
#'   `"probabilities"`, for a fit to classes; `"survival"`, for the survival
#'   curves of [runBayesCOOP()]; or `"latent"`.
#' @param ... For `"response"`, options of the Python model's `predict`, such as
#'   `level`. For `"survival"`, the `times`; by default they span the follow-up.
#' @return `predict()`: for `"response"`, a data frame with a row for each
#'   patient: the `prediction`, and what else the method's page lists. For
#'   `"probabilities"`, one with a column for each class, and for `"survival"`
#'   for each time. For `"latent"`, a patients x dimensions matrix, as
#'   [latents()] gives.
#'
#'   `imputeOmics()`: a MultiAssayExperiment with every omic of the fit for
#'   every patient, in input units, with observed values kept. Its assay
#'   `imputed` marks the others, and the assays `lower` and `upper` hold their
#'   95% intervals, which are missing for a published recipe or a fit of an
#'   earlier release. `diagnostics(fit, "imputation")` says how far to trust
#'   the values.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC[, 1:80], names(miniACC)[c(1, 5)], nSteps = 20)
#' new <- miniACC[, 81:92]
#' predict(fit, new)[, 1:3]
#' imputeOmics(fit, new)
#' @export
predict.OmidientFit <- function(object, newdata = object, block = "joint",
                                assay = NULL, type = NULL, harmonise = FALSE,
                                ...) {
    supervised <- fitContent(object)$supervised
    verbs <- c(
        response = "predict", probabilities = "predict_proba",
        survival = "predict_survival"
    )
    requireKnown(type, c("latent", if (supervised) names(verbs)), "type")
    if (supervised && !identical(type, "latent")) {
        if (!missing(block)) {
            fail("`block` applies only with type = \"latent\".")
        }
        cohort <- newCohort(object, newdata, assay)
        verb <- verbs[[c(type, "response")[[1]]]]
        table <- callModel(
            object, verb, cohort,
            harmonise = isTRUE(harmonise), ...
        )
        if (verb == "predict_survival") names(table) <- as.numeric(names(table))
        return(table)
    }
    if (...length()) {
        fail(
            "predict() takes only `newdata`, `block`, `assay`, `type` and ",
            "`harmonise`."
        )
    }
    key <- latentKey(object, block, corrected = FALSE)
    cohort <- placed(object, newdata, block, assay, harmonise)
    namedLatent(cohort$latents[[key]], rownames(cohort$patients))
}

placed <- function(fit, newdata, block, assay, harmonise) {
    cohort <- annotated(fit, newCohort(fit, newdata, assay), harmonise)
    if (block %in% correctedBlocks(fit)) {
        warning(
            "Predictions are not corrected for batch. Compare them with ",
            "latents(fit, corrected = FALSE).",
            call. = FALSE
        )
    }
    cohort
}

#' @rdname predict.OmidientFit
#' @export
imputeOmics <- function(fit, newdata = fit, assay = NULL, harmonise = FALSE) {
    cohort <- newCohort(fit, newdata, assay)
    filled <- callModel(fit, "impute", cohort, harmonise = isTRUE(harmonise))
    cohort$omics <- filled$omics
    assays <- fitContent(fit)$assays
    for (omic in names(cohort$omics)) {
        names(cohort$omics[[omic]]$assays)[[1]] <- assays[[omic]]
    }
    multiAssayOfCohort(cohort)
}

# The cohort, with the latents and tables that the fit's model gives it.
annotated <- function(fit, cohort, harmonise = FALSE) {
    withChanges(cohort, callPython(
        "models.annotate",
        model = fitContent(fit)$model, cohort = cohort,
        harmonise = isTRUE(harmonise)
    ))
}

# Calls a method of the Python model on a cohort from newCohort().
callModel <- function(.fit, .name, .cohort, ...) {
    callPython(
        "models.apply",
        model = fitContent(.fit)$model, name = .name, cohort = .cohort,
        options = withoutNulls(list(...))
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
