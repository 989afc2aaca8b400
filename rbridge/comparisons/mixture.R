# mclust calls its own functions by name, so it has to be attached.
attach_mclust <- function() suppressPackageStartupMessages(library(mclust))

seeded <- function(seed, sample_kind) {
  suppressWarnings(set.seed(if (is.null(seed)) 1 else seed, sample.kind = sample_kind))
}

r_rows <- function(rows) if (is.logical(rows)) which(rows) else if (!is.null(rows)) rows + 1

as_tree <- function(pairs) {
  if (is.null(pairs)) return(NULL)
  pairs <- as.matrix(pairs)
  structure(if (nrow(pairs) == 2) pairs else t(pairs), initialPartition = seq_len(length(pairs) / 2 + 1))
}

# R's me() for each model, and the best of them in the form of an Mclust object.
from_partition <- function(data, z, models, prior, control) {
  if (is.null(dim(z))) z <- unmap(z)
  fits <- lapply(models, function(model) me(data, model, as.matrix(z), prior = prior, control = control))
  scores <- vapply(fits, function(fit) bic(fit$modelName, fit$loglik, nrow(data), ncol(data), ncol(z)), 0)
  if (all(is.na(scores))) return(NULL)
  fit <- fits[[order(-scores, models)[1]]]
  fit$iterations <- abs(attr(fit, "info")[[1]])
  fit$BIC <- matrix(scores, 1, dimnames = list(fit$G, models))
  fit$bic <- max(scores, na.rm = TRUE)
  fit$icl <- mclust:::icl.Mclust(fit)
  fit$df <- nMclustParams(fit$modelName, fit$d, fit$G)
  c(fit, list(classification = map(fit$z), uncertainty = 1 - apply(fit$z, 1, max), hypvol = NA))
}

fitted_mixture <- function(data, G = NULL, model_names = NULL, criterion = "BIC", prior = FALSE,
                           shrinkage = 0.01, prior_mean = NULL, prior_scale = NULL, noise = NULL,
                           vinv = NULL, subset = NULL, hc_pairs = NULL, z = NULL, tol = 1e-5,
                           inner_tol = sqrt(.Machine$double.eps), itmax = .Machine$integer.max,
                           inner_itmax = 1e6, eps = .Machine$double.eps, seed = NULL,
                           sample_kind = "Rejection", n_jobs = NULL) {
  attach_mclust()
  seeded(seed, sample_kind)
  data <- data.matrix(data)
  scaled <- function(data, G, modelName, ...) {
    settings <- defaultPrior(data, G, modelName, shrinkage = shrinkage, mean = prior_mean)
    if (!is.null(prior_scale)) {
      scale <- if (length(prior_scale) > 1) as.matrix(prior_scale) else diag(prior_scale, NCOL(data))
      settings$scale <- if (length(settings$scale) > 1) scale else mean(diag(scale))
    }
    settings
  }
  prior <- if (prior) priorControl(functionName = scaled)
  control <- emControl(eps, c(tol, inner_tol), c(itmax, inner_itmax))
  start <- list(hcPairs = as_tree(hc_pairs), subset = r_rows(subset), noise = r_rows(noise))
  fit <- if (is.null(z)) {
    Mclust(data, G, model_names, prior, control, start, Vinv = vinv, verbose = FALSE)
  } else {
    if (is.null(model_names)) model_names <- if (ncol(data) == 1) c("E", "V") else mclust.options("emModelNames")
    from_partition(data, z, model_names, prior, control)
  }
  if (is.null(fit)) stop("no model could be fitted")
  if (criterion == "ICL") {
    table <- fit$BIC
    scores <- table[, , drop = FALSE]
    for (g in rownames(table)) for (model in colnames(table)) if (!is.na(scores[g, model])) {
      scores[g, model] <- mclust:::icl.Mclust(summary(table, data, G = g, modelNames = model))
    }
    best <- strsplit(names(mclust:::pickBIC(scores, 1)), ",")[[1]]
    fit <- Mclust(data, as.numeric(best[2]), best[1], x = table, verbose = FALSE)
    fit$BIC <- table
    fit$ICL <- scores
  }
  fit
}

