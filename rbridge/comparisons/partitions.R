seeded <- function(seed, sample_kind) {
  if (!is.null(seed)) suppressWarnings(set.seed(seed, sample.kind = sample_kind))
}

hard <- function(x, centers, iter_max = 10, nstart = 1, algorithm = "Hartigan-Wong",
                 seed = NULL, sample_kind = "Rejection", on_distances = FALSE) {
  seeded(seed, sample_kind)
  fit <- kmeans(if (on_distances) dist(x) else x, centers, iter_max, nstart, algorithm)
  if (is.null(fit$ifault)) fit$ifault <- 0
  fit$converged <- fit$ifault == 0
  unclass(fit)
}

run_cmeans <- function(x, centers, iter_max = 100, dist = "euclidean", method = "cmeans", m = 2,
                       rate_par = 0.3, weights = 1, reltol = sqrt(.Machine$double.eps),
                       seed = NULL, sample_kind = "Rejection", on_distances = FALSE) {
  seeded(seed, sample_kind)
  if (on_distances) x <- stats::dist(x)
  e1071::cmeans(x, centers, iter_max, FALSE, dist, method, m, rate_par, weights, list(reltol = reltol))
}

fuzzy <- function(..., iter_max = 100) {
  fit <- unclass(run_cmeans(..., iter_max = iter_max))
  fit$call <- NULL
  fit$converged <- fit$iter < iter_max
  # Medians of tied data can meet and part again, so every pass is searched for a lost row.
  lost <- function(fit) any(rowSums(fit$membership) == 0, na.rm = TRUE)
  passes <- if (identical(list(...)$dist, "manhattan")) seq_len(min(fit$iter, 25))
  fit$lost_row <- lost(fit) || any(vapply(passes, function(i) lost(run_cmeans(..., iter_max = i)), NA))
  fit
}

# `defined` holds what fclustIndex gives when it is handed the quantities of the definitions: the
# summed error, memberships whose squares are their m-th powers, and a column for each cluster.
validity <- function(x, m = 2, ...) {
  fit <- run_cmeans(x, m = m, ...)
  x <- as.matrix(x)
  index <- function(name, ...) unname(e1071::fclustIndex(modifyList(fit, list(...)), x, name))
  k <- nrow(fit$centers)
  error <- fit$withinerror * nrow(x)
  by_row <- apply(fit$membership, 1, function(u) {
    index("proportion.exponent", membership = rbind(u), centers = diag(k))
  })
  others <- c(
    xb = "xie.beni", fs = "fukuyama.sugeno", pc = "partition.coefficient", pe = "partition.entropy",
    pre = "proportion.exponent", si = "separation.index"
  )
  c(
    if (ncol(x) > 1) as.list(e1071::fclustIndex(fit, x)) else lapply(others, index),
    list(defined = list(
      xb = index("xie.beni", withinerror = error),
      fs = index("fukuyama.sugeno", withinerror = error, membership = fit$membership^(m / 2)),
      pre = sum(by_row)
    ))
  )
}

scaling <- function(d = dist(x, method), k = 2, eig = FALSE, add = FALSE, x, method = "euclidean") {
  d <- as.dist(d)
  fit <- cmdscale(d, k, eig = TRUE, add = add)
  values <- fit$eig
  tied <- sum(values > values[k] - 1e-6 * max(1, values[1]) & values > 1e-12 * values[1])
  points <- cmdscale(d, max(k, min(tied, length(values) - 1)), add = add, list. = TRUE)$points
  list(
    points = points, eigenvalues = values[seq_len(ncol(points))], ac = fit$ac,
    eig = if (eig) values, GOF = if (eig) fit$GOF
  )
}

widths <- function(x, dist, method = NULL) {
  fit <- cluster::silhouette(x, stats::dist(dist, if (is.null(method)) "euclidean" else method))
  if (!is.matrix(fit)) stop("silhouette returned NA")
  total <- summary(fit)
  list(
    cluster = fit[, 1], neighbor = fit[, 2], sil_width = fit[, 3], avg_width = total$avg.width,
    clus_avg_widths = c(total$clus.avg.widths), clus_sizes = c(total$clus.sizes)
  )
}
