# Classical test theory. Each answer of exametrika's has the textbook's beside it, from base R.

beside_textbook <- function(stock, textbook) {
  stock <- tryCatch(stock, error = function(e) list(error = conditionMessage(e)))
  textbook <- suppressWarnings(textbook)
  if (isTRUE(all.equal(stock, textbook, tolerance = 1e-10, countEQ = FALSE))) stock else c(stock, list(repaired = textbook))
}

# Each answer's points, with NA for a missing one.
points_of <- function(data) {
  unname(replace(if (data$response.type == "ordinal") data$Q else data$U, data$Z == 0, NA))
}

# Rated answers as right and wrong. Items that nobody got right stay in.
scored <- function(data) {
  if (data$response.type == "rated") data$response.type <- "binary"
  data
}

stanine_shares <- cumsum(c(4, 7, 12, 17, 20, 17, 12, 7) / 100)

textbook_alpha <- function(v) {
  if (anyNA(v) || abs(sum(v)) < 1e-12 * sum(diag(v))) NA else ncol(v) / (ncol(v) - 1) * (1 - sum(diag(v)) / sum(v))
}

test_statistics <- function(responses, response_type = NULL, key = NULL, w = NULL) {
  data <- as_exametrika(responses, response_type, key, w)
  binary <- data$response.type == "binary"
  points <- points_of(data)
  w <- if (binary) data$w else rep(1, ncol(points))
  covariances <- cov(points, use = "pairwise") * outer(w, w)
  x <- c(replace(points, is.na(points), 0) %*% w)
  z <- (x - mean(x)) / sqrt(mean((x - mean(x))^2))
  q <- quantile(x, names = FALSE)
  textbook <- list(
    statistics = c(
      test_length = ncol(points), sample_size = length(x), mean = mean(x), se_of_mean = sd(x) / sqrt(length(x)),
      variance = var(x), sd = sd(x), skewness = mean(z^3), kurtosis = mean(z^4) - 3, min = q[1], q1 = q[2],
      median = q[3], q3 = q[4], max = q[5], range = q[5] - q[1], iqr = IQR(x)
    ),
    stanines = quantile(x, stanine_shares, names = FALSE),
    scores = x,
    alpha = textbook_alpha(covariances)
  )
  beside_textbook({
    found <- unclass(exametrika::TestStatistics(data))
    stock <- textbook
    places <- match(tolower(names(found)), gsub("_", "", names(stock$statistics)))
    stock$statistics[na.omit(places)] <- unlist(found[!is.na(places)])
    if (binary) stock[c("stanines", "scores")] <- list(unname(found$Stanine), c(exametrika::nrs(data)))
    stock$alpha <- if (binary) exametrika::AlphaCoefficient(covariances) else found$Alpha
    stock
  }, textbook)
}

textbook_items <- function(data) {
  points <- points_of(data)
  ordinal <- data$response.type == "ordinal"
  w <- if (data$response.type == "binary") data$w else rep(1, ncol(points))
  total <- c(replace(points, is.na(points), 0) %*% w)
  standard <- c(scale(total / rowSums(data$Z)))
  rows <- lapply(seq_len(ncol(points)), function(j) {
    given <- !is.na(points[, j])
    x <- points[given, j]
    n <- length(x)
    p <- unname(c(prop.table(table(x))))
    cuts <- qnorm(head(cumsum(p), -1))
    codes <- as.integer(factor(x))
    c(
      n_responses = n,
      if (ordinal) c(mean = mean(x), setNames(cuts[seq_len(max(data$categories) - 1)], paste0("threshold", seq_len(max(data$categories) - 1))))
      else c(crr = mean(x), odds = mean(x) / (1 - mean(x)), threshold = qnorm(1 - mean(x))),
      sd = sd(x) * sqrt(1 - 1 / n),
      entropy = -sum(p * log(p, max(length(p), 2))),
      item_total = if (ordinal) max(-1, min(1, cor(codes, total[given]) * sd(codes) * sqrt(1 - 1 / n) / sum(dnorm(cuts))))
      else cov(x, standard[given]) / sd(x) * (n - 1) / n,
      score_correlation = cor(x, total[given]),
      rest_correlation = cor(x, total[given] - w[j] * x)
    )
  })
  `rownames<-`(do.call(rbind, rows), data$ItemLabel)
}

item_statistics <- function(responses, response_type = NULL, key = NULL, w = NULL) {
  data <- as_exametrika(responses, response_type, key, w)
  textbook <- textbook_items(data)
  beside_textbook({
    items <- textbook
    found <- exametrika::ItemStatistics(if (data$response.type == "rated") scored(replace(data, "w", list(data$w^0))) else data)
    items[, c("n_responses", "entropy", "item_total")] <- cbind(found$NR, found$Entropy, found$ITCrr)
    items[, startsWith(colnames(items), "threshold")] <- found$Threshold
    if (data$response.type != "ordinal") items[, c("crr", "odds")] <- cbind(found$CRR, found$ODDs)
    if (data$response.type != "binary") {
      report <- exametrika::ItemReport(data)
      items[, 2] <- report$ItemMean
      items[, c("sd", "score_correlation", "rest_correlation")] <- cbind(report$ItemSD, report$ItemCORR, report$ItemCORR_R)
    }
    list(items = items)
  }, list(items = textbook))
}

