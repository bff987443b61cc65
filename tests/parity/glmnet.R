# Runs R's glmnet and lars on a grid of problems and stores the inputs with the answers.
# Usage: Rscript glmnet.R OUTPUT.json.gz
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "calls.R"))
suppressMessages(library(lars))
set.seed(2016)

# ---- Data. Inputs are rounded so that the stored digits are exactly what R saw. ----

with_options <- function(X, y) {
  n <- nrow(X)
  p <- ncol(X)
  factors <- round(runif(p, 0.3, 3), 2)
  top <- max(abs(cor(X, y)))
  list(
    X = X,
    gaussian = y,
    binomial = as.numeric(y + sd(y) * rnorm(n) > median(y)),
    weights = round(runif(n, 0.2, 4), 2),
    zero_weights = replace(rep(1:3, length.out = n), c(2, 9, 17), 0),
    factors = factors,
    zero_factors = replace(factors, c(1, p), 0),
    # Unsorted, and starting above lambda_max.
    gaussian_grid = signif(top * sd(y) * c(0.5, 2, 0.8, 0.02, 0.3, 0.1, 0.05), 3),
    binomial_grid = signif(top * 0.4 * c(0.5, 2, 0.8, 0.02, 0.3, 0.1, 0.05), 3),
    ten_folds = sample(rep(1:10, length.out = n)),
    unequal_folds = sample(rep(c(1, 1, 1, 2, 2, 3, 4, 4), length.out = n)),
    tiny_folds = sample(rep(seq_len(n %/% 2), length.out = n))
  )
}

# Correlated columns of unequal scale, none of them centred, and an uncentred response.
simulate <- function(n, p, density = 1) {
  Z <- matrix(rnorm(n * p), n) %*% chol(toeplitz(0.5^(0:(p - 1))))
  scale <- exp(runif(p, -1, 1))
  X <- round(t((t(Z) + runif(p, -1, 1)) * scale), 2) * (runif(n * p) < density)
  beta <- replace(numeric(p), c(2, 3, 5, 8), c(1.5, -1, 1, -0.7)) / scale
  with_options(X, round(drop(3 + X %*% beta + rnorm(n)), 2))
}

data(diabetes)
data <- list(
  tall = simulate(80, 10),
  wide = simulate(30, 50),
  square = simulate(24, 24),
  very_wide = simulate(30, 520), # from p = 500 R changes to naive updates
  sparse_tall = simulate(120, 12, density = 0.3),
  sparse_wide = simulate(40, 60, density = 0.3),
  diabetes = with_options(unname(round(unclass(diabetes$x), 6)), diabetes$y)
)

# ---- Cases ----

paths <- list()
cvs <- list()
for (family in c("gaussian", "binomial")) {
  grid <- paste0(family, "_grid")
  for (name in names(data)) paths <- c(paths, list(case(name, family)))
  for (name in c("tall", "wide", "sparse_tall", "sparse_wide", "diabetes")) {
    short <- function(...) case(name, family, n_lambda = 12, ...)
    for (standardize in c(TRUE, FALSE)) for (fit_intercept in c(TRUE, FALSE)) {
      crossed <- function(...) short(standardize = standardize, fit_intercept = fit_intercept, ...)
      paths <- c(paths, list(
        crossed(),
        crossed(weights = "weights"),
        crossed(penalty_factor = "factors"),
        crossed(weights = "weights", penalty_factor = "zero_factors")
      ))
    }
    paths <- c(paths, list(
      short(weights = "zero_weights"),
      short(lambda_min_ratio = 0.2),
      case(name, family, max_df = 3),
      case(name, family, lambdas = grid),
      case(name, family, lambdas = grid, fit_intercept = FALSE, penalty_factor = "zero_factors")
    ))
    folded <- function(...) case(name, family, n_lambda = 25, ...)
    cvs <- c(cvs, list(
      case(name, family, fold_ids = "ten_folds"),
      folded(fold_ids = "unequal_folds"),
      folded(fold_ids = "unequal_folds", weights = "weights"),
      folded(fold_ids = "ten_folds", standardize = FALSE, penalty_factor = "zero_factors"),
      folded(fold_ids = "ten_folds", fit_intercept = FALSE),
      case(name, family, fold_ids = "ten_folds", lambdas = grid)
    ))
    if (name %in% c("tall", "wide")) {
      paths <- c(paths, list(case(name, family, fit_intercept = FALSE)))
      cvs <- c(cvs, list(
        folded(fold_ids = "tiny_folds"),
        folded(fold_ids = "tiny_folds", weights = "weights")
      ))
    }
  }
}

# ---- Fits ----

entry_order <- function(d) {
  steps <- unlist(lars(d$X, d$gaussian, type = "lasso", use.Gram = FALSE)$actions)
  unname(unique(steps[steps > 0])) - 1
}

store(list(
  paths = both_thresholds(paths, path_fit),
  cvs = both_thresholds(cvs, cv_fit),
  entry_order = lapply(data, entry_order)
), c("glmnet", "lars"))