plain <- function(table) if (!is.null(table)) matrix(table, nrow(table), dimnames = dimnames(table))

mixture <- function(data, ...) {
  fit <- fitted_mixture(data, ...)
  variance <- fit$parameters$variance
  sigma <- if (fit$d == 1) variance$sigmasq else variance$sigma
  c(
    fit[c("modelName", "G", "n", "d", "df", "loglik")],
    list(
      bic = unname(fit$bic), icl = unname(fit$icl), BIC = plain(fit$BIC), ICL = plain(fit[["ICL"]]),
      hypvol = if (!is.na(fit$hypvol)) fit$hypvol, iterations = fit[["iterations"]],
      pro = if (fit$G) unname(fit$parameters$pro) else 1,
      mean = matrix(as.double(fit$parameters$mean), fit$d),
      sigma = matrix(rep_len(as.double(sigma), fit$G * fit$d^2), ncol = fit$d, byrow = TRUE),
      z = unname(fit$z), classification = unname(fit$classification),
      uncertainty = unname(fit$uncertainty)
    )
  )
}

# The rows come from R's random stream, so that many and large tables need not be stored.
default_search <- function(seed, rows, groups, units, ...) {
  set.seed(seed)
  d <- length(units)
  x <- matrix(rnorm(rows * d), rows)
  for (k in seq_len(groups)) {
    own <- seq(k, rows, groups)
    x[own, ] <- x[own, , drop = FALSE] %*% (diag(d) + rnorm(d * d, sd = 0.4)) + rep(rnorm(d, sd = 3), each = length(own))
  }
  mixture(x * rep(units, each = rows), seed = seed, ...)[c("modelName", "G", "BIC", "classification")]
}

predictions <- function(data, newdata, ...) {
  fit <- fitted_mixture(data, ...)
  newdata <- data.matrix(newdata)
  class(fit) <- c("densityMclust", "Mclust")
  assigned <- mclust:::predict.Mclust(fit, newdata)
  list(
    z = unname(assigned$z), classification = assigned$classification,
    uncertainty = unname(1 - apply(assigned$z, 1, max)),
    density = as.vector(predict(fit, newdata, "dens", logarithm = TRUE)),
    component_densities = matrix(predict(fit, newdata, "cdens", logarithm = TRUE), nrow(newdata))
  )
}

simulation <- function(data, nsim, seed, ...) {
  fit <- fitted_mixture(data, ...)
  drawn <- unname(simulate(fit, nsim, seed))
  list(group = drawn[, 1], x = drawn[, -1, drop = FALSE])
}

# A running checksum moves with every merge after one that noise can change.
agglomeration <- function(data, model_name = "VVV", use = "VARS") {
  attach_mclust()
  data <- data.matrix(data)
  varying <- sum(apply(data, 2, sd) > 0)
  if (!varying && !use %in% c("VARS", "PCS")) stop("no column can be scaled")
  # hcEII and hcVII write past the end of a single column, so one of zeros is added to it.
  points <- if (model_name != "VVV" && (varying < 2 || use == "SPH")) attr(hc(data, "VVV", use), "data")
  tree <- if (identical(ncol(points), 1L)) hc(cbind(points, 0), model_name, alpha = 2) else hc(data, model_name, use)
  codes <- tree[1, ] * nrow(data) + tree[2, ]
  list(history = Reduce(function(sum, code) (31 * sum + code) %% 1000003, codes, 0, accumulate = TRUE)[-1])
}

bootstrap_lrt <- function(data, model_name, nboot = 999, level = 0.05, max_g = NULL, seed = NULL,
                          sample_kind = "Rejection", n_jobs = NULL) {
  attach_mclust()
  seeded(seed, sample_kind)
  test <- mclustBootstrapLRT(data.matrix(data), model_name, nboot, level, max_g, verbose = FALSE)
  if (is.null(test)) stop("only one component could be fitted")
  test[c("obs", "boot", "p.value")]
}

rand_index <- function(x, y) mclust::adjustedRandIndex(x, y)
