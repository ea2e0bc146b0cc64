deep <- suppressMessages(runDeepView(
    mae[, 1:48], "class",
    nFeatures = c(mrna = 30, protein = 0.5), nSteps = 20,
    edges = list(mrna = data.frame(from = "gene1", to = "gene2", weight = 2)),
    nTrials = 1, searchSpace = list(nComponents = 3, cost = c(1, 2.5))
))

test_that("options reach Python, and new patients get their class", {
    expect_identical(ncol(latents(deep)), 3L)
    expect_true(diagnostics(deep, "search")$cost %in% c(1, 2.5))
    predicted <- predict(deep, mae[, 49:60])
    expect_named(
        predicted,
        c("prediction", "margin", "label", "probability", "class_set")
    )
    expect_identical(
        predicted$prediction,
        as.character(colData(mae)[rownames(predicted), "class"])
    )
})

test_that("the selected features are named, decoded and drawn", {
    selected <- selectedFeatures(deep)
    expect_identical(lengths(selected), c(mrna = 30L, protein = 20L))
    decoded <- reconstructOmics(deep, mae[, 49:60])
    expect_identical(rownames(decoded[["protein"]]), selected$protein)
    expect_identical(ncol(decoded[["protein"]]), 12L)
    genes <- SummarizedExperiment::assay(decoded[["mrna"]])
    expect_gt(cor(c(genes), c(omics$mrna[selected$mrna, colnames(genes)])), 0.8)
    points <- ggplot2::layer_data(plotFeatureScores(deep))
    expect_identical(sum(points$colour != "#CCCCCC"), 50L)
})

test_that("without an outcome it predicts codes, and 1 is a count", {
    bare <- suppressMessages(runDeepView(omics, nFeatures = 1, nSteps = 2))
    expect_identical(unname(lengths(selectedFeatures(bare))), c(1L, 1L))
    expect_equal(predict(bare), latents(bare))
})
