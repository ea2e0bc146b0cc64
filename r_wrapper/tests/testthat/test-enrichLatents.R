sets <- split(rownames(omics$mrna), rep(paste0("set", 1:6), each = 20))

enriched <- function(..., geneSets = sets, x = fit) {
    suppressMessages(enrichLatents(x, "mrna", geneSets, ...))
}

byClass <- function(...) as.data.frame(enriched(groupBy = "class", ...))

test_that("the planted set is found, by either method", {
    gsea <- byClass(engine = "builtin", maxPadj = 0.001)
    best <- gsea[gsea$dimension == "class=other", ][1, ]
    expect_identical(c(best$ID, best$direction), c("set1", "up"))
    expect_equal(best$enrichmentScore, 1)
    ora <- byClass(engine = "gseapy", method = "ora", nTop = 20, maxPadj = 0.05)
    expect_identical(ora$ID, c("set1", "set1"))
    expect_identical(ora$GeneRatio, c("20/20", "20/20"))
})

test_that("by default, dimensions, groups and subtypes are all enriched", {
    colData(fit)$omidient_subtype <- mae$class
    all <- enriched(x = fit, engine = "builtin", method = "ora")
    table <- as.data.frame(all)
    expect_setequal(table$kind, c("dimension", "group", "label"))
    expect_true(all(c("joint_1", "protein_g2") %in% table$dimension))
    expect_output(show(all), "ORA by builtin.*100.0% in a set")
})

test_that("an enrichment is a list, with or without clusterProfiler", {
    x <- enriched(groupBy = "class", engine = "gseapy")
    expect_length(x, nlevels(mae$class))
    expect_named(lapply(x, nrow), paste0("class=", levels(mae$class)))
    expect_identical(x$`class=other`$ID[[1]], "set1")
    expect_identical(names(x[2:1]), names(x)[2:1])
    expect_identical(names(x[-1]), names(x)[-1])
    expect_setequal(as.data.frame(x["class=other"])$dimension, "class=other")
    expect_error(x["joint_1"], "No result 'joint_1'")
})

test_that("limma's table, or a vector, is enriched", {
    design <- cbind(1, mae$class == "other")
    tested <- limma::eBayes(limma::lmFit(omics$mrna, design))
    table <- limma::topTable(tested, 2, number = Inf)
    for (statistics in list(table, tested$t[, 2])) {
        found <- suppressWarnings(
            enriched(statistics = statistics, engine = "builtin")
        )
        expect_identical(found$statistic$ID[[1]], "set1")
    }
})

entrez <- as.character(rowData(brcaCohort()[["mrna"]])$entrez[1:120])
symbols <- rownames(brcaCohort()[["mrna"]])[1:120]

test_that("probes take their genes from a table, and read as symbols", {
    x <- enriched(
        geneSets = split(entrez, gl(6, 20)), groupBy = "class",
        featureGenes = setNames(entrez, rownames(omics$mrna)),
        engine = "builtin"
    )
    core <- function(x) strsplit(x$`class=other`$core_enrichment[[1]], "/")[[1]]
    expect_setequal(core(x), sets$set1)
    expect_gt(mean(core(setReadable(x)) %in% symbols[1:20]), 0.7)
})

test_that("a GMT file and a term-gene table give what a list gives", {
    lines <- paste0(names(sets), "\t\t", lapply(sets, paste, collapse = "\t"))
    gmt <- withr::local_tempfile(lines = lines, fileext = ".gmt")
    table <- DataFrame(term = gl(6, 20, labels = names(sets)))
    table$gene <- unlist(sets, use.names = FALSE)
    expected <- byClass(engine = "builtin")[c("ID", "NES")]
    for (source in list(gmt, table)) {
        found <- byClass(engine = "builtin", geneSets = source)
        expect_identical(found[c("ID", "NES")], expected)
    }
})

test_that("the offline collections work on real genes, and say what they are", {
    brca <- quickFit(brcaCohort(), omics = c("mrna", "mirna"))
    basal <- function(geneSets, ...) {
        enriched(
            x = brca, geneSets = geneSets, groupBy = "subtype",
            dimensions = "subtype=Basal", engine = "builtin", ...
        )
    }
    kegg <- basal("kegg_2011", geneColumn = "entrez") |> suppressWarnings()
    expect_match(metadata(kegg)$geneSets, "2011")
    expect_gt(metadata(kegg)$mapped, 0.9)
    expect_true("Focal adhesion" %in% as.data.frame(kegg)$Description)
    expect_match(as.data.frame(suppressWarnings(basal("go")))$ID, "^GO:")
})

