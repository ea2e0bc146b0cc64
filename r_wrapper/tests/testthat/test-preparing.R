test_that("subjects and missing codes are given, reported and overruled", {
    made <- simulated()
    made$omics$mrna[1, 1:4] <- -999
    made$patients$who <- rep(1:30, each = 2)
    x <- MultiAssayExperiment(made$omics, made$patients)
    expect_warning(
        fit <- runISM(x, nComponents = 2, subject = "who"),
        "4 values of -999.*mrna\" = FALSE"
    )
    expect_equal(diagnostics(fit, "omics")$n_coded, c(4, 0))
    expect_length(unique(diagnostics(fit, "subjects")$subject), 30)
    plain <- runISM(
        x,
        nComponents = 2, subject = FALSE,
        missing = list(mrna = FALSE, protein = c(-5, -6))
    )
    expect_equal(diagnostics(plain, "omics")$n_coded, c(0, 0))
    expect_equal(nrow(evaluateLatents(plain, "class") |> colData()), 60)
})
