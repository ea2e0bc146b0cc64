# The Python process that does the work; omidient/r/bridge/worker.py is the
# other end. It starts on first use, and ends with R.

# The same number as PROTOCOL in omidient/r/bridge/__init__.py.
protocol <- 4L
session <- new.env()

# Calls "module.function" of omidient.r.bridge. Functions among the arguments
# can be called back from Python.
callPython <- function(.name, ...) {
    arguments <- list(...)
    callbacks <- Filter(is.function, arguments)
    request <- list(
        name = .name, folder = getwd(), callbacks = as.list(names(callbacks)),
        arguments = pack(Filter(Negate(is.function), arguments))
    )
    worker <- readyWorker()
    reply <- orStopped(worker, {
        returned <- worker$returned
        worker$returned <- list()
        reply <- exchange(worker, c(request, list(returned = returned)))
        while (!is.null(name <- reply[["callback"]])) {
            value <- do.call(callbacks[[name]], unname(unpack(reply$arguments)))
            reply <- exchange(worker, pack(value))
        }
        reply
    })
    valueOfReply(reply, worker$python)
}

valueOfReply <- function(reply, python) {
    for (note in reply$notes) {
        switch(note$kind,
            message = message(note$text),
            warning = warning(note$text, call. = FALSE)
        )
    }
    switch(reply$status,
        finished = unpack(reply$value),
        incomplete = failToStart(python, reply$text),
        failed = fail(reply$text, traceback = reply$traceback)
    )
}

# An interrupt or an error leaves the worker in mid-sentence, so it must go.
orStopped <- function(worker, conversation) {
    finished <- FALSE
    on.exit(if (!finished) stopWorker(worker))
    force(conversation)
    finished <- TRUE
    conversation
}

# A fork of R, as in mclapply(), must not share its parent's worker.
ownWorker <- function() {
    session$workers[[as.character(Sys.getpid())]]
}

stopWorker <- function(worker = ownWorker()) {
    if (!is.null(worker)) {
        worker$process$kill()
        unlink(c(worker$mailbox, worker$log))
        session$workers[[as.character(Sys.getpid())]] <- NULL
    }
}

readyWorker <- function() {
    worker <- ownWorker()
    if (is.null(worker) || !worker$process$is_alive()) {
        worker <- startWorker(installedPython())
    }
    if (!worker$ready) {
        if (!identical(orStopped(worker, receive(worker))$protocol, protocol)) {
            stopWorker(worker)
            failToStart(
                worker$python, "PYTHONPATH holds another release of omidient."
            )
        }
        worker$ready <- TRUE
    }
    worker
}

startWorker <- function(python) {
    stopWorker()
    scratch <- tempfile(c("mailbox", "log"), tempdir(check = TRUE))
    worker <- list2env(list(
        python = python, mailbox = scratch[[1]], log = scratch[[2]],
        ready = FALSE, returned = list()
    ))
    # Or processx would keep mclapply() from hearing that its forks have ended.
    withr::with_envvar(
        c(PROCESSX_NOTIFY_OLD_SIGCHLD = "true"), loadNamespace("processx")
    )
    worker$process <- tryCatch(
        withr::with_envvar(
            pythonVariables(python),
            withr::with_preserve_seed(processx::process$new(
                python, c("-m", "omidient.r.bridge.worker", worker$mailbox),
                stdin = "|", stdout = "|", stderr = worker$log
            ))
        ),
        error = function(error) failToStart(python, "It cannot be run.")
    )
    session$workers <- c(
        session$workers, stats::setNames(list(worker), Sys.getpid())
    )
    worker
}

exchange <- function(worker, message) {
    mailbox <- file(worker$mailbox, "wb")
    tryCatch(
        serialize(
            message, mailbox,
            xdr = FALSE, version = 2L,
            refhook = function(ticket) ticketNumber(ticket, worker)
        ),
        finally = close(mailbox)
    )
    worker$process$write_input("ring\n")
    receive(worker)
}

receive <- function(worker) {
    # A site's start-up script may print before the worker has a say.
    while (!any(endsWith(worker$process$read_output_lines(), "ring"))) {
        if (!worker$process$is_incomplete_output()) {
            failForDeath(worker)
        }
        worker$process$poll_io(-1L)
    }
    mailbox <- file(worker$mailbox, "rb")
    on.exit({
        close(mailbox)
        unlink(worker$mailbox)
    })
    unserialize(mailbox, function(number) newTicket(number, worker))
}

failForDeath <- function(worker) {
    said <- readLines(worker$log, warn = FALSE)
    if (!worker$ready) {
        failToStart(worker$python, utils::tail(said, 1L))
    }
    fail(
        "The Python process that runs the model died. If memory ran out, use ",
        "fewer features.",
        traceback = paste(said, collapse = "\n")
    )
}

# Stands for an object that stays in the worker, for as long as R holds it.
newTicket <- function(number, worker) {
    ticket <- list2env(list(number = number, worker = worker))
    reg.finalizer(ticket, function(ticket) {
        worker$returned <- c(worker$returned, number)
    })
    structure(ticket, class = "omidientTicket")
}

ticketNumber <- function(ticket, worker) {
    if (!identical(ticket$worker, worker)) {
        fail("The Python process was restarted. Run this again.")
    }
    ticket$number
}

.onUnload <- function(libpath) {
    stopWorker()
}
