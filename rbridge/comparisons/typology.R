# A list of matrices, one for each group, as one matrix whose rows are sorted by "group name".
listing <- function(tables, columns) {
  rows <- lapply(names(tables), function(group) {
    table <- tables[[group]]
    if (!is.null(table)) `rownames<-`(table[, columns, drop = FALSE], paste(group, rownames(table)))
  })
  by_name(do.call(rbind, rows))
}

by_name <- function(table) {
  if (!length(table)) return(numeric())
  `colnames<-`(table[order(rownames(table), method = "radix"), , drop = FALSE], NULL)
}

described <- function(found) {
  list(
    categories = listing(found$category, 1:5), variables = by_name(found[["test.chi2"]]),
    numeric = listing(found[["quanti"]], c(2:6, 1)), numeric_variables = by_name(found$quanti.var)
  )
}

catdes <- function(data, groups, proba = 0.05, weights = NULL, missing = "error") {
  data[[groups]] <- factor(data[[groups]])
  described(FactoMineR::catdes(data, match(groups, names(data)), proba, weights))
}

hcpc <- function(x, analysis = "mca", nf = 2, weights = rep(1, nrow(x)), points = "rows",
                 nb_clust = -1, consol = TRUE, min = 3, max = NULL, proba = 0.05) {
  if (analysis == "mca") {
    x[] <- lapply(names(x), function(name) factor(paste0(name, ":", x[[name]])))
    fit <- FactoMineR::MCA(x, ncp = nf, row.w = weights / mean(weights), graph = FALSE)
    signs <- extreme_signs(fit$var$coord)
    fit$ind$coord <- times_columns(fit$ind$coord, signs)
    rows <- rownames(x)
  } else {
    fit <- FactoMineR::CA(x, ncp = nf, graph = FALSE)
    signs <- extreme_signs(fit$col$coord)
    for (side in c("row", "col")) fit[[side]]$coord <- times_columns(fit[[side]]$coord, signs)
    rows <- dimnames(x)[[match(points, c("rows", "columns"))]]
  }
  found <- FactoMineR::HCPC(fit, nb_clust, consol, min = min, max = max, proba = proba, graph = FALSE, cluster.CA = points)
  placed <- found$call$X[rows, ]
  cluster <- as.integer(placed$clust)
  coordinates <- unname(as.matrix(placed[-ncol(placed)]))
  tree <- found$call$t
  mass <- tree$res$call$row.w.init[match(rows, rownames(found$call$X))]
  axes <- described(FactoMineR::catdes(placed, ncol(placed), proba, mass))
  mass <- mass / sum(mass)
  spread <- sum(rowsum(mass * coordinates, cluster)^2 / c(rowsum(mass, cluster)))
  description <- if (analysis == "mca") described(found$desc.var) else {
    list(categories = listing(found$desc.var, c(1, 2, 5, 6)))
  }
  if (analysis == "mca") for (name in names(x)) {
    rownames(description$categories) <- sub(paste0(name, "="), "", rownames(description$categories))
  }
  list(
    nb_clust = base::max(cluster), cluster = cluster, size = tabulate(cluster),
    mass = c(rowsum(mass, cluster)), centers = unname(rowsum(coordinates, cluster)) / tabulate(cluster),
    between = spread / sum(mass * coordinates^2), inertia_gain = tree$inert.gain,
    description = description, axes = axes, desc.axes = described(found$desc.axes)$numeric,
    paragons = unname(unlist(found$desc.ind$para)), specific = unname(unlist(found$desc.ind$dist))
  )
}
