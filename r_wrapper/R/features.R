#' The features behind the latents
#'
#' `findBiomarkers()` ranks the features of all omics by how much they move
#' patients towards or away from their neighbours. It uses no labels.
#' `topFeatures()` gives the features that correlate most with each dimension
#' and each Dirichlet group. Both take the fit of any method.
#'
#' @inheritParams findSubtypes
#' @param nNeighbors The neighbours of each patient.
#' @param topShare A feature's score is how often it is in this share of the
#'   largest gradients.
#' @param omics The omics whose features to rank. By default all, or the
#'   block's own.
#' @param nFeatures The features to give for each dimension and omic.
#' @return `findBiomarkers()`: the fit. `resultTable(fit, "biomarkers", table)`
#'   has `"features"`, best first, and a summary by `"omics"`.
#'   `topFeatures()`: a data frame of `dimension`, `omic`, `feature` and
#'   `correlation`.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' fit <- findBiomarkers(fit)
#' resultTable(fit, "biomarkers", "omics")
#' head(topFeatures(fit, nFeatures = 3))
#' @export
findBiomarkers <- function(fit, nNeighbors = 5, topShare = 0.05,
                           block = "joint", seed = 0, keyAdded = NULL) {
    analysed(
        fit, "biomarkers", block,
        model = fitContent(fit)$model, n_neighbors = wholeNumber(nNeighbors),
        top_share = topShare, random_state = wholeNumber(seed),
        key_added = columnName(keyAdded)
    )
}

#' @rdname findBiomarkers
#' @export
topFeatures <- function(fit, omics = NULL, nFeatures = 10, block = "joint",
                        seed = 0) {
    valueForFit(
        fit, "tl.top_features",
        use_rep = latentKey(fit, block, corrected = TRUE),
        omics = unname(omics), n_features = wholeNumber(nFeatures),
        random_state = wholeNumber(seed)
    )
}
