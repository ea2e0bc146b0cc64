#' Find subtypes
#'
#' Clusters the patients of any method's fit. Unless `k` is given, it is chosen
#' by how well the subtypes recur and stand apart; no clinical column has a say.
#' Sex, outliers and which omics a patient has do not shape the subtypes. A
#' warning tells when no cluster stands apart. `seed` only picks the patients
#' for the markers of a very large cohort.
#'
#' @inheritParams resultTable
#' @param k,maxK The number of subtypes, or else the largest to consider.
#' @param nMarkers The markers to keep for each subtype and omic.
#' @param seed The seed. R's own generator is neither used nor changed.
#' @param keyAdded A name for the result, so that it stands beside others. Give
#'   it as `key` to [resultTable()] and the plots. Subtypes get a column of it.
#' @return `findSubtypes()`: the fit, with two more columns in `colData`, such
#'   as `omidient_subtype` and `omidient_subtype_confidence`, and for
#'   `resultTable(fit, "subtypes", table)`:
#'   * `"summary"`: the size, stability and mean confidence of each subtype, its
#'     overlap with its neighbours, and its `verdict`: "distinct",
#'     "indistinct", "unstable" or "too small".
#'   * `"evidence"`: the stability and silhouette of each `k`.
#'   * `"markers"`: the features that set each subtype apart.
#'
#'   `subtypes()`: a data frame of each patient's `subtype` and `confidence`.
#' @seealso [plotChoiceOfK()], [plotMarkers()], [plotLatents()],
#'   [assignSubtypes()]
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' fit <- findSubtypes(fit, maxK = 4)
#' resultTable(fit, "subtypes")
#' head(resultTable(fit, "subtypes", "markers"))
#' head(subtypes(fit))
#' @export
findSubtypes <- function(fit, k = NULL, maxK = 15, nMarkers = 50,
                         block = "joint", seed = 0, keyAdded = NULL) {
    analysed(
        fit, "subtypes", block,
        k = wholeNumber(k), max_k = wholeNumber(maxK),
        n_markers = wholeNumber(nMarkers), random_state = wholeNumber(seed),
        key_added = columnName(keyAdded)
    )
}

#' @rdname findSubtypes
#' @export
subtypes <- function(fit, block = "joint", key = NULL) {
    patients <- cohortOfFit(fit)$patients
    column <- c(columnName(key), paste0(resultKeys(fit, block), "_subtype"))
    columns <- paste0(column[[1]], c("", "_confidence"))
    # Some of the patients keep their labels, though the tables are out of date.
    if (!all(columns %in% names(patients))) {
        storedResult(fit, "subtypes", block, key)
    }
    stats::setNames(patients[columns], c("subtype", "confidence"))
}
