#' Move a model between R and Python
#'
#' The file is the one that Python's `model.save()` writes and `om.load()`
#' reads. It holds weights, feature names and the fit's subtypes, so that it is
#' enough for [assignSubtypes()]. Reading it never runs code.
#'
#' @param fit A fit from [runOmidient()] or another method.
#' @param path The model file.
#' @param overwrite Whether to replace a file that exists.
#' @inheritParams resultTable
#' @param x A cohort to place in the model, in any form that [runOmidient()]
#'   takes. Without one, the result can only predict and impute.
#' @param assay The assay of `x` to use, for all omics or by omic. By default,
#'   the one that the model was fitted on.
#' @return `exportModel()`: the path, invisibly. `importModel()`: an
#'   [OmidientFit].
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' importModel(exportModel(fit, tempfile()), miniACC)
#' @export
exportModel <- function(fit, path, overwrite = FALSE, block = "joint",
                        key = NULL) {
    callPython(
        "models.write",
        model = fitContent(fit)$model, path = path.expand(requireString(path)),
        overwrite = isTRUE(overwrite),
        cohort = if (hasSubtypes(fit, block, key)) cohortOfFit(fit),
        use_rep = latentKey(fit, block, corrected = FALSE), key = key
    )
    invisible(path)
}

#' @rdname exportModel
#' @export
importModel <- function(path, x = NULL, assay = NULL) {
    read <- callPython("models.read", path = path.expand(requireString(path)))
    read$assays <- unlist(read$assays)
    fit <- newFit(read)
    if (!is.null(x)) {
        cohortOfFit(fit) <- annotated(fit, newCohort(fit, x, assay))
    }
    fit
}
