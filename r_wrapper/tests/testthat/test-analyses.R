quietly <- suppressMessages

# Without the plates' effect, which would be as good a subtype as the class.
omics <- simulated(plate = 0)$omics
mae <- MultiAssayExperiment(omics, simulated()$patients)
delayedAssign("fit", quickFit(mae))

# A fit with every result that the plots and the report read.
delayedAssign("analysedFit", quietly(local({
    withr::local_seed(2)
    stages <- c("low", "mid", "high")
    x <- fit
    colData(x)$stage <- ordered(c(NA, NA, sample(stages, 58, TRUE)), stages)
    colData(x)$smoker <- c(NA, runif(59) < 0.5)
    colData(x)$time <- ceiling(rexp(60, as.integer(mae$class) / 10))
    colData(x)$died <- runif(60) < 0.7
    findSubtypes(x, k = 2, maxK = 3) |>
        testAssociations(
            c("age", "stage", "plate", "smoker"), c("time", "died")
        ) |>
        testSurvival("time", "died", covariates = "age") |>
        findBiomarkers() |>
        evaluateLatents("class", nPermutations = 19) |>
        computeShapley("class") |>
        evaluateImputation(shares = 0.3)
})))

test_that("subtypes are found, with markers, and are given to new patients", {
    found <- subtypes(analysedFit)
    expect_identical(rownames(found), rownames(colData(mae)))
    expect_identical(sum(table(found$subtype, mae$class) > 0), 2L)
    expect_identical(found$subtype, colData(analysedFit)$omidient_subtype)
    expect_equal(resultTable(analysedFit, "subtypes")$n_samples, c(30, 30))
    markers <- resultTable(analysedFit, "subtypes", "markers")
    best <- markers$feature[markers$rank == 1]
    expect_true(all(as.integer(gsub("\\D", "", best)) <= 20))
    one <- assignSubtypes(analysedFit, list(mrna = omics$mrna[, 55:56]))
    expect_identical(rownames(one), c("055", "056"))
    expect_identical(one$subtype, found$subtype[55:56])
})

test_that("each type of column gets its own test, without its NA", {
    tests <- resultTable(analysedFit, "associations")
    tests <- tests[tests$dimension == "joint_1", ]
    expect_identical(
        as.character(tests$type),
        c("numeric", "ordered", "nominal", "nominal", "survival")
    )
    expect_equal(tests$n_samples, c(60, 58, 60, 59, 60))
    stage <- as.integer(colData(analysedFit)$stage)
    expected <- cor(latents(fit)[, 1], stage, "complete.obs", "spearman")
    expect_equal(tests$effect[[2]], expected, tolerance = 1e-6)
    tests <- resultTable(quietly(testAssociations(fit)), "associations")
    expect_setequal(as.character(tests$variable), names(colData(mae)))
    expect_error(testAssociations(fit, survival = "age"), "two columns")
})

test_that("log-rank and Cox agree with the package survival", {
    patients <- as.data.frame(colData(analysedFit))
    outcome <- survival::Surv(patients$time, patients$died)
    logRank <- survival::survdiff(outcome ~ omidient_subtype, patients)
    tests <- resultTable(analysedFit, "survival")
    expect_equal(tests$statistic[[1]], logRank$chisq)
    cox <- survival::coxph(outcome ~ omidient_subtype + age, patients)
    ours <- resultTable(analysedFit, "survival", "cox")
    expect_equal(ours$coef, unname(coef(cox)), tolerance = 1e-5)
})

test_that("biomarkers, top features and scores find the planted class", {
    planted <- function(features) as.integer(gsub("\\D", "", features)) <= 20
    expect_identical(nrow(resultTable(analysedFit, "biomarkers")), 160L)
    top <- topFeatures(fit, "mrna", nFeatures = 2)
    byClass <- which.max(abs(cor(latents(fit), as.integer(mae$class))))
    own <- top$dimension == colnames(latents(fit))[byClass]
    expect_identical(planted(top$feature[own]), c(TRUE, TRUE))
    scores <- resultTable(analysedFit, "evaluation")
    expect_gt(scores$value[scores$metric == "knn_accuracy"], 0.9)
    parts <- resultTable(analysedFit, "shapley")$part
    expect_setequal(as.character(parts), c("shared", "mrna", "protein"))
})

test_that("imputation and options are scored on held-out patients", {
    scores <- resultTable(analysedFit, "imputation")
    r2 <- tapply(scores$r2, scores$method, mean)
    expect_gt(r2[["model"]], r2[["training mean"]] + 0.1)
    withr::local_options(omidient.jobs = 2)
    search <- function() searchOptions(fit, 1:2, rate = 0.01, decay = 1)
    expect_setequal(suppressMessages(search())$n_groups, 1:2)
    withr::local_options(omidient.jobs = 0)
    expect_error(search(), "omidient.jobs must be at least 1")
})

test_that("a skipped step is named, and stale results are dropped", {
    expect_error(resultTable(fit, "survival"), "Run testSurvival\\(\\) first")
    expect_error(plotMarkers(fit), "Run findSubtypes\\(\\) first")
    expect_error(resultTable(analysedFit, "survival", "km"), "'curves'")
    expect_output(show(analysedFit), "results: subtypes, biomarkers, assoc")
    again <- quietly(findSubtypes(analysedFit, k = 3, maxK = 3))
    expect_identical(nlevels(subtypes(again)$subtype), 3L)
    expect_error(resultTable(again, "survival"), "testSurvival")
    expect_identical(nlevels(subtypes(analysedFit)$subtype), 2L)
})

