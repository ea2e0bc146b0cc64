test_that("Python holds the cohort of the fit that it is asked about", {
    seen <- function(x, at) valueForFit(x, "cohort.sample_column", name = at)
    expect_identical(seen(fit, "age"), mae$age)
    older <- fit
    colData(older)$age <- mae$age + 1
    expect_identical(seen(older, "age"), mae$age + 1)
    expect_identical(seen(fit, "class"), mae$class)
    expect_error(seen(fit, "ag"), "'ag'")
    expect_identical(seen(fit, "age"), mae$age)
})

test_that("another method's fit is exported, corrected and analysed alike", {
    withr::local_dir(withr::local_tempdir())
    ism <- suppressMessages(runISM(mae, nComponents = 3, nStarts = 1))
    expect_output(show(ism), "method: ism\nlatents: joint \\(3\\)")
    again <- importModel(exportModel(ism, "model"), mae)
    expect_equal(latents(again), latents(ism), tolerance = 1e-5)
    expect_equal(featureLoadings(again), featureLoadings(ism))
    expect_identical(names(addLatents(mae, ism))[[3]], "X_ism")
    m <- toMuData(ism)
    written <- evalPython("m['mrna'].varm['ism'].factor_1.tolist()", m = m)
    expect_identical(written, featureLoadings(ism, "mrna")$factor_1)
    expect_error(imputeOmics(ism), "ISM cannot impute")
    published <- quickFit(mae, recipe = "published")
    expect_error(featureLoadings(published), "topFeatures")
    expect_error(searchOptions(ism), "'omidient', not of 'ism'")

    corrected <- suppressMessages(correctBatch(ism, "plate")) |>
        testAssociations("plate")
    tested <- resultTable(corrected, "associations")
    expect_identical(unique(as.character(tested$key)), "X_ism_corrected")
    expect_gt(min(tested$pvalue), 0.05)
})

test_that("a recipe reaches Python", {
    vae <- quickFit(mae, recipe = "vae", nShared = 6)
    expect_identical(cohortOfFit(vae)$metadata$omidient$params$recipe, "vae")
    expect_identical(diagnostics(vae), diagnostics(vae, "history"))
})

test_that("text in a wrong encoding does not stop a fit", {
    colData(fit)$doctor <- rep(c("M\xfcller", "Li"), 30)
    seen <- valueForFit(fit, "cohort.sample_column", name = "doctor")
    expect_identical(length(unique(seen)), 2L)
})

test_that("every method takes an awkward cohort, and names a faulty one", {
    withr::local_dir(withr::local_tempdir())
    hostile <- c("<script>", "=SUM(1)", "stop('ran')")
    mrna <- rbind(omics$mrna[1:8, ], flat = 1, never = NA)
    protein <- omics$protein[1:6, 50:1]
    rownames(mrna)[1:3] <- rownames(protein)[1:3] <- hostile
    awkward <- MultiAssayExperiment(
        list(`0` = mrna, `1` = protein), colData(mae)[0]
    )
    awkward$`ER/PR` <- replace(as.character(mae$class), 5:6, NA)
    awkward$group <- rep(0:1, each = 30)
    awkward$days <- c(0, -3, NA, 4:60)
    awkward$status <- rep(c("Dead", "Dead", "Alive"), 20)
    runs <- list(
        \(x) runISM(x, nComponents = 2, nStarts = 1),
        \(x) runILSM(x, nComponents = 2, nStarts = 1),
        \(x) runDeepView(x, "ER/PR", nFeatures = 4, nSteps = 5),
        \(x) runBayesCOOP(x, "ER/PR", mode = "map", rho = 0, nFolds = 2),
        quickFit
    )
    faulty <- awkward
    faulty[["1"]][2, "007"] <- Inf
    for (run in runs) suppressMessages({
        expect_error(run(faulty), "inf.*'007'.*'=SUM\\(1\\)'")
        fit <- testSurvival(run(awkward), "days", "status", groupBy = "group")
        groups <- resultTable(fit, "survival", "groups")
        expect_identical(as.character(groups$group), c("0", "1"))
        expect_equal(groups$n_events, c(18, 20))
        one <- list(`1` = protein[6:1, "007", drop = FALSE])
        one$`0` <- rbind(mrna, extra = 1)[11:1, "007", drop = FALSE]
        expect_equal(
            predict(fit, one, type = "latent"),
            latents(fit)["007", , drop = FALSE],
            tolerance = 1e-4
        )
        back <- readMuData(writeMuData(fit, "fit.h5mu", overwrite = TRUE))
        expect_identical(back$`ER/PR`, awkward$`ER/PR`)
        expect_identical(rownames(back[["1"]]), rownames(protein))
    })
})
