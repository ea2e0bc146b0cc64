test_that("a fit has named latents that separate the classes", {
    joint <- latents(fit)
    expect_identical(rownames(joint), rownames(colData(mae)))
    expect_identical(colnames(joint)[1:2], c("joint_1", "joint_2"))
    expect_gt(max(abs(cor(joint, as.integer(mae$class)))), 0.8)
    own <- latents(fit, "protein")
    expect_equal(unname(rowSums(own[, 1:3])), rep(1, 60), tolerance = 1e-5)
    expect_error(latents(fit, "meth"), "No block 'meth'.*'protein'")
})

test_that("a fit shows itself and gives its diagnostics", {
    expect_output(show(fit), "60 patients.*protein: 40 features, 50 patients")
    for (what in c("history", "varianceExplained", "groups", "imputation")) {
        expect_gt(nrow(diagnostics(fit, what)), 0)
    }
    expect_error(diagnostics(fit, "loss"), "'history'")
    expect_error(latents(mae), "fit that runOmidient")
})

test_that("colData of a fit is replaced by patient id", {
    colData(fit) <- data.frame(at = 60:1, row.names = sprintf("%03d", 60:1))
    expect_identical(colData(fit)$at, 1:60)
    expect_error(colData(fit) <- colData(mae)[-7, ], "'007'")
})

test_that("every form of input gives the same latents", {
    forms <- list(
        list(protein = omics$protein[40:1, 50:1], mrna = omics$mrna),
        lapply(omics, function(x) SummarizedExperiment(list(counts = x))),
        list(
            mrna = Matrix::Matrix(omics$mrna, sparse = TRUE),
            protein = DelayedArray::DelayedArray(omics$protein)
        ),
        lapply(omics, as.data.frame),
        replacing(protein = cbind(omics$protein, `060` = NA)),
        writeMuData(mae, withr::local_tempfile(fileext = ".h5mu"))
    )
    for (form in forms) {
        expect_equal(
            latents(quickFit(form))[rownames(latents(fit)), ], latents(fit),
            tolerance = 1e-5
        )
    }
})

test_that("a sparse assay stays sparse", {
    sparse <- Matrix::Matrix(omics$mrna, sparse = TRUE)
    triplets <- as(sparse > 3, "TsparseMatrix")
    for (assay in list(sparse, triplets, DelayedArray::DelayedArray(sparse))) {
        mdata <- toMuData(list(mrna = assay))
        expect_s4_class(assay(fromMuData(mdata)[["mrna"]]), "dgCMatrix")
    }
})

aliquots <- function(primary) {
    protein <- `colnames<-`(omics$protein, paste0("aliquot", 1:50))
    map <- as.data.frame(sampleMap(mae))
    map$colname[map$assay == "protein"] <- colnames(protein)
    map$primary[map$assay == "protein"] <- primary
    suppressMessages(MultiAssayExperiment(
        replacing(protein = protein), colData(mae), map[rev(rownames(map)), ]
    ))
}

test_that("patients are matched through the sampleMap, in any order", {
    mapped <- quickFit(aliquots(colnames(omics$protein)))
    expect_identical(latents(mapped), latents(fit))
})

test_that("replicates are named, never averaged", {
    twice <- aliquots(replace(colnames(omics$protein), 9, "007"))
    expect_error(quickFit(twice), "'protein'.*'007'.*'aliquot7', 'aliquot9'")
    repeated <- replacing(protein = omics$protein[, c(1:9, 7)])
    expect_error(quickFit(repeated), "several columns for patient '007'")
})

test_that("an assay is chosen by name, and is the one read in new data", {
    two <- list(raw = omics$mrna[120:1, 60:1], logs = omics$mrna)
    dimnames(two$raw) <- dimnames(two$logs)
    x <- replacing(mrna = SummarizedExperiment(two))
    chosen <- quickFit(x, assay = c(mrna = "logs"))
    expect_identical(latents(chosen), latents(fit))
    for (new in list(x, replacing(mrna = SummarizedExperiment(rev(two))))) {
        expect_equal(predict(chosen, new), latents(fit), tolerance = 1e-5)
    }
    raw <- replacing(mrna = SummarizedExperiment(two["raw"]))
    expect_error(predict(chosen, raw), "no assay 'logs'; it has 'raw'")
    expect_error(quickFit(x, assay = "logs"), "'protein' has no assay 'logs'")
})

test_that("omics can be chosen, and added latents are never one", {
    three <- replacing(other = `colnames<-`(omics$mrna, paste0("cell", 1:60)))
    expect_message(
        runOmidient(three, names(omics), nSteps = 2), "Left out.*'cell1'"
    ) |> suppressMessages()
    expect_error(quickFit(mae, omics = "rna"), "No omic 'rna'")
    expect_identical(latents(quickFit(addLatents(mae, fit))), latents(fit))
})

