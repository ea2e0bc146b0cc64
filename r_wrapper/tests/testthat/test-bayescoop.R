scored <- mae
signal <- omics$mrna["gene50", ] + 0.1 * mae$age
scored$score <- replace(signal, 3, NA)
scored$days <- exp(-scale(signal)[, 1])
scored$status <- rep(c("Dead", "Dead", "Alive"), 20)

quickBayes <- function(x, ...) {
    suppressMessages(runBayesCOOP(x, ..., nFolds = 3))
}

test_that("a number is predicted, with covariates and intervals", {
    fit <- quickBayes(
        scored[, 1:48], "score",
        covariates = "age", rho = c(0, 0.5), nDraws = 30
    )
    expect_equal(diagnostics(fit, "summary")$n_left_out, 1)
    age <- diagnostics(fit, "covariates")$mean[[2]]
    expect_equal(age, 0.1, tolerance = 0.1)
    chosen <- subset(featureLoadings(fit), selected)$feature
    expect_true("gene50" %in% chosen)

    new <- suppressMessages(predict(fit, scored[, 49:60], level = 0.9))
    expect_identical(rownames(new), sprintf("%03d", 49:60))
    expect_gt(cor(new$prediction, signal[49:60]), 0.95)
    expect_true(all(new$lower < new$prediction & new$prediction < new$upper))

    effects <- ggplot2::ggplot_build(plotEffects(fit, nFeatures = 3))
    top <- effects$layout$panel_params[[1]]$y$get_labels()[[3]]
    expect_identical(top, "gene50  100%")
    expect_identical(nrow(ggplot2::layer_data(plotPredictions(fit), 3)), 47L)
})

test_that("classes keep their names, and survival takes two columns", {
    fit <- quickBayes(scored, "class", mode = "map", clip = Inf)
    label <- predict(fit)$label
    expect_identical(label, mae$class)
    withr::local_pdf(withr::local_tempfile())
    expect_s3_class(ggplot2::ggplotGrob(plotEffects(fit)), "gtable")

    fit <- quickBayes(scored, c("days", "status"), covariates = "age", rho = 0)
    expect_gt(diagnostics(fit, "summary")$score, 0.6)
    curves <- predict(fit, type = "survival", times = c(0.5, 1))
    expect_identical(colnames(curves), c("0.5", "1"))
    expect_true(all(curves[, "1"] <= curves[, "0.5"]))
    expect_equal(mean(curves[, "1"]), mean(scored$days > 1), tolerance = 0.3)
    expect_gt(cor(curves[, "1"], scored$days, method = "spearman"), 0.8)
})

test_that("three classes have their own features", {
    scored$level <- cut(rank(signal), 3, c("low", "mid/range", "high"))
    fit <- quickBayes(scored, "level", covariates = "age", nDraws = 20)
    new <- predict(fit)
    expect_identical(levels(new$prediction), levels(scored$level))
    expect_gt(mean(new$prediction == scored$level), 0.7)
    gene <- subset(featureLoadings(fit), feature == "gene50" & omic == "mrna")
    expect_lt(gene$stacked_1, gene$stacked_3)
    withr::local_pdf(withr::local_tempfile())
    expect_s3_class(ggplot2::ggplotGrob(plotPredictions(fit)), "gtable")
})

test_that("a wrong outcome is named", {
    expect_error(quickBayes(scored, "plate", kind = "binary"), "'A', 'B', 'C'")
    expect_error(quickBayes(scored, 3), "must name columns")
})
