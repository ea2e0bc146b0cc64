# Running any of Python's methods and analyses. Their options go by their
# Python names, and NULL leaves Python's default in force.

# Fits om.tl.<.method> to a cohort in any form.
fitMethod <- function(.method, .x, .omics, .assay, .progress, ...) {
    options <- list(...)
    cohort <- plainCohort(narrowCohort(asCohort(.x), .omics, .assay))
    ran <- runTool(paste0("tl.", .method), cohort, options, .progress)
    assays <- vapply(cohort$omics, function(omic) names(omic$assays), "")
    newFit(c(ran$value, list(assays = assays, cohort = ran$cohort)))
}

# The value of om.tl.<.verb> for a cohort in any form.
callTool <- function(.verb, .x, .omics, .assay, .progress, ...) {
    options <- list(...)
    cohort <- plainCohort(narrowCohort(asCohort(.x), .omics, .assay))
    runTool(paste0("tl.", .verb), cohort, options, .progress)$value
}

# The value of omidient.<.name> for a fit's MuData.
valueForFit <- function(.fit, .name, ...) {
    runTool(.name, cohortOfFit(.fit), list(...))$value
}

# The `value` of omidient.<name>(mdata, ...), and the `cohort` as it left it.
runTool <- function(name, cohort, options, progress = FALSE) {
    options <- withoutNulls(options)
    parallel <- withoutNulls(list(
        n_jobs = wholeNumber(getOption("omidient.jobs"), "omidient.jobs"),
        scheduler = getOption("omidient.scheduler")
    ))
    advance <- if (isTRUE(progress)) progressBar() else FALSE
    differences <- differencesFrom(session$held, cohort)
    # After an error there is no telling what Python holds.
    session$held <- NULL
    reply <- callPython(
        "tools.run",
        name = name, differences = differences, whole = function() cohort,
        options = options, progress = advance, parallel = parallel
    )
    session$held <- withChanges(cohort, reply$changes)
    list(value = reply$value, cohort = session$held)
}

# Python keeps the last cohort, so only the parts that differ need to cross.
differencesFrom <- function(held, cohort) {
    shape <- function(x) list(x$omics, rownames(x$patients))
    if (!identical(shape(held), shape(cohort))) {
        return(cohort)
    }
    parts <- stats::setNames(nm = union(names(held), names(cohort)))
    parts <- Filter(function(at) !identical(held[[at]], cohort[[at]]), parts)
    lapply(parts, function(at) cohort[[at]])
}

# A function(done, total) that draws a bar, which ends with the calling function
# at the latest.
progressBar <- function(frame = parent.frame()) {
    bar <- NULL
    withr::defer(if (!is.null(bar)) close(bar), frame)
    function(done, total) {
        if (is.null(bar)) {
            # A log file would keep every redrawing; style 1 only adds marks.
            redrawn <- interactive() || isatty(stderr())
            bar <<- utils::txtProgressBar(
                style = if (redrawn) 3 else 1, width = 50, file = stderr()
            )
        }
        utils::setTxtProgressBar(bar, done / total)
        if (done == total) {
            close(bar)
        }
        NULL
    }
}
