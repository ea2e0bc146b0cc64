#' Set up Python for omidient
#'
#' The models run in Python. The first function that needs it calls
#' `installOmidient()`, which fetches Python if need be, torch for the CPU and
#' the other libraries: about 1.5 GB on disk, in
#' `tools::R_user_dir("omidient")`. Call it yourself to do that ahead of time,
#' or to start afresh. R need not be restarted, and other Python environments
#' are neither used nor changed.
#'
#' To use an environment of your own, set `RETICULATE_PYTHON` to its Python.
#'
#' The installer is uv, which reticulate 1.41 and later fetches. With an older
#' reticulate, uv or a Python with pip must be on the `PATH`. For a mirror of
#' PyPI, set `UV_DEFAULT_INDEX`.
#'
#' @param source Not needed: the R package carries its Python half.
#' @param python The Python to build on, as a path or a version such as
#'   `"3.12"`. By default, any from 3.11 to 3.13.
#' @param torchIndex The package index to take torch from. If empty,
#'   `"https://download.pytorch.org/whl/cpu"`. For a GPU, end that in a CUDA
#'   release such as `cu128`. PyPI's own, `"https://pypi.org/simple"`, brings
#'   several GB of CUDA libraries on Linux.
#' @return `installOmidient()`: the path of the environment's Python, invisibly.
#'   `omidientAvailable()`: whether Python is set up and starts. It downloads
#'   nothing.
#' @examples
#' omidientAvailable()
#' if (interactive() && !omidientAvailable()) installOmidient()
#' @export
installOmidient <- function(source = NULL, python = NULL,
                            torchIndex = Sys.getenv("OMIDIENT_TORCH_INDEX")) {
    if (!is.null(source)) {
        message("`source` is not needed: this package carries its Python half.")
    }
    python <- if (is.null(python)) suitablePython else requireString(python)
    if (!nzchar(requireString(torchIndex))) {
        torchIndex <- "https://download.pytorch.org/whl/cpu"
    }
    folder <- dirname(ownEnvironment())
    message("Setting up Python for omidient, once, in ", folder, ".")
    dir.create(folder, showWarnings = FALSE, recursive = TRUE)
    # Neither a project's uv settings nor its environment have a say.
    python <- if (file.exists(python)) absolutePath(python) else python
    withr::local_dir(folder)
    withr::local_envvar(
        PYTHONHOME = NA, PYTHONPATH = NA, LD_LIBRARY_PATH = NA,
        # Not in a cache, since the environment lives on this Python.
        UV_PYTHON_INSTALL_DIR = file.path(folder, "interpreters")
    )
    uv <- findUv()
    # Built aside, so that a failed try harms neither the next nor what works.
    drafts <- list.files(folder, "^draft", full.names = TRUE)
    abandoned <- drafts[file.mtime(drafts) < Sys.time() - 24 * 3600]
    unlink(abandoned, recursive = TRUE)
    draft <- tempfile("draft", folder)
    withr::defer(unlink(draft, recursive = TRUE))
    makeEnvironment(uv, draft, python, torchIndex)
    stopWorker()
    unlink(ownEnvironment(), recursive = TRUE)
    if (!file.rename(draft, ownEnvironment())) {
        fail("Close the other R sessions that use ", ownEnvironment(), ".")
    }
    if (!is.null(chosenPython())) {
        message("To use it, run Sys.unsetenv(\"RETICULATE_PYTHON\").")
    }
    invisible(ownPython())
}

suitablePython <- ">=3.11,<3.14"

# A link to an environment's Python must stay that link.
absolutePath <- function(path) {
    file.path(normalizePath(dirname(path)), basename(path))
}

ownEnvironment <- function() {
    home <- normalizePath(tools::R_user_dir("omidient"), "/", mustWork = FALSE)
    file.path(home, "python")
}

ownPython <- function(environment = ownEnvironment()) {
    windows <- .Platform$OS.type == "windows"
    file.path(environment, if (windows) "Scripts/python.exe" else "bin/python")
}

# An update of the package that needs other libraries sets Python up anew.
isInstalled <- function() {
    record <- file.path(ownEnvironment(), "requirements.txt")
    all(file.exists(ownPython(), record)) &&
        identical(readLines(record), requirements())
}

# The lines of `dependencies = [...]`.
requirements <- function() {
    project <- file.path(carriedPython(), "pyproject.toml")
    if (!dir.exists(file.path(carriedPython(), "omidient"))) {
        fail(
            "This copy of omidient lacks its Python half, as happens when git ",
            "does not make symbolic links. Install it from the tarball."
        )
    }
    lines <- readLines(project)
    lines <- lines[-seq_len(match("dependencies = [", lines))]
    lines <- grep("^ *\"", lines[seq_len(match("]", lines))], value = TRUE)
    sub("^ *\"(.*)\",.*", "\\1", lines)
}

makeEnvironment <- function(uv, environment, python, torchIndex) {
    step <- function(what, ...) {
        if (system2(uv, shQuote(c(...))) != 0L) {
            fail(
                "uv could not ", what, ". Its output says why. Mend that, ",
                "then run installOmidient() again."
            )
        }
    }
    step(
        c("get Python ", python), "venv", "--quiet", "--no-project",
        "--relocatable", "--python", python, environment
    )
    settings <- readLines(file.path(environment, "pyvenv.cfg"))
    if (any(grepl("^version_info = 3[.]([0-9]|10)\\b", settings))) {
        fail("omidient needs Python 3.11 or later. Leave `python` out.")
    }
    install <- c("pip", "install", "--compile-bytecode", "-p", environment)
    needed <- requirements()
    step(
        c("get torch from `torchIndex`, ", torchIndex),
        install, "--no-deps", "--default-index", torchIndex,
        grep("^torch\\b", needed, value = TRUE)
    )
    writeLines(needed, record <- file.path(environment, "requirements.txt"))
    step("install the libraries", install, "--requirements", record)
}

findUv <- function() {
    if (nzchar(uv <- Sys.which("uv"))) {
        return(uv)
    }
    locate <- c("-c", shQuote("import uv; print(uv.find_uv_bin())"))
    if ("uv_run_tool" %in% getNamespaceExports("reticulate")) {
        uv <- getExportedValue("reticulate", "uv_run_tool")(
            "python", locate,
            with = "uv", python_version = suitablePython, stdout = TRUE
        )
    } else if (nzchar(python <- Sys.which("python3"))) {
        target <- tempfile("uv")
        pip <- c("-m", "pip", "install", "--quiet", "--target", target, "uv")
        system2(python, shQuote(pip))
        uv <- list.files(target, "^uv([.]exe)?$", recursive = TRUE)
        uv <- file.path(target, uv)
    }
    if (!isTRUE(file.exists(uv))) {
        fail(
            "Could not get uv, which installs Python. Check the network, and ",
            "update the R package reticulate or put uv on the PATH."
        )
    }
    uv
}
