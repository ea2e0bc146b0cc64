# The R site, by pkgdown, with its tutorial executed. It needs no network.
#
#   RETICULATE_PYTHON=.venv/bin/python Rscript scripts/build_r_site.R <folder>

dir.create(site <- commandArgs(TRUE)[[1]], FALSE, recursive = TRUE)
site <- normalizePath(site)
if (nzchar(python <- Sys.getenv("RETICULATE_PYTHON"))) {
    folder <- normalizePath(dirname(python))
    Sys.setenv(RETICULATE_PYTHON = file.path(folder, basename(python)))
}

dir.create(library <- tempfile("library"))
.libPaths(c(library, .libPaths()))
Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
utils::install.packages(
    "r_wrapper", library,
    repos = NULL, type = "source", quiet = TRUE,
    INSTALL_opts = c("--no-test-load", "--no-byte-compile")
)

# The conditions of the examples are evaluated, though the examples are not run.
suppressPackageStartupMessages(library(omidient))

# downlit would ask other packages' sites where their pages are, unless its
# cache says that they have none.
options(pkgdown.internet = FALSE)
Sys.setenv(RMARKDOWN_PREVIEW_DIR = tempdir())
dir.create(cache <- file.path(tempdir(), "downlit"))
for (package in c(.packages(TRUE), "clusterProfiler", "enrichplot")) {
    saveRDS(NULL, file.path(cache, package))
}

# A new page goes in a last group until _pkgdown.yml gives it a better one.
package <- pkgdown::as_pkgdown("r_wrapper", list(destination = site))
listed <- unlist(lapply(package$meta$reference, function(group) {
    pkgdown:::select_topics(group$contents, package$topics)
}))
if (length(others <- package$topics$name[-listed])) {
    more <- list(title = "More", contents = as.list(unname(others)))
    package$meta$reference <- c(package$meta$reference, list(more))
}

pkgdown::build_site(
    package,
    examples = FALSE, install = FALSE, new_process = FALSE, preview = FALSE
)
