# Logistic and graded item response models.

irt_repair <- c(
  "slopeprior\\(paramset\\[, 1\\]," = "sapply(paramset[, 1], slopeprior,",
  "\\(eij - eij_mean\\)" = "sweep(eij, 2, eij_mean)",
  "/\\(JointSampleSize\\(tmp\\) - 1\\)" = "/ifelse(crossprod(tmp$Z) > 1, crossprod(tmp$Z) - 1, NA)",
  "paramset, quadrature, marginal_posttheta\\)$" = "paramset, quadrature, qjtrue + qjfalse)",
  "\\* marginal_posttheta\\)" = "* marginal_posttheta[j, ])",
  "(initial_values <- )(paramset\\[j, 1:model\\] \\+ rnorm\\(model, 0, 0.01.*)" =
    "\\1pmax(\\2, c(0.1, -5, 0.01, 0.01)[1:model])",
  "exametrika::ItemTotalCorr\\(tmp\\)" =
    "{ some <- tmp; some$U <- tmp$U[rowSums(tmp$Z) > 0, ]; some$Z <- tmp$Z[rowSums(tmp$Z) > 0, ]; r <- ItemTotalCorr(some); replace(r, is.na(r), 0) }"
)

fixed_irt <- repaired(guard_repair, missing_repair, irt_repair)

abilities <- c(-4, -1.5, 0, 0.5, 3)

irt <- function(responses, response_type = NULL, model = 2) {
  data <- as_exametrika(responses, response_type)
  beside_repaired(function(package, prepare) {
    set.seed(1)
    fit <- package$IRT(prepare(data), model = model)
    p <- cbind(as.matrix(fit$params), matrix(c(0, 1), fit$testlength, 2, TRUE)[, 3:4 > model])
    curve <- function(f) t(sapply(abilities, function(theta) f(p[, 1], p[, 2], p[, 3], p[, 4], theta)))
    list(
      params = fit$params,
      item_psd = fit$itemPSD,
      ability = unname(as.matrix(fit$ability[-1])),
      q3 = unclass(fit$Q3mat),
      loglik = fit$log_lik,
      item_fit = item_fit(fit$ItemFitIndices),
      fit_indices = fit_indices(fit$TestFitIndices),
      item_response = curve(package$LogisticModel),
      item_information = curve(package$ItemInformationFunc),
      test_information = package$TestInformationFunc(fit$params, abilities),
      test_response = package$TestResponseFunc(fit$params, abilities),
      lowest_item_total = min(package$ItemTotalCorr(data))
    )
  }, fixed_irt)
}

# A pair of items with no correlation, or a loading of 1, must not spoil the start.
grm_repair <- c(
  "diag\\(cor_mat\\) <- 1" = "{ cor_mat[is.na(cor_mat)] <- 0; diag(cor_mat) <- 1 }",
  "sqrt\\(1 - loadings\\^2\\)" = "sqrt(pmax(1 - loadings^2, 1e-10))"
)

fixed_grm <- repaired(grm_repair)

# `nudge` is 1 unless R's own stability is being measured: it then moves the start by 1e-13.
grm <- function(responses, response_type = NULL, nudge = 1) {
  data <- as_exametrika(responses, response_type)
  answer <- function(package, prepare) {
    estimate <- package$GRM
    if (nudge != 1) {
      environment(estimate) <- list2env(parent = environment(estimate), list(
        params_to_target = function(...) (function(x) x + (nudge - 1) * cos(seq_along(x)))(package$params_to_target(...))
      ))
    }
    fit <- estimate(data)
    items <- lapply(asplit(as.matrix(fit$params), 1), function(x) x[!is.na(x)])
    curve <- function(f) t(sapply(abilities, function(theta) unlist(lapply(items, function(x) f(theta, x[1], x[-1])))))
    list(
      params = fit$params,
      ability = cbind(fit$EAP, fit$PSD),
      mode = fit$MAP,
      loglik = fit$log_lik,
      cycles = unname(fit$iterations[2]),
      item_fit = item_fit(fit$ItemFitIndices),
      fit_indices = fit_indices(fit$TestFitIndices),
      item_response = unname(curve(package$grm_prob)),
      item_information = curve(package$grm_iif)
    )
  }
  tryCatch(answer(asNamespace("exametrika")), error = function(e) {
    list(error = conditionMessage(e), repaired = answer(fixed_grm))
  })
}
