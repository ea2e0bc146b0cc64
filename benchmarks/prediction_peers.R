# One peer of benchmarks/prediction.py, tuned on the training rows alone.
# Arguments: the peer, a folder with x.bin and samples.csv, the omics' widths.
# It writes scores.csv (probabilities or risks of the held-out rows) there.
arguments <- commandArgs(TRUE)
widths <- as.integer(arguments[-(1:2)])
setwd(arguments[[2]])
samples <- read.csv("samples.csv")
x <- readBin("x.bin", "double", nrow(samples) * sum(widths), size = 4)
x <- matrix(x, nrow(samples), byrow = TRUE)
dimnames(x) <- list(seq_len(nrow(x)), paste0("f", seq_len(ncol(x))))
new <- x[samples$fold < 0, , drop = FALSE]
x <- x[samples$fold >= 0, ]
samples <- samples[samples$fold >= 0, ]
timed <- "event" %in% names(samples)
y <- if (timed) survival::Surv(samples$y, samples$event) else factor(samples$y)
set.seed(0)

penalised <- function(...) {
    family <- c("multinomial", "binomial")[1 + (nlevels(y) == 2)]
    fit <- glmnet::cv.glmnet(
        x, y, family = if (timed) "cox" else family, foldid = samples$fold + 1,
        standardize = FALSE, ...
    )
    scores <- drop(predict(fit, new, s = "lambda.min", type = "response"))
    if (timed || is.matrix(scores)) scores else cbind(1 - scores, scores)
}

forest <- function() {
    tries <- unique(pmin(round(sqrt(ncol(x)) * c(1, 4)), ncol(x)))
    fits <- lapply(tries, function(mtry) {
        ranger::ranger(
            x = x, y = y, num.trees = 200, mtry = mtry, probability = TRUE,
            min.node.size = 3, num.threads = 1, verbose = FALSE
        )
    })
    best <- fits[[which.min(vapply(fits, `[[`, 0, "prediction.error"))]]
    predict(best, new, num.threads = 1)$predictions
}

diablo <- function() {
    omic <- rep(paste0("omic", seq_along(widths)), widths)
    nComponents <- min(max(nlevels(y) - 1, 2), 6)
    scores <- function(train, labels, test, keep) {
        varies <- apply(train, 2, sd) > 0
        columns <- split(which(varies), omic[varies])
        blocks <- function(rows) lapply(columns, function(j) rows[, j])
        design <- 0.1 * (1 - diag(length(columns)))
        keepX <- lapply(pmin(lengths(columns), keep), rep, nComponents)
        fit <- mixOmics::block.splsda(
            blocks(train), labels, ncomp = nComponents, keepX = keepX,
            design = design
        )
        predicted <- predict(fit, blocks(test), dist = "max.dist")
        predicted$WeightedPredict[, , nComponents]
    }
    inner <- samples$fold < 2
    keeps <- c(10, 50)
    errors <- vapply(keeps, function(keep) {
        guess <- scores(x[!inner, ], y[!inner], x[inner, ], keep)
        mean((guess - diag(nlevels(y))[y[inner], ])^2)
    }, 0)
    scores(x, y, new, keeps[[which.min(errors)]])
}

scores <- switch(arguments[[1]],
    ridge = penalised(alpha = 0, lambda = 10^seq(3, -1, by = -0.25)),
    `elastic net` = penalised(
        alpha = 0.5, nlambda = 25, lambda.min.ratio = if (timed) 0.15 else 0.005
    ),
    forest = forest(),
    DIABLO = diablo()
)
write.csv(scores, "scores.csv", row.names = FALSE)
