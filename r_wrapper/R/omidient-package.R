#' omidient: multi-omics integration for cancer cohorts
#'
#' omidient finds what several omics of the same patients have in common, and
#' what each adds. From that it finds subtypes, says whether they can be
#' trusted, and places new patients in them. It takes a MultiAssayExperiment,
#' and its results go straight into limma, clusterProfiler and ggplot2.
#'
#' The models run in Python, which the package sets up on first use: see
#' [installOmidient()]. The tutorial is on the package's site and, after an
#' install from the tarball, in `vignette("omidient")`.
#'
#' | To | Start with |
#' |---|---|
#' | Get a cohort | [readOmics()], [readMuData()], [ucecCohort()] |
#' | Fit a model | [runOmidient()], [runISM()], [compareMethods()] |
#' | Look at the fit | [OmidientFit-methods], [latents()], [plotLatents()] |
#' | Find subtypes | [findSubtypes()], [validateSubtypes()] |
#' | Explain them | [testDifferential()], [enrichLatents()] |
#' | Relate them to the clinic | [testAssociations()], [testSurvival()] |
#' | Predict an outcome | [runBayesCOOP()], [runDeepView()] |
#' | Place new patients | [assignSubtypes()], [imputeOmics()] |
#' | Share the results | [writeReport()], [exportModel()], [writeMuData()] |
#'
#' @section Options:
#' `omidient.jobs` is the number of threads for searches and resampling; by
#' default, one for each core. `omidient.scheduler` is the address of a Dask
#' cluster to run them on.
#'
#' @section Citing:
#' `citation("omidient")` lists the package and the paper of each method.
#'
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' fit <- runOmidient(miniACC, c("RNASeq2GeneNorm", "miRNASeqGene"))
#' plot(fit, "C1A.C1B")
#' @import ggplot2
#' @import methods
#' @import MultiAssayExperiment
#' @importClassesFrom S4Vectors Annotated
#' @importClassesFrom SummarizedExperiment SummarizedExperiment
#' @importFrom S4Vectors DataFrame metadata metadata<-
#' @importFrom stats predict
#' @importFrom SummarizedExperiment assay assay<- assays colData colData<-
#' @importFrom SummarizedExperiment rowData SummarizedExperiment
"_PACKAGE"