item_biserial <- function(responses, response_type = NULL) {
  data <- as_exametrika(responses, response_type)
  points <- points_of(data)
  standard <- c(scale(rowMeans(points, na.rm = TRUE)))
  textbook <- apply(points, 2, function(x) {
    z <- standard[!is.na(x)]
    x <- na.omit(x)
    loglik <- function(rho) sum(pnorm((2 * x - 1) * (rho * z + qnorm(mean(x))) / sqrt(1 - rho^2), log.p = TRUE))
    if (anyNA(z)) NA else peak(loglik, 1 - 1e-8)
  })
  beside_textbook(list(biserial = exametrika::ITBiserial(data)), list(biserial = textbook))
}

student_analysis <- function(responses, response_type = NULL, key = NULL, w = NULL) {
  data <- as_exametrika(responses, response_type, key, w)
  if (data$response.type == "rated") data$w[] <- 1
  data <- scored(data)
  answers <- unname(rowSums(data$Z))
  nrs <- c((data$U * data$Z) %*% data$w)
  rate <- signif(nrs / answers, 13)
  if (var(rate, na.rm = TRUE) == 0) stop("all students have one passage rate")
  percentile <- ceiling(100 * rank(rate, "keep", "max") / sum(answers > 0))
  stanine <- 1 + findInterval(percentile, unique(quantile(percentile, stanine_shares, na.rm = TRUE)))
  as_answer <- function(x) list(n_responses = unname(x[, 1]), scores = unname(x[, 2:4]), places = unname(x[, 5:6]))
  beside_textbook(
    as_answer(data.matrix(exametrika::StudentAnalysis(data)[-1])),
    as_answer(cbind(answers, nrs, rate, scale(rate), percentile, stanine))
  )
}

# The maximum of `f` within `limit` of 0, which is the limit itself if `f` is level up to it.
peak <- function(f, limit) {
  grid <- limit * sin(seq(-pi / 2, pi / 2, length.out = 21))
  heights <- sapply(grid, f)
  best <- optimize(f, grid[pmin(pmax(which.max(heights) + c(-1, 1), 1), 21)], maximum = TRUE, tol = 1e-9)
  c(grid[c(1, 21)][heights[c(1, 21)] >= best$objective - 1e-11], best$maximum)[1]
}

latent_correlations <- function(data) {
  binary <- data$response.type == "binary"
  unclass(if (binary) exametrika::TetrachoricCorrelationMatrix(data) else exametrika::PolychoricCorrelationMatrix(data))
}

# The strong correlations found again, on a likelihood that is exact to rounding.
refined <- function(correlations, data) {
  binary <- data$response.type == "binary"
  answers <- lapply(asplit(points_of(data), 2), function(x) if (binary) factor(c(x), 0:1) else factor(c(x)))
  cuts <- function(counts) c(-9, pmin(pmax(qnorm(cumsum(counts) / sum(counts)), -9), 9))
  for (pair in asplit(which(abs(correlations) > 0.8 & upper.tri(correlations), TRUE), 1)) {
    counts <- table(answers[[pair[1]]], answers[[pair[2]]])
    margins <- if (binary) lapply(answers[pair], table) else list(rowSums(counts), colSums(counts))
    if (binary) counts[counts == 0] <- 0.5
    corners <- expand.grid(lapply(margins, cuts))
    loglik <- function(rho) {
      below <- matrix(pbivnorm::pbivnorm(corners[[1]], corners[[2]], rho), nrow(counts) + 1)
      sum(counts * log(pmax(t(diff(t(diff(below)))), 1e-300)))
    }
    correlations[rbind(pair, rev(pair))] <- peak(loglik, if (binary) 0.999999 else 0.99)
  }
  correlations
}