test_that("results survive saveRDS and an .h5mu file, and make a report", {
    withr::local_dir(withr::local_tempdir())
    saveRDS(analysedFit, "fit.rds")
    stored <- readRDS("fit.rds")
    back <- quietly(readMuData(writeMuData(stored, "fit.h5mu")))
    expect_equal(
        metadata(back)$omidient_survival$cox$coef,
        resultTable(analysedFit, "survival", "cox")$coef
    )
    quietly(writeReport(stored, "report.html", title = "<script>Mine"))
    page <- paste(readLines("report.html", warn = FALSE), collapse = "\n")
    expect_match(page, "&lt;script&gt;Mine", fixed = TRUE)
    expect_match(page, resultTable(stored, "subtypes", "markers")$feature[[1]])
    expect_error(writeReport(stored, "report.html"), "overwrite=TRUE")
})

test_that("every plot draws its table", {
    sets <- split(rownames(omics$mrna), rep(paste0("set", 1:6), each = 20))
    enriched <- quietly(enrichLatents(
        analysedFit, "mrna", sets,
        method = "ora", nTop = 20, engine = "builtin"
    ))
    drawn <- function(plot) {
        expect_s3_class(ggplotGrob(plot), "gtable")
        plot$data
    }
    x <- analysedFit
    expect_identical(unique(drawn(plotOverlap(mae))$n_samples), c(50L, 10L))
    expect_true("loss" %in% drawn(plotTraining(x))$term)
    expect_identical(nrow(drawn(plotVarianceExplained(x))), 4L)
    expect_identical(drawn(plotLatents(x, "age"))$value, mae$age)
    expect_identical(drawn(plotLatents(x))$value, subtypes(x)$subtype)
    expect_identical(levels(drawn(plotImputation(x))$hidden), c("omic", "30%"))
    expect_identical(unique(drawn(plotChoiceOfK(x))$k), 2:3)
    expect_identical(nlevels(drawn(plotMarkers(x, 3))$row), 6L)
    shares <- drawn(plotGroups(x, "plate"))$share
    expect_equal(sum(shares), 2 * 2 * 3, tolerance = 1e-6)
    expect_identical(levels(drawn(plotSurvival(x))$label), c("S1", "S2"))
    expect_true("reference" %in% drawn(plotForest(x))$text)
    tiles <- drawn(plotHeatmap(x, "plate", nFeatures = 2))
    expect_identical(nrow(tiles), (2L + 2L * 2L) * nrow(colData(x)))
    expect_true("set1" %in% drawn(plotAssociations(x, enriched))$row)
    expect_true("set1" %in% drawn(plotEnrichedTerms(x, enriched))$term)
    expect_identical(nrow(drawn(plotBiomarkers(x, 5))), 5L)
    expect_identical(nrow(drawn(plotShapley(x))), 6L)
})

test_that("the numbers at risk are those of survival::survfit", {
    patients <- as.data.frame(colData(analysedFit))
    ticks <- subset(plotSurvival(analysedFit)$data, tick)
    curves <- survival::survfit(
        survival::Surv(time, died) ~ omidient_subtype, patients
    )
    expect_equal(
        ticks$at_risk,
        summary(curves, unique(ticks$time), extend = TRUE)$n.risk
    )
})

test_that("a changed column outdates its results, until it is put back", {
    x <- analysedFit
    colData(x)$time <- rev(colData(x)$time)
    refusal <- "'time' has changed. Run testSurvival\\(\\) again"
    expect_error(resultTable(x, "survival"), refusal)
    expect_error(plotSurvival(x), refusal)
    expect_output(show(x), "out of date: omidient_associate, omidient_survival")
    expect_identical(subtypes(x), subtypes(analysedFit))
    again <- quietly(testSurvival(x, "time", "died"))
    expect_identical(nrow(resultTable(again, "survival")), 2L)
    colData(x)$time <- rev(colData(x)$time)
    expect_identical(
        resultTable(x, "survival"), resultTable(analysedFit, "survival")
    )
})

test_that("two subtypings stand side by side", {
    x <- quietly(findSubtypes(analysedFit, 3, maxK = 3, keyAdded = "three"))
    expect_identical(subtypes(x, key = "three")$subtype, colData(x)$three)
    expect_identical(nrow(resultTable(x, "subtypes", key = "three")), 3L)
    expect_identical(nlevels(plotMarkers(x, key = "three")$data$subtype), 3L)
    expect_identical(nrow(resultTable(x, "survival", "groups")), 2L)
    expect_error(findSubtypes(x, 2, keyAdded = "age"), "another keyAdded=")
})

test_that("the analyses of release 0.2.0 open, and can go out of date", {
    stored <- readRDS(test_path("analysed-format-2.rds"))
    expect_identical(nlevels(subtypes(stored)$subtype), 3L)
    expect_identical(levels(plotSurvival(stored)$data$label), paste0("S", 1:3))
    page <- quietly(writeReport(stored, withr::local_tempfile()))
    expect_match(readLines(page, warn = FALSE), "differs by", all = FALSE)
    colData(stored)$time <- rev(colData(stored)$time)
    expect_error(resultTable(stored, "survival"), "'time' has changed")
    expect_identical(nrow(resultTable(stored, "evaluation")), 5L)
})
