# Biclustering by the infinite relational model.

# A missing answer is not a wrong one, and a block or student without answers has no 0 / 0.
irm_missing_repair <- c(
  "Nf\\[j\\] - Cif\\[target, j\\]" = "Fif[target, j]",
  "Nf\\[j\\] (- 1|\\+ 2)" = "Cif[target, j] + Fif[target, j] \\1",
  "^( *Pcf <- \\(Ccf \\+ gamp.*)" = "\\1; Pcf[is.nan(Pcf)] <- 0.5",
  "^ *as.integer\\(names\\(which.max\\(tab\\)\\)\\)" = "if (length(tab)) as.integer(names(tab)[tab == max(tab)][1]) else 1L",
  "^( *means <- apply\\(Q_masked.*)" = "\\1; means[is.nan(means)] <- 1"
)

irm_category_repair <- c(
  "^ *tmp\\$Q <- remap_category_codes\\(tmp\\$Q\\)" =
    "scale <- setdiff(sort(unique(c(tmp$Q))), -1); tmp$Q[] <- match(tmp$Q, scale, -1); tmp$categories[] <- length(scale)"
)

# Rounding decides no tie: not between classes, and not between two cycles.
irm_tie_repair <- c(
  "^( *\\w+ <- apply\\((Zic|prob_S|clsmemb|fldmemb), 1, (which.)?max\\))$" = "\\1; note_ties(\\2)",
  "^( *if \\()((fit|bic) < bestfit)" = "if (\\3 != bestfit) note_ties(cbind(\\3, bestfit) / 20); \\1\\3 < bestfit - 2e-9",
  "^ *BCRM\\[, , q\\] <- BBRM\\[, , q\\] - BBRM.*" =
    "BCRM[, , q] <- (Ufcq_prior / c(cUfcq[, , 1]))[, if (mic) overall_order else TRUE, q]",
  "overall_order <- order\\(overall_order\\)" = paste(
    "lower <- rowSums(outer(c(overall_order), c(overall_order) + 1e-13, '>'));",
    "if (any(order(lower) != order(overall_order))) note_ties(cbind(0, 0)); overall_order <- order(lower)"
  )
)

# Where exametrika stops: one field or class, no small class, the EM limit, a category that is
# nobody's commonest, or likelihoods that underflow.
irm_stop_repair <- c(
  "(\\[, (-delFld|-delCls|sort_list2?|ord))\\]" = "\\1, drop = FALSE]",
  "(\\[(-delCls|-delc|sort_list2|-1|-nrow\\(NcTable\\)), |\\[, (ord|overall_order), )\\]" = "\\1, drop = FALSE]",
  "(\\(|%\\*% )BCRM\\[, , q\\]" = "\\1matrix(BCRM[, , q], nrow(BCRM))",
  "colMeans\\(PiFR\\[items_f, \\]" = "colMeans(PiFR[items_f, , drop = FALSE]",
  "^ *minclass <- NcTable.*" = "minclass <- if (nrow(NcTable) > 1) NcTable[order(NcTable[, 1])[1], ] else Inf",
  "^ *delt <- 0" = "delt <- EMt <- 0",
  "^ *stop\\(.The EM algorithm has reached.*" = "if (EMt > EM_limit) { EMt <- EM_limit; break }",
  "cls01\\[i, mode_cat\\[i\\]\\]" = "cls01[i, match(mode_cat[i], sort(unique_vec))]",
  "^ *numeZic <- exp.*" =
    "log_num_Zic[, c(zeroG, fullG * ncls)] <- -Inf; numeZic <- row_softmax(log_num_Zic)",
  "^ *ncls <- max\\(cls\\)" = "cls <- match(cls, sort(unique(cls))); ncls <- max(cls)",
  "FRPIndex <- (IRPindex\\(.*)" = "FRPIndex <- if (ncls > 1) \\1",
  "abs\\(FRPIndex\\$C\\)" = "abs(c(0, FRPIndex$C))",
  "IRPindex\\(norm_frp\\)" = "IRPindex((norm_frp))"
)

fixed_irm <- local({
  copy <- repaired(
    irm_missing_repair, irm_category_repair, irm_tie_repair, irm_stop_repair,
    guard_repair, missing_repair, tie_repair
  )
  # Records that some row's largest value has an equal.
  copy$note_ties <- function(values) {
    near <- rowSums(apply(values, 1, max) - values <= 2e-10) > 1
    copy$tied <- copy$tied || any(near, na.rm = TRUE)
  }
  copy
})

irm_answer <- function(fit) {
  chances <- unname(fit$FRP)
  if (length(dim(chances)) == 3) chances <- matrix(aperm(chances, c(3, 1, 2)), ncol = fit$n_class)
  kept <- c(
    "n_class", "n_field", "n_cycle", "LCD", "LFD", "CMD", "TRP", "ClassMembership", "FieldMembership",
    "FieldFRP", "quasiFRP", "BFRP", "WOACflg", "log_lik"
  )
  c(lapply(fit[intersect(kept, names(fit))], function(x) if (is.list(x)) x else unname(x)), list(
    FRP = chances,
    FRPIndex = fit$FRPIndex,
    SOACflg = if (fit$n_class > 1) fit$SOACflg,
    ClassEstimated = c(unname(fit$ClassEstimated)),
    FieldEstimated = c(unname(fit$FieldEstimated)),
    Odds = if (!is.null(fit$quasiFRP)) unname(fit$Students[, fit$n_class + 2:3]),
    TestFitIndices = fit_indices(fit$TestFitIndices),
    TestFitIndices_nominal = fit_indices(fit[["TestFitIndices_nominal"]])
  ))
}

biclustering_irm <- function(responses, response_type = NULL, key = NULL, min_size = 20, em_limit = 20, ...) {
  data <- as_exametrika(responses, response_type, key)
  fixed_irm$tied <- FALSE
  answers <- beside_repaired(function(package, prepare) {
    irm_answer(run_in(package, "Biclustering_IRM", prepare(data), minSize = min_size, EM_limit = em_limit, ...))
  }, fixed_irm)
  c(answers, list(tied = fixed_irm$tied))
}
