# What a fit holds:
#   model       the model file, as bytes
#   method      the model's key in Python, such as "omidient" or "ism"
#   blocks      the names of its latents
#   supervised  whether it predicts an outcome
#   assays      the name of the assay that each omic was fitted on
#   cohort      the training cohort (see cohort.R), with all that Python wrote
#               into its MuData; NULL for a model without data
newFit <- function(content) {
    new("OmidientFit", format = fitFormat, content = content)
}

fitContent <- function(fit) {
    if (!is(fit, "OmidientFit")) {
        fail(
            "Expected the fit that runOmidient() returns, not an object of ",
            "class ", quoted(class(fit)[[1]]), "."
        )
    }
    if (fit@format > fitFormat) {
        fail(
            "This fit has format ", fit@format, ", from a later release of ",
            "omidient. Update the package to use it."
        )
    }
    content <- fit@content
    if (fit@format == 1L) {
        content$method <- "omidient"
        content$blocks <- c("joint", "shared", names(content$assays))
        content$supervised <- FALSE
    }
    content
}

requireMethod <- function(fit, methods) {
    method <- fitContent(fit)$method
    if (!method %in% methods) {
        fail(
            "This needs a fit of the method ", quoted(methods), ", not of ",
            quoted(method), "."
        )
    }
}

cohortOfFit <- function(fit) {
    cohort <- fitContent(fit)$cohort
    if (is.null(cohort)) {
        fail(
            "This model came without data, so it can only predict and impute. ",
            "Give it a cohort: importModel(path, x)."
        )
    }
    cohort
}

`cohortOfFit<-` <- function(fit, value) {
    content <- fitContent(fit)
    content$cohort <- value
    newFit(content)
}

#' A fitted model
#'
#' What [runOmidient()] and every other method return: the model, the data it
#' was fitted on, the latents, the diagnostics and the results of analyses. It
#' is plain R data, so [saveRDS()] stores all of it, patients' data included;
#' [exportModel()] writes the model alone.
#'
#' @param fit,x,object An `OmidientFit`.
#' @param what `"omics"`: the assay, scale and size of each omic. `"history"`:
#'   the course of training. `"varianceExplained"`: for each omic, by the shared
#'   and the specific part, with the omic's share of the joint latent.
#'   `"dimensionVariance"`, `"omicWeights"`, `"reproducibility"`: see
#'   [plotDimensionVariance()].
#'   `"groups"`: for each Dirichlet group, the variance that it explains, the
#'   number of classes that it found, and whether it is unused.
#'   `"imputation"`: held-out R2, or how far to trust a filled-in value.
#'   `"dimensions"`: the name, omic and group of each dimension. Other methods
#'   have `"omics"`, `"dimensions"` and the tables that their pages list. By
#'   default `"varianceExplained"`, or else the method's first table.
#' @param omics The omics whose features to give. By default, all.
#' @param value A table with a row for each patient, named by patient id.
#' @param ... Not used.
#' @return `diagnostics()` returns a data frame and `colData()` a DataFrame.
#'   `featureLoadings()` returns a data frame with a row for each `omic` and
#'   `feature`, and the method's loadings, coefficients or scores.
#' @seealso [OmidientFit-methods] for `$`, `[`, `plot()` and `summary()`;
#'   [latents()], [predict.OmidientFit()], [correctBatch()], [enrichLatents()]
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' fit
#' diagnostics(fit, "imputation")
#' fit$cluster <- factor(kmeans(latents(fit), 3)$cluster)
#' @name OmidientFit-class
#' @aliases OmidientFit
#' @exportClass OmidientFit
NULL

#' @rdname OmidientFit-class
#' @export
diagnostics <- function(fit, what = NULL) {
    tables <- tablesOfEntry(currentEntry(fit, fitContent(fit)$method))
    if (is.null(what)) {
        own <- setdiff(names(tables), c("omics", "dimensions"))
        what <- c(intersect("varianceExplained", own), own, "omics")[[1]]
    }
    requireKnown(requireString(what), names(tables), "diagnostic")
    tables[[what]]
}

tablesOfEntry <- function(entry) {
    tables <- Filter(is.data.frame, entry)
    stats::setNames(tables, camelCase(names(tables)))
}

#' @rdname OmidientFit-class
#' @export
featureLoadings <- function(fit, omics = NULL) {
    cohort <- cohortOfFit(fit)
    method <- fitContent(fit)$method
    tables <- withoutNulls(lapply(cohort$loadings, `[[`, method))
    if (!length(tables)) {
        fail(
            "The method ", quoted(method), " has no loadings. topFeatures() ",
            "gives the features behind each dimension."
        )
    }
    requireKnown(omics, names(tables), "omic")
    omics <- if (is.null(omics)) names(tables) else omics
    do.call(rbind, lapply(unname(omics), function(omic) {
        cbind(omic, feature = cohort$omics[[omic]]$features, tables[[omic]])
    }))
}

#' @rdname OmidientFit-class
#' @export
setMethod("colData", "OmidientFit", function(x, ...) {
    patients <- cohortOfFit(x)$patients
    asDataFrame(patients, rownames(patients))
})

#' @rdname OmidientFit-class
#' @export
setReplaceMethod("colData", c("OmidientFit", "ANY"), function(x, ..., value) {
    ids <- rownames(cohortOfFit(x)$patients)
    if (length(absent <- setdiff(ids, rownames(value)))) {
        fail("The table's row names lack the patients ", quoted(absent), ".")
    }
    cohort <- cohortOfFit(x)
    patients <- plainTable(value[ids, , drop = FALSE], ids)
    kept <- as.list(patients)[names(cohort$patients)]
    if (!identical(as.list(cohort$patients), kept) || length(cohort$outdated)) {
        # Python finds the results that rested on a column as it was.
        cohort <- runTool(
            "r.bridge.cohorts.set_patients", cohort, list(patients = patients)
        )$cohort
    }
    cohort$patients <- patients
    cohortOfFit(x) <- cohort
    x
})

#' @rdname OmidientFit-class
#' @export
setMethod("show", "OmidientFit", function(object) {
    content <- fitContent(object)
    if (is.null(content$cohort)) {
        cat("OmidientFit without data\n")
        cat("method: ", content$method, "\n", sep = "")
        cat("omics: ", toString(names(content$assays)), "\n", sep = "")
        return(invisible())
    }
    omics <- content$cohort$metadata[[content$method]]$omics
    # The fit may be a subset of the patients that it was made from.
    sizes <- mapply(function(omic, trained) {
        min(trained, length(content$cohort$omics[[omic]]$patients))
    }, as.character(omics$omic), omics$n_samples)
    blocks <- blocksOf(object)
    widths <- vapply(blocks, function(block) ncol(latents(object, block)), 1L)
    writeLines(c(
        sprintf("OmidientFit of %d patients", nrow(content$cohort$patients)),
        sprintf(
            "  %s: %d features, %d patients, assay %s, %s scale",
            omics$omic, omics$n_features, sizes,
            content$assays[as.character(omics$omic)], omics$scale
        ),
        paste("method:", content$method),
        paste("latents:", toString(sprintf("%s (%d)", blocks, widths))),
        if (length(corrected <- correctedBlocks(object))) {
            paste("corrected for batch:", toString(corrected))
        },
        if (length(results <- resultsOf(object, "joint"))) {
            paste("results:", toString(results))
        },
        if (length(outdated <- names(content$cohort$outdated))) {
            paste("out of date:", toString(outdated))
        }
    ))
})
