# Which Python runs the Python package that this one carries.

carriedPython <- function() {
    system.file("python", package = "omidient")
}

# "managed" is reticulate's word for having no choice.
chosenPython <- function() {
    chosen <- Sys.getenv("RETICULATE_PYTHON")
    if (!chosen %in% c("", "managed")) path.expand(chosen)
}

installedPython <- function() {
    if (!is.null(chosenPython())) {
        chosenPython()
    } else if (isInstalled()) {
        ownPython()
    } else {
        installOmidient()
    }
}

#' @rdname installOmidient
#' @export
omidientAvailable <- function() {
    found <- !is.null(ownWorker()) || !is.null(chosenPython()) || isInstalled()
    found && tryCatch(readyWorker()$ready, omidientError = function(e) FALSE)
}

# The environment variables to run `python` with; NA unsets one.
pythonVariables <- function(python) {
    joined <- function(...) {
        paste(Filter(nzchar, c(...)), collapse = .Platform$path.sep)
    }
    own <- python == ownPython()
    home <- dirname(dirname(normalizePath(python, mustWork = FALSE)))
    c(
        # A shell's settings for some other Python must not reach ours.
        if (own) c(PYTHONHOME = NA),
        PYTHONPATH = joined(Sys.getenv("PYTHONPATH")[!own], carriedPython()),
        # Nor may a script in the working folder pass for a library.
        PYTHONSAFEPATH = "1",
        # R puts the system's libraries first, among them another libpython.
        LD_LIBRARY_PATH = joined(
            file.path(home, "lib")[dir.exists(file.path(home, "lib"))],
            Sys.getenv("LD_LIBRARY_PATH")
        )
    )
}

failToStart <- function(python, cause) {
    fail(
        "omidient cannot use the Python at ", python, ".\n  ", cause, "\n",
        if (python == ownPython()) {
            "To set it up anew, run installOmidient()."
        } else {
            c(
                "It needs Python 3.11 or later, with the libraries in ",
                file.path(carriedPython(), "pyproject.toml"), ". To let ",
                "omidient set up a Python of its own, run:\n  ",
                "Sys.unsetenv(\"RETICULATE_PYTHON\"); installOmidient()"
            )
        }
    )
}

# As callPython(), but in reticulate's Python, where the user can hold a MuData.
callReticulate <- function(.name, ...) {
    arguments <- pack(list(...))
    if (!reticulate::py_available()) {
        own <- installedPython()
        tryCatch(
            suppressWarnings(reticulate::use_python(own, required = TRUE)),
            error = function(error) {
                fail(
                    "reticulate ", format(utils::packageVersion("reticulate")),
                    " cannot start the Python at ", own, ".\n  ",
                    conditionMessage(error), "\nUpdate reticulate, or use ",
                    "writeMuData() and readMuData()."
                )
            }
        )
    }
    python <- reticulate::py_config()$python
    bridge <- tryCatch(
        reticulate::import_from_path(
            "omidient.r.bridge.session", carriedPython()
        ),
        error = function(error) {
            fail(
                "reticulate runs the Python at ", python, ", where omidient ",
                "does not load.\n  ", conditionMessage(error), "\nUse ",
                "writeMuData() and readMuData(), or restart R and call this ",
                "before anything else starts Python."
            )
        }
    )
    valueOfReply(bridge$run(.name, arguments), python)
}
