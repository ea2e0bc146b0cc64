# A first fit from R, start-up included, beside the same from other checkouts.
#
#   RETICULATE_PYTHON=$PWD/.venv/bin/python Rscript benchmarks/r_startup.R . OLD
#
# `cpu` counts R and its Python processes. Times are medians of three rounds.
# The last row is what any function of a MultiAssayExperiment must spend.

checkouts <- normalizePath(commandArgs(trailingOnly = TRUE))
firstFit <- "library(omidient); fit <- runOmidient(brcaCohort())"
report <- "
    python <- sapply(ps::ps_children(), function(p) ps::ps_cpu_times(p)[1:2])
    cat(sum(unlist(python), proc.time()[1:2]), proc.time()[[3]])
"

libraries <- vapply(checkouts, function(checkout) {
    dir.create(library <- tempfile())
    utils::install.packages(
        file.path(checkout, "r_wrapper"), library,
        repos = NULL, quiet = TRUE, INSTALL_opts = "--no-test-load"
    )
    library
}, "")

seconds <- function(code, library = "", checkout = "") {
    ran <- processx::run(
        file.path(R.home("bin"), "Rscript"), c("-e", code, "-e", report),
        wd = tempdir(),
        env = c("current", R_LIBS = library, PYTHONPATH = checkout)
    )
    stats::setNames(scan(text = ran$stdout, quiet = TRUE), c("cpu", "wall"))
}

rounds <- replicate(3, rbind(
    t(mapply(seconds, firstFit, libraries, checkouts, USE.NAMES = FALSE)),
    seconds("library(MultiAssayExperiment)")
))
medians <- apply(rounds, 1:2, stats::median)
rownames(medians) <- c(checkouts, "library(MultiAssayExperiment)")
print(round(medians, 1))
