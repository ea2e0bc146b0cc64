# What calls cost from R, as a multiple of the same calls from Python.
#
#   Rscript benchmarks/r_overhead.R [rounds]
#
# Needs the R package installed, and RETICULATE_PYTHON set to a Python that has
# omidient. Both sides work on the bundled cohort, in turns, after
# start-up. Python runs in a process of its own, without R. The times are
# processor time; R's include those of its Python processes.

suppressPackageStartupMessages(library(omidient))

rounds <- as.integer(c(commandArgs(trailingOnly = TRUE), 5)[[1]])

inR <- alist(
    fit = fit <- runOmidient(cohort),
    subtypes = fit <- findSubtypes(fit),
    associations = fit <- testAssociations(fit, c("subtype", "age", "stage")),
    survival = fit <- testSurvival(fit, "time", "event"),
    biomarkers = fit <- findBiomarkers(fit),
    topFeatures = topFeatures(fit),
    evaluation = fit <- evaluateLatents(fit, "subtype"),
    shapley = fit <- computeShapley(fit, "subtype")
)
inPython <- c(
    fit = "model = om.tl.omidient(mdata, progress=False)",
    subtypes = "om.tl.subtypes(mdata)",
    associations = "om.tl.associate(mdata, ['subtype', 'age', 'stage'])",
    survival = "om.tl.survival(mdata, 'time', 'event')",
    biomarkers = "om.tl.biomarkers(mdata, model)",
    topFeatures = "om.tl.top_features(mdata)",
    evaluation = "om.tl.evaluate(mdata, 'subtype')",
    shapley = "om.tl.shapley(mdata, 'subtype')"
)

worker <- "
import sys, time
import omidient as om
mdata = om.datasets.brca()
for line in sys.stdin:
    start = time.process_time()
    exec(line)
    print(time.process_time() - start, flush=True)
"
cohort <- suppressMessages(brcaCohort())
python <- processx::process$new(
    Sys.getenv("RETICULATE_PYTHON"), c("-c", worker),
    stdin = "|", stdout = "|", stderr = "",
    env = c("current", LD_LIBRARY_PATH = "")
)

secondsInPython <- function(code) {
    python$write_input(paste0(code, "\n"))
    while (!length(line <- python$read_output_lines())) {
        stopifnot(python$is_alive())
        python$poll_io(-1)
    }
    as.numeric(line)
}

childSeconds <- function() {
    sum(vapply(ps::ps_children(), function(child) {
        sum(ps::ps_cpu_times(child)[c("user", "system")])
    }, 1))
}

secondsInR <- function(call) {
    before <- childSeconds()
    own <- system.time(suppressMessages(eval(call, globalenv())), FALSE)
    own[["user.self"]] + own[["sys.self"]] + childSeconds() - before
}

seconds <- replicate(rounds + 1, {
    # Another cohort in between makes each fit send its data.
    plotOverlap(cohort[1:2, 1:2])
    cbind(
        python = vapply(inPython, secondsInPython, 1),
        r = vapply(inR, secondsInR, 1)
    )
})
# The first round warms both up.
medians <- apply(seconds[, , -1, drop = FALSE], 1:2, median)
medians <- rbind(medians, all = colSums(medians))
print(round(cbind(medians, ratio = medians[, "r"] / medians[, "python"]), 2))
