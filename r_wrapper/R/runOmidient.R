#' Fit OMIDIENT to a multi-omics cohort
#'
#' Learns the dimensions that two or more omics share and those that are
#' specific to each. Patients are matched by id (through the `sampleMap` of a
#' MultiAssayExperiment), may lack whole omics, and may have scattered `NA`.
#' Python gives the same latents for the same data and seed.
#'
#' @param x A MultiAssayExperiment; a named list of SummarizedExperiments or
#'   features x patients matrices, dense or sparse; or the path of an .h5mu
#'   file.
#' @param omics The names of the omics to use. By default, all.
#' @param assay The name of the assay to use: one for all omics, or by omic, as
#'   in `c(mrna = "logcounts")`. By default, the first.
#' @param scale The scale to fit on, for all omics or by omic: `"linear"`,
#'   `"log"`, `"counts"`, `"proportion"` or `"binary"`. By default it is
#'   recognised from the values, and reported. Counts that were transformed
#'   before any correction of depth are `"log2_counts"`, `"ln_counts"`,
#'   `"log10_counts"` or `"sqrt_counts"`.
#' @param missing The numbers that stand for "not measured": for all omics, or
#'   by omic, as in `list(protein = c(0, -999))`. By default they are
#'   recognised. `FALSE` takes every number for a measurement, those of a failed
#'   assay too.
#' @param nShared The number of shared dimensions.
#' @param nGroups,groupSize The number of Dirichlet groups in each omic's own
#'   block, and the number of dimensions in each group.
#' @param nSteps The number of training steps. For this and the three above,
#'   `NULL` takes the model's default.
#' @param device A torch device, such as `"cpu"` or `"cuda"`.
#' @param seed The seed. R's own generator is neither used nor changed.
#' @param progress Whether to show a progress bar.
#' @param recipe `"default"`; `"published"`, the paper's own; or one of its
#'   comparators: `"mocss"`, `"lasso_ae"`, `"vae"`, `"lap_dir_vae"` or
#'   `"gam_dir_vae"`.
#' @param rate,decay The learning rate and the weight decay. By default, the
#'   recipe's; [searchOptions()] compares others.
#' @param batch A column of `colData` with each patient's plate, run or site.
#'   Its effect is taken out of every latent. New patients then need the same
#'   column, and must be of one of these batches.
#' @param omicWeights Overrides the fit's own balance, as in `c(mrna = 2)`: 2
#'   doubles the variance that an omic brings to the joint latent, and 0 takes
#'   it out. Omics that are not named have 1.
#' @param subject The column of `colData` that names the patient, where one may
#'   have several samples. Those then share every fold and permutation, here and
#'   in later analyses. By default they are recognised; `FALSE` takes none to
#'   repeat.
#' @return An [OmidientFit]. [featureLoadings()] gives its loadings, and
#'   [plotDimensionVariance()] shows what its dimensions explain.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, omics = c("RNASeq2GeneNorm", "miRNASeqGene"))
#' plot(latents(fit), col = factor(colData(fit)$C1A.C1B))
#' @export
runOmidient <- function(x, omics = NULL, assay = NULL, scale = NULL,
                        nShared = NULL, nGroups = NULL, groupSize = NULL,
                        nSteps = NULL, device = "cpu", seed = 0,
                        progress = interactive(), recipe = "default",
                        rate = NULL, decay = NULL, batch = NULL,
                        omicWeights = NULL, subject = NULL, missing = NULL) {
    fitMethod(
        "omidient", x, omics, assay, progress,
        scale = scale, n_shared = wholeNumber(nShared),
        n_groups = wholeNumber(nGroups), group_size = wholeNumber(groupSize),
        n_steps = wholeNumber(nSteps), device = requireString(device),
        random_state = wholeNumber(seed), recipe = requireString(recipe),
        rate = rate, decay = decay, batch = columnName(batch),
        subject = subjectColumn(subject), missing = missingCodes(missing),
        omic_weights = if (length(omicWeights)) as.list(omicWeights)
    )
}

subjectColumn <- function(subject) {
    if (isFALSE(subject)) FALSE else columnName(subject, "subject")
}

missingCodes <- function(codes) {
    if (is.null(names(codes))) codes else lapply(as.list(codes), unname)
}
