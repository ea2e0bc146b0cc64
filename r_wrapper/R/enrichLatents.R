#' Find the gene sets behind each latent dimension
#'
#' Ranks the genes of an omic by their correlation with each dimension, each
#' Dirichlet group and each class of a grouping, over the patients that have the
#' omic, and tests each ranking with clusterProfiler. Gene symbols, Entrez and
#' Ensembl ids are recognised, and the share mapped is reported.
#'
#' A set must stand out among the genes, and its score must follow the dimension
#' across patients; `pvalue` is the larger of those two p-values. If the
#' dimension or subtype was learnt from `omic`, a significant set says what it
#' consists of, not that it is real.
#'
#' @param fit A fit from [runOmidient()] or another method.
#' @param omic The omic whose features are genes.
#' @param geneSets `"kegg_2011"` (offline, from org.Hs.eg.db); `"go"`, `"go_mf"`
#'   or `"go_cc"` (bundled); `"kegg"`, `"reactome"` or `"hallmark"` (downloaded
#'   once and cached; add `_mouse` for mice); the path of a GMT file or
#'   term-gene table; a data frame of term, gene and optionally name; or a named
#'   list of genes.
#' @param method `"gsea"` tests the whole ranking. `"ora"` tests the `nTop`
#'   genes at each end for over-representation against the measured genes.
#' @param blocks,groupBy The blocks whose dimensions to enrich, as [latents()]
#'   gives them, and a column of `colData(fit)` whose classes to enrich, each
#'   against the rest. With neither: every block, and the subtypes if
#'   [findSubtypes()] has run.
#' @param dimensions Only these of them, such as `"joint_3"`, `"mrna_g1"` (a
#'   whole group) or `"subtype=LumA"`.
#' @param geneColumn The column of `rowData` with gene ids, if they are not the
#'   row names.
#' @param minSize,maxSize Sets are tested if they hold this many measured genes.
#' @param nTop By default a tenth of the genes, and 300 at most.
#' @param maxPadj Keep the terms with `p.adjust` up to this. The adjustment is
#'   within each dimension.
#' @param engine `"clusterProfiler"` gives that package's own objects besides
#'   the table. `"builtin"` (formerly `"gseapy"`) gives the table only,
#'   sooner. By default, clusterProfiler if it is installed.
#' @param refresh Whether to download the gene sets anew.
#' @param seed The seed. R's own generator is left as it was.
#' @param progress Whether to show a progress bar.
#' @param statistics Rank by these instead of `blocks` and `groupBy`: a named
#'   vector, or a data frame with `feature`, a signed `statistic` and optionally
#'   `group` and `pvalue`, for all tested features of `omic`. The tables of
#'   limma, DESeq2 and edgeR work as they are.
#' @param featureGenes A data frame of `feature` and `gene`, its path, or a
#'   named vector or list, for probes, CpGs, miRNAs or sites. Either may have
#'   several of the other.
#' @param calibrate `FALSE` gives clusterProfiler's p-values as they are. They
#'   take genes to be independent, and so are far too small.
#' @return A [LatentEnrichment].
#' @examplesIf omidientAvailable() && requireNamespace("org.Hs.eg.db")
#' data(miniACC)
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20)
#' enriched <- enrichLatents(fit, "RNASeq2GeneNorm", groupBy = "C1A.C1B")
#' enriched
#' head(as.data.frame(enriched)[1:10])
#' @export
enrichLatents <- function(fit, omic, geneSets = "kegg_2011",
                          method = c("gsea", "ora"), blocks = NULL,
                          groupBy = NULL, dimensions = NULL, geneColumn = NULL,
                          minSize = 10, maxSize = 500, nTop = NULL, maxPadj = 1,
                          engine = NULL, refresh = FALSE, seed = 0,
                          progress = interactive(), statistics = NULL,
                          featureGenes = NULL, calibrate = TRUE) {
    if (!is.numeric(maxPadj) || !isTRUE(maxPadj > 0 & maxPadj <= 1)) {
        fail("`maxPadj` must be a number above 0, and at most 1.")
    }
    options <- list(
        method = match.arg(method), n_top = wholeNumber(nTop),
        max_padj = unname(maxPadj), random_state = wholeNumber(seed)
    )
    targets <- c(enrichmentTargets(fit, blocks, groupBy, statistics), list(
        dimensions = unname(dimensions), gene_column = unname(geneColumn),
        min_size = wholeNumber(minSize), max_size = wholeNumber(maxSize),
        feature_genes = byFeature(featureGenes, "gene"),
        calibrate = !isFALSE(calibrate)
    ))
    cohort <- cohortOfFit(fit)
    requireKnown(requireString(omic), names(cohort$omics), "omic")
    engine <- chooseEngine(engine)
    prepared <- callPython(
        "enrichments.prepare",
        cohort = cohort, omic = omic, targets = targets,
        collection = loadGeneSets(geneSets, refresh)
    )
    found <- if (engine == "clusterProfiler") {
        withClusterProfiler(prepared, c(options, targets), progress)
    } else {
        callPython(
            "enrichments.without_cluster_profiler",
            query = prepared$query, options = options
        )
    }
    new(
        "LatentEnrichment",
        table = found$table, results = as.list(found$results),
        metadata = list(
            method = options$method, engine = engine,
            geneSets = found$about$gene_sets, mapped = found$about$mapped,
            annotated = found$about$annotated,
            symbols = stats::setNames(
                prepared$genes$symbol, prepared$genes$name
            )
        )
    )
}

