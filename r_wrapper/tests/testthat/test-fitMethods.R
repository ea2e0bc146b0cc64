subtyped <- suppressMessages(findSubtypes(fit, k = 2, maxK = 2))

test_that("$ reads, completes and sets the patients' columns", {
    expect_identical(fit$age, mae$age)
    expect_null(fit$ag)
    expect_identical(utils::.DollarNames(fit, "^c"), c("class", "centre"))
    tested <- suppressMessages(testAssociations(fit, "age"))
    tested$old <- tested$age > 60
    expect_identical(colData(tested)$old, mae$age > 60)
    expect_s3_class(resultTable(tested, "associations"), "data.frame")
    tested$age <- rev(tested$age)
    expect_error(resultTable(tested, "associations"), "out of date")
})

test_that("a subset keeps latents and subtypes, and needs its own analyses", {
    ids <- sprintf("%03d", c(60:41, 1:20))
    part <- suppressMessages(testAssociations(subtyped, "age"))[, ids]
    expect_identical(dimnames(part), list(rownames(fit), ids))
    expect_identical(dim(part), c(nrow(fit), 40L))
    expect_identical(
        latentExperiment(part, "protein"),
        latentExperiment(subtyped, "protein")[, ids]
    )
    expect_identical(subtypes(part), subtypes(subtyped)[ids, ])
    expect_identical(diagnostics(part), diagnostics(fit))
    expect_equal(predict(part, part), latents(part), tolerance = 1e-5)
    expect_error(resultTable(part, "associations"), "set of samples")
    again <- suppressMessages(testAssociations(part, "age"))
    expect_identical(max(resultTable(again, "associations")$n_samples), 40L)
    expect_identical(diagnostics(again), diagnostics(fit))
    expect_output(show(again), "protein: 40 features, 30 patients")
})

test_that("patients are chosen in any way, and may all lack an omic", {
    expect_identical(colnames(fit[, fit$plate == "B"]), colnames(fit)[21:40])
    expect_identical(colnames(fit[, factor("007")]), "007")
    expect_identical(nrow(plot(fit[, -(1:50)], "age")$data), 10L)
    expect_error(fit[1:3], "fit[, patients]", fixed = TRUE)
    expect_error(fit[, "nobody"], "No patient 'nobody'")
    expect_error(fit[, c(TRUE, NA)], "has NA")
    for (wrong in list(61, c(1, 1), FALSE)) {
        expect_error(fit[, wrong], "each once")
    }
})

test_that("a subset of a stored fit does not pass its results off as its own", {
    stored <- readRDS(test_path("fit-format-2.rds"))
    expect_error(resultTable(stored[, 1:15], "subtypes"), "out of date")
})

test_that("plot and summary show the subtypes", {
    expect_identical(plot(subtyped)$data, plotLatents(subtyped)$data)
    expect_named(summary(fit), c("omics", "diagnostics"))
    expect_output(print(summary(subtyped)), "protein.*subtypes:.*verdict")
})

test_that("as a MultiAssayExperiment it has its subtypes, and fits alike", {
    whole <- as(subtyped, "MultiAssayExperiment")
    expect_named(whole, c("mrna", "protein", "X_omidient"))
    expect_identical(whole$omidient_subtype, subtypes(subtyped)$subtype)
    expect_identical(assay(whole[["protein"]]), omics$protein)
    expect_identical(t(assay(whole[["X_omidient"]])), latents(fit))
    expect_identical(latents(quickFit(whole)), latents(fit))
})

test_that("correction keeps the dimensions' names, and no stale subtypes", {
    both <- findSubtypes(subtyped, k = 2, maxK = 2, keyAdded = "before") |>
        suppressMessages()
    said <- capture_messages(after <- correctBatch(both, "plate"))
    expect_match(said, "subtypes.*findSubtypes", all = FALSE)
    for (block in blocksOf(fit)) {
        expect_identical(
            dimnames(latents(after, block)), dimnames(latents(fit, block))
        )
    }
    expect_named(
        colData(after), c(names(colData(mae)), "before", "before_confidence")
    )
    top <- topFeatures(after, "mrna", nFeatures = 1)
    expect_setequal(as.character(top$dimension), rownames(fit))
    subtyped$lot <- rep(c("a", "a", "b", "b"), 15)
    kept <- correctBatch(subtyped, "lot", keep = "omidient_subtype") |>
        suppressMessages()
    expect_identical(kept$omidient_subtype, subtyped$omidient_subtype)
})

test_that("the citation names the release and each method's paper", {
    cited <- utils::citation("omidient")
    expect_match(cited[[1]]$note, format(utils::packageVersion("omidient")))
    expect_length(unlist(cited$doi), 4)
})
