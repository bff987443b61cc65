# The R peers, and a loop that times them. worker.py describes the protocol.
suppressMessages({
  library(glmnet)
  library(stabs)
})
options(warn = -1)

# ---- Calls ----

control <- function(tol) if (is.null(tol)) list() else list(thresh = tol, maxit = 1e9)

# Without `tol` this is R's default run. With it, tall data get the faster covariance updates.
path <- function(X, y, family = "gaussian", grouped = FALSE, l1_ratio = 1, lambdas = NULL,
                 tol = NULL) {
  covariance <- ncol(X) < 500 || (!is.null(tol) && is.matrix(X) && nrow(X) >= ncol(X))
  if (family == "cox") y <- survival::Surv(y[, 1], y[, 2])
  fit <- glmnet(X, y, family, alpha = l1_ratio, lambda = lambdas, control = control(tol),
                cox.ties = "breslow",
                type.gaussian = if (covariance) "covariance" else "naive",
                type.multinomial = if (grouped) "grouped" else "ungrouped")
  function() { # putting the answer into shape is not timed
    beta <- if (is.list(fit$beta)) do.call(rbind, fit$beta) else fit$beta
    list(lambdas = fit$lambda, intercept = if (family == "cox") 0 * fit$lambda else unname(fit$a0),
         coef = list(data = beta@x, indices = beta@i, indptr = beta@p))
  }
}

cv <- function(X, y, family = "gaussian", tol = NULL) {
  fit <- cv.glmnet(X, y, family = family, foldid = rep_len(1:10, nrow(X)), control = control(tol))
  list(mean_error = fit$cvm, selected = I(which(coef(fit)[-1] != 0) - 1))
}

stability <- function(X, y, q) {
  fit <- stabsel(X, y, fitfun = glmnet.lasso, q = q, cutoff = 0.75, B = 50,
                 sampling.type = "SS", papply = lapply, verbose = FALSE)
  list(selected = I(unname(fit$selected) - 1))
}

# One replicate of the paper's experiment, the plain way: Toeplitz(1/2) design, sine link.
replicate_experiment <- function(X, y, n, p, s) {
  X <- matrix(rnorm(n * p), n)
  for (j in 2:p) X[, j] <- 0.5 * X[, j - 1] + sqrt(0.75) * X[, j]
  beta <- c(-1, rep(1, s - 1))
  index <- drop(X[, 1:s] %*% beta) / sqrt(drop(beta %*% toeplitz(0.5^(1:s - 1)) %*% beta))
  list(df = glmnet(X, index + sin(index) + rnorm(n))$df)
}

# ---- Timing ----

read <- function(folder) {
  meta <- jsonlite::fromJSON(file.path(folder, "meta.json"))
  values <- function(name, type = "double", size = 8) {
    file <- file.path(folder, name)
    readBin(file, type, file.size(file) / size)
  }
  X <- values("X")
  y <- values("y")
  if (meta$layout == "sparse") {
    X <- new("dgCMatrix", x = X, i = values("indices", "integer", 4),
             p = values("indptr", "integer", 4), Dim = meta$shape)
    rows <- seq_len(nrow(X))
  } else {
    dim(X) <- meta$shape
    rows <- seq_len(min(100, nrow(X)))
  }
  if (length(y) > nrow(X)) y <- matrix(y, nrow(X))
  corner <- if (is.matrix(y)) y[rows, ] else y[rows]
  list(folder = folder, full = list(X, y), corner = list(X[rows, 1:min(100, ncol(X))], corner))
}

memory <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

say <- function(...) {
  cat(..., "\n")
  flush(stdout())
}

# R's CPU clock ticks in milliseconds; on one thread the finer wall clock also bounds CPU time.
timed <- function(call) {
  cpu <- sum(proc.time()[1:2])
  wall <- as.numeric(Sys.time())
  answer <- call()
  wall <- as.numeric(Sys.time()) - wall
  list(seconds = min(wall, sum(proc.time()[1:2]) - cpu + 0.002), answer = answer)
}

measure <- function(call, request) {
  gc() # so that the call does not pay for copying the forked heap
  cat("5", file = "/proc/self/clear_refs") # forget the peak of the parent process
  before <- memory("VmRSS")
  say("@start", Sys.getpid())
  result <- timed(call)
  say("@finish")
  result$memory <- memory("VmHWM") - before
  times <- result$seconds
  if (result$seconds < request$repeat_below) {
    while (length(times) < 2 || sum(times[-1]) < request$repeat_for) {
      times <- c(times, timed(call)$seconds)
    }
  }
  result$seconds <- min(times)
  if (is.function(result$answer)) result$answer <- result$answer()
  jsonlite::write_json(result, request$result, auto_unbox = TRUE, digits = NA)
}

input <- file("stdin", "r")
loaded <- NULL
while (length(line <- readLines(input, 1))) {
  request <- jsonlite::fromJSON(line)
  if (!identical(loaded$folder, request$folder)) loaded <- read(request$folder)
  if (!request$call %in% loaded$warmed) {
    loaded$warmed <- c(loaded$warmed, request$call)
    shorter <- request$options
    if (request$call == "path") shorter$lambdas <- c(0.3, 0.2)
    do.call(request$call, c(loaded$corner, shorter))
  }
  call <- function() do.call(request$call, c(loaded$full, request$options))
  fork <- parallel::mcparallel({
    compiler::enableJIT(3) # mcparallel turns it off
    measure(call, request)
  })
  outcome <- parallel::mccollect(fork)[[1]]
  if (inherits(outcome, "try-error")) message(outcome)
  say("@end")
}
