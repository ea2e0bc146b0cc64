#' Take subtypes to new patients and other studies
#'
#' `assignSubtypes()` gives each new patient the nearest subtype, or the reason
#' why the patient does not fit the model. `validateSubtypes()` also tests
#' whether each subtype replicates in a study of twenty or more patients.
#'
#' @inheritParams predict.OmidientFit
#' @inheritParams resultTable
#' @param fit A fit after [findSubtypes()], or from [importModel()].
#' @param survival The two columns of `newdata` with the time and the event.
#' @param seed The seed of the test.
#' @return `assignSubtypes()`: a data frame of each patient's `subtype`; its
#'   `confidence`, given the omics and features that the patient has; the
#'   `distance` from its centre, where 1 is that of a typical member; and the
#'   `reason` why there is no subtype, if so.
#'
#'   `validateSubtypes()`: an [OmidientFit] of the new study, for
#'   `plotValidation()` and [writeReport()]. `resultTable(x, "validation")` has
#'   each subtype's `verdict`: "replicates", "not apart", "differs" or "too
#'   few". Beside it stand the in-group proportion and its p-value, the share of
#'   markers that agree, the overlap with the study's clusters, and survival.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC[, 1:55], names(miniACC)[c(1, 5)])
#' fit <- findSubtypes(fit, k = 2)
#' head(assignSubtypes(fit, miniACC[, 56:92]))
#' study <- validateSubtypes(fit, miniACC[, 56:92], harmonise = TRUE)
#' resultTable(study, "validation")
#' plotValidation(study)
#' @export
assignSubtypes <- function(fit, newdata, block = "joint", assay = NULL,
                           key = NULL, harmonise = FALSE) {
    options <- subtypesOfFit(fit, block, key)
    cohort <- placed(fit, newdata, block, assay, harmonise)
    runTool("tl.assign_subtypes", cohort, options)$value
}

#' @rdname assignSubtypes
#' @export
validateSubtypes <- function(fit, newdata, survival = NULL, block = "joint",
                             assay = NULL, key = NULL, harmonise = FALSE,
                             seed = 0) {
    options <- c(
        subtypesOfFit(fit, block, key),
        list(survival = survival, random_state = wholeNumber(seed))
    )
    cohort <- placed(fit, newdata, block, assay, harmonise)
    cohortOfFit(fit) <- runTool("tl.validate", cohort, options)$cohort
    fit
}

#' @rdname assignSubtypes
#' @param study What `validateSubtypes()` returned.
#' @export
plotValidation <- function(study, block = "joint") {
    table <- tidyTable(study, "validation", block)
    ggplot(table, aes(.data$value, .data$subtype)) +
        geom_col(aes(fill = I(.data$colour)), width = 0.65, na.rm = TRUE) +
        geom_point(aes(.data$null), shape = "|", size = 6, na.rm = TRUE) +
        facet_wrap(vars(.data$measure)) +
        scale_x_continuous(limits = c(0, 1), breaks = c(0, 0.5, 1)) +
        scaleRows() +
        labs(x = NULL, y = NULL) +
        themeOmidient()
}

hasSubtypes <- function(fit, block, key) {
    !is.null(key) || !is.null(fitContent(fit)$cohort) &&
        !is.null(currentEntry(fit, resultName(fit, "subtypes", block)))
}

# The fit's own subtypes, or else those that its model file carried.
subtypesOfFit <- function(fit, block, key) {
    latent <- latentKey(fit, block, corrected = FALSE)
    carried <- if (!hasSubtypes(fit, block, key)) {
        callPython("models.carried_subtypes", model = fitContent(fit)$model)
    }
    if (is.null(carried)) {
        carried <- storedResult(fit, "subtypes", block, key)
    } else {
        latent <- paste0("X_", fitContent(fit)$method, carried$suffix)
    }
    list(reference = carried[c("centres", "markers")], use_rep = latent)
}