test_that("neither the seed nor R's generator matters", {
    withr::local_seed(5)
    before <- .Random.seed
    expect_identical(latents(quickFit(mae, seed = 1)), latents(fit))
    expect_identical(.Random.seed, before)
})

test_that("mixed scales, gaps and one gene in two omics are fitted", {
    data("miniACC", envir = environment())
    expect_warning(acc <- quickFit(miniACC), "No feature of omic 'Mutations'")
    expect_true(all(is.finite(latents(acc))))
    about <- diagnostics(acc, "omics")
    expect_identical(about$scale[about$omic == "Mutations"], "binary")
})

test_that("bad input is refused with its name and a remedy", {
    refused <- function(protein, pattern) {
        expect_error(
            quickFit(replacing(protein = protein)), pattern,
            class = "omidientError"
        )
    }
    protein <- omics$protein
    ids <- colnames(protein)
    refused(replace(protein, 42, Inf), "'protein'.*'002'.*'protein2'.*with NA;")
    refused(replace(protein, 42, "n/a"), "'n/a'.*'002'.*'protein2'")
    refused(cbind(gene = "a", as.data.frame(protein)), "not numbers: 'gene'")
    refused(`colnames<-`(protein, paste0(ids, "-01A")), "no sample.*'001-01A'")
    refused(`colnames<-`(protein, as.integer(ids)), "spelt differently")
    refused(t(protein), "'protein'.*rows.*t\\(\\)")
    refused(unname(protein), "needs a name for each of its rows")
    refused(protein[c(1, 1:5), ], "several features named 'protein1'")
    refused(1:3, "SummarizedExperiment or a matrix")
    expect_error(quickFit(unname(omics)), "name of its own")
    expect_error(quickFit(omics$mrna), "Expected a MultiAssayExperiment")
    expect_error(runOmidient(mae, nSteps = 1.5), "`nSteps`.*whole number")
    expect_error(runOmidient(mae, nGroups = 0), "nGroups must be")
    expect_error(
        quickFit(mae, scale = c(mrna = "log")), 'scale=c("mrna" = "linear")',
        fixed = TRUE
    )
})

test_that("limma takes the latents as they are, from a cohort too", {
    added <- addLatents(mae, fit)
    tested <- limma::lmFit(added[["X_omidient"]], model.matrix(~ mae$class))
    expect_identical(rownames(tested), colnames(latents(fit)))
    expect_lt(min(limma::eBayes(tested)$p.value[, 2]), 1e-10)
    expect_identical(ncol(added[, 1:5][["X_omidient"]]), 5L)
    expect_error(addLatents(added, fit), "already has")
})

test_that("limma sees an omic's block as log-ratios of those who have it", {
    own <- latentExperiment(fit, "protein")
    expect_identical(own$plate, mae$plate)
    logs <- log(latents(fit, "protein")[1, 1:3])
    expect_equal(as.matrix(own)[1:3, 1], logs - mean(logs), tolerance = 1e-6)
    expect_equal(unique(limma::lmFit(own)$df.residual), 49)
})

test_that("a batch is removed in the fit, and new patients need a known one", {
    byPlate <- function(fit) {
        residuals <- lm(latents(fit) ~ mae$plate)$residuals
        1 - sum(residuals^2) / sum(scale(latents(fit), scale = FALSE)^2)
    }
    free <- quickFit(mae, batch = "plate")
    expect_gt(byPlate(fit), 0.3)
    expect_lt(byPlate(free), 0.05)
    expect_equal(
        predict(free, mae[, 21:25]), latents(free)[21:25, ],
        tolerance = 1e-4
    )
    other <- mae
    other$plate <- "D"
    expect_error(predict(free, other), "not seen the batch.*runOmidient")
})

test_that("omics can be weighed, and the dimensions read and drawn", {
    shares <- diagnostics(quickFit(mae, omicWeights = c(protein = 0)))$weight
    expect_equal(shares, c(1, 0), tolerance = 1e-4)
    expect_error(quickFit(mae, omicWeights = 2), "omicWeights must name")
    loadings <- featureLoadings(fit, "mrna")
    expect_equal(
        loadings$joint_1, unname(drop(cor(t(omics$mrna), latents(fit)[, 1]))),
        tolerance = 0.05
    )
    plots <- list(plotDimensionVariance(fit), plotReproducibility(fit))
    expect_equal(plots[[1]]$data$r2, diagnostics(fit, "dimensionVariance")$r2)
    expect_equal(nrow(ggplot2::layer_data(plots[[1]])), 2 * ncol(latents(fit)))
    expect_equal(
        ggplot2::layer_data(plots[[2]])$y,
        diagnostics(fit, "reproducibility")$reproducibility
    )
})
