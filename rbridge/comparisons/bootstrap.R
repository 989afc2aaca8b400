# No R package has these variants, so the reference is a plain loop with one SVD for each resample.

# pyca's rule: the most extreme column of each axis is positive.
extreme_signs <- function(x) {
  apply(x, 2, function(v) sign(v[which(abs(v) >= max(abs(v)) * (1 - 1e-6))[1]]))
}

times_columns <- function(x, by) x * rep(by, each = nrow(x))

zero_na <- function(x) replace(x, !is.finite(x), 0)

# The first `count` axes of the columns `keep` of a table. Null axes and absent columns get zeros.
leading_axes <- function(table, keep, count, noise) {
  p <- table / sum(table)
  expected <- rowSums(p) %o% colSums(p)
  residuals <- zero_na((p - expected) / sqrt(expected))[, keep, drop = FALSE]
  # Jittered counts leave the tie between disconnected groups exact, so the residuals move too.
  jitter <- noise[1] - 1
  found <- svd(residuals * (1 + jitter * sin(seq_along(residuals)^2 * 1e13 * jitter)))
  count <- seq_len(min(count, length(found$d)))
  d <- found$d[count] * (found$d[count] > 1e-7)
  mass <- colSums(p)[keep]
  standard <- zero_na(times_columns(found$v[, count, drop = FALSE], d > 0) / sqrt(mass))
  list(d = d, mass = mass, standard = standard)
}

place <- function(profiles, mass, standard) sweep(profiles, 2, mass) %*% standard

table_model <- function(x, fixed, noise) {
  counts <- as.matrix(x)
  one <- function(line) rmultinom(1, sum(line), line)
  list(
    sample = counts * noise,
    draw = function() noise * switch(fixed,
      total = matrix(one(counts), nrow(counts)),
      rows = t(apply(counts, 1, one)),
      columns = apply(counts, 2, one)
    ),
    fit = function(table, count) {
      axes <- leading_axes(table, TRUE, count, noise)
      axes$row_mass <- rowSums(table) / sum(table)
      axes
    },
    points = function(table, axes, own) {
      rows <- place(table / rowSums(table), axes$mass, axes$standard)
      vertices <- place(own / rowSums(own), axes$mass, axes$standard)
      vertices <- zero_na(times_columns(vertices, 1 / axes$d))
      list(rows = rows, columns = place(t(table) / colSums(table), axes$row_mass, vertices))
    }
  )
}

survey_model <- function(x, weights, scaling, passive, supplementary, partial, noise) {
  z <- do.call(cbind, lapply(c(setdiff(names(x), supplementary), supplementary), function(name) {
    answer <- factor(x[[name]])
    `colnames<-`(diag(nlevels(answer))[answer, , drop = FALSE], paste0(name, ":", levels(answer)))
  }))
  main <- !sub(":.*", "", colnames(z)) %in% supplementary
  active <- main & !colnames(z) %in% passive
  q <- ncol(x) - length(supplementary)
  respondents <- function(mass, standard) place(z[, active] / q, mass, standard)
  list(
    sample = weights,
    draw = function() weights * tabulate(sample(nrow(x), replace = TRUE), nrow(x)),
    fit = function(w, count) {
      axes <- leading_axes(w * z[, main], active[main], count, noise)
      excess <- q / (q - 1) * (axes$d^2 - 1 / q)
      axes$d <- switch(scaling, indicator = axes$d, burt = axes$d^2, adjusted = excess * (excess > 1e-12))
      axes$standard <- times_columns(axes$standard, axes$d > 0)
      axes
    },
    points = function(w, axes, own) {
      rows <- respondents(axes$mass, axes$standard)
      means <- crossprod(w * z, rows) / colSums(w * z)
      if (scaling == "indicator") means <- times_columns(means, zero_na(1 / axes$d))
      if (scaling == "adjusted") means[active, ] <- (q * means[active, ] - axes$standard) / (q - 1)
      columns <- means[active, , drop = FALSE]
      if (partial && !identical(w, own)) {
        moved <- zero_na(times_columns(columns, 1 / axes$d)) - axes$standard
        rows <- rows + z[, active] %*% moved / q
      }
      rows[z[, active] %*% is.na(columns[, 1]) > 0, ] <- NA
      c(list(rows = rows, columns = columns), if (!all(active)) list(supplementary = means[!active, , drop = FALSE]))
    }
  )
}

# The matrix that takes a resample's axes to the fit's, from their weighted products.
# Where a product is only rounding error, the sign rule decides, on the resample's `standard`.
alignment <- function(overlap, method, standard, d) {
  kept <- seq_len(ncol(overlap))
  unrelated <- 1e-10 * d[1] * d
  turn <- overlap * 0
  if (method == "procrustes") {
    s <- svd(overlap[kept, , drop = FALSE])
    by_rule <- extreme_signs(standard[, kept, drop = FALSE] %*% s$u) * extreme_signs(s$v)
    turn[kept, ] <- tcrossprod(times_columns(s$u, ifelse(s$d < unrelated, by_rule, 1)), s$v)
    return(turn)
  }
  chosen <- kept
  if (method == "axes") {
    orders <- as.matrix(expand.grid(rep(list(seq_len(nrow(overlap))), length(kept))))
    orders <- orders[!apply(orders, 1, anyDuplicated), , drop = FALSE]
    chosen <- orders[which.max(apply(orders, 1, function(o) sum(abs(overlap[cbind(o, kept)])))), ]
  }
  products <- overlap[cbind(chosen, kept)]
  signs <- ifelse(abs(products) < unrelated, extreme_signs(standard)[chosen], sign(products))
  replace(turn, cbind(chosen, kept), signs)
}

