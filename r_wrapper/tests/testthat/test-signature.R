late <- seq(3, 60, 3)
small <- suppressMessages(
    findSignature(mae[, -late], "class", nFeatures = 8, omics = "mrna")
)

test_that("a saved signature predicts from its own features alone", {
    panel <- as.character(diagnostics(small, "panel")$feature)
    expect_length(intersect(panel, paste0("gene", 1:20)), 8)
    read <- importModel(exportModel(small, withr::local_tempfile()))
    assay <- list(mrna = omics$mrna[panel, late])
    predicted <- predict(read, assay)
    expect_named(
        predicted, c("prediction", "label", "probability", "class_set")
    )
    expect_identical(predicted$prediction, as.character(mae$class[late]))
    probabilities <- predict(read, assay, type = "probabilities")
    expect_named(probabilities, levels(mae$class))
    expect_equal(unname(apply(probabilities, 1, max)), predicted$probability)
})

test_that("held-out and new patients are drawn", {
    points <- ggplot2::layer_data(plotSignatureSizes(small), 3)
    expect_equal(10^points$x[which.max(points$size)], 8)
    expect_equal(sum(plotConfusion(small)$data$n), 40)
    new <- suppressMessages(plotConfusion(small, mae))
    expect_equal(sum(new$data$n), 20)
    expect_gt(plotROC(small)$data$auc[[1]], 0.95)
    bins <- ggplot2::layer_data(plotCalibration(small), 4)
    expect_lt(max(abs(bins$x - bins$y)), 0.1)
    expect_error(plotROC(fit), "no held-out class probabilities")
})
