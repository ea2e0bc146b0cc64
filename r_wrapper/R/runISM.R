#' Find sparse non-negative factors with ISM or ILSM
#'
#' The Integrated Sources Model describes each patient as a mixture of factors,
#' each with sparse loadings and a weight for every omic. ILSM first reduces
#' each omic by itself, so that all have the same say.
#'
#' * `latents()` gives the scores, `featureLoadings()` the loadings, and
#'   `predict()` the scores of new patients. `diagnostics()` has the tables
#'   `"fit"`, `"omicWeights"` and `"history"`.
#' * `chooseRank()` cross-validates each number of factors, and `plotRanks()`
#'   draws its table.
#' * `plotLoadings()` draws each omic's largest loadings, and
#'   `plotOmicWeights()` the weights. They also take the fits of other methods
#'   that have either.
#'
#' @inheritParams runOmidient
#' @param nComponents The number of factors; by default 10.
#' @param nEmbedding The width at which each omic is embedded; by default
#'   `nComponents`.
#' @param sparsity From 0, which zeroes no loading, to 1; by default 0.8.
#' @param nStarts The starts, of which the best fit is kept; by default 3.
#' @param nRounds The most rounds of straightening; by default 20.
#' @param normalise `"range"`, the default, maps each feature to \[0, 1\].
#'   `"max"` divides by its largest size and `"none"` leaves it; both split a
#'   signed feature into its positive and its negative part.
#' @param balance At 0 every feature counts the same, at 1 every omic; by
#'   default 0.5.
#' @param method `"ism"` or `"ilsm"`.
#' @param ranks The numbers of factors to try; by default from 2 to 20. For
#'   `plotRanks()`, a result of `chooseRank()`.
#' @param nFolds The folds of the cross-validation.
#' @param fit An [OmidientFit].
#' @param dimensions The factors to draw; by default the first twelve.
#' @param nFeatures The features to draw of each omic.
#' @return `runISM()` and `runILSM()`: an [OmidientFit]. `chooseRank()`: a data
#'   frame with a row for each rank, in which `suggested` marks the smallest
#'   whose held-out error is within 1% of the lowest. The plots: a ggplot.
#' @references Fogel et al. (2024), Artificial Intelligence in Health 1(3).
#'   \doi{10.36922/aih.3427}
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runISM(miniACC[, , c(1, 5)], nComponents = 6)
#' plotLoadings(fit)
#' @export
runISM <- function(x, nComponents = NULL, nEmbedding = NULL, sparsity = NULL,
                   nStarts = NULL, nRounds = NULL, normalise = NULL,
                   balance = NULL, omics = NULL, assay = NULL, scale = NULL,
                   seed = 0, progress = interactive(), subject = NULL,
                   missing = NULL) {
    fitSources("ism", environment())
}

#' @rdname runISM
#' @export
runILSM <- function(x, nComponents = NULL, nEmbedding = NULL, sparsity = NULL,
                    nStarts = NULL, nRounds = NULL, normalise = NULL,
                    balance = NULL, omics = NULL, assay = NULL, scale = NULL,
                    seed = 0, progress = interactive(), subject = NULL,
                    missing = NULL) {
    fitSources("ilsm", environment())
}

fitSources <- function(method, given) {
    fitMethod(
        method, given$x, given$omics, given$assay, given$progress,
        n_components = wholeNumber(given$nComponents, "nComponents"),
        n_embedding = wholeNumber(given$nEmbedding, "nEmbedding"),
        n_starts = wholeNumber(given$nStarts, "nStarts"),
        n_rounds = wholeNumber(given$nRounds, "nRounds"),
        sparsity = given$sparsity, normalise = given$normalise,
        balance = given$balance, scale = given$scale,
        subject = subjectColumn(given$subject),
        missing = missingCodes(given$missing),
        random_state = wholeNumber(given$seed, "seed")
    )
}

#' @rdname runISM
#' @export
chooseRank <- function(x, ranks = NULL, method = "ism", nFolds = 3,
                       sparsity = NULL, normalise = NULL, balance = NULL,
                       omics = NULL, assay = NULL, scale = NULL, seed = 0,
                       progress = interactive(), subject = NULL,
                       missing = NULL) {
    callTool(
        "ism_rank", x, omics, assay, progress,
        ranks = wholeNumbers(unname(ranks)), method = requireString(method),
        n_folds = wholeNumber(nFolds), sparsity = sparsity,
        normalise = normalise, balance = balance, scale = scale,
        subject = subjectColumn(subject), missing = missingCodes(missing),
        random_state = wholeNumber(seed)
    )
}
