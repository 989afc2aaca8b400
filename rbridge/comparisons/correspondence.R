# The axes to compare: the first nf that are not rounding error, and any tied with the last.
real_axes <- function(values, nf, noise) {
  values <- values[!is.na(values) & values > noise]
  last <- min(nf, length(values))
  while (last < length(values) && values[last] - values[last + 1] <= 1e-6) last <- last + 1
  seq_len(last)
}

rounding_error <- function(x) .Machine$double.eps * max(dim(x), 256)

by_axis <- function(values, labels, axes) {
  matrix(values, length(labels), dimnames = list(labels, NULL))[, axes, drop = FALSE]
}

# A point at the centre has no cos2: R divides one rounding error by another.
cloud <- function(principal, spread, distance, mass = NULL) {
  distance <- setNames(as.numeric(distance), rownames(principal))
  standard <- sweep(principal, 2, spread, "/")
  cos2 <- principal^2 / ifelse(distance > 1e-13, distance^2, NA)
  points <- list(principal = principal, standard = standard, cos2 = cos2, distance = distance)
  if (is.null(mass)) return(points)
  mass <- setNames(as.numeric(mass), rownames(principal))
  c(points, list(mass = mass, inertia = mass * distance^2, contributions = mass * standard^2))
}

inertias <- function(spread, total) {
  list(singular_values = spread, eigenvalues = spread^2, percent = 100 * spread^2 / total,
       total_inertia = total)
}

independence <- function(x) {
  test <- suppressWarnings(chisq.test(x, correct = FALSE))
  list(n = sum(x), chi_square = unname(test$statistic), df = unname(test$parameter),
       p_value = test$p.value)
}

named_matrix <- function(x) {
  labels <- function(given, count) if (is.null(given)) as.character(seq_len(count)) else given
  matrix(as.matrix(x), nrow(x),
         dimnames = list(labels(rownames(x), nrow(x)), labels(colnames(x), ncol(x))))
}

# MASS gives the scores, and ca the masses and distances.
mass_fit <- function(fit, nf) {
  x <- named_matrix(fit$Freq)
  axes <- real_axes(fit$cor, nf, rounding_error(x))
  spread <- fit$cor[axes]
  scores <- function(standard, labels) sweep(by_axis(standard, labels, axes), 2, spread, "*")
  result <- list(axes = min(nf, dim(x) - 1))
  if (min(dim(x)) < 2 || any(x < 0)) return(result)
  other <- ca::ca(x)
  c(result, inertias(spread, sum(other$sv^2)), independence(x), list(
    cor = spread, rscore = by_axis(fit$rscore, rownames(x), axes),
    cscore = by_axis(fit$cscore, colnames(x), axes),
    rows = cloud(scores(fit$rscore, rownames(x)), spread, other$rowdist, other$rowmass),
    columns = cloud(scores(fit$cscore, colnames(x)), spread, other$coldist, other$colmass)
  ))
}

corresp_table <- function(x, nf = 2, sparse = FALSE) {
  mass_fit(MASS::corresp(named_matrix(x), nf = min(dim(x))), nf)
}

corresp_long <- function(x, rows, columns, counts = NULL, nf = 2) {
  first <- factor(x[[rows]])
  second <- factor(x[[columns]])
  all <- min(nlevels(first), nlevels(second))
  if (is.null(counts)) return(mass_fit(MASS::corresp(first, second, nf = all), nf))
  mass_fit(MASS::corresp(xtabs(x[[counts]] ~ first + second), nf = all), nf)
}

corresp_geometry <- function(x, nf) {
  x <- named_matrix(x)
  fit <- FactoMineR::CA(x, ncp = Inf, graph = FALSE)
  between <- function(points) as.matrix(dist(points$coord))
  list(
    row_profiles = prop.table(x, 1), column_profiles = prop.table(x, 2),
    row_distances = between(fit$row), column_distances = between(fit$col),
    reconstruction = FactoMineR::reconst(fit, nf)
  )
}

ca_subset <- function(x, nf = 2, supplementary_rows = NULL, supplementary_columns = NULL,
                      subset_rows = NULL, subset_columns = NULL, sparse = FALSE) {
  x <- named_matrix(x)
  last <- function(labels, extra) order(labels %in% extra)
  x <- x[last(rownames(x), supplementary_rows), last(colnames(x), supplementary_columns)]
  at <- function(names, labels) if (length(names)) which(labels %in% names) else NA
  fit <- ca::ca(
    x, suprow = at(supplementary_rows, rownames(x)), supcol = at(supplementary_columns, colnames(x)),
    subsetrow = at(subset_rows, rownames(x)), subsetcol = at(subset_columns, colnames(x))
  )
  axes <- real_axes(fit$sv, nf, rounding_error(x))
  spread <- fit$sv[axes]
  part <- function(side, extra) {
    field <- function(name) fit[[paste0(side, name)]]
    chosen <- is.na(field("mass")) == extra
    if (!any(chosen)) return(NULL)
    principal <- sweep(by_axis(field("coord"), field("names"), axes), 2, spread, "*")
    cloud(principal[chosen, , drop = FALSE], spread, field("dist")[chosen],
          if (!extra) field("mass")[chosen])
  }
  if (anyNA(c(fit$rowcoord[, axes], fit$colcoord[, axes]))) stop("a point has no profile")
  c(inertias(spread, sum(fit$sv^2)), independence(fit$N), list(
    rows = part("row", FALSE), columns = part("col", FALSE),
    supplementary_rows = part("row", TRUE), supplementary_columns = part("col", TRUE)
  ))
}