distances_under <- function(x, moments) {
  e <- eigen(moments, symmetric = TRUE)
  major <- max(e$values[1], 1e-24)
  drop((x %*% e$vectors)^2 %*% (1 / pmax(c(major, e$values[2]), 1e-12 * major)))
}

# Centre, the entries xx, xy and yy of the ellipse's matrix, and the replicates behind it.
ellipse <- function(cloud, point, normal) {
  cloud <- na.omit(cloud)
  n <- nrow(cloud)
  if (n < 3) return(c(if (normal) colMeans(cloud) else point, NA, NA, NA, n))
  if (normal) return(c(colMeans(cloud), (qchisq(0.95, 2) * cov(cloud))[-2], n))
  offsets <- sweep(cloud, 2, point)
  moments <- crossprod(offsets) / n
  reach <- sort(distances_under(offsets, moments))[min(n, ceiling(0.95 * (n + 1) - 1e-9))]
  c(point, (reach * moments)[-2], n)
}

pair_p_value <- function(differences, gap) {
  errors <- na.omit(sweep(differences, 2, gap))
  if (nrow(errors) < 3) return(NA)
  d <- distances_under(rbind(gap * (abs(gap) > 1e-8), errors), crossprod(errors) / nrow(errors))
  mean(d >= d[1] * (1 - 1e-9))
}

# `noise` holds ones. Jittered, it shows where tied axes of a resample make the answer arbitrary.
resampled <- function(x, analysis = "corresp", replicates = 1000, method = "signs", fixed = "total",
                      seed = 1, sample_kind = "Rejection", nf = 2, weights = rep(1, nrow(x)),
                      scaling = "indicator", passive = NULL, supplementary = NULL, noise = 1) {
  table <- analysis == "corresp"
  model <- if (table) table_model(x, fixed, noise) else {
    survey_model(x, weights * noise, scaling, passive, supplementary, method == "partial", noise)
  }
  kept <- seq_len(sum(model$fit(model$sample, nf)$d > 0))
  if (!length(kept)) stop("there are no axes")
  axes <- model$fit(model$sample, length(kept))
  axes$standard <- times_columns(axes$standard, extreme_signs(axes$standard))
  fitted <- model$points(model$sample, axes, model$sample)

  suppressWarnings(set.seed(seed, sample.kind = sample_kind))
  runs <- replicate(replicates, simplify = FALSE, {
    data <- model$draw()
    refit <- model$fit(data, length(kept) + 2)
    likeness <- abs(crossprod(refit$standard, axes$mass * axes$standard))
    matches <- apply(zero_na(likeness / sqrt(colSums(axes$mass * refit$standard^2))), 2, which.max)
    if (method == "partial") {
      points <- model$points(data, axes, model$sample)
    } else {
      points <- model$points(data, refit, data)
      overlap <- crossprod(zero_na(points$columns), axes$mass * fitted$columns)
      if (table) overlap <- overlap + crossprod(zero_na(points$rows), axes$row_mass * fitted$rows)
      points <- lapply(points, `%*%`, alignment(overlap, method, refit$standard, axes$d))
    }
    c(points, list(d = refit$d[kept], stays = matches == kept))
  })

  stack <- function(name) do.call(rbind, lapply(runs, `[[`, name))
  limits <- 2 * axes$d - t(apply(stack("d"), 2, quantile, c(0.975, 0.025), type = 6, names = FALSE))
  out <- list(
    eigenvalues = head(stack("d"), 30)^2, stability = colMeans(stack("stays")),
    intervals = pmin(pmax(limits, 0), 1)^2
  )
  for (name in names(fitted)) {
    each <- seq_len(nrow(fitted[[name]]))
    all <- unname(stack(name))
    clouds <- lapply(each, function(i) all[seq(i, nrow(all), length(each)), , drop = FALSE])
    points <- unname(fitted[[name]])
    over <- function(f) do.call(rbind, lapply(each, f))
    found <- list(
      last = unname(runs[[replicates]][[name]]),
      errors = over(function(i) sqrt(colMeans(sweep(clouds[[i]], 2, points[i, ])^2, na.rm = TRUE)))
    )
    if (length(kept) > 1) {
      found$calibrated <- over(function(i) ellipse(clouds[[i]][, 1:2], points[i, 1:2], FALSE))
      found$normal <- over(function(i) ellipse(clouds[[i]][, 1:2], points[i, 1:2], TRUE))
    }
    if (length(kept) > 1 && name == "columns") {
      out$pairs <- c(combn(each, 2, function(p) {
        pair_p_value((clouds[[p[1]]] - clouds[[p[2]]])[, 1:2], (points[p[1], ] - points[p[2], ])[1:2])
      }))
    }
    if (table || name != "rows") out$absent[[name]] <- c(over(function(i) sum(is.na(clouds[[i]][, 1]))))
    out[[name]] <- found
  }
  absent <- unlist(out$absent[c("columns", "rows", "supplementary")], use.names = FALSE)
  out$absent <- absent[absent > 0]
  out
}
