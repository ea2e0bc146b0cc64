swappedCohort <- function() {
    withr::local_seed(1)
    factors <- matrix(rnorm(16 * 80), 16)
    omics <- lapply(c(a = "a", b = "b", c = "c"), function(name) {
        values <- matrix(rnorm(60 * 16), 60) %*% factors + rnorm(60 * 80)
        `dimnames<-`(values, list(paste0(name, 1:60), paste0("P", 1:80)))
    })
    omics$b[, c(3, 40)] <- omics$b[, c(40, 3)]
    omics
}

test_that("swapped samples are found in a cohort and in a fit", {
    x <- swappedCohort()
    found <- sampleQC(x)
    expect_identical(found[1:4], data.frame(
        sample = c("P3", "P40"), omic = "b", problem = "swap",
        partner = c("P40", "P3")
    ))
    checked <- sampleQC(quickFit(x))
    expect_equal(resultTable(checked, "quality")$score, found$score)
    expect_gt(min(resultTable(checked, "quality", "omics")$power), 0.9)
    for (plot in list(plotSampleQC(x), plotSampleQC(checked))) {
        expect_setequal(trimws(layer_data(plot, 3)$label), found$sample)
    }
    expect_equal(nrow(sampleQC(x, c("a", "c"))), 0)
})
