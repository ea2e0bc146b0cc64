#' The tables of an analysis
#'
#' An analysis returns the fit with its result inside, where [saveRDS()], the
#' plots and [writeReport()] find it. `resultTable()` takes a table out, and
#' does not start Python.
#'
#' Each block has results of its own. After [correctBatch()], analyses run on
#' the corrected block, so run them after the correction. A result whose columns
#' of `colData` have changed since is refused as out of date.
#'
#' @param fit A fit from [runOmidient()] or another method.
#' @param analysis `"subtypes"`, `"associations"`, `"survival"`, `"biomarkers"`,
#'   `"differential"`, `"evaluation"`, `"shapley"`, `"imputation"`,
#'   `"enrichment"` or `"analyses"`.
#' @param table One of the tables on that analysis's page. By default the first.
#' @param block The block of [latents()] to work on.
#' @param key The `keyAdded` of the analysis, if it was given one.
#' @return A data frame, with the columns that it has in Python.
#' @seealso [findSubtypes()], [testAssociations()], [testSurvival()],
#'   [findBiomarkers()], [evaluateLatents()], [evaluateImputation()]
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' head(resultTable(testAssociations(fit, "gender"), "associations"))
#' @export
resultTable <- function(fit, analysis, table = NULL, block = "joint",
                        key = NULL) {
    requireKnown(requireString(analysis), names(analyses), "analysis")
    tables <- tablesOfEntry(storedResult(fit, analyses[[analysis]], block, key))
    table <- if (is.null(table)) names(tables)[[1]] else requireString(table)
    requireKnown(table, names(tables), "table")
    tables[[table]]
}

# Runs om.tl.<.verb> on a block, and returns the fit with what it stored.
analysed <- function(.fit, .verb, .block, ...) {
    options <- list(use_rep = analysedKey(.fit, .verb, .block), ...)
    ran <- runTool(paste0("tl.", .verb), cohortOfFit(.fit), options)
    cohortOfFit(.fit) <- ran$cohort
    .fit
}

analysedKey <- function(fit, verb, block) {
    latentKey(fit, block, corrected = !verb %in% ofTheModel)
}

resultName <- function(fit, verb, block) {
    paste0(sub("^X_", "", analysedKey(fit, verb, block)), "_", verb)
}

storedResult <- function(fit, verb, block, key = NULL) {
    name <- if (is.null(key)) resultName(fit, verb, block) else columnName(key)
    entry <- currentEntry(fit, name)
    if (is.null(entry)) {
        fail(
            "There is no result ", quoted(name), ". Run ", functions[[verb]],
            "() first."
        )
    }
    entry
}

currentEntry <- function(fit, name) {
    cohort <- cohortOfFit(fit)
    if (!is.null(cohort$outdated[[name]])) {
        fail(cohort$outdated[[name]])
    }
    cohort$metadata[[name]]
}

resultsOf <- function(fit, block) {
    cohort <- cohortOfFit(fit)
    entries <- vapply(analyses, resultName, "", fit = fit, block = block)
    current <- setdiff(names(cohort$metadata), names(cohort$outdated))
    names(analyses)[entries %in% current]
}
