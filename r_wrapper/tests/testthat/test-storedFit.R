# Never write this file anew.
stored <- readRDS(test_path("fit-format-3.rds"))
ids <- sprintf("%03d", c(11:30, 46:55))

test_that("a fit of the third format opens with its results", {
    expect_identical(stored@format, 3L)
    expect_identical(dimnames(stored), list(paste0("joint_", 1:10), ids))
    expect_output(
        show(stored),
        "batch: joint\nresults: subtypes, differential, associations, survival"
    )
    expect_identical(as.vector(table(subtypes(stored)$subtype)), c(15L, 15L))
    expect_equal(resultTable(stored, "survival")$statistic[[1]], 0.085878788)
    top <- resultTable(stored, "differential")[1, ]
    expect_identical(as.character(top$feature), "protein4")
    expect_setequal(featureLoadings(stored)$omic, c("mrna", "protein"))
})

test_that("its model still places its patients, and its results are current", {
    expect_warning(placed <- predict(stored, stored), "not corrected")
    expect_equal(placed, latents(stored, corrected = FALSE), tolerance = 1e-3)
    expect_warning(assigned <- assignSubtypes(stored, stored), "not corrected")
    expect_identical(assigned$subtype, subtypes(stored)$subtype)
    page <- suppressMessages(writeReport(stored, withr::local_tempfile()))
    expect_false(any(grepl("out of date", readLines(page, warn = FALSE))))
    stored$time <- rev(stored$time)
    expect_error(resultTable(stored, "survival"), "'time' has changed")
    tested <- resultTable(stored, "associations")
    expect_identical(sum(tested$kind == "dimension"), 10L)
})

test_that("some of its patients keep their corrected dimensions", {
    part <- stored[, ids[30:11]]
    expect_identical(latents(part), latents(stored)[ids[30:11], ])
    expect_identical(nrow(plot(part)$data), 20L)
})
