# Factors whose levels read "variable:level", without unused ones. No answer is a level.
labelled <- function(data, prefix = "") {
  for (name in names(data)) {
    answers <- addNA(factor(data[[name]]), ifany = TRUE)
    labels <- paste0(prefix, name, ":", levels(answers))
    data[[name]] <- factor(labels[as.integer(answers)], labels)
  }
  setNames(data, paste0(prefix, names(data)))
}

all_levels <- function(data) unlist(lapply(data, levels), use.names = FALSE)

mass_mca <- function(data, nf = 2) {
  data <- labelled(data)
  labels <- all_levels(data)
  fit <- MASS::mca(data, nf = min(nrow(data), length(labels)) - 1, abbrev = TRUE)
  axes <- real_axes(fit$d, nf, 1e-6)
  list(
    singular_values = fit$d[axes],
    rs = by_axis(fit$rs, rownames(data), axes),
    cs = by_axis(fit$cs, labels, axes),
    fs = by_axis(fit$fs, rownames(data), axes),
    predicted_rows = by_axis(predict(fit, data), rownames(data), axes),
    predicted_categories = by_axis(predict(fit, data, type = "factor"), labels, axes)
  )
}

factominer_mca <- function(data, nf = 2, missing = "error", weights = NULL, passive = NULL,
                           supplementary = NULL, supplementary_numeric = NULL,
                           supplementary_rows = NULL) {
  active <- setdiff(names(data), c(weights, supplementary, supplementary_numeric))
  if (missing == "error" && anyNA(data)) stop("missing answers")
  if (.row_names_info(data) < 0) rownames(data) <- as.character(seq_len(nrow(data)) - 1)
  complete <- missing != "drop" | complete.cases(data[active])
  data <- data[complete, ]
  data <- data[order(rownames(data) %in% supplementary_rows), ]
  extra <- rownames(data) %in% supplementary_rows
  w <- if (is.null(weights)) rep(1, sum(!extra)) else data[[weights]][!extra]
  factors <- labelled(data[c(active, supplementary)])
  known <- droplevels(factors[!extra, ])
  if (length(all_levels(known[active])) < length(all_levels(factors[active]))) stop("unseen level")
  labels <- all_levels(known[active])
  if (missing == "passive") passive <- c(passive, sprintf("%s:NA", Filter(function(name) anyNA(data[[name]]), active)))
  shaping <- setdiff(labels, passive)

  # Every variable is also entered as a supplementary copy, which passive categories need:
  # FactoMineR gives them a weight of 1e-15, and so only half their digits.
  copies <- known[c(seq_len(nrow(known)), rep(1, sum(extra))), ]
  copies[] <- lapply(copies, function(x) factor(x, labels = paste("copy", levels(x))))
  numbers <- data[supplementary_numeric]
  numbers[] <- lapply(numbers, function(x) replace(x, is.na(x), weighted.mean(x[!extra], w, na.rm = TRUE)))
  x <- cbind(factors[active], setNames(copies, paste("copy", names(copies))), numbers)
  fit <- FactoMineR::MCA(
    x, ncp = Inf, graph = FALSE, row.w = w / mean(w), ind.sup = if (any(extra)) which(extra),
    excl = if (length(shaping) < length(labels)) which(labels %in% passive),
    quali.sup = length(active) + seq_along(copies),
    quanti.sup = if (length(numbers)) length(active) + length(copies) + seq_along(numbers)
  )

  values <- fit$eig[, 1]
  axes <- real_axes(sqrt(values), nf, 1e-6)
  spread <- unname(sqrt(values[axes]))
  every <- all_levels(known)
  share <- colSums(FactoMineR::tab.disjonctif(known) * w) / sum(w)
  names(share) <- every
  away <- sqrt(colSums((1 - FactoMineR::tab.disjonctif(known)) * w) / sum(w) / share)
  names(away) <- every
  respondents <- function(part, labels, mass = NULL) {
    chosen <- FactoMineR::tab.disjonctif(factors[active])[match(labels, rownames(data)), , drop = FALSE]
    centre <- share[shaping] / length(active)
    gaps <- t(chosen[, match(shaping, all_levels(factors[active])), drop = FALSE]) / length(active) - centre
    points <- cloud(by_axis(part$coord, labels, axes), spread, sqrt(colSums(gaps^2 / centre)), mass)
    modifyList(points, list(cos2 = by_axis(part$cos2, labels, axes) + 0 * points$cos2))
  }
  rows <- respondents(fit$ind, rownames(known), w / sum(w))
  rows$contributions <- by_axis(fit$ind$contrib / 100, rownames(known), axes)
  columns <- cloud(by_axis(fit$var$coord, shaping, axes), spread, away[shaping], share[shaping] / length(active))
  columns$contributions <- by_axis(fit$var$contrib / 100, shaping, axes)
  columns$cos2 <- by_axis(fit$var$cos2, shaping, axes) + 0 * columns$cos2
  other <- setdiff(every, shaping)
  if (length(other)) {
    part <- function(values) by_axis(values, every, axes)[other, , drop = FALSE]
    placed <- cloud(part(fit$quali.sup$coord), spread, away[other])
    placed$cos2 <- part(fit$quali.sup$cos2) + 0 * placed$cos2
  }
  c(inertias(spread, sum(columns$inertia)), list(
    n = nrow(known), dropped = sum(!complete), rows = rows, columns = columns,
    supplementary_rows = if (any(extra)) respondents(fit$ind.sup, rownames(data)[extra]),
    supplementary_columns = if (length(other)) placed,
    share = share, count = share * nrow(known), rare = share < 0.05 & every %in% shaping,
    v_tests = by_axis(fit$quali.sup$v.test, every, axes) * ifelse(away > 0, 1, NA),
    eta2 = by_axis(fit$quali.sup$eta2, names(known), axes),
    correlations = if (length(numbers)) by_axis(fit$quanti.sup$coord, names(numbers), axes)
  ))
}