enrichmentTargets <- function(fit, blocks, groupBy, statistics) {
    if (is.null(blocks) && is.null(groupBy) && is.null(statistics)) {
        blocks <- blocksOf(fit)
        subtypes <- paste0(resultKeys(fit, "joint"), "_subtype")
        found <- intersect(subtypes, names(cohortOfFit(fit)$patients))
        groupBy <- if (length(found)) found[[1]]
    }
    list(
        use_rep = latentKeys(fit, blocks, corrected = TRUE),
        groupby = if (!is.null(groupBy)) requireString(groupBy),
        statistics = byFeature(statistics, "statistic")
    )
}

# Values that are named by their features as a table; a path stays one.
byFeature <- function(x, column) {
    if (!is.null(dim(x))) {
        return(as.data.frame(x))
    }
    if (is.null(names(x))) {
        return(if (!is.null(x)) path.expand(requireString(x)))
    }
    table <- data.frame(feature = rep(names(x), lengths(x)))
    table[[column]] <- unlist(x, use.names = FALSE)
    table
}

installClusterProfiler <- "BiocManager::install(\"clusterProfiler\")"

chooseEngine <- function(engine) {
    if (isTRUE(engine %in% c("builtin", "gseapy"))) {
        return("builtin")
    }
    requireKnown(engine, c("clusterProfiler", "builtin"), "engine")
    if (requireNamespace("clusterProfiler", quietly = TRUE)) {
        return("clusterProfiler")
    }
    if (!is.null(engine)) {
        fail(
            "clusterProfiler is not installed. Run ", installClusterProfiler,
            ", or use engine = \"builtin\"."
        )
    }
    message(
        "clusterProfiler is not installed, so only the table is made. For ",
        "objects that enrichplot can draw, run ", installClusterProfiler, "."
    )
    "builtin"
}

loadGeneSets <- function(geneSets, refresh) {
    source <- if (!is.null(dim(geneSets))) {
        as.data.frame(geneSets)
    } else if (is.list(geneSets)) {
        lapply(geneSets, function(genes) as.vector(unname(genes)))
    } else {
        path.expand(requireString(geneSets))
    }
    callPython(
        "enrichments.gene_sets",
        source = source, refresh = isTRUE(refresh),
        settings = as.list(Sys.getenv(
            paste0("OMIDIENT_", c("KEGG_URL", "MSIGDB_URL", "CACHE_DIR"))
        )),
        r_database = function(package) {
            file <- sub("db$", "sqlite", package)
            system.file("extdata", file, package = package)
        }
    )
}
