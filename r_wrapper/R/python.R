# Finding Python, and calling it so that what comes back feels like R.

# The same number as PROTOCOL in omidient/r/bridge/__init__.py.
protocol <- 3L
virtualenvName <- "r-omidient"
session <- new.env()

.onLoad <- function(libname, pkgname) {
    # This starts nothing: it tells reticulate where to look. py_require() is
    # no choice, since a package of this name on PyPI would not be this one.
    if (!reticulate::py_available()) {
        reticulate::import(
            "omidient",
            delay_load = list(environment = virtualenvName)
        )
    }
}

#' Install the Python half of omidient
#'
#' `installOmidient()` creates the virtual environment `r-omidient`, where this
#' package looks for its Python, and installs the Python package there. Run it
#' once, then restart R. To use an environment of your own instead, set
#' `RETICULATE_PYTHON` to its Python before R first uses Python.
#'
#' @param source The folder that holds omidient's `pyproject.toml`, or a wheel
#'   built from it. omidient is not on PyPI.
#' @param python The Python, 3.11 or later, to make the environment with.
#' @return `installOmidient()`: the path of the environment's Python, invisibly.
#'   `omidientAvailable()`: whether a Python with omidient could be started.
#' @examples
#' omidientAvailable()
#' if (interactive() && dir.exists("~/omidient")) installOmidient("~/omidient")
#' @export
installOmidient <- function(source, python = Sys.which("python3")) {
    source <- normalizePath(source, mustWork = FALSE)
    wheel <- endsWith(source, ".whl") && file.exists(source)
    if (!wheel && !file.exists(file.path(source, "pyproject.toml"))) {
        fail(
            quoted(source), " is neither a wheel nor the folder that holds ",
            "omidient's pyproject.toml."
        )
    }
    reticulate::virtualenv_create(virtualenvName, python, packages = FALSE)
    installed <- reticulate::virtualenv_python(virtualenvName)
    if (system2(installed, c("-m", "pip", "install", shQuote(source))) != 0L) {
        fail("pip could not install ", quoted(source), "; its output says why.")
    }
    message("Installed. Restart R to use ", installed, ".")
    invisible(installed)
}

#' @rdname installOmidient
#' @export
omidientAvailable <- function() {
    tryCatch(!is.null(pythonBridge()), omidientError = function(error) FALSE)
}

pythonBridge <- function() {
    if (is.null(session$bridge)) {
        bridge <- tryCatch(
            {
                reticulate::py_config()
                reticulate::import("omidient.r.bridge")
            },
            error = function(error) failToStart(conditionMessage(error))
        )
        if (!identical(bridge$PROTOCOL, protocol)) {
            failToStart("Its omidient is of another release than this package.")
        }
        session$bridge <- bridge
    }
    session$bridge
}

failToStart <- function(cause) {
    python <- if (reticulate::py_available()) reticulate::py_config()$python
    chosen <- Sys.getenv("RETICULATE_PYTHON")
    fail(
        if (is.null(python)) {
            "omidient could not start Python."
        } else {
            paste0("omidient cannot use the Python at ", python, ".")
        },
        "\n  ", sub("\nRun .reticulate::py_last_error.*", "", trimws(cause)),
        if (is.null(python) && utils::packageVersion("reticulate") < "1.35") {
            "\nFor Python 3.12 or later, first update the package reticulate."
        },
        "\nTo fix it, install the Python half once, then restart R:",
        "\n  installOmidient(\"<the folder with omidient's pyproject.toml>\")",
        if (nzchar(chosen)) {
            paste0("\n  (and unset RETICULATE_PYTHON, now ", chosen, ")")
        },
        "\nOr restart R and first choose a Python that has omidient:",
        "\n  Sys.setenv(RETICULATE_PYTHON = \"<that folder>/.venv/bin/python\")"
    )
}

# Calls "module.function" of omidient.r.bridge. Functions among the arguments
# can be called back from Python.
callPython <- function(.name, ...) {
    bridge <- pythonBridge()
    held <- new.env()
    arguments <- lapply(list(...), function(value) {
        if (is.function(value)) asCallback(value, held) else value
    })
    reply <- bridge$call(.name, pack(arguments))
    for (note in c(reply$notes, held$notes)) {
        switch(note$kind,
            message = message(note$text),
            warning = warning(note$text, call. = FALSE)
        )
    }
    if (!is.null(held$error)) {
        stop(held$error)
    }
    switch(reply$status,
        finished = unpack(reply$value),
        interrupted = signalInterrupt(),
        incomplete = failToStart(reply$text),
        failed = fail(reply$text, traceback = reply$traceback)
    )
}

# R must not jump over Python's frames, so a callback's conditions wait in
# `held` until Python has returned.
asCallback <- function(callback, held) {
    force(callback)
    hold <- function(kind, restart) {
        function(condition) {
            text <- trimws(conditionMessage(condition))
            held$notes <- c(held$notes, list(list(kind = kind, text = text)))
            invokeRestart(restart)
        }
    }
    function(arguments) {
        tryCatch(
            withCallingHandlers(
                {
                    value <- do.call(callback, unname(unpack(arguments)))
                    list(finished = TRUE, value = pack(value))
                },
                message = hold("message", "muffleMessage"),
                warning = hold("warning", "muffleWarning")
            ),
            error = function(error) {
                held$error <- error
                list(finished = FALSE)
            },
            interrupt = function(interrupt) list(finished = FALSE)
        )
    }
}

# What R does on Ctrl-C: tell the handlers, then return to the prompt.
signalInterrupt <- function() {
    signalCondition(structure(list(), class = c("interrupt", "condition")))
    invokeRestart("abort")
}
