# Latent ranks of polytomous items and by a self-organising map, and distractor analysis.

# Of equally likely ranks a student gets the first, once, whatever the rounding.
first_best <- "(function(x) which(x >= max(x, na.rm = TRUE) - 1e-10)[1])"

rank_tie_repair <- c(
  "which\\.max" = first_best,
  "sign\\(([\\w$]+) - .*\\) \\+ 1$" = paste0("diag(ncol(\\1))[apply(\\1, 1, ", first_best, "), ]")
)

polytomous_repair <- c(
  # The direction of the ranks is judged by columns, not by rows.
  "sum\\(refMat111\\[1, \\]\\) > sum\\(refMat111\\[nrank, \\]\\)" = "sum(refMat111[, 1]) > sum(refMat111[, nrank])",
  # `maxiter` cycles at most, and a fit that settles in the last of them has converged.
  "if \\((iter|iter_satu) > maxiter\\)" = "if (FLG && \\1 >= maxiter)",
  # A missing answer is not a rare one.
  "U\\$Q\\[i, j\\] %in% usecategory\\[\\[j\\]\\]" = "U$Q[i, j] %in% c(-1, usecategory[[j]])",
  # A key that nobody chose has a chance of 0.
  "design2\\[\\[j\\]\\]\\[pos\\]" = "c(design2[[j]][pos], sum(useNcat) + 1)[1]",
  "(catRefmat\\w*)\\[design6" = "rbind(\\1, 0)[design6",
  # Score groups of one student or none, and groups that skipped an item.
  "apply\\((YY|UU)\\[quantileRank == q, j, \\], 2, sum\\)/.*" =
    "colSums(\\1[quantileRank == q, j, , drop = FALSE])/sum(U$Z[quantileRank == q, j])",
  "apply\\((\\w+)\\[quantileRank == q, j, \\]\\[, (1:\\w+\\[j\\])\\], 2, sum\\)" =
    "colSums(\\1[quantileRank == q, j, \\2, drop = FALSE])",
  "quanRefmat <- fill_empty_groups\\(quanRefmat\\)" =
    "{ quanRefmat <- fill_empty_groups(quanRefmat); quanRefmat <- ifelse(is.na(quanRefmat), c(colSums(YY)/zzzTotal), quanRefmat) }",
  "catRefmat <- do.call\\(rbind, catRefbox\\)" =
    "{ catRefmat <- fill_empty_groups(do.call(rbind, catRefbox)); catRefmat <- ifelse(is.na(catRefmat), unlist(usecatfreq)/rep(zzzTotal, useNcat), catRefmat) }"
)

fixed_polytomous <- repaired(rank_tie_repair, polytomous_repair)

placed <- function(fit) {
  ranks <- seq_len(fit$n_rank)
  students <- fit$Students
  list(
    membership = unname(students[, ranks]),
    student_class = unname(students[, "Estimate"]),
    rank_odds = unname(students[, c("Rank-Up Odds", "Rank-Down Odds")]),
    class_sizes = unname(fit$LRD),
    membership_sizes = unname(fit$RMD),
    test_reference = fit$TRP,
    loglik = fit$TestFitIndices$model_log_like,
    item_fit = item_fit(fit$ItemFitIndices),
    fit_indices = fit_indices(fit$TestFitIndices),
    cycles = fit$n_cycle,
    converged = fit$converge
  )
}

lra_polytomous <- function(responses, response_type, key = NULL, min_freq_ratio = 0, ...) {
  data <- as_exametrika(responses, response_type, key)
  beside_repaired(function(package, prepare) {
    ran_out <- FALSE
    fit <- withCallingHandlers(
      package[[paste0("LRA.", response_type)]](data, minFreqRatio = min_freq_ratio, ...),
      message = function(m) ran_out <<- ran_out || grepl("maximum number", conditionMessage(m))
    )
    profiles <- function(table) if (!is.null(table)) unname(as.matrix(table[-(1:2)]))
    occurs <- rowSums(fit$ScoreRank) > 0
    shares <- fit$CatQuant[!grepl("-X$", fit$CatQuant[[2]]), -3]
    groups <- fit$Students[, "Quantile Rank"]
    answered <- t(rowsum(rbind(data$Z, matrix(0, fit$n_rank, fit$testlength)), c(groups, seq_len(fit$n_rank))))
    c(placed(fit), list(
      category_reference = profiles(fit$ICRP),
      boundary_reference = profiles(fit$ICBR),
      score = unname(fit$Students[, "Score"]),
      quantile_rank = unname(groups),
      # Shares of no answers are undefined; R fills some in from a neighbouring group.
      category_quantiles = replace(profiles(shares), answered[shares[[1]], ] == 0, NA),
      score_rank = unname(fit$ScoreRank[occurs, , drop = FALSE]),
      score_membership = unname(fit$ScoreMembership[occurs, , drop = FALSE]),
      rank_quantile = matrix(fit$RankQuantile, fit$n_rank),
      membership_quantile = unname(fit$MembQuantile),
      score_rank_correlation = fit$ScoreRankCorr,
      rank_quantile_correlation = fit$RankQuantCorr,
      ran_out = ran_out
    ))
  }, fixed_polytomous)
}

som_repair <- c(
  "\\(1 - U\\[ss, \\]\\)" = "(Z[ss, ] - U[ss, ])",
  "hhh \\* \\(U" = "Z[ss, ] * hhh * (U",
  "somt > maxiter \\* 10" = "somt >= maxiter * 10 && abs(oldBIC - ItemFit(U, Z, item_ell, ncls)$test$BIC) >= 1e-4",
  "if \\(somt == maxiter\\) \\{" = "if (somt == maxiter) { break",
  "U\\$w \\* p$" = "p"
)

fixed_som <- repaired(guard_repair, missing_repair, rank_tie_repair, som_repair)

lra_som <- function(responses, response_type = NULL, bic_check = FALSE, ...) {
  data <- as_exametrika(responses, response_type)
  beside_repaired(function(package, prepare) {
    fit <- package$LRA.binary(prepare(data), BIC.check = bic_check, ...)
    c(placed(fit), list(item_reference = fit$IRP, item_indices = fit$IRPIndex))
  }, fixed_som)
}

# The analysis of given ranks. Beside it, chisq.test on the options that anyone chose.
distractor_analysis <- function(responses, response_type, key, ranks, nrank) {
  data <- as_exametrika(responses, response_type, key)
  fit <- structure(list(U = data, Students = cbind(Estimate = ranks), n_rank = nrank), class = "LRArated")
  found <- exametrika::DistractorAnalysis(fit)
  own <- function(tables) Map(function(table, size) t(table[, seq_len(size)]), tables, data$categories)
  tested <- function(part) t(sapply(own(found$freq_table), function(counts) {
    unname(apply(counts, 2, function(n) if (sum(n)) part(suppressWarnings(chisq.test(n)), sum(n)) else NA))
  }))
  tables <- list(
    frequencies = unname(do.call(rbind, own(found$freq_table))),
    proportions = unname(do.call(rbind, own(found$prop_table)))
  )
  answer <- c(tables, list(chisq = found$chisq_table, p_value = found$pvalue_table, cramers_v = found$cramersv_table))
  if (all(data$categories == found$maxQ)) return(answer)
  c(answer, list(repaired = c(tables, list(
    chisq = tested(function(test, n) test$statistic),
    p_value = tested(function(test, n) test$p.value),
    cramers_v = tested(function(test, n) sqrt(test$statistic / n / test$parameter))
  ))))
}
