# The R side of planted.py and messy.py.
# Usage: Rscript planted.R export <matrix> <file>, table <table> <file>, or susie <folder>.
arguments <- commandArgs(trailingOnly = TRUE)

if (arguments[1] == "export") {
  X <- switch(arguments[2],
    N3finemapping = get(data("N3finemapping", package = "susieR"))$X,
    ames = model.matrix(~ . - Sale_Price, modeldata::ames)[, -1]
  )
  write.table(X, arguments[3], row.names = FALSE, col.names = FALSE)
} else if (arguments[1] == "table") {
  home <- if (arguments[2] == "rotterdam") "survival" else "modeldata"
  write.csv(getExportedValue(home, arguments[2]), arguments[3], row.names = FALSE)
} else {
  # One line for each outcome: the CPU time, then each set as positions from 0.
  read <- function(name) as.matrix(read.table(file.path(arguments[2], name)))
  X <- read("X.txt")
  Y <- read("Y.txt")
  invisible(loadNamespace("susieR"))
  for (i in seq_len(nrow(Y))) {
    time <- system.time(fit <- suppressMessages(suppressWarnings(susieR::susie(X, Y[i, ]))))
    sets <- vapply(fit$sets$cs, function(set) paste(set - 1, collapse = ","), "")
    cat(time[[1]] + time[[2]], sets, "\n")
  }
}
