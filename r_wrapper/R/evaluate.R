#' Score a fit against known labels
#'
#' `evaluateLatents()` says how well the latent recovers classes that are known.
#' `computeShapley()` shares that score out among the shared block and the
#' block of each omic.
#'
#' @inheritParams findSubtypes
#' @param labels The column of `colData(fit)` that holds the classes.
#' @param nNeighbors The neighbours that vote on a patient's class.
#' @param nPermutations The shuffles of the labels behind the p-values.
#' @return The fit. `resultTable(fit, "evaluation", table)` has `"scores"` (NMI,
#'   ARI, k-NN accuracy, macro F1 and AUC-ROC, each beside chance) and
#'   `"classes"`. `resultTable(fit, "shapley", table)` has `"values"` and their
#'   `"totals"`.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20) |>
#'     evaluateLatents("C1A.C1B", nPermutations = 99) |>
#'     computeShapley("C1A.C1B")
#' resultTable(fit, "evaluation")
#' resultTable(fit, "shapley")
#' @export
evaluateLatents <- function(fit, labels, nNeighbors = 5, nPermutations = 999,
                            block = "joint", seed = 0, keyAdded = NULL) {
    analysed(
        fit, "evaluate", block,
        labels = requireString(labels), n_neighbors = wholeNumber(nNeighbors),
        n_permutations = wholeNumber(nPermutations),
        random_state = wholeNumber(seed),
        key_added = columnName(keyAdded)
    )
}

#' @rdname evaluateLatents
#' @export
computeShapley <- function(fit, labels, seed = 0, keyAdded = NULL) {
    parts <- setdiff(blocksOf(fit), "joint")
    if (length(parts) < 2L) {
        fail("Shapley values need a fit of runOmidient(), which has blocks.")
    }
    corrected <- "joint" %in% correctedBlocks(fit)
    analysed(
        fit, "shapley", "joint",
        labels = requireString(labels),
        parts = latentKeys(fit, parts, corrected),
        random_state = wholeNumber(seed),
        key_added = columnName(keyAdded)
    )
}

#' Test OMIDIENT on held-out patients
#'
#' Both fit the model anew, with the fit's options, without some patients.
#' `evaluateImputation()` hides values of those patients and fills them in.
#' `searchOptions()` fits each combination of options, and scores how well its
#' latent predicts features that no fit has seen.
#'
#' @inheritParams findSubtypes
#' @inheritParams runOmidient
#' @param fit A fit from [runOmidient()].
#' @param shares The shares of entries to hide, besides each whole omic.
#' @param testShare The share of patients to hold out.
#' @param nGroups,rate,decay The values to try. By default 2 to 5 groups, and
#'   half, once and twice the fit's rate and decay.
#' @return `evaluateImputation()`: the fit. `resultTable(fit, "imputation",
#'   table)` has `"scores"`, beside those of the training mean, and a sample of
#'   the `"values"`. `searchOptions()`: a data frame of candidates, best first.
#'   Pass the first to [runOmidient()].
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' resultTable(evaluateImputation(fit, shares = 0.3), "imputation")
#' searchOptions(fit, nGroups = 2:3, rate = 0.01, decay = 1)
#' @export
evaluateImputation <- function(fit, shares = c(0.1, 0.3, 0.5), testShare = 0.2,
                               seed = 0, keyAdded = NULL) {
    requireMethod(fit, "omidient")
    analysed(
        fit, "evaluate_imputation", "joint",
        model = fitContent(fit)$model, shares = unname(shares),
        test_share = testShare, random_state = wholeNumber(seed),
        key_added = columnName(keyAdded)
    )
}

#' @rdname evaluateImputation
#' @export
searchOptions <- function(fit, nGroups = NULL, rate = NULL, decay = NULL,
                          testShare = 0.2, seed = 0, progress = interactive()) {
    requireMethod(fit, "omidient")
    options <- list(
        model = fitContent(fit)$model, n_groups = wholeNumbers(unname(nGroups)),
        rate = unname(rate), decay = unname(decay), test_share = testShare,
        random_state = wholeNumber(seed)
    )
    runTool("tl.search", cohortOfFit(fit), options, progress)$value
}
