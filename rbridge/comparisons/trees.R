distances <- function(x, method = "euclidean", p = 2) {
  d <- stats::dist(x, method = method, p = p)
  list(values = as.vector(d), Size = attr(d, "Size"), Labels = attr(d, "Labels"))
}

given_distances <- function(m) {
  d <- stats::as.dist(as.matrix(m))
  list(values = as.vector(d), Size = attr(d, "Size"))
}

tree <- function(d, method = "complete", members = NULL, metric = "euclidean") {
  d <- if (metric == "given") stats::as.dist(d) else stats::dist(d, metric)
  stats::hclust(d, method = method, members = members)
}

groups <- function(d, method = "complete", k = NULL, h = NULL) {
  stats::cutree(tree(d, method), k = k, h = h)
}

cophenetic_distances <- function(d, method = "complete") {
  list(values = as.vector(stats::cophenetic(tree(d, method))))
}
