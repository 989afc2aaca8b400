draws <- function(seed, sample_kind, steps) {
  suppressWarnings(set.seed(seed, sample.kind = sample_kind))
  functions <- list(
    runif = runif, rnorm = rnorm, sample = sample, rbinom = rbinom, rmultinom = rmultinom
  )
  drawn <- lapply(steps, function(step) as.numeric(do.call(functions[[step$draw]], step[-1])))
  normal <- vapply(steps, function(step) step$draw == "rnorm", NA)
  list(exact = c(unlist(drawn[!normal]), runif(2)), normal = as.numeric(unlist(drawn[normal])))
}
