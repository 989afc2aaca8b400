# polycor's general optimisers stop early by default. Standard errors and joint estimates are
# therefore taken from a search with tight settings, started at its default estimate.
tight <- function(rho, size = 1) {
  list(reltol = 1e-14, maxit = 1000, ndeps = rep(max(3e-4 * (1 - rho^2), 1e-6), size))
}

# polycor adds 1e-6 to each count inside the logarithm of its chi-square.
exact_chisq <- function(chisq, tab) max(chisq - 2 * sum((tab * log1p(1e-6 / tab))[tab > 0]), 0)

upper_tail <- function(chisq, df) if (df > 0) pchisq(chisq, df, lower.tail = FALSE) else NA_real_

in_order <- function(x, levels = NULL) if (is.character(x)) factor(x, levels) else factor(x)

crossed <- function(x, y, weights = NULL, levels = NULL) {
  if (is.null(weights)) weights <- rep(1, length(x))
  tapply(weights, list(in_order(x, levels), in_order(y, levels)), sum, default = 0)
}

used_part <- function(tab) unname(tab[rowSums(tab) > 0, colSums(tab) > 0, drop = FALSE])

fit_table <- function(tab, ML = FALSE, maxcor = 0.9999, correct = 0) {
  tab <- used_part(tab)
  if (min(dim(tab)) < 2) stop("the table has fewer than 2 rows or columns")
  n <- sum(tab)
  tab[tab == 0] <- correct
  fit <- polycor::polychor(tab, maxcor = maxcor, thresholds = TRUE)
  size <- if (ML) sum(dim(tab)) - 1 else 1
  full <- tryCatch(
    polycor::polychor(
      tab, ML = ML, std.err = TRUE, maxcor = maxcor, start = fit$rho, control = tight(fit$rho, size)
    ),
    error = function(e) list(rho = fit$rho, var = matrix(NA_real_, size, size), chisq = NA_real_)
  )
  if (ML && !is.null(full$row.cuts)) fit <- full
  df <- length(tab) - sum(dim(tab))
  chisq <- exact_chisq(full$chisq, tab)
  list(
    rho = unname(fit$rho), refined = unname(full$rho),
    row_cuts = unname(fit$row.cuts), col_cuts = unname(fit$col.cuts),
    var = unname(as.matrix(full$var)), std_error = sqrt(full$var[1]), n = n,
    loglik = sum((tab * log(tab / sum(tab)))[tab > 0]) - chisq / 2,
    chisq = chisq, df = df, p_value = upper_tail(chisq, df), observed = tab,
    shares = polycor:::binBvn(full$rho, fit$row.cuts, fit$col.cuts)
  )
}

polychoric <- function(x, y = NULL, weights = NULL, levels = NULL, max_cat = NULL, ...) {
  fit_table(if (is.null(y)) as.matrix(x) else crossed(x, y, weights, levels), ...)
}

tetrachoric <- function(x, y = NULL, correct = 0.5, weights = NULL, levels = NULL) {
  tab <- used_part(if (is.null(y)) as.matrix(x) else crossed(x, y, weights, levels))
  if (any(dim(tab) != 2)) stop("the table is not 2 x 2")
  fit <- psych::tetrachoric(tab, correct = correct)
  list(rho = fit$rho, row_cuts = fit$tau[[1]], col_cuts = fit$tau[[2]])
}

normal_cells <- function(row_cuts, col_cuts, rho) polycor:::binBvn(rho, row_cuts, col_cuts)

