#' Select features, embed and predict with iDeepViewLearn
#'
#' A neural decoder for each omic reconstructs it from a code that all omics
#' share. The best reconstructed features are kept and embedded anew, and a
#' support vector machine predicts the outcome from that embedding. Selection
#' never sees the outcome: it finds features that move with many others.
#'
#' * `selectedFeatures()` gives the names of the kept features, best first, and
#'   `featureLoadings()` every feature's score. `plotFeatureScores()` draws the
#'   scores by rank; [plotLoadings()] and [plotOmicWeights()] work too.
#' * `predict()` gives a class with its `margin`, `probability` and `class_set`,
#'   a number, or a risk. Without an outcome it gives the codes, as `latents()`
#'   does. [plotCalibration()] shows how well classes are predicted.
#' * `reconstructOmics()` decodes the kept features, in input units.
#' * `diagnostics()` has the tables `"selection"`, `"omicWeights"`, `"history"`,
#'   `"predictor"` (cross-validated scores) and `"search"`.
#'
#' @inheritParams runOmidient
#' @param outcome A column of `colData`, a time and an event column for
#'   survival, or `NULL`. Patients of unknown outcome are left out of the fit.
#' @param kind `"classes"` or `"continuous"`, where the column's type would
#'   mislead.
#' @param nFeatures How many features to keep: a count, or a share below 1, for
#'   all omics or named by omic. By default a tenth.
#' @param nComponents The width of the code; by default from 10 to 32.
#' @param edges A list of data frames, named by omic: two columns of feature
#'   names and, optionally, one of weights.
#' @param sparsity The weight of the penalty or, with `edges`, of the graph;
#'   from 0 to below 1, by default 0.1.
#' @param cost The support vector machine's C; by default cross-validated.
#' @param learningRate,codeRate,nSteps The rates of the decoders and of the
#'   codes, by default 0.01, and the steps of each stage, by default 150.
#' @param nTrials How many combinations a random search tries; by default none.
#' @param searchSpace A list of the values to try, named by argument, as in
#'   `list(nFeatures = c(20, 50), nComponents = c(8, 16))`.
#' @param fit A result of `runDeepView()`.
#' @param newdata Patients in any form that `x` takes; by default the fit's.
#' @return `runDeepView()`: an [OmidientFit]. `selectedFeatures()`: the
#'   names for each omic. `reconstructOmics()`: a MultiAssayExperiment.
#'   `plotFeatureScores()`: a ggplot.
#' @references Wang, Lu, Sun and Safo (2024), BMC Bioinformatics 25, 69.
#'   \doi{10.1186/s12859-024-05679-9}
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runDeepView(miniACC[, , c(1, 5)], "C1A.C1B", nSteps = 30)
#' head(predict(fit))
#' plotFeatureScores(fit)
#' @export
runDeepView <- function(x, outcome = NULL, kind = NULL, nFeatures = NULL,
                        nComponents = NULL, edges = NULL, sparsity = NULL,
                        cost = NULL, learningRate = NULL, codeRate = NULL,
                        nSteps = NULL, nTrials = NULL, searchSpace = NULL,
                        omics = NULL, assay = NULL, scale = NULL,
                        seed = 0, progress = interactive(), subject = NULL,
                        missing = NULL) {
    if (!is.null(searchSpace)) {
        searchSpace <- lapply(searchSpace, function(x) asCounts(unname(x)))
        names(searchSpace) <- gsub(
            "([A-Z])", "_\\L\\1", names(searchSpace),
            perl = TRUE
        )
    }
    nFeatures <- asCounts(nFeatures)
    if (length(nFeatures) == 1 && is.null(names(nFeatures))) {
        nFeatures <- nFeatures[[1]]
    }
    fitMethod(
        "deepview", x, omics, assay, progress,
        outcome = columnNames(outcome), kind = kind, n_features = nFeatures,
        n_components = wholeNumber(nComponents), edges = edges,
        sparsity = sparsity, cost = cost, learning_rate = learningRate,
        code_rate = codeRate, n_steps = wholeNumber(nSteps),
        n_trials = wholeNumber(nTrials), search_space = searchSpace,
        scale = scale, subject = subjectColumn(subject),
        missing = missingCodes(missing),
        random_state = wholeNumber(seed)
    )
}

# A list in which whole numbers are integers: Python reads 1.0 as a share.
asCounts <- function(values) {
    whole <- function(x) is.numeric(x) && isTRUE(x == round(x) & abs(x) < 2^31)
    if (!is.null(values)) {
        lapply(values, function(x) if (whole(x)) as.integer(x) else x)
    }
}

#' @rdname runDeepView
#' @export
selectedFeatures <- function(fit) {
    requireMethod(fit, "deepview")
    table <- featureLoadings(fit)
    omics <- inOrder(table$omic)
    best <- which(table$selected)
    best <- best[order(table$rank[best])]
    split(as.character(table$feature[best]), omics[best])
}

#' @rdname runDeepView
#' @export
reconstructOmics <- function(fit, newdata = fit, assay = NULL) {
    requireMethod(fit, "deepview")
    cohort <- newCohort(fit, newdata, assay)
    cohort$omics <- callModel(fit, "reconstruct", cohort)$omics
    multiAssayOfCohort(cohort)
}

#' @rdname runDeepView
#' @export
plotFeatureScores <- function(fit) {
    requireMethod(fit, "deepview")
    table <- tidyTable(fit, "feature_scores", corrected = FALSE)
    table$colour[!table$selected] <- unknownColour
    ggplot(table, aes(.data$rank, .data$score, colour = .data$colour)) +
        geom_point(size = 1) +
        facet_wrap(vars(.data$omic), scales = "free_x") +
        scale_x_log10() +
        scale_colour_identity() +
        expand_limits(y = 0) +
        labs(x = "Rank", y = "Score (selected in colour)") +
        themeOmidient()
}
