#' Find swapped, mislabelled and failed samples
#'
#' `sampleQC()` asks of each sample of each omic whether it fits its patient's
#' other omics, or another patient's. It also finds omics whose ids are shifted
#' or shuffled, failed assays, duplicates and outliers; and, in a fit,
#' dimensions that follow depth or missingness. It changes no label, and takes
#' up to 3,000 samples.
#'
#' `plotSampleQC()` draws the evidence for each sample's own patient against
#' that for the best other.
#'
#' @inheritParams runOmidient
#' @param x A cohort in any form that [runOmidient()] takes, or a fit.
#' @param block For a fit, the block of [latents()] whose dimensions to check.
#' @param keyAdded,key For a fit, a name under which the result is kept.
#' @param nLabels The samples to name in each panel.
#' @param ... For a cohort, the options of `sampleQC()`.
#' @return `sampleQC()`: for a cohort, a data frame with a row for each
#'   `problem` of a `sample` in an `omic`, the `partner` whom the values seem to
#'   be from, a `score` and a `note`. Where no third omic tells which of two is
#'   wrong, each has a row. For a fit, the fit: `resultTable(fit, "quality")`
#'   is that data frame, and its table `"omics"` has each omic's `power`, the
#'   share of swaps that would be found. `plotSampleQC()`: a ggplot.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' sampleQC(miniACC, names(miniACC)[c(1, 2, 5)])
#' plotSampleQC(miniACC, omics = names(miniACC)[c(1, 2, 5)])
#' @export
sampleQC <- function(x, omics = NULL, assay = NULL, scale = NULL,
                     subject = NULL, block = "joint", seed = 0,
                     keyAdded = NULL, missing = NULL) {
    ran <- checkedSamples(
        x, omics, assay, scale, subject, block, seed, keyAdded, missing
    )
    if (!is(x, "OmidientFit")) {
        return(ran$value)
    }
    cohortOfFit(x) <- ran$cohort
    x
}

checkedSamples <- function(x, omics = NULL, assay = NULL, scale = NULL,
                           subject = NULL, block = "joint", seed = 0,
                           keyAdded = NULL, missing = NULL) {
    options <- list(
        scale = scale, subject = subjectColumn(subject),
        missing = missingCodes(missing),
        random_state = wholeNumber(seed), key_added = columnName(keyAdded)
    )
    if (!is(x, "OmidientFit")) {
        cohort <- plainCohort(narrowCohort(asCohort(x), omics, assay))
        return(runTool("pp.sample_qc", cohort, options))
    }
    if (!is.null(assay)) {
        fail("A fit holds only the assays that it used. Leave out `assay`.")
    }
    options$omics <- unname(omics)
    options$use_rep <- analysedKey(x, "sample_qc", block)
    runTool("pp.sample_qc", cohortOfFit(x), options)
}

#' @rdname sampleQC
#' @export
plotSampleQC <- function(x, nLabels = 6, block = "joint", key = NULL, ...) {
    nLabels <- wholeNumber(nLabels)
    table <- if (is(x, "OmidientFit")) {
        tidyTable(x, "sample_qc", block, n_labels = nLabels, key = key)
    } else {
        cohort <- checkedSamples(x, ...)$cohort
        runTool("pl.tables.sample_qc", cohort, list(n_labels = nLabels))$value
    }
    ggplot(table, aes(.data$own, .data$best_other)) +
        geom_abline(colour = "#999999", linewidth = 0.2, linetype = "dashed") +
        geom_point(aes(
            colour = .data$problem,
            size = I(ifelse(.data$problem == "in order", 0.9, 1.8))
        ), shape = 16) +
        geom_text(
            aes(label = paste0("  ", .data$name)), table[table$name != "", ],
            hjust = 0, size = 2.3, check_overlap = TRUE
        ) +
        facet_wrap(vars(.data$omic), scales = "free") +
        scaleAsIn(table, "problem", "colour") +
        labs(
            x = "Evidence for its own patient (log10)",
            y = "For the best other patient"
        ) +
        themeOmidient()
}
