factors <- suppressMessages(runISM(mae, nComponents = 4, nStarts = 1))

test_that("ISM gives scores, loadings and weights, and places new patients", {
    scores <- latents(factors)
    expect_equal(dim(scores), c(60, 4))
    expect_gte(min(scores), 0)
    expect_gt(max(abs(cor(scores, as.integer(mae$class)))), 0.7)
    expect_equal(predict(factors, mae[, 1:3]), scores[1:3, ], tolerance = 1e-4)
    loadings <- featureLoadings(factors, "protein")
    expect_equal(loadings$feature, rownames(omics$protein))
    expect_gt(mean(loadings[colnames(scores)] == 0), 0.1)
    weights <- diagnostics(factors, "omicWeights")
    sums <- as.vector(tapply(weights$weight, weights$dimension, sum))
    expect_equal(sums, rep(1, 4), tolerance = 1e-5)
})

test_that("ILSM takes its options, and a bad one is named as in R", {
    latent <- suppressMessages(runILSM(mae, 3, nStarts = 2, nRounds = 0))
    expect_equal(ncol(latents(latent)), 3)
    expect_equal(diagnostics(latent, "history")$start, 1:2)
    expect_error(runISM(mae, nComponents = 2.5), "nComponents")
    expect_error(
        suppressMessages(runISM(mae, nComponents = 70)), "Keep nComponents"
    )
})

test_that("the plots draw the largest loadings and every weight", {
    plot <- plotLoadings(factors, "factor_2", "mrna", nFeatures = 2)
    loadings <- featureLoadings(factors, "mrna")
    largest <- loadings$feature[order(-loadings$factor_2)[2:1]]
    axis <- ggplot2::ggplot_build(plot)$layout$panel_params[[1]]$y
    expect_equal(axis$get_labels(), largest)
    expect_equal(nrow(ggplot2::layer_data(plotOmicWeights(factors))), 8)
})

test_that("ranks and methods are compared, and drawn", {
    ranks <- suppressMessages(chooseRank(mae, c(2, 5), nFolds = 2))
    expect_equal(ranks$suggested, c(FALSE, TRUE))
    expect_equal(unique(ggplot2::layer_data(plotRanks(ranks))$xintercept), 5)
    scores <- compareMethods(mae, c("ism", "ilsm"), "class", nFolds = 4) |>
        suppressMessages()
    expect_equal(scores$method, c("ism", "ilsm"))
    expect_gt(min(scores$score), 0.9)
    bars <- ggplot2::layer_data(plotComparison(scores))
    expect_equal(bars$x[1:2], scores$score)
    expect_error(plotComparison(ranks), "compareMethods")
})

test_that("another tool's latent and clusters are joined by patient", {
    factors <- stats::prcomp(t(omics$mrna), rank. = 3)$x[60:1, ]
    clusters <- rev(stats::setNames(factor(mae$class), rownames(colData(mae))))
    others <- list("ism", pca = factors, snf = clusters, "plate")
    scores <- suppressMessages(compareMethods(mae, others, "class", nFolds = 4))
    expect_equal(scores$method, c("ism", "pca", "snf", "plate"))
    expect_equal(scores$held_out, c(TRUE, FALSE, FALSE, FALSE))
    expect_gt(min(scores$score[2:3]), 0.9)
    expect_lt(scores$ari[[4]], 0.5)
    expect_s3_class(plotComparison(scores), "ggplot")
    expect_error(compareMethods(mae, list(factors)), "Name each result")
    expect_error(compareMethods(mae, list(a = unname(factors))), "by patient")
})
