# What a fit costs from R, as a multiple of the same fit from Python.
#
#   Rscript benchmarks/r_overhead.R cohort.h5mu [rounds]
#
# Needs the R package installed, and RETICULATE_PYTHON if reticulate would not
# find omidient. Both sides are timed after start-up, with the cohort in memory,
# in turns. Python runs in a process of its own, without R.

suppressPackageStartupMessages(library(omidient))

arguments <- commandArgs(trailingOnly = TRUE)
if (!length(arguments)) {
    stop("Usage: Rscript benchmarks/r_overhead.R cohort.h5mu [rounds]")
}
path <- arguments[[1]]
rounds <- if (length(arguments) > 1) as.integer(arguments[[2]]) else 9L

worker <- "
import sys, time
import omidient as om
from omidient.io.h5mu import read_h5mu
mdata = read_h5mu(sys.argv[1])
for _ in sys.stdin:
    start = time.perf_counter()
    om.tl.omidient(mdata, progress=False, random_state=0)
    print(time.perf_counter() - start, flush=True)
"
cohort <- suppressMessages(readMuData(path))
python <- processx::process$new(
    reticulate::py_config()$python, c("-c", worker, path),
    stdin = "|", stdout = "|", stderr = "",
    env = c("current", LD_LIBRARY_PATH = "")
)

secondsInPython <- function() {
    python$write_input("\n")
    while (!length(line <- python$read_output_lines())) {
        stopifnot(python$is_alive())
        python$poll_io(-1)
    }
    as.numeric(line)
}

secondsInR <- function() {
    system.time(suppressMessages(runOmidient(cohort, seed = 0)))[["elapsed"]]
}

# The first round warms both up.
seconds <- replicate(rounds + 1, c(secondsInPython(), secondsInR()))
seconds <- seconds[, -1, drop = FALSE]
ratios <- seconds[2, ] / seconds[1, ]
cat(sprintf(
    "Medians of %d: Python %.2f s, R %.2f s; ratio %.2f (from %.2f to %.2f)\n",
    rounds, median(seconds[1, ]), median(seconds[2, ]), median(ratios),
    min(ratios), max(ratios)
))
