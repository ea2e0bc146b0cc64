#' omidient: multi-omics integration for cancer cohorts
#'
#' Start with [runOmidient()] or `vignette("omidient")`.
#'
#' @import ggplot2
#' @import methods
#' @import MultiAssayExperiment
#' @importClassesFrom S4Vectors Annotated
#' @importClassesFrom SummarizedExperiment SummarizedExperiment
#' @importFrom S4Vectors DataFrame metadata metadata<-
#' @importFrom stats predict
#' @importFrom SummarizedExperiment assay assay<- assays colData colData<-
#' @importFrom SummarizedExperiment rowData SummarizedExperiment
#' @keywords internal
"_PACKAGE"

# Stored fits must open in every later release. So these slots never change;
# when what `content` holds does, raise `fitFormat` and convert in fitContent().
setClass("OmidientFit", slots = c(format = "integer", content = "list"))
fitFormat <- 3L

setClass("LatentExperiment", contains = "SummarizedExperiment")

setClass(
    "LatentEnrichment",
    contains = "Annotated", slots = c(table = "data.frame", results = "list")
)