polyserial <- function(x, y, ML = FALSE, std_err = FALSE, maxcor = 0.9999, bins = 4,
                       weights = NULL, levels = NULL, max_cat = NULL) {
  rows <- if (is.null(weights)) seq_along(x) else rep(seq_along(x), weights)
  rows <- rows[complete.cases(x[rows], y[rows])]
  x <- x[rows]
  y <- in_order(y[rows], levels)
  if (length(unique(x)) < 2 || nlevels(y) < 2) stop("a variable is constant")
  fit <- polycor::polyserial(x, y, maxcor = maxcor, thresholds = TRUE)
  size <- if (ML) nlevels(y) else 1
  fit$var <- matrix(NA_real_, size, size)
  if (ML || std_err) {
    fit <- tryCatch(
      polycor::polyserial(
        x, y, ML = ML, std.err = TRUE, maxcor = maxcor, bins = bins, control = tight(fit$rho, size)
      ),
      error = function(e) fit
    )
  }
  df <- if (is.na(fit$df)) nlevels(y) * (bins - 1) - 1 else fit$df
  list(
    rho = unname(fit$rho), cuts = unname(fit$cuts), var = unname(as.matrix(fit$var)),
    std_error = sqrt(fit$var[1]), n = fit$n, chisq = fit$chisq, df = df,
    p_value = upper_tail(fit$chisq, df)
  )
}

biserial <- function(x, y, levels = NULL) {
  y <- in_order(y, levels)
  both <- complete.cases(x, y)
  if (length(unique(y[both])) != 2 || sd(x[both]) == 0) stop("y is not binary, or x is constant")
  list(rho = psych::biserial(x, as.integer(y))[[1]], n = sum(both))
}

pair_matrix <- function(data, use = "pairwise.complete.obs", weights = NULL, levels = NULL,
                        pd = FALSE, margins = "pair", max_cat = NULL, refined = FALSE, ...) {
  if (margins != "pair") stop("polycor takes thresholds from each pair")
  data <- as.data.frame(data)
  if (is.null(weights)) weights <- rep(1, nrow(data))
  kept <- weights > 0 & (use != "complete.obs" | complete.cases(data))
  data <- lapply(data[kept, ], in_order, levels)
  weights <- weights[kept]
  if (any(sapply(data, nlevels) < 2)) stop("a variable is constant")
  blank <- matrix(NA_real_, length(data), length(data), dimnames = list(names(data), names(data)))
  out <- list(correlations = blank, std_errors = blank, tests = blank, n = blank)
  for (i in seq_along(data)) for (j in seq_len(i)) {
    tab <- crossed(data[[j]], data[[i]], weights)
    found <- c(if (i == j) 1 else NA, NA, NA, sum(tab))
    if (i != j && min(dim(used_part(tab))) > 1) {
      fit <- fit_table(tab, ...)
      found[1:3] <- c(if (refined) fit$refined else fit$rho, fit$std_error, fit$p_value)
    }
    for (k in 1:4) out[[k]][i, j] <- out[[k]][j, i] <- found[k]
  }
  out$thresholds <- unname(unlist(lapply(data, function(x) {
    qnorm(head(cumsum(tapply(weights, x, sum)), -1) / sum(weights[!is.na(x)]))
  })))
  if (pd) out$correlations <- nearest(out$correlations)
  out
}

nearest <- function(r) {
  if (min(eigen(r)$values) > 0) r else Matrix::nearPD(r, corr = TRUE, base.matrix = TRUE)$mat
}

derived <- function(data, correct) {
  r <- pair_matrix(data, correct = correct, refined = TRUE)$correlations
  definite <- min(eigen(r)$values) > 0
  list(
    positive_definite = definite, nearest = nearest(r),
    partial = if (definite) psych::partial.r(r)[, ],
    alpha = psych::alpha(r, check.keys = FALSE, warnings = FALSE)$total$raw_alpha
  )
}

lavaan_matrix <- function(data) {
  if (any(sapply(data, function(x) length(unique(na.omit(x)))) < 2)) stop("a variable is constant")
  fit <- lavaan::lavCor(
    data, ordered = names(data), missing = "pairwise", zero.add = c(0, 0), output = "sampstat"
  )
  list(correlations = fit$cov[names(data), names(data)], thresholds = as.numeric(fit$th))
}

psych_matrix <- function(data) {
  fit <- psych::tetrachoric(data, smooth = FALSE, delete = FALSE)
  if (!all(is.finite(fit$tau))) stop("a variable is constant")
  list(correlations = fit$rho, thresholds = unname(fit$tau))
}