# dimdesc stops where a category's squared correlation with the axis rounds to above 1.
dimdesc_past_rounding <- function(fit) {
  mended <- list2env(list(sqrt = function(x) base::sqrt(abs(x))), parent = asNamespace("FactoMineR"))
  mended$condes <- `environment<-`(FactoMineR::condes, mended)
  `environment<-`(FactoMineR::dimdesc, mended)(fit, axes = 1, proba = 1)[[1]]
}

factominer_dimdesc <- function(data, weights, supplementary, supplementary_numeric) {
  active <- setdiff(names(data), c(weights, supplementary, supplementary_numeric))
  factors <- labelled(data[c(active, supplementary)])
  fit <- FactoMineR::MCA(
    cbind(factors, data[supplementary_numeric]), ncp = 2, graph = FALSE,
    row.w = data[[weights]] / mean(data[[weights]]),
    quali.sup = match(supplementary, names(factors)), quanti.sup = length(factors) + 1
  )
  unweighted <- dimdesc_past_rounding(fit)
  # dimdesc looks for the weights under a name that MCA does not give them.
  fit$call$row.w.init <- fit$call$row.w
  found <- dimdesc_past_rounding(fit)
  levels <- unlist(lapply(names(factors), function(name) paste0(name, "=", levels(factors[[name]]))))
  column <- function(table, rows, at, labels = rows) matrix(table[rows, at], dimnames = list(labels, NULL))
  list(
    eta2 = column(found$quali, names(factors), 1),
    gap = fit$eig[1, 1] - c(fit$eig[, 1], 0)[[2]],
    R2 = column(unweighted$quali, names(factors), 1),
    variable_p = column(found$quali, names(factors), 2),
    estimate = column(found$category, levels, 1, all_levels(factors)),
    category_p = column(found$category, levels, 2, all_levels(factors)),
    correlation = column(found$quanti, supplementary_numeric, 1),
    numeric_p = column(found$quanti, supplementary_numeric, 2)
  )
}

# mjca fails on a single axis, where functions for matrices get a vector, and on a cos2 of 0 / 0.
mended_mjca <- function(...) {
  mended <- ca:::mjca.default
  environment(mended) <- list2env(parent = environment(mended), list(
    diag = function(x) if (is.matrix(x)) base::diag(x) else base::diag(x, length(x)),
    apply = function(x, ...) base::apply(as.matrix(x), ...),
    rbind = function(x, y) base::rbind(as.matrix(x), as.matrix(y)),
    ncol = NCOL,
    max = function(x) base::max(x, -Inf, na.rm = TRUE)
  ))
  mended(...)
}

