# Runs R's glmnet with every family and option, and stores the inputs with the answers.
# Usage: Rscript families.R OUTPUT.json.gz
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "calls.R"))
set.seed(2010)
CONVERGED$thresh <- 1e-24 # R's Cox can cycle on rounding errors below this
CONVERGED$maxit <- 1e6

# Correlated, uncentred columns of unequal scale. Inputs are rounded so that they are stored exactly.
simulate <- function(n, p, density = 1) {
  Z <- matrix(rnorm(n * p), n) %*% chol(toeplitz(0.4^(0:(p - 1))))
  scale <- exp(runif(p, -1, 1))
  X <- round(t((t(Z) + runif(p, -1, 1)) * scale), 2) * (runif(n * p) < density)
  B <- matrix(0, p, 4)
  B[c(2, 3, 5, 7), ] <- rnorm(16, sd = 0.5)
  B[2, 1] <- 0.8 # so that a lower bound of zero leaves a path
  index <- scale(X) %*% B
  noisy <- index - log(-log(matrix(runif(4 * n), n)))
  list(
    X = X,
    gaussian = round(3 + 2 * index[, 1] + rnorm(n), 2),
    binomial = ifelse(noisy[, 1] > noisy[, 2], "yes", "no"),
    poisson = rpois(n, exp(1 + index[, 1] / 2)),
    multinomial = letters[max.col(noisy[, 1:3])],
    mgaussian = round(index[, 1:3] %*% diag(c(1, 3, 0.5)) + 1 + rnorm(3 * n), 2),
    cox = cbind(ceiling(10 * rexp(n, exp(index[, 1]))), runif(n) < 0.75),
    four_classes = max.col(noisy),
    two_counts = matrix(rpois(2 * n, exp(index[, 1:2] / 2)), n) + cbind(0, rep(1, n)),
    three_counts = matrix(rpois(3 * n, exp(index[, 1:3] / 2)), n) + cbind(0, 0, rep(1, n)),
    weights = round(runif(n, 0.2, 4), 2),
    one_offset = round(rnorm(n, sd = 0.3), 2),
    three_offsets = round(matrix(rnorm(3 * n, sd = 0.3), n), 2),
    zero_factors = replace(round(runif(p, 0.3, 3), 2), 1, 0),
    excluding_factors = replace(round(runif(p, 0.3, 3), 2), c(2, p), Inf),
    floors = -round(runif(p, 0.05, 0.3) / scale, 2),
    grid = c(0.1, 3, 0.2, 0.07),
    ridge_grid = c(2, 0.5),
    folds = sample(rep(c(1, 1, 2, 3, 4), length.out = n))
  )
}

data <- list(
  tall = simulate(120, 8),
  wide = simulate(60, 64),
  sparse_tall = simulate(150, 10, density = 0.4),
  sparse_wide = simulate(60, 64, density = 0.4)
)

MEASURES <- list(
  gaussian = "mae", binomial = c("mse", "mae", "class", "auc"), poisson = c("mse", "mae"),
  multinomial = c("mse", "mae", "class"), mgaussian = "mae", cox = "C"
)
paths <- list()
cvs <- list()
for (kind in c(names(MEASURES), "grouped")) for (name in names(data)) {
  family <- if (kind == "grouped") "multinomial" else kind
  plain <- function(...) {
    if (kind == "grouped") case(name, family, grouped = TRUE, ...) else case(name, family, ...)
  }
  tall <- endsWith(name, "tall")
  # Near a perfect fit R needs minutes to converge, so the wide grids end early.
  short <- function(...) plain(n_lambda = 6, lambda_min_ratio = if (tall) 0.03 else 0.25, ...)
  offset <- if (family %in% c("multinomial", "mgaussian")) "three_offsets" else "one_offset"
  paths <- c(paths, list(
    if (tall) plain() else short(),
    plain(max_df = 3),
    plain(lambdas = "grid"),
    short(standardize = FALSE),
    short(weights = "weights", penalty_factor = "zero_factors"),
    short(penalty_factor = "excluding_factors"),
    short(l1_ratio = 0.5),
    short(l1_ratio = 0.2, standardize = FALSE, weights = "weights", penalty_factor = "zero_factors"),
    plain(l1_ratio = 0, lambdas = "ridge_grid"),
    short(offset = offset, weights = "weights"),
    short(lower = "floors", upper = 0.2),
    short(lower = 0, l1_ratio = 0.9)
  ))
  if (family != "cox") {
    paths <- c(paths, list(
      short(fit_intercept = FALSE),
      short(fit_intercept = FALSE, standardize = FALSE, l1_ratio = 0.5, offset = offset)
    ))
  }
  if (family == "binomial") paths <- c(paths, list(short(y = "two_counts", weights = "weights")))
  if (family == "multinomial") {
    paths <- c(paths, list(short(y = "four_classes"), short(y = "three_counts")))
  }
  cvs <- c(cvs, list(
    short(fold_ids = "folds"),
    short(fold_ids = "folds", weights = "weights", offset = offset, l1_ratio = 0.5)
  ))
  if (name == "tall") {
    paths <- c(paths, list(plain(l1_ratio = 0, n_lambda = 20)))
    if (family != "cox") { # at lambda = 0, R's Cox does not converge to a threshold below 1e-17
      paths <- c(paths, list(short(relax = TRUE)))
      cvs <- c(cvs, list(short(fold_ids = "folds", relax = TRUE)))
    }
    for (measure in MEASURES[[family]]) {
      cvs <- c(cvs, list(short(fold_ids = "folds", measure = measure, weights = "weights")))
    }
  }
}

store(list(paths = both_thresholds(paths, path_fit), cvs = both_thresholds(cvs, cv_fit)), "glmnet")
