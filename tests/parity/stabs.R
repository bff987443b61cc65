# Runs R's stabs on a few problems and stores the inputs and half-samples with the answers.
# Usage: Rscript stabs.R OUTPUT.json.gz
suppressMessages({
  library(lars)
  library(stabs)
})
set.seed(2013)

# stabs' own fitters stop at a grid point, or count a variable's leaving as a step. This one takes
# from lars the last support by which at most q variables have entered.
exact_lasso <- function(x, y, q) {
  knots <- lars(x, y, type = "lasso", use.Gram = FALSE)$beta
  active <- (knots[-1, ] + knots[-nrow(knots), ]) != 0
  entered <- rowSums(apply(active, 2, cummax))
  list(selected = active[max(which(entered <= q)), ])
}

run <- function(n, p, q, cutoff, assumption) {
  X <- matrix(rnorm(n * p), n)
  X <- round(X + 0.5 * X[, c(2:p, 1)], 2)
  colnames(X) <- paste0("x", 1:p)
  y <- round(drop(sinh(X[, c(3, 9, 15)] %*% c(0.7, -0.6, 0.4))) + rnorm(n), 2)
  folds <- subsample(rep(1, n), B = 25)
  select <- function(...) {
    stabsel(X, y, ..., q = q, cutoff = cutoff, folds = folds, B = 25, sampling.type = "SS",
            assumption = assumption, papply = lapply)
  }
  fit <- select(fitfun = exact_lasso)
  list(X = X, y = y, folds = folds, q = q, cutoff = cutoff, assumption = assumption,
       frequencies = unname(fit$max), selected = I(unname(fit$selected) - 1), bound = fit$PFER)
}

bounds <- expand.grid(p = c(60, 500, 20000), cutoff = c(0.6, 0.75, 0.9), B = c(20, 50),
                      assumption = c("none", "unimodal"), stringsAsFactors = FALSE)
answers <- do.call(Map, c(list(function(p, cutoff, B, assumption) {
  stabsel_parameters(p = p, cutoff = cutoff, PFER = 1, B = B, assumption = assumption)
}), bounds))
bounds$q <- sapply(answers, `[[`, "q")
bounds$bound <- sapply(answers, `[[`, "PFER")

output <- gzfile(commandArgs(trailingOnly = TRUE)[1], "w", compression = 9)
writeLines(jsonlite::toJSON(list(
  versions = list(
    R = as.character(getRversion()),
    lars = as.character(packageVersion("lars")),
    stabs = as.character(packageVersion("stabs"))
  ),
  fits = list(
    wide = run(60, 80, 6, 0.75, "unimodal"),
    tall = run(150, 20, 5, 0.9, "unimodal"),
    odd = run(71, 50, 4, 0.6, "none")
  ),
  bounds = bounds
), auto_unbox = TRUE, digits = I(11)), output)
close(output)
