failureWith <- function(python) {
    afterRestart(function(python) {
        Sys.setenv(RETICULATE_PYTHON = python)
        list(
            available = omidientAvailable(),
            text = try(brcaCohort(), silent = TRUE)
        )
    }, python)
}

test_that("a missing Python is named, with the fix", {
    python <- tempfile()
    failure <- failureWith(python)
    expect_false(failure$available)
    expect_match(failure$text, python, fixed = TRUE)
    expect_match(failure$text, "installOmidient(", fixed = TRUE)
})

test_that("a Python without the libraries is named, with the fix", {
    env <- withr::local_tempdir()
    runPython("import sys, venv; venv.main(sys.argv[1:])", "--without-pip", env)
    failure <- failureWith(reticulate::virtualenv_python(env))
    expect_match(failure$text, paste("the Python at", env), fixed = TRUE)
    expect_match(failure$text, "No module named 'torch.*installOmidient")
})

test_that("a missing R package is not blamed on Python", {
    skip_if(dir.exists(file.path(.Library, "processx")), "It cannot be hidden")
    said <- afterRestart(function() {
        .libPaths(character(), include.site = FALSE)
        tryCatch(omidientAvailable(), error = conditionMessage)
    })
    expect_match(said, "no package called .(processx|withr)")
    expect_error(
        callPython(
            "enrichments.gene_sets",
            source = "kegg_2011", r_database = function(package) ""
        ),
        "BiocManager::install.*org.Hs.eg.db"
    )
})

test_that("the Python package is the carried one, whatever lies about", {
    folder <- withr::local_tempdir()
    writeLines("raise SystemExit", file.path(folder, "numpy.py"))
    found <- afterRestart(function(folder) {
        setwd(folder)
        Sys.setenv(VIRTUAL_ENV = folder, PYTHONPATH = "")
        set.seed(1)
        seed <- globalenv()$.Random.seed
        error <- tryCatch(importModel("none"), error = identity)
        list(
            traceback = error$traceback,
            sameSeed = identical(seed, globalenv()$.Random.seed)
        )
    }, folder)
    expect_match(found$traceback, carriedPython(), fixed = TRUE)
    expect_true(found$sameSeed)
})

test_that("the worker follows the folder, and is replaced when it dies", {
    withr::local_dir(withr::local_tempdir())
    exportModel(fit, "first")
    expect_true(file.exists("first"))
    expect_error(
        callPython(
            "enrichments.gene_sets",
            source = "kegg_2011",
            r_database = function(package) {
                ownWorker()$process$signal(tools::SIGKILL)
                ""
            }
        ),
        "died"
    )
    expect_error(exportModel(fit, "first"), "overwrite=TRUE")
    expect_false(file.exists(ownWorker()$mailbox))
})

test_that("progress is a bar on request, and reports are messages", {
    drawn <- function(progress) {
        invisible(quickFit(mae, progress = progress)) |>
            capture.output(type = "message")
    }
    skip_if(interactive())
    # As in a log file: one line, which is never drawn again.
    expect_identical(drawn(TRUE), strrep("=", 50))
    expect_length(drawn(FALSE), 0)
    expect_message(runOmidient(mae, nSteps = 2), "50 with every omic") |>
        suppressMessages()
})

test_that("a model's file and its refits go unannounced", {
    said <- capture_messages(findSubtypes(runOmidient(mae), k = 2, maxK = 2))
    expect_length(grep("with every omic|carries no", said), 1)
})

test_that("conditions in a callback reach the caller as they were", {
    calledBack <- function(callback) {
        callPython(
            "enrichments.gene_sets",
            source = "kegg_2011", r_database = callback
        )
    }
    mine <- errorCondition("mine", class = "myError")
    expect_error(calledBack(function(package) stop(mine)), class = "myError")
    caught <- tryCatch(calledBack(function(package) {
        warning("first")
        ""
    }), warning = conditionMessage)
    expect_identical(caught, "first")
})

test_that("a fit in a fork of R leaves the parent's Python working", {
    skip_on_os("windows")
    force(fit)
    forked <- parallel::mcparallel(latents(quickFit(mae)))
    expect_identical(parallel::mccollect(forked)[[1]], latents(fit))
    expect_identical(latents(quickFit(mae)), latents(fit))
})

test_that("mclapply() still reaps its forks once Python has started", {
    skip_on_os("windows")
    # Not in a fork of the pristine R, since this is about what loads first.
    states <- callr::r(function() {
        fork <- function() parallel::mclapply(1:2, sqrt, mc.cores = 2)
        fork()
        stopifnot(omidient::omidientAvailable())
        fork()
        Sys.sleep(0.5)
        vapply(ps::ps_children(), ps::ps_status, "")
    }, env = c(callr::rcmd_safe_env(), PROCESSX_NOTIFY_OLD_SIGCHLD = NA))
    expect_false("zombie" %in% states)
})

test_that("Ctrl-C stops a fit as an interrupt, and R carries on", {
    child <- callr::r_bg(function(mae) {
        suppressPackageStartupMessages(library(omidient))
        outcome <- tryCatch(
            runOmidient(mae, nSteps = 20000, progress = TRUE),
            interrupt = function(interrupt) "interrupted"
        )
        list(outcome, nrow(latents(runOmidient(mae, nSteps = 2))))
    }, list(mae))
    withr::defer(child$kill())
    while (child$is_alive() && !grepl("=", child$read_error(), fixed = TRUE)) {
        child$poll_io(1000)
    }
    child$interrupt()
    child$wait(60000)
    expect_identical(child$get_result(), list("interrupted", 60L))
})

test_that("a fit leaves reticulate's one Python to other packages", {
    started <- afterRestart(function(fit) {
        suppressMessages(correctBatch(fit, "plate"))
        reticulate::py_available()
    }, fit)
    expect_false(started)
})
