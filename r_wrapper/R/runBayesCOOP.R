#' Predict an outcome from several omics with BayesCOOP
#'
#' Bayesian cooperative learning is sparse regression across omics, here
#' stacked with ridge regressions for a signal that many features share. It says
#' which omics and features matter, and how sure each prediction is.
#'
#' * `predict()` gives new patients' `prediction`, from any of the omics: the
#'   value of a number or a count, the probability of the second of two classes,
#'   the likeliest of more, or the log relative hazard. `lower` and `upper`
#'   bound a number, and `class_set` has the classes that cannot be ruled out;
#'   `level = 0.8` narrows both. `type = "survival"` gives survival curves.
#' * `featureLoadings()` gives each feature's effect per standard deviation:
#'   `stacked`, which predictions use, and of the sparse part the 95% credible
#'   interval and the `frequency` with which draws use the feature.
#' * `diagnostics()` has the tables `"summary"`, `"inclusion"`, `"covariates"`,
#'   `"tuning"`, `"draws"` and `"predictions"`, which are made out of fold.
#'   With covariates, `"added_value"` says what the omics add to them.
#' * `latents()` gives each omic's contribution to the linear predictor.
#' * `plotEffects()` draws the largest effects, and `plotPredictions()` the
#'   out-of-fold predictions against what was observed.
#'
#' @inheritParams runOmidient
#' @param outcome A column of `colData`, or for survival a time and an event
#'   column. Patients without it are left out of the fit.
#' @param kind `"continuous"`, `"binary"`, `"classes"`, `"count"` or
#'   `"survival"`. All but `"count"` are recognised.
#' @param covariates Columns that enter unpenalised. New patients need them too.
#' @param exposure A column to which a count is proportional.
#' @param mode `"bootstrap"`, the default, draws from the posterior. `"map"`
#'   makes one quick fit, without credible intervals.
#' @param rho How strongly the omics' predictions must agree: one value, or
#'   several for cross-validation; by default 0, 0.1, 0.5 and 1. `"sample"`
#'   draws it from the published conditional.
#' @param priorScales The Laplace scales of spike and slab, in the outcome's
#'   unit. By default the prior is tuned, and the unit does not matter.
#' @param jitter `"prior"`, the default, as in the paper; or `"selection"`, as
#'   in its authors' package.
#' @param byOmic Whether each omic has an inclusion rate of its own.
#' @param nDraws,nFolds The draws that are kept, by default 200, or 1000 without
#'   a dense part; and the folds for tuning and calibration, by default 5.
#' @param clip A new value is held within the feature's usual range, widened
#'   to at least this many standard deviations from the mean; by default 3.
#'   `Inf` lets any value through.
#' @param maxFeatures Of a wider omic, the features most correlated with the
#'   outcome are kept; by default 5000.
#' @param dense Whether ridge regressions are stacked with the sparse one. By
#'   default they are, unless `priorScales` are given.
#' @param fit A result of `runBayesCOOP()`.
#' @param nFeatures The number of features to draw.
#' @return `runBayesCOOP()`: an [OmidientFit]. The plots: a ggplot.
#' @references Roy et al. (2025), bioRxiv. \doi{10.1101/2025.10.23.684056}
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runBayesCOOP(miniACC[, , c(1, 2)], "C1A.C1B", mode = "map")
#' diagnostics(fit, "summary")
#' plotEffects(fit)
#' @export
runBayesCOOP <- function(x, outcome, kind = NULL, covariates = NULL,
                         subject = NULL, exposure = NULL, mode = NULL,
                         rho = NULL, priorScales = NULL, jitter = NULL,
                         byOmic = TRUE, nDraws = NULL, nFolds = NULL,
                         clip = NULL, maxFeatures = NULL, omics = NULL,
                         assay = NULL, scale = NULL, seed = 0,
                         progress = interactive(), dense = NULL,
                         missing = NULL) {
    fitMethod(
        "bayescoop", x, omics, assay, progress,
        outcome = columnNames(outcome), kind = kind,
        covariates = columnNames(covariates), subject = subjectColumn(subject),
        exposure = columnName(exposure), mode = mode, rho = unname(rho),
        prior_scales = unname(priorScales), jitter = jitter, by_omic = byOmic,
        n_draws = wholeNumber(nDraws), n_folds = wholeNumber(nFolds),
        clip = clip, max_features = wholeNumber(maxFeatures), scale = scale,
        dense = dense, missing = missingCodes(missing),
        random_state = wholeNumber(seed)
    )
}
