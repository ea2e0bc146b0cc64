corrected <- function(...) suppressMessages(correctBatch(...))

test_that("a fit's latents get limma's result, and the originals stay", {
    after <- corrected(
        fit, "plate",
        keep = "class", covariates = "age", batch2 = "centre"
    )
    expected <- limma::removeBatchEffect(
        t(latents(fit)), mae$plate, mae$centre, mae$age - mean(mae$age),
        design = model.matrix(~ mae$class)
    )
    expect_equal(unname(latents(after)), unname(t(expected)), tolerance = 1e-6)
    expect_identical(latents(after, corrected = FALSE), latents(fit))
    expect_output(show(after), "corrected for batch: joint, shared")
    expect_warning(predict(after, mae), "not corrected")
})

test_that("Dirichlet groups return to the simplex; variance is reported", {
    after <- corrected(fit, "plate", blocks = c("joint", "protein"))
    own <- latents(after, "protein")
    expect_true(all(own > 0))
    expect_equal(unname(rowSums(own[, 4:6])), rep(1, 60), tolerance = 1e-5)
    expect_identical(latents(after, "mrna"), latents(fit, "mrna"))
    report <- batchVariance(after)
    expect_identical(report$n_samples, c(60L, 50L))
    expect_gt(report$before[[1]], 0.1)
    expect_lt(max(report$after), 1e-6)
    expect_error(batchVariance(fit), "correctBatch")
})

test_that("a sample alone in its batch is reported once for all blocks", {
    colData(fit)$plate[[7]] <- "D"
    warnings <- capture_warnings(corrected(fit, "plate"))
    expect_length(warnings, 1)
    expect_match(warnings, "Left uncorrected: '007'")
})

test_that("correcting again starts from the originals", {
    twice <- corrected(corrected(fit, "centre"), "plate")
    expect_identical(latents(twice), latents(corrected(fit, "plate")))
})

test_that("omics are corrected beside the originals, for a refit", {
    after <- corrected(mae, "plate")
    expected <- limma::removeBatchEffect(omics$protein, mae$plate[1:50])
    protein <- assays(after[["protein"]])
    expect_equal(protein$corrected, expected, tolerance = 1e-5)
    expect_identical(protein[[1]], omics$protein)
    expect_identical(batchVariance(after)$data, names(omics))
    refit <- corrected(quickFit(after, assay = "corrected"), "plate")
    expect_lt(batchVariance(refit)$before[[1]], 0.02)
})

test_that("noise does not become the classes that are kept", {
    withr::local_seed(1)
    ids <- rownames(colData(mae))
    noise <- matrix(stats::rnorm(2000 * 60), 2000, dimnames = list(1:2000, ids))
    lot <- rep(c("a", "b"), each = 30)
    group <- rep(c("x", "y", "x", "y"), c(26, 4, 4, 26))
    cohort <- MultiAssayExperiment::MultiAssayExperiment(
        list(rna = noise), data.frame(lot, group, row.names = ids)
    )
    after <- corrected(cohort, "lot", keep = "group")
    first <- stats::prcomp(t(assay(after[["rna"]], "corrected")))$x[, 1]
    expect_lt(abs(stats::cor(first, group == "x")), 0.5)
})

test_that("a refit does not take a plain matrix for corrected data", {
    after <- corrected(mae, "plate")
    refit <- quickFit(after, assay = "corrected")
    expect_error(predict(refit, omics), "no assay 'corrected'")
    plain <- lapply(as.list(experiments(after)), assay, "corrected")
    expect_equal(
        predict(refit, plain, assay = "X"), latents(refit),
        tolerance = 1e-5
    )
})

test_that("a batch may be in the experiments' own colData", {
    experiments <- lapply(omics, function(x) {
        SummarizedExperiment(x, colData = colData(mae)[colnames(x), ])
    })
    expect_identical(
        latents(corrected(quickFit(experiments), "plate")),
        latents(corrected(fit, "plate"))
    )
    expect_s4_class(corrected(experiments, "plate"), "MultiAssayExperiment")
})

test_that("a design that cannot work is refused", {
    colData(fit)$ward <- paste(mae$class, mae$plate)
    colData(fit)$gap <- replace(mae$plate, 7, NA)
    expect_error(corrected(fit, "ward", keep = "class"), "confounded")
    expect_error(corrected(fit, "gap"), "missing for '007'")
    expect_error(corrected(fit, "plat"), "'plat'.*'plate'")
    expect_error(corrected(fit, mae$plate), "single string")
    expect_error(corrected(fit, "plate", assay = "X"), "apply to a cohort")
    mine <- mae
    mine[["mrna"]] <- SummarizedExperiment(list(corrected = omics$mrna))
    expect_error(corrected(mine, "plate"), "never replaced")
})
