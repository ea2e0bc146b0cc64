#' Run every analysis, and write a report
#'
#' `analyseFit()` finds subtypes and biomarkers, and runs the analyses that the
#' named columns allow. `writeReport()` shows whatever results the fit holds on
#' one self-contained HTML page; it runs no analysis.
#'
#' @inheritParams findSubtypes
#' @inheritParams testAssociations
#' @inheritParams evaluateLatents
#' @inheritParams exportModel
#' @param k The number of subtypes. By default, chosen from the omics.
#' @param variables Columns of `colData(fit)` to test. By default, all that can
#'   be tested; `character()` for none.
#' @param geneSets As in [enrichLatents()], to enrich the subtypes and the first
#'   dimensions: see `resultTable(fit, "enrichment")`.
#' @param geneOmic The omic to enrich. By default, the first that has genes.
#' @param path The HTML file.
#' @param title The title of the page.
#' @param enrichment A result of [enrichLatents()], in place of the one that
#'   `analyseFit()` stored.
#' @return `analyseFit()`: the fit. `resultTable(fit, "analyses")` says what was
#'   done, and why anything was not. `writeReport()`: the path, invisibly.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20) |>
#'     analyseFit(k = 2, variables = "C1A.C1B")
#' resultTable(fit, "analyses")
#' if (interactive()) browseURL(writeReport(fit, tempfile(fileext = ".html")))
#' @export
analyseFit <- function(fit, k = NULL, variables = NULL, survival = NULL,
                       covariates = NULL, labels = NULL, geneSets = NULL,
                       geneOmic = NULL, seed = 0) {
    analysed(
        fit, "analyse", "joint",
        model = fitContent(fit)$model, k = wholeNumber(k),
        clinical = columnNames(variables), survival = survivalColumns(survival),
        covariates = columnNames(covariates), labels = columnName(labels),
        gene_sets = if (!is.null(geneSets)) loadGeneSets(geneSets, FALSE),
        gene_omic = columnName(geneOmic), random_state = wholeNumber(seed)
    )
}

#' @rdname analyseFit
#' @export
writeReport <- function(fit, path, title = NULL, enrichment = NULL,
                        overwrite = FALSE) {
    valueForFit(
        fit, "write_report",
        path = path.expand(requireString(path)),
        use_rep = latentKey(fit, "joint", corrected = TRUE),
        title = if (!is.null(title)) requireString(title),
        enrichment = termsOf(enrichment), overwrite = isTRUE(overwrite)
    )
    invisible(path)
}

termsOf <- function(enrichment) {
    if (!is.null(enrichment)) as.data.frame(enrichment)
}
