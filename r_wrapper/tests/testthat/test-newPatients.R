delayedAssign("subtyped", suppressMessages(findSubtypes(fit, k = 2)))

test_that("a foreign omic is refused in R's words, and then harmonised", {
    arrays <- list(mrna = 2 * omics$mrna[1:80, ] + 5)
    expect_error(
        suppressWarnings(assignSubtypes(subtyped, arrays)),
        "'mrna'.*harmonise=TRUE"
    )
    calls <- assignSubtypes(subtyped, arrays, harmonise = TRUE) |>
        suppressMessages()
    expect_gte(mean(calls$subtype == subtypes(subtyped)$subtype), 0.9)
    placed <- suppressMessages(predict(subtyped, arrays, harmonise = TRUE))
    expect_gt(cor(placed[, 1], latents(subtyped)[, 1]), 0.9)
    filled <- suppressMessages(imputeOmics(subtyped, arrays, harmonise = TRUE))
    expect_lt(abs(mean(assay(filled[["mrna"]])) - mean(omics$mrna)), 0.2)
})

test_that("a patient who does not fit has a reason and no subtype", {
    few <- omics$mrna[, 1:3]
    few[, 2] <- rev(few[, 2]) * 2
    expect_warning(
        calls <- assignSubtypes(subtyped, list(mrna = few)), "does not fit 1"
    )
    expect_identical(is.na(calls$subtype), c(FALSE, TRUE, FALSE))
    expect_match(calls$reason[[2]], "^mrna ")
})

test_that("an exported model carries its subtypes into a validation", {
    model <- importModel(exportModel(subtyped, withr::local_tempfile()))
    expect_identical(
        assignSubtypes(model, mae)$subtype, subtypes(subtyped)$subtype
    )
    noisy <- withr::with_seed(2, omics$mrna + rnorm(length(omics$mrna), 0, 0.3))
    patients <- data.frame(days = 1:60, dead = 1, row.names = colnames(noisy))
    study <- suppressMessages(validateSubtypes(
        model, MultiAssayExperiment(list(mrna = noisy), patients),
        survival = c("days", "dead")
    ))
    table <- resultTable(study, "validation")
    expect_identical(table$verdict, rep("replicates", 2))
    expect_equal(sum(table$n_events), 60)
    bars <- ggplot2::layer_data(plotValidation(study))
    expect_setequal(bars$x[bars$PANEL == 1], table$in_group)
})