inter_item_analysis <- function(responses, response_type = NULL, key = NULL) {
  data <- scored(as_exametrika(responses, response_type, key))
  if (ncol(data$Z) < 2) stop("one item")
  binary <- data$response.type == "binary"
  answers <- lapply(asplit(points_of(data), 2), function(x) if (binary) factor(c(x), 0:1) else factor(c(x)))
  joined <- function(cell) {
    each <- seq_along(answers)
    unname(do.call(rbind, lapply(each, function(j) do.call(cbind, lapply(each, function(k) unclass(cell(j, k)))))))
  }
  by_pair <- function(f) joined(function(j, k) {
    value <- f(unclass(prop.table(table(answers[[j]], answers[[k]]))))
    if (binary && is.matrix(value)) value[2, 2] else value
  })
  lift <- function(p) p / outer(rowSums(p), colSums(p))
  shared <- list(
    joint_size = unclass(exametrika::JointSampleSize(data)),
    phi = if (binary) replace(unclass(exametrika::PhiCoefficient(data)), crossprod(data$Z) < 2, NA)
  )
  correlations <- latent_correlations(data)
  textbook <- list(
    joint_rate = by_pair(identity),
    conditional_rate = by_pair(function(p) p / rowSums(p)),
    lift = by_pair(lift),
    mutual_information = by_pair(function(p) sum(p * log2(replace(lift(p), p == 0, 1)))),
    correlations = refined(correlations, data)
  )
  beside_textbook({
    found <- lapply(unclass(exametrika::InterItemAnalysis(data)), function(x) unname(unclass(x)))
    c(shared, list(
      joint_rate = if (binary) found$JCRR else joined(function(j, k) found$JSR[[j]][[k]]),
      conditional_rate = if (binary) found$CCRR else joined(function(j, k) found$CSR[[j]][[k]]),
      lift = if (binary) found$IL else textbook$lift,
      mutual_information = found$MI,
      correlations = correlations
    ))
  }, c(shared, textbook))
}

dimensionality <- function(responses, response_type = NULL, key = NULL) {
  data <- scored(as_exametrika(responses, response_type, key))
  found <- exametrika::Dimensionality(data)
  values <- eigen(refined(latent_correlations(data), data))$values
  percent <- 100 * values / length(values)
  beside_textbook(
    list(components = cbind(eigenvalue = found$Eigenvalue, percent = found$PerOfVar, cumulative = found$CumOfPer)),
    list(components = cbind(eigenvalue = values, percent = percent, cumulative = cumsum(percent)))
  )
}

# Omega from the best of several tight searches; NA if a standardised loading passes 2, or if an
# infinite one fits as well.
textbook_omega <- function(v) {
  if (ncol(v) < 3) return(NA)
  residuals <- function(l) `diag<-`(tcrossprod(l) - v, 0)
  axes <- eigen(`diag<-`(v, 0), symmetric = TRUE)
  starts <- cbind(axes$vectors[, 1] * sqrt(axes$values[1]), if (5 * axes$values[2] > axes$values[1] || ncol(v) < 6) t(v / sqrt(diag(v))))
  fits <- lapply(asplit(starts, 2), function(start) nlminb(
    c(start), function(l) sum(residuals(l)^2), function(l) 4 * c(residuals(l) %*% l),
    function(l) 4 * (residuals(l) + `diag<-`(tcrossprod(l), sum(l^2) - l^2)),
    control = list(iter.max = 500, eval.max = 1000, rel.tol = 1e-15)
  ))
  l <- fits[[which.min(sapply(fits, `[[`, "objective"))]]$par
  bounded <- sum(residuals(l)^2) - sum(residuals(0 * l)^2) < -2 * max(rowSums(residuals(0 * l)^2)) * (1 + 1e-9)
  if (bounded && max(l^2 / diag(v)) < 4) sum(l)^2 / (sum(l)^2 + sum(diag(v) - l^2)) else NA
}

ctt <- function(responses, response_type = NULL, key = NULL) {
  data <- scored(as_exametrika(responses, response_type, key))
  points <- points_of(data)
  centred <- replace(scale(points), is.na(points), 0)
  matrices <- list(cov(points, use = "pairwise"), crossprod(centred) / (crossprod(data$Z) - 1), latent_correlations(data))
  if (anyNA(unlist(matrices))) stop("a pair of items has no correlation")
  without <- function(f) sapply(matrices, function(v) sapply(seq_len(ncol(v)), function(j) f(v[-j, -j, drop = FALSE])))
  answer <- function(alpha, omega) list(
    alpha = sapply(matrices, alpha), alpha_without = without(alpha),
    omega = sapply(matrices, omega), omega_without = without(omega)
  )
  set.seed(1)
  beside_textbook({
    stock <- answer(exametrika::AlphaCoefficient, function(v) tryCatch(exametrika::OmegaCoefficient(v), error = function(e) NA))
    whole <- tryCatch(exametrika::CTT(data), error = function(e) NULL)
    if (!is.null(whole)) {
      stock$alpha <- whole$Reliability$value[1:3]
      stock$omega <- whole$Reliability$value[4:6]
      stock$alpha_without <- unname(as.matrix(whole$ReliabilityExcludingItem[-1]))
    }
    c(stock, list(strongest = max(abs(`diag<-`(matrices[[3]], 0)))))
  }, {
    matrices[[3]] <- refined(matrices[[3]], data)
    answer(textbook_alpha, textbook_omega)
  })
}