ca_mjca <- function(data, nf = 2, method, passive = NULL, supplementary = NULL, maxit = 50) {
  factors <- labelled(data[c(setdiff(names(data), supplementary), supplementary)])
  count <- length(factors) - length(supplementary)
  labels <- all_levels(factors[seq_len(count)])
  shaping <- setdiff(labels, passive)
  run <- function(lambda, mjca = mended_mjca, subset = length(passive) > 0, extra = TRUE) {
    mjca(if (extra) factors else factors[seq_len(count)], nd = nf, lambda = lambda, maxit = maxit,
         subsetcat = if (subset) match(shaping, labels) else NA,
         supcol = if (extra && length(supplementary)) count + seq_along(supplementary) else NA)
  }
  lambda <- c(burt = "Burt", adjusted = "adjusted", joint = "JCA")[[method]]
  # Of a subset of the indicator matrix, mjca has the right coordinates but the whole's sv.
  indicator <- run("indicator", extra = FALSE)
  inertia <- colSums(indicator$colmass * indicator$colpcoord^2)
  above <- sum(inertia > 1 / count + 1e-12, na.rm = TRUE)
  # An axis whose inertia is exactly the average is not fitted; in mjca, rounding decides.
  if (method == "joint") nf <- max(1, min(nf, above))
  fit <- run(lambda)
  axes <- if (method == "joint") seq_len(min(nf, above)) else real_axes(fit$sv, nf, 1e-12)
  spread <- fit$sv[axes]
  inside <- seq_along(shaping)
  placed <- by_axis(fit$colpcoord, c(shaping, all_levels(factors[supplementary])), axes)
  # In a subset, mjca leaves the respondents off centre.
  respondents <- by_axis(fit$rowpcoord, rownames(data), axes)
  adjusted <- run("adjusted", extra = FALSE)
  corrected <- (inertia[seq_len(above)] - 1 / count)^2
  # A category that is independent of the other variables has no inertia to share out.
  burt <- run("indicator", subset = FALSE)$Burt
  owner <- rep(names(factors), sapply(factors, nlevels))
  departs <- burt * nrow(data) != outer(diag(burt), diag(burt))
  if (method != "burt") departs <- departs & outer(owner, owner, "!=")
  kept <- match(shaping, labels)
  defined <- ifelse(unname(rowSums(departs[kept, kept])) > 0, 1, NA)
  result <- list(
    runs = !inherits(try(run(lambda, ca::mjca), silent = TRUE), "try-error"),
    singular_values = spread, eigenvalues = spread^2,
    mass = setNames(fit$colmass[inside], shaping),
    principal = placed[inside, , drop = FALSE],
    standard = by_axis(fit$colcoord, rownames(placed), axes)[inside, , drop = FALSE],
    respondents = sweep(respondents, 2, colMeans(respondents)),
    supplementary = if (length(supplementary)) placed[-inside, , drop = FALSE],
    burt = unname(burt),
    benzecri_percent = 100 * corrected / sum(corrected),
    greenacre_percent = 100 * adjusted$inertia.e[real_axes(adjusted$sv, NULL, 1e-12)]
  )
  if (!length(axes)) return(result)
  result$total_inertia <- fit$inertia.t
  result$percent <- 100 * spread^2 / fit$inertia.t
  if (method == "joint") {
    return(c(result, list(joint = list(
      iterations = fit$JCA.iter[[1]], converged = fit$JCA.iter[[2]] <= 1e-4,
      explained = fit$inertia.et, quality = setNames(fit$colcor[inside] * defined, shaping),
      contributions = setNames(fit$colctr[inside], shaping)
    ))))
  }
  c(result, list(
    contributions = by_axis(fit$colctr, rownames(placed), axes)[inside, , drop = FALSE],
    cos2 = by_axis(fit$colcor, rownames(placed), axes)[inside, , drop = FALSE] * defined
  ))
}
