#' Test dimensions and subtypes against clinical data
#'
#' `testAssociations()` tests each dimension, each Dirichlet group and the
#' subtypes against each variable, with a test that suits its type: numbers,
#' an ordered factor, classes (a factor, text or a logical) or survival.
#' Patients with `NA`, and those who lack a dimension's omic, are left out.
#'
#' `testSurvival()` compares the subtypes, or other groups, by Kaplan-Meier
#' curves, the log-rank test and a Cox model, and gives the cross-validated
#' concordance of the groups and of the latent.
#'
#' @inheritParams findSubtypes
#' @param variables Columns of `colData(fit)`. Without these or `survival`,
#'   all that can be tested.
#' @param survival The columns of a time and an event, as `c("time", "event")`.
#' @param time,event The columns of the time and the event: 1/0, `TRUE`/`FALSE`
#'   or words such as `Dead`/`Alive`.
#' @param groupBy The column of groups to compare. By default, the subtypes.
#' @param covariates Columns to adjust the Cox model for.
#' @param timeUnit The unit of `time`: `"days"`, `"weeks"`, `"months"` or
#'   `"years"`. More than three years are drawn in years.
#' @param horizon A time, in the unit of `time`, at which follow-up is cut off.
#' @return The fit. `resultTable(fit, "associations")` has the `effect`,
#'   `pvalue` and `padj` of each `dimension` and `variable`.
#'   `resultTable(fit, "survival", table)` has:
#'   * `"tests"`: the log-rank and likelihood ratio tests.
#'   * `"groups"`, `"curves"`: events and median survival; Kaplan-Meier steps.
#'   * `"cox"`: hazard ratios against the largest group, with 95% intervals.
#'   * `"pairwise"`: the log-rank test and hazard ratio of each pair of groups.
#'   * `"proportional_hazards"`: the test of `survival::cox.zph()`.
#'   * `"concordance"`: how well each model ranks held-out patients.
#' @examplesIf omidientAvailable()
#' data(miniACC)
#' miniACC$days <- with(
#'     colData(miniACC),
#'     ifelse(vital_status == 1, days_to_death, days_to_last_followup)
#' )
#' fit <- runOmidient(miniACC, names(miniACC)[c(1, 5)], nSteps = 20) |>
#'     testAssociations(c("gender", "years_to_birth", "C1A.C1B")) |>
#'     testSurvival("days", "vital_status", groupBy = "C1A.C1B")
#' head(resultTable(fit, "associations"))
#' resultTable(fit, "survival", "cox")
#' plotSurvival(fit)
#' @export
testAssociations <- function(fit, variables = NULL, survival = NULL,
                             block = "joint", seed = 0, keyAdded = NULL) {
    variables <- as.list(columnNames(variables))
    if (!is.null(survival)) {
        variables <- c(variables, list(survivalColumns(survival)))
    }
    analysed(
        fit, "associate", block,
        variables = if (length(variables)) variables,
        random_state = wholeNumber(seed),
        key_added = columnName(keyAdded)
    )
}

#' @rdname testAssociations
#' @export
testSurvival <- function(fit, time, event, groupBy = NULL, covariates = NULL,
                         block = "joint", seed = 0, keyAdded = NULL,
                         timeUnit = NULL, horizon = NULL) {
    analysed(
        fit, "survival", block,
        time = requireString(time), event = requireString(event),
        groupby = columnName(groupBy), covariates = columnNames(covariates),
        time_unit = columnName(timeUnit), horizon = horizon,
        random_state = wholeNumber(seed),
        key_added = columnName(keyAdded)
    )
}

survivalColumns <- function(survival) {
    if (!length(columnNames(survival)) %in% c(0L, 2L)) {
        fail("`survival` must name two columns: c(\"time\", \"event\").")
    }
    unname(survival)
}
