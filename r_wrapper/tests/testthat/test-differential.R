test_that("features are tested as by limma, and calls are counted and drawn", {
    withr::local_seed(1)
    named <- function(values) {
        ids <- list(paste0("g", 1:20), paste0("p", 1:40))
        matrix(values, 20, dimnames = ids)
    }
    mrna <- named(rnorm(800, sd = rep(1:2, 400)))
    mutation <- named(as.numeric(runif(800) < 0.3))
    fit <- runOmidient(list(mrna = mrna, mutation = mutation), nSteps = 5)
    patients <- data.frame(
        arm = rep(c("a", "b"), 20), plate = rep(c("x", "y"), c(15, 25)),
        row.names = colnames(mrna)
    )
    colData(fit)[names(patients)] <- patients[rownames(colData(fit)), ]
    fit <- testDifferential(
        fit,
        groupBy = "arm", reference = "a", covariates = "plate"
    )
    table <- resultTable(fit, "differential")
    ours <- table[table$omic == "mrna", ]
    design <- stats::model.matrix(~ plate + arm, patients)
    theirs <- limma::eBayes(limma::lmFit(mrna, design))$t[, "armb"]
    expect_equal(ours$statistic, unname(theirs[paste(ours$feature)]))

    volcano <- plotVolcano(fit, "mutation")
    expect_identical(nrow(volcano$data), 20L)
    tiles <- plotOncoprint(fit, character(), features = "g3", groupBy = "arm")
    marked <- tiles$data$sample[tiles$data$label %in% "mutated"]
    expect_setequal(paste(marked), names(which(mutation["g3", ] == 1)))
    for (plot in list(volcano, tiles)) {
        expect_s3_class(ggplotGrob(plot), "gtable")
    }
})