# Serves `folder` on this machine until the calling test ends.
localServer <- function(folder, frame = parent.frame()) {
    server <- processx::process$new(
        installedPython(),
        c("-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "-d", folder),
        stdout = "|"
    )
    withr::defer(server$kill(), frame)
    while (server$is_alive() && !length(line <- server$read_output_lines())) {
        server$poll_io(1000)
    }
    sub(".*\\((http:.*)/\\).*", "\\1", line[[1]])
}

test_that("current KEGG is downloaded once, and a failure is called one", {
    # Made-up pathways in the form of KEGG's replies.
    ids <- sprintf("hsa9%04d", 1:6)
    folder <- withr::local_tempdir()
    replies <- file.path(folder, c("list/pathway/hsa", "link/hsa/pathway"))
    lapply(dirname(replies), dir.create, recursive = TRUE)
    writeLines(paste0(ids, "\tPathway ", 1:6), replies[[1]])
    links <- paste0("path:", rep(ids, each = 20), "\thsa:", entrez)
    writeLines(links, replies[[2]])
    withr::local_envvar(
        OMIDIENT_KEGG_URL = localServer(folder), OMIDIENT_CACHE_DIR = folder
    )
    renamed <- quickFit(replacing(mrna = `rownames<-`(omics$mrna, entrez)))
    colData(renamed) <- colData(mae)
    kegg <- function(...) {
        byClass(x = renamed, geneSets = "kegg", engine = "builtin", ...)
    }
    expect_identical(kegg(maxPadj = 0.001)$Description[[1]], "Pathway 1")
    unlink(replies)
    expect_identical(nrow(kegg()), 12L)
    expect_error(kegg(refresh = TRUE), "KEGG download from http://127.0.0.1")
})

test_that("no mapped gene and no significant term are told apart", {
    expect_error(enriched(geneSets = list(a = c("x", "y"))), "'gene1'")
    expect_warning(
        byClass(
            engine = "builtin", method = "ora", minSize = 2,
            geneSets = split(rownames(omics$mrna), rep(1:4, 30))
        ),
        "No term is significant"
    )
    expect_error(enriched(refresh = TRUE), "only to")
    expect_error(enriched(dimensions = "joint_0"), "'joint_0'")
})

test_that("without clusterProfiler there is a table, and the way to get it", {
    hidden <- afterRestart(function(fit, sets) {
        stopifnot(omidientAvailable())
        # Nothing can be loaded from now on, wherever it is installed.
        .libPaths(character(), include.site = FALSE)
        enrich <- function(...) {
            enrichLatents(fit, "mrna", sets, groupBy = "class", ...)
        }
        list(
            said = tryCatch(enrich(), message = conditionMessage),
            refused = try(enrich(engine = "clusterProfiler"), silent = TRUE),
            table = as.data.frame(enrich())
        )
    }, fit, sets)
    expect_match(c(hidden$said, hidden$refused), "BiocManager::install")
    expect_identical(hidden$table, byClass(engine = "builtin"))
})

test_that("clusterProfiler's objects draw, and its table is the common one", {
    skip_if_not_installed("clusterProfiler")
    withr::local_seed(3)
    before <- .Random.seed
    gsea <- enriched(groupBy = "class")
    expect_identical(.Random.seed, before)
    expect_identical(names(gsea), paste0("class=", levels(mae$class)))
    expect_s4_class(gsea[["class=other"]], "gseaResult")
    expect_identical(as.data.frame(gsea), byClass())
    ora <- enriched(groupBy = "class", method = "ora", maxPadj = 0.05)
    expect_identical(as.data.frame(ora[["class=other_up"]])$ID, "set1")
    for (result in list(gsea[["class=other"]], ora[["class=other_up"]])) {
        expect_true("set1" %in% print(enrichplot::dotplot(result))$data$ID)
    }
    expect_error(gsea[["joint_1"]], "No result 'joint_1'")

    sorted <- function(table) table[order(table$dimension, table$ID), ]
    ours <- sorted(as.data.frame(gsea))
    theirs <- sorted(byClass(engine = "builtin"))
    expect_identical(lapply(ours, class), lapply(theirs, class))
    expect_equal(ours$enrichmentScore, theirs$enrichmentScore, tolerance = 1e-6)
    expect_equal(
        as.data.frame(ora)$pvalue,
        byClass(engine = "builtin", method = "ora", maxPadj = 0.05)$pvalue
    )
})

test_that("clusterProfiler's objects hold calibrated findings, and no others", {
    skip_if_not_installed("clusterProfiler")
    for (method in c("gsea", "ora")) {
        x <- enriched(groupBy = "class", method = method)
        table <- as.data.frame(x)
        expect_true(all(table$pvalue >= table$pvalue_samples))
        held <- unlist(lapply(x, function(result) result$p.adjust))
        expect_equal(unname(held), table$p.adjust[table$p.adjust <= 0.05])
        expect_lt(length(held), nrow(table))
        drawn <- print(enrichplot::dotplot(asCompareCluster(x)))$data
        columns <- as.character(drawn$Cluster[drawn$ID == "set1"])
        expect_match(columns, "^other\nup|^HER2.*\ndown")
        expect_lte(max(drawn$p.adjust), 0.05)
    }
})

test_that("clusterProfiler's setReadable takes the objects too", {
    skip_if_not_installed("clusterProfiler")
    renamed <- quickFit(replacing(mrna = `rownames<-`(omics$mrna, entrez)))
    colData(renamed) <- colData(mae)
    for (method in c("gsea", "ora")) {
        x <- enriched(
            x = renamed, geneSets = split(entrez, gl(6, 20)),
            groupBy = "class", method = method
        )
        best <- if (method == "gsea") "class=other" else "class=other_up"
        theirs <- function(x) clusterProfiler::setReadable(x, "org.Hs.eg.db")
        ours <- setReadable(x)[[best]]
        expect_identical(ours@result, theirs(x[[best]])@result)
        expect_identical(
            as.data.frame(asCompareCluster(setReadable(x))),
            as.data.frame(theirs(asCompareCluster(x)))
        )
        expect_no_match(unlist(DOSE::geneInCategory(ours)), "^[0-9]+$")
    }
})
