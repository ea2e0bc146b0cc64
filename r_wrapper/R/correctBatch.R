#' Remove batch effects with limma
#'
#' Runs [limma::removeBatchEffect()] on the dimensions of a fit, or on the omics
#' of a cohort before a fit. Originals are kept either way.
#'
#' Dirichlet groups are corrected as log-ratios and returned to the simplex.
#' Omics are corrected on their fitting scale (logarithms for counts), and 0/1
#' omics are left as they are. A batch that is confounded with `keep` is an
#' error.
#'
#' @param x A fit, to correct its dimensions; or a cohort in any form that
#'   [runOmidient()] takes, to correct its omics.
#' @param batch,batch2 The columns of `colData` that hold the batch, and a
#'   second one. They may also be in the experiments' own `colData`.
#' @param keep Columns whose effects are to be preserved, such as a
#'   treatment. Do not name classes that you mean to find or test afterwards. In
#'   the omics, the noise that unbalanced batches add to these effects is taken
#'   back, so features that do not differ significantly depart from limma.
#' @param covariates Columns whose effects are to be removed too.
#' @param blocks For a fit, the blocks to correct. By default, all.
#' @param omics,assay,scale For a cohort, as in [runOmidient()].
#' @return For a fit, the fit: [latents()] now gives the corrected dimensions,
#'   under the same names. Subtypes found before are removed, unless they have a
#'   `keyAdded` or are in `keep`.
#'   For a cohort, a MultiAssayExperiment with a further assay in each omic, for
#'   `runOmidient(x, assay = "corrected")`.
#'
#'   `batchVariance()` gives a data frame: the share of variance that each batch
#'   explains beyond `keep`, `before` and `after`, and by `chance`.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' omics <- names(miniACC)[c(1, 5)]
#' miniACC$plate <- rep(c("A", "B"), 46)
#' fit <- runOmidient(miniACC, omics, nSteps = 20)
#' fit <- correctBatch(fit, batch = "plate")
#' batchVariance(fit)
#'
#' corrected <- correctBatch(miniACC, "plate", omics = omics)
#' refit <- runOmidient(corrected, omics, assay = "corrected", nSteps = 20)
#' @export
correctBatch <- function(x, batch, keep = NULL, covariates = NULL,
                         batch2 = NULL, blocks = NULL, omics = NULL,
                         assay = NULL, scale = NULL) {
    if (!is.null(c(keep, covariates)) && !is.character(c(keep, covariates))) {
        fail("`keep` and `covariates` must name columns of colData.")
    }
    design <- list(
        batch = requireString(batch), keep = unname(keep),
        covariates = unname(covariates),
        batch2 = if (!is.null(batch2)) requireString(batch2)
    )
    ofFit <- is(x, "OmidientFit")
    if (!is.null(if (ofFit) c(omics, assay, scale) else blocks)) {
        fail(
            "`blocks` applies to a fit; `omics`, `assay` and `scale` apply to ",
            "a cohort, whose omics are corrected before a fit."
        )
    }
    if (ofFit) {
        correctLatents(x, design, blocks)
    } else {
        correctOmics(x, design, omics, assay, scale)
    }
}

#' @rdname correctBatch
#' @export
batchVariance <- function(x) {
    reports <- lapply(asCohort(x)$metadata, function(entry) {
        if (is.list(entry)) entry[["batch_variance"]]
    })
    report <- do.call(rbind, unname(reports))
    if (is.null(report)) {
        fail("Nothing was corrected yet. Run correctBatch() first.")
    }
    report
}

correctLatents <- function(fit, design, blocks) {
    blocks <- if (is.null(blocks)) blocksOf(fit) else blocks
    keys <- latentKeys(fit, blocks, corrected = FALSE)
    cohort <- cohortOfFit(fit)
    changes <- callPython(
        "batches.correct_latents",
        cohort = cohort, keys = keys, design = design, limma = removeBatches
    )
    cohortOfFit(fit) <- withChanges(cohort, changes)
    fit
}

correctOmics <- function(x, design, omics, assay, scale) {
    if (!is(x, "MultiAssayExperiment")) {
        x <- imported(plainCohort(asCohort(x)))
    }
    cohort <- asCohort(x)
    narrowed <- plainCohort(narrowCohort(cohort, omics, assay))
    taken <- vapply(cohort$omics[names(narrowed$omics)], function(omic) {
        "corrected" %in% names(omic$assays)
    }, NA)
    ours <- is.list(cohort$metadata[["corrected"]])
    if (any(taken) && !ours) {
        fail(
            "Omic ", quoted(names(which(taken))), " already has an assay ",
            "'corrected', and originals are never replaced. Rename it."
        )
    }
    added <- callPython(
        "batches.correct_omics",
        cohort = narrowed, design = design, scale = scale, limma = removeBatches
    )
    metadata(x)$corrected <- added$entry
    withAssay(x, "corrected", added$assays)
}

removeBatches <- function(x, batch, batch2, covariates, design) {
    # limma prints the coefficients that it cannot estimate, and also warns.
    utils::capture.output(corrected <- limma::removeBatchEffect(
        x,
        batch = batch, batch2 = batch2, covariates = covariates, design = design
    ))
    corrected
}
