# Latent classes, latent ranks and biclustering.

# Ties go to the first class, once, whatever the rounding; level steps do not fall.
tie_repair <- c(
  "which\\.max" = "(function(x) which(x >= max(x, na.rm = TRUE) - 2^-33)[1])",
  "which\\.min" = "(function(x) which(x <= min(x) + 2^-33)[1])",
  "max\\.col\\((\\w+), ties.method = .first.\\)" = "apply(\\1, 1, function(x) which(x >= max(x) - 2^-33)[1])",
  "sign\\(([\\w$]+) - .*\\) \\+ 1$" = "diag(ncol(\\1))[apply(\\1, 1, function(x) which(x >= max(x) - 2^-33)[1]), , drop = FALSE]",
  "lags < 0" = "lags < -max(2^-33, attr(IRP, 'slack'))",
  "IRPindex\\(norm_frp\\)" = "IRPindex(structure(norm_frp, slack = use_isotonic * 1e-6))",
  "\\] < 0, na.rm" = "] < -2^-33, na.rm",
  "ret == target" = "abs(ret - target) <= 1e-8"
)

# A field or class that no answer reaches gets equal chances, instead of 0 / 0.
empty_repair <- c(
  "^ *BCRM <- \\(Ufcq \\+ alpha - 1\\)/.*" =
    "{ BCRM <- pmax(Ufcq + alpha - 1, 0); BCRM[rowSums(BCRM, dims = 2) == 0] <- 1; BCRM <- BCRM / c(rowSums(BCRM, dims = 2)) }",
  "^ *profile <- \\(Ujcq \\+ alpha - 1\\)/.*" =
    "{ exists <- aperm(array(valid_cat, c(nitems, maxQ, ncls)), c(1, 3, 2)); profile <- exists * pmax(Ujcq + alpha - 1, 0); profile <- profile + exists * c(rowSums(profile, dims = 2) == 0); profile <- profile / c(rowSums(profile, dims = 2)) }",
  "^( *classRefMat <- pmax\\(pmin\\()classRefMat" = "\\1replace(classRefMat, !is.finite(classRefMat), 0.5)"
)

# `maxiter` cycles at most, and a fit that settles in the last of them has converged.
cycle_repair <- c(
  "if \\(emt == (maxemt|maxiter)\\) \\{" = "if (FLG && emt == \\1) { converge <- FALSE; break"
)

category_repair <- c(
  "^ *tmp\\$Q <- remap_category_codes\\(tmp\\$Q\\)" =
    "if (exists('nfld')) { scale <- setdiff(sort(unique(c(tmp$Q))), -1); tmp$Q[] <- match(tmp$Q, scale, -1); tmp$categories[] <- length(scale) } else tmp$Q <- remap_category_codes(tmp$Q)",
  "offset \\+ CA" = "offset + mapply(function(key, q) match(key, setdiff(sort(unique(q)), -1)), CA, asplit(tmp$Q, 2))",
  "^( *)(rownames\\(IRP\\) <- tmp\\$ItemLabel)" = "\\1{ IRP[is.na(IRP)] <- 0; \\2 }"
)

pooling_repair <- c("val\\[i\\] > val\\[i \\+ 1\\]" = "val[i + 1] - val[i] <= 2e-15 * val[i + 1] && wt[i] + wt[i + 1] > 0")

weight_repair <- c("U\\$w \\* p$" = "p")

blank_repair <- c("ret.TS <- TestStatistics\\(tmp\\)" = "delayedAssign('ret.TS', TestStatistics(tmp))")

rank_search_repair <- c("list\\(U = obj, ncls = (\\w+)" = "list(U = obj, ncls = \\1, nrank = \\1")

# A gain that is only rounding is no gain.
gain_repair <- c("(test_log_lik - old_test_log_lik <=) 0" = "\\1 1e-14 * min(abs(old_test_log_lik), 1e300)")

fixed <- repaired(
  guard_repair, missing_repair, tie_repair, empty_repair, cycle_repair, category_repair,
  pooling_repair, weight_repair, blank_repair, rank_search_repair, gain_repair
)

run_in <- function(package, name, data, ...) {
  eval(as.call(list(as.name(name), quote(data), ...)), list(data = data), package)
}

placement <- function(fit) {
  sizes <- unname(fit[["LCD"]] %||% fit[["LRD"]])
  n <- length(sizes)
  students <- unname(fit$Students)
  c(fit[c("log_lik", "n_cycle", "converge")], list(
    Students = list(
      Membership = students[, 1:n],
      Estimate = students[, n + 1],
      Odds = if (ncol(students) > n + 1) students[, n + 2:3]
    ),
    LCD = sizes,
    CMD = unname(fit[["CMD"]] %||% fit[["RMD"]]),
    TRP = unname(fit[["TRP"]]),
    TestFitIndices = fit_indices(fit[["TestFitIndices"]]),
    TestFitIndicesNominal = fit_indices(fit[["TestFitIndicesNominal"]] %||% fit[["TestFitIndices_nominal"]])
  ))
}

class_answer <- function(fit) {
  c(placement(fit), list(
    IRP = fit[["IRP"]],
    ICRP = if (!is.null(fit$ICRP)) unname(as.matrix(fit$ICRP[-(1:2)])),
    ItemFitIndices = item_fit(fit$ItemFitIndices),
    IRPIndex = fit$IRPIndex
  ))
}

bicluster_answer <- function(fit) {
  chances <- unname(fit$FRP)
  if (length(dim(chances)) == 3) chances <- matrix(aperm(chances, c(3, 1, 2)), ncol = fit$n_class)
  labelled <- c("FRPIndex", "quasiFRP", "BFRP", "WOACflg", "SOACflg")
  bare <- c("FieldMembership", "FieldEstimated", "LFD", "FieldFRP")
  if (identical(fit$estimation, "GTM")) bare <- c(bare, "SmoothedMembership")
  c(placement(fit), list(FRP = chances), fit[names(fit) %in% labelled], lapply(fit[names(fit) %in% bare], unname))
}

both_answers <- function(name, answer, responses, response_type = NULL, key = NULL, w = NULL, ...) {
  data <- as_exametrika(responses, response_type, key, w)
  beside_repaired(function(package, prepare) answer(run_in(package, name, prepare(data), ...)), fixed)
}

class_answers <- function(name, responses, conf = NULL, ...) {
  both_answers(name, class_answer, responses, conf = if (!is.null(conf)) as.matrix(conf), ...)
}

lca <- function(responses, ...) class_answers("LCA", responses, ...)

lra <- function(responses, ...) class_answers("LRA", responses, ...)

biclustering <- function(responses, ..., nfld = 2, ncls = 2, conf = NULL, conf_class = NULL, maxiter = 1000) {
  count <- function(given, default) if (is.null(given)) default else max(NCOL(given), given)
  both_answers(
    "Biclustering", bicluster_answer, responses, ..., maxiter = maxiter,
    nfld = count(conf, nfld), ncls = count(conf_class, ncls), conf = unname(conf), conf_class = unname(conf_class)
  )
}

grid_search <- function(responses, ..., maxiter = 1000) {
  answer <- function(search) {
    list(
      index_matrix = unname(as.matrix(search$index_matrix %||% search$index_vec)),
      optimal_ncls = unname(search$optimal_ncls),
      optimal_nfld = unname(search$optimal_nfld),
      optimal_result = search$optimal_result["log_lik"]
    )
  }
  both_answers("GridSearch", answer, responses, ..., maxiter = maxiter)
}
