# A stand-in for uv, which notes its calls and fails at the one with `failAt`.
localUv <- function(failAt = "nothing", version = "3.12.1",
                    frame = parent.frame()) {
    skip_on_os("windows")
    folder <- withr::local_tempdir(.local_envir = frame)
    calls <- file.path(folder, "calls")
    writeLines(c(
        "#!/bin/sh", paste("echo \"$*\" >>", shQuote(calls)),
        sprintf("case \"$*\" in *%s*) exit 1;; esac", failAt),
        "for last; do :; done", "[ $1 = venv ] || exit 0",
        "mkdir -p \"$last/bin\" && touch \"$last/bin/python\"",
        sprintf("echo 'version_info = %s' > \"$last/pyvenv.cfg\"", version)
    ), file.path(folder, "uv"))
    Sys.chmod(file.path(folder, "uv"))
    withr::local_path(folder, .local_envir = frame)
    function() if (file.exists(calls)) readLines(calls) else character()
}

# As for a user who has just installed the package.
localNewcomer <- function(frame = parent.frame()) {
    workers <- session$workers
    session$workers <- NULL
    withr::defer(session$workers <- workers, frame)
    withr::local_envvar(
        R_USER_DATA_DIR = withr::local_tempdir(.local_envir = frame),
        RETICULATE_PYTHON = NA, OMIDIENT_TORCH_INDEX = NA, .local_envir = frame
    )
}

install <- function(...) suppressMessages(installOmidient(...))

test_that("asking installs nothing; the first use installs, once", {
    localNewcomer()
    calls <- localUv()
    expect_false(omidientAvailable())
    expect_length(calls(), 0)
    expect_message(python <- installedPython(), "Setting up Python")
    expect_identical(installedPython(), python)
    expect_length(calls(), 3)
    expect_match(calls()[[2]], "--no-deps --default-index \\S+/cpu torch>=")
})

test_that("only omidient's libraries are asked for, and never itself", {
    expect_match(requirements(), "^[a-z][a-z0-9-]+[<>=,.0-9]*$")
    names <- sub("[<>=].*", "", requirements())
    expect_true(all(c("anndata", "mudata", "torch") %in% names))
    expect_false(any(c("omidient", "rpy2") %in% names))
})

test_that("a failed try harms neither the next nor what worked", {
    localNewcomer()
    localUv(failAt = "--requirements")
    expect_error(install(), "could not install the libraries")
    expect_false(isInstalled())
    localUv(version = "3.10.4")
    expect_error(install(python = "3.10"), "3.11 or later")
    localUv()
    # What a killed R left behind.
    dir.create(left <- file.path(dirname(ownEnvironment()), "draft1"))
    Sys.setFileTime(left, Sys.time() - 48 * 3600)
    # As release 0.2.0 documented it.
    install(".")
    localUv(failAt = "torch")
    expect_error(install(), "torchIndex")
    expect_true(isInstalled())
    expect_identical(list.files(dirname(ownEnvironment())), "python")
})

test_that("an update that needs other libraries installs again", {
    localNewcomer()
    localUv()
    install()
    writeLines("numpy", file.path(ownEnvironment(), "requirements.txt"))
    expect_false(isInstalled())
})
