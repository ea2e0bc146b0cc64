test_that("a DGEList's normalisation factors count", {
    skip_if_not_installed("edgeR")
    withr::local_seed(1)
    ids <- colnames(omics$mrna)
    # In a third of the samples, five genes take most of the library.
    swamped <- rep(c(TRUE, FALSE, FALSE), 20)
    means <- matrix(exp(rnorm(300, 5)), 300, 60)
    means[1:5, swamped] <- 1e5
    counts <- matrix(rpois(18000, means), 300)
    dimnames(counts) <- list(paste0("g", 1:300), ids)
    normalised <- edgeR::calcNormFactors(edgeR::DGEList(counts))
    class <- ifelse(swamped, "swamped", "usual")
    shift <- function(x) {
        fit <- quickFit(replacing(mrna = x))
        tested <- testDifferential(
            `colData<-`(fit, value = data.frame(class, row.names = ids)),
            "mrna", "class", "usual"
        ) |> suppressMessages()
        abs(median(resultTable(tested, "differential")$effect))
    }
    expect_lt(shift(normalised), 0.05)
    expect_gt(shift(edgeR::DGEList(counts)), 1)

    fit <- quickFit(replacing(mrna = normalised))
    one <- list(mrna = normalised[, 60])
    expect_equal(predict(fit, one)[1, ], latents(fit)[60, ], tolerance = 1e-4)
    expect_equal(colData(fit)$norm.factors, normalised$samples$norm.factors)
    raw <- quickFit(replacing(mrna = normalised), assay = c(mrna = "counts"))
    expect_identical(latents(raw), latents(quickFit(replacing(mrna = counts))))
})

test_that("the colData of a list's experiments is kept", {
    patients <- simulated()$patients
    mrna <- patients[c("class", "plate", "centre")]
    protein <- patients[50:1, c("class", "plate", "age")]
    protein$class <- as.character(protein$class)
    protein$plate <- "TMT1"
    protein$centre <- NA
    x <- list(
        mrna = SummarizedExperiment(omics$mrna, colData = mrna),
        protein = SummarizedExperiment(omics$protein[, 50:1], colData = protein)
    )
    kept <- colData(fitted <- quickFit(x))
    expect_identical(kept$class, as.character(patients$class))
    expect_identical(kept$centre, patients$centre)
    expect_identical(kept$age, c(patients$age[1:50], rep(NA, 10)))
    expect_identical(kept[["mrna:plate"]], patients$plate)
    expect_identical(kept[["protein:plate"]], rep(c("TMT1", NA), c(50, 10)))
    tested <- suppressMessages(testAssociations(fitted))
    expect_true("class" %in% resultTable(tested, "associations")$variable)
})

test_that("a SingleCellExperiment's altExps are omics", {
    skip_if_not_installed("SingleCellExperiment")
    plain <- list(mrna = omics$mrna[, 1:50], protein = omics$protein)
    cells <- SingleCellExperiment::SingleCellExperiment(
        list(plain$mrna),
        colData = simulated()$patients[1:50, ], mainExpName = "mrna",
        altExps = list(protein = SummarizedExperiment(plain$protein))
    )
    fitted <- quickFit(cells)
    expect_identical(latents(fitted), latents(quickFit(plain)))
    expect_identical(colData(fitted)$age, cells$age)
    expect_named(asCohort(list(rna = cells))$omics, c("rna", "protein"))
    expect_message(
        plainCohort(asCohort(list(rna = cells, other = plain$protein))),
        "altExps 'protein' are not used"
    )
})

test_that("a RaggedExperiment is refused with a recipe that works", {
    skip_if_not_installed("RaggedExperiment")
    ranges <- function(...) GenomicRanges::GRanges(c(...))
    x <- RaggedExperiment::RaggedExperiment(
        `001` = `$<-`(ranges("1:1-25", "1:26-100"), "mean", c(2, -2)),
        `002` = `$<-`(ranges("1:150-300"), "mean", 0.5)
    )
    genes <- stats::setNames(ranges("1:1-100", "1:201-250"), c("A", "B"))
    study <- MultiAssayExperiment(c(omics, cnv = x), colData(mae))
    expect_identical(latents(quickFit(study, names(omics))), latents(fit))
    refusal <- expect_error(quickFit(study), "'cnv' is a RaggedExperiment")
    lines <- strsplit(conditionMessage(refusal), "\n")[[1]]
    known <- list2env(list(x = x, genes = genes), parent = baseenv())
    known$qreduceAssay <- RaggedExperiment::qreduceAssay
    known$width <- GenomicRanges::width
    calls <- parse(text = grep("^  ", lines, value = TRUE))
    reduced <- lapply(calls, eval, known)
    reduced <- lapply(reduced, `rownames<-`, names(genes))
    names <- list(c("A", "B"), c("001", "002"))
    expect_equal(reduced[[1]], matrix(c(-1, NA, NA, 0.5), 2, dimnames = names))
    expect_equal(reduced[[2]], matrix(c(1, 0, 0, 1), 2, dimnames = names))
})

test_that("a sampleMap with several samples of a patient gives the subjects", {
    patientOf <- function(ids) paste0("pt", (as.integer(ids) - 1) %/% 2)
    map <- as.data.frame(sampleMap(mae))
    map$primary <- patientOf(map$colname)
    patients <- data.frame(age = 31:60, row.names = unique(map$primary))
    biopsies <- MultiAssayExperiment(omics, patients, map[110:1, ])
    fitted <- quickFit(biopsies)
    ids <- colnames(omics$mrna)
    expect_identical(colData(fitted)[ids, "age"], rep(31:60, each = 2))
    subjects <- diagnostics(fitted, "subjects")
    expect_equal(as.character(subjects$subject), patientOf(subjects$sample))
    expect_equal(nrow(subjects), 60)

    added <- addLatents(biopsies, fitted)
    expect_identical(colnames(added[["X_omidient"]]), rownames(latents(fitted)))
    back <- suppressMessages(fromMuData(toMuData(added)))
    expect_equal(
        t(assay(back[["X_omidient"]], "latent"))[ids, ], latents(fitted)[ids, ]
    )
})
