# Shared by the scripts here: runs glmnet on a case written with simsupport's names.
suppressMessages(library(glmnet))
options(warn = 2)

CONVERGED <- list(thresh = 1e-26, maxit = 1e9)
R_NAMES <- c(
  lambdas = "lambda", n_lambda = "nlambda", lambda_min_ratio = "lambda.min.ratio",
  standardize = "standardize", fit_intercept = "intercept", weights = "weights",
  penalty_factor = "penalty.factor", fold_ids = "foldid", max_df = "dfmax", l1_ratio = "alpha",
  offset = "offset", lower = "lower.limits", upper = "upper.limits", grouped = "type.multinomial",
  measure = "type.measure", relax = "relax"
)

# A string that names an entry of the data set stands for it; anything else is passed as it is.
case <- function(data, family, ...) list(data = data, family = family, options = list(...))

run <- function(solver, case, control) {
  d <- data[[case$data]]
  X <- if (startsWith(case$data, "sparse")) Matrix::Matrix(d$X, sparse = TRUE) else d$X
  entry <- function(value) if (is.character(value) && value %in% names(d)) d[[value]] else value
  options <- lapply(case$options, entry)
  y <- if (is.null(options$y)) d[[case$family]] else options$y
  options$y <- NULL
  if (isTRUE(options$grouped)) options$grouped <- "grouped"
  names(options) <- R_NAMES[names(options)]
  if (case$family == "cox") {
    y <- survival::Surv(y[, 1], y[, 2])
    options$cox.ties <- "breslow"
  }
  control$dfmax <- options$dfmax
  options$dfmax <- NULL
  arguments <- c(list(x = X, y = y, family = case$family, control = control), options)
  # The only warnings expected are advice about small folds and classes; any other stops the run.
  withCallingHandlers(do.call(solver, arguments), warning = function(w) {
    if (grepl("grouped=FALSE enforced|dangerous ground", conditionMessage(w))) {
      invokeRestart("muffleWarning")
    }
  })
}

# The coefficients of several classes are stacked, class after class.
path_fit <- function(case, control) {
  fit <- run("glmnet", case, control)
  if (isTRUE(case$options$relax)) fit <- glmnet:::blend.relaxed(fit, 0.25)
  beta <- Matrix::drop0(if (is.list(fit$beta)) do.call(rbind, fit$beta) else fit$beta)
  list(
    lambdas = fit$lambda, intercept = if (is.null(fit$a0)) 0 * fit$lambda else unname(fit$a0),
    dev_ratio = fit$dev.ratio, coef = list(data = beta@x, indices = beta@i, indptr = beta@p)
  )
}

cv_fit <- function(case, control) {
  fit <- run("cv.glmnet", case, control)
  if (is.null(fit$relaxed)) {
    return(list(
      lambdas = fit$lambda, mean_error = unname(fit$cvm), std_error = unname(fit$cvsd),
      lambda_min = fit$lambda.min, lambda_1se = fit$lambda.1se
    ))
  }
  each <- function(name) unname(lapply(fit$relaxed$statlist, function(s) unname(s[[name]])))
  with(fit$relaxed, list(
    mean_errors = each("cvm"), std_errors = each("cvsd"), lambda_min = lambda.min,
    lambda_1se = lambda.1se, gamma_min = gamma.min, gamma_1se = gamma.1se
  ))
}

both_thresholds <- function(cases, fit) {
  lapply(cases, function(case) {
    c(case, list(default = fit(case, list()), converged = fit(case, CONVERGED)))
  })
}

store <- function(results, packages) {
  versions <- c(R = as.character(getRversion()), sapply(packages, \(p) format(packageVersion(p))))
  output <- gzfile(commandArgs(trailingOnly = TRUE)[1], "w", compression = 9)
  results <- c(list(versions = as.list(versions), data = data), results)
  writeLines(jsonlite::toJSON(results, auto_unbox = TRUE, digits = I(11)), output)
  close(output)
}