hetcor <- function(data, ordinal = NULL, ML = FALSE, std_err = TRUE, use = "complete.obs",
                   bins = 4, pd = FALSE, levels = NULL, max_cat = NULL) {
  data <- as.data.frame(data)
  if (use == "complete.obs") data <- na.omit(data)
  coded <- names(data) %in% ordinal | !sapply(data, is.numeric)
  data[coded] <- lapply(data[coded], in_order, levels)
  if (any(sapply(data, function(x) length(unique(na.omit(x)))) < 2)) stop("a variable is constant")
  fit <- polycor::hetcor(data, ML = ML, std.err = std_err, use = use, bins = bins, pd = pd)
  off_diagonal <- function(m) if (!is.null(m)) `diag<-`(unname(m), NA)
  list(
    correlations = fit$correlations, type = fit$type, n = crossprod(!is.na(data)),
    std_errors = off_diagonal(fit$std.errors), tests = off_diagonal(fit$tests)
  )
}

simulation <- function(rho = c(0.2, 0.5, 0.8), categories = c(2, 3, 5, 7), n = 1:5 * 100, skew = 0,
                       skew_y = skew, replications = 100, seed) {
  cuts <- function(count, skew) {
    steps <- seq(-3, 3, length.out = count + 1)[2:count]
    skewness <- function(shift) {
      shares <- diff(c(0, pnorm(steps + shift), 1))
      centred <- 1:count - sum(shares * 1:count)
      sum(shares * centred^3) / sum(shares * centred^2)^1.5
    }
    steps + if (skew == 0) 0 else uniroot(function(s) skewness(s) - skew, sign(skew) * c(1e-3, 6), tol = 1e-14)$root
  }
  grid <- expand.grid(n = n, pair = seq_along(skew), categories = categories, rho = rho)
  set.seed(seed)
  seeds <- sample.int(2^31 - 1, nrow(grid))
  cells <- lapply(seq_len(nrow(grid)), function(at) with(grid[at, ], {
    rows <- cuts(categories, skew[pair])
    columns <- cuts(categories, skew_y[pair])
    set.seed(seeds[at])
    found <- replicate(replications, {
      x <- rnorm(n)
      y <- findInterval(rho * x + sqrt(1 - rho^2) * rnorm(n), columns)
      x <- findInterval(x, rows)
      c(cor(x, y), polycor::polychor(x, y))
    })
    found <- found[, !is.na(found[2, ]), drop = FALSE]
    joint <- polycor:::binBvn(rho, rows, columns)
    limit <- cov.wt(cbind(c(row(joint)), c(col(joint))), pmax(c(joint), 0), cor = TRUE)$cor[1, 2]
    data.frame(
      rho, categories, skew_x = skew[pair], skew_y = skew_y[pair], n,
      mean = rowMeans(found), bias = rowMeans(found) - rho,
      mc_error = apply(found, 1, sd) / sqrt(ncol(found)), rmse = sqrt(rowMeans((found - rho)^2)),
      limit = c(limit, rho), undefined = replications - ncol(found)
    )
  }))
  list(results = do.call(rbind, cells))
}

as_ordinal <- function(responses) as_exametrika(responses, "ordinal")

network <- function(responses, ...) {
  data <- as_ordinal(responses)
  fit <- exametrika::Glasso(data, ...)
  partial <- -fit$theta / sqrt(abs(outer(diag(fit$theta), diag(fit$theta))))
  diag(partial) <- 1
  c(
    lapply(unclass(fit)[c("theta", "W", "lambda_opt", "gamma", "ebic_opt", "n_edge")], unname),
    list(
      path = as.list(fit$path), partial_correlations = partial,
      correlations = unclass(exametrika::PolychoricCorrelationMatrix(data))
    )
  )
}

xi <- function(x, y, B = 1, seed, levels = NULL) {
  both <- complete.cases(x, y)
  x <- as.integer(in_order(x[both], levels))
  y <- as.integer(in_order(y[both], levels))
  if (length(unique(y)) < 2) stop("y is constant")
  c(exametrika::xi_stable(x, y, B = B, seed = seed), n = sum(both))
}

xi_matrix <- function(responses, B = 1000, seed) {
  list(correlations = exametrika::chatterjee_matrix(as_ordinal(responses), B = B, seed = seed), B = B)
}
