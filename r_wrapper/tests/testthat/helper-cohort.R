# 60 patients in two classes and on three plates. The first 20 genes and
# proteins follow the class, all features follow the plate, and the last ten
# patients have no protein.
simulated <- function(plate = 1) {
    withr::local_seed(1)
    ids <- sprintf("%03d", 1:60)
    patients <- data.frame(
        class = factor(rep(c("HER2+/ER-", "other"), 30)),
        plate = rep(c("A", "B", "C"), each = 20),
        centre = rep(c("north", "north", "south"), 20),
        age = round(runif(60, 30, 80)), row.names = ids
    )
    omic <- function(prefix, size) {
        effect <- 3 * (seq_len(size) <= 20)
        values <- outer(effect, as.integer(patients$class)) +
            plate * matrix(rnorm(size * 3), size)[, factor(patients$plate)] +
            rnorm(size * 60)
        dimnames(values) <- list(paste0(prefix, seq_len(size)), ids)
        values
    }
    omics <- list(mrna = omic("gene", 120), protein = omic("protein", 40))
    omics$protein <- omics$protein[, 1:50]
    list(omics = omics, patients = patients)
}

omics <- simulated()$omics
mae <- MultiAssayExperiment(omics, simulated()$patients)

quickFit <- function(x, ...) {
    runOmidient(x, nSteps = 20, nGroups = 2, groupSize = 3, ...) |>
        suppressMessages()
}

delayedAssign("fit", quickFit(mae))

# `omics`, with the given ones replaced.
replacing <- function(...) {
    replace(omics, names(list(...)), list(...))
}

# Runs Python code as a shell would, without R's libraries; `...` is its argv.
runPython <- function(code, ...) {
    stopifnot(omidientAvailable())
    withr::local_envvar(LD_LIBRARY_PATH = NA)
    output <- system2(
        installedPython(), shQuote(c("-c", code, ...)),
        stdout = TRUE, stderr = TRUE
    )
    expect_null(attr(output, "status"), info = paste(output, collapse = "\n"))
}

# An R that has loaded the package and never starts Python.
delayedAssign("pristine", local({
    other <- callr::r_session$new(wait_timeout = 60000)
    withr::defer(other$close(), teardown_env())
    other$run(function() library(omidient))
    other
}))

# Calls `f` as after a restart, in a fork of that R: loading takes seconds.
afterRestart <- function(f, ...) {
    skip_on_os("windows")
    environment(f) <- globalenv()
    pristine$run(function(f, ...) {
        parallel::mccollect(parallel::mcparallel(f(...)))[[1]]
    }, list(f, ...))
}

# Evaluates a Python expression in this process, with `...` as its variables.
evalPython <- function(code, ...) {
    reticulate::import_builtins()$eval(code, list(unused = 0, ...))
}

# Debian 12's reticulate needs the module imp, which Python 3.12 removed.
toMuData <- function(...) {
    if (utils::packageVersion("reticulate") <= "1.28") {
        status <- system2(
            installedPython(), c("-c", shQuote("import imp")),
            stderr = FALSE
        )
        testthat::skip_if(status != 0, "reticulate is too old for this Python")
    }
    omidient::toMuData(...)
}
