test_that("training patients get their latents, alone or in a batch", {
    expect_equal(predict(fit, mae), latents(fit), tolerance = 1e-5)
    expect_equal(
        predict(fit, mae[, "007"], block = "mrna"),
        latents(fit, "mrna")["007", , drop = FALSE],
        tolerance = 1e-5
    )
})

test_that("an experiment without any of the new patients is an absent omic", {
    lacking <- suppressMessages(mae[, 51:60, drop = FALSE])
    expect_identical(ncol(lacking[["protein"]]), 0L)
    expect_equal(predict(fit, lacking), latents(fit)[51:60, ], tolerance = 1e-5)
    expect_identical(dim(imputeOmics(fit, lacking)[["protein"]]), c(40L, 10L))
})

test_that("new data may lack omics, and have features in any order", {
    mrna <- rbind(omics$mrna[120:1, 51:60], extra = 1)
    expect_equal(
        predict(fit, list(mrna = mrna)), latents(fit)[51:60, ],
        tolerance = 1e-5
    )
    expect_warning(predict(fit, list(mrna = mrna[-1, ])), "'gene120'")
    expect_error(predict(fit, list(mrna = mrna[1:3, ])), "lacks 117 of 120")
    expect_error(predict(fit, list(rna = mrna)), "none of the fit's omics")
    expect_message(predict(fit, list(mrna = mrna, cnv = mrna)), "'cnv'")
    expect_error(predict(fit, new_data = mae), "takes only")
})

test_that("imputation fills every gap and keeps what was observed", {
    gapped <- mae
    gapped[["mrna"]][2, 3] <- NA
    filled <- imputeOmics(fit, gapped)
    expect_identical(colData(filled), colData(mae))
    protein <- assay(filled[["protein"]])
    expect_identical(protein[, 1:50], omics$protein)
    expect_true(all(is.finite(protein[, 51:60])))
    expect_identical(which(assay(filled[["mrna"]], "imputed")), 242L)
    lower <- assay(filled[["protein"]], "lower")
    upper <- assay(filled[["protein"]], "upper")
    expect_identical(lower[, 1:50], omics$protein)
    expect_true(all((lower < upper)[, 51:60]))
    expect_true(all(lower <= protein & protein <= upper))
    byClass <- tapply(colMeans(protein[1:20, 51:60]), mae$class[51:60], mean)
    expect_gt(byClass[[2]] - byClass[[1]], 1.5)
})

test_that("R and Python agree, and a model moves both ways", {
    withr::local_dir(withr::local_tempdir())
    for (omic in names(omics)) {
        table <- data.frame(id = colnames(omics[[omic]]), t(omics[[omic]]))
        write.csv(table, paste0(omic, ".csv"), row.names = FALSE)
    }
    exportModel(fit, "from_r")
    expect_error(exportModel(fit, "from_r"), "exists")
    runPython("
import anndata, mudata, numpy, pandas, omidient as om
tables = {n: pandas.read_csv(n + '.csv', converters={0: str}).set_index('id')
          for n in ('mrna', 'protein')}
mdata = mudata.MuData({n: anndata.AnnData(t) for n, t in tables.items()})
numpy.savetxt('placed', om.load('from_r').transform(mdata))
mdata['mrna'].layers['logs'] = mdata['mrna'].X.copy()
model = om.tl.omidient(mdata, layer={'mrna': 'logs'}, n_steps=20, n_groups=2,
                       group_size=3, random_state=0)
numpy.savetxt('fitted', mdata.obsm['X_omidient'])
model.save('from_python')")
    for (file in c("placed", "fitted")) {
        inPython <- as.matrix(read.table(file))
        expect_lt(max(abs(inPython - latents(fit))), 1e-5)
    }
    bare <- importModel("from_python")
    expect_output(show(bare), "without data.*mrna, protein")
    expect_error(latents(bare), "importModel(path, x)", fixed = TRUE)
    both <- SummarizedExperiment(list(raw = -omics$mrna, logs = omics$mrna))
    placed <- importModel("from_python", replacing(mrna = both))
    expect_equal(latents(placed), latents(fit), tolerance = 1e-5)
    writeBin(readBin("from_python", "raw", 500), "cut")
    expect_error(importModel("cut"), "cut short")
})

test_that("a fit survives saveRDS and a restart", {
    path <- withr::local_tempfile(fileext = ".rds")
    saveRDS(fit, path)
    restarted <- afterRestart(function(path, omics) {
        fit <- readRDS(path)
        list(
            stored = latents(fit),
            startedPython = !is.null(asNamespace("omidient")$ownWorker()),
            placed = predict(fit, omics)
        )
    }, path, omics)
    expect_identical(restarted$stored, latents(fit))
    expect_false(restarted$startedPython)
    expect_equal(restarted$placed, latents(fit), tolerance = 1e-5)
})

test_that("a fit stored in the first format still opens", {
    # Never write this file anew.
    stored <- readRDS(test_path("fit-format-1.rds"))
    expect_output(show(stored), "12 patients.*corrected for batch: joint")
    expect_identical(rownames(latents(stored)), sprintf("%03d", 15:26))
    expect_identical(latentExperiment(stored, "mrna")$plate, mae$plate[15:26])
    expect_identical(batchVariance(stored)$variable, "plate")
    again <- suppressMessages(correctBatch(stored, "plate", blocks = "joint"))
    expect_equal(latents(again), latents(stored), tolerance = 1e-5)
    expect_warning(placed <- predict(stored, mae[, 15:26]), "correct")
    expect_equal(placed, latents(stored, corrected = FALSE), tolerance = 1e-3)
})

test_that("a fit stored in the second format still opens", {
    # Never write this file anew.
    stored <- readRDS(test_path("fit-format-2.rds"))
    expect_output(show(stored), "20 patients.*method: ism")
    expect_setequal(featureLoadings(stored)$omic, c("mrna", "protein"))
    placed <- predict(stored, mae[, 1:20])
    expect_equal(placed, latents(stored), tolerance = 1e-3)
    assigned <- assignSubtypes(stored, mae[, 1:20])
    expect_identical(assigned$subtype, subtypes(stored)$subtype)
})

test_that("a fit of a later format asks for an update", {
    fit@format <- fit@format + 1L
    expect_error(latents(fit), "later release")
})
