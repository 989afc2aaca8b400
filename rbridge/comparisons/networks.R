# The network models and their structure searches.

# Edges follow the items' labels, in whatever order the columns stand.
label_repair <- c(
  "^ *adj <- adj\\[sort\\(rownames.*" =
    "adj <- if (exists('ItemLabel', inherits = FALSE)) adj else adj[tmp$ItemLabel, tmp$ItemLabel]",
  "parent <- list\\(\\)" =
    "parent <- list(); if (exists('fit_only')) adj_list <- lapply(adj_list, `[`, tmp$ItemLabel, tmp$ItemLabel)"
)

network_missing_repair <- c(
  "^ *nsf <- matrix\\(rep\\(flddist.*" = "nsf <- tmp$Z %*% ret.Biclustering$FieldMembership",
  "^ *pifr <- param \\* denom0 .*" = paste(
    "mass <- apply(clsmemb_expand * pirp_array, 2:4, sum) * (answers > 0 | denom0 > 0);",
    "pifr <- param * denom0 * mass / c(rowSums(mass, dims = 2))"
  ),
  "^ *denom_npirp <- aperm\\(denom_npirp.*" =
    "answers <- aperm(denom_npirp, c(2, 1, 3)); denom_npirp <- answers + beta1 + beta2 - 2",
  "apply\\(U, 1, paste" = "apply(U + Z - 1, 1, paste"
)

# Counts are not negative and rates not above 1; a cell without answers has no rate and no parameter.
cell_repair <- c(
  "^( *n_(in)?correct <- )(colSums\\(.*)" = "\\1pmax(\\3, 0)",
  "^ *\\(count \\+ beta1 - 1\\)/(.*)" = "pmin((count + beta1 - 1)/replace(\\1, \\1 <= 0, NaN), 1)",
  "^ *param <- (\\(n_pirp .*)" = "param <- pmin(\\1, 1)",
  "if \\(anyNA\\(refmat\\)\\) \\{" = "undefined <- is.na(refmat); refmat[undefined] <- 0.5; if (FALSE) {",
  "irp_tmp <- irp_tmp \\* refmat" =
    "irp_tmp <- irp_tmp * !undefined; irp_tmp <- irp_tmp * refmat / c(rowSums(irp_tmp, dims = 2))",
  "refmat = refmat" = "refmat = replace(refmat, undefined, NaN)",
  "^ *nparam <- sum\\(denom0\\)" = "nparam <- sum(answers + 1 + 1 - 2 > 0)"
)

# Arrays keep their shape with one survivor, field or pattern, and a student may answer nothing.
shape_repair <- c(
  "ret.TS <- TestStatistics\\(tmp\\)" = "ret.TS <- list(Min = min(rowSums(U)), Max = max(rowSums(U)))",
  "^ *table_tmp <- param\\[1, , \\]" = "table_tmp <- matrix(param[1, , ], nfld)",
  "table_tmp, param\\[i, , \\]" = "table_tmp, matrix(param[i, , ], nfld)",
  "^ *fldmemb <- t\\(apply\\(lljf, 1, softmax\\)\\)" = "fldmemb <- row_softmax(lljf)",
  "^ *Dmax <- max\\(sapply\\(param, function\\(x\\) length\\(x.pap.*" = "Dmax <- max(flddist)",
  "max\\(sapply\\(param, function\\(x\\) length\\(x.chap\\)\\)\\)" = "0",
  "order\\(sapply\\(param, function\\(x\\) x.field\\)" = "order(vapply(param, `[[`, 0, 'field')",
  "1:length\\(param\\)" = "seq_along(param)",
  "(Field\", )1:maxadj" = "\\1seq_len(maxadj), recycle0 = TRUE",
  "colMeans\\(adj_t\\[1:RsI, \\]\\)" = "colMeans(adj_t[1:RsI, , drop = FALSE])",
  "colMeans\\(adj_t\\[1:RsI, , \\]\\)" = "colMeans(adj_t[1:RsI, , , drop = FALSE])",
  "colMeans\\(adj_t\\[1:RsI, i, \\]\\)" = "colMeans(matrix(adj_t[1:RsI, i, ], RsI))"
)

# Elites keep their own scores and the limit on parents, and the final fit keeps the options.
search_repair <- c(
  "^ *sort_list <- order\\(fitness\\)" = "sort_list <- order(fitness); fitness <- fitness[sort_list]",
  "<- (BNM_fit_BIC\\(tmp, adj, bench\\))" = "<- if (max(colSums(adj)) > maxParents) Inf else \\1",
  "LDLRA\\(tmp, ncls = ncls," = "LDLRA(tmp, ncls = ncls, method = method, beta1 = beta1, beta2 = beta2,"
)

# LDLRA alone calls a level test reference profile unaligned.
level_repair <- c("sum\\(dif > 0\\)" = "sum(dif >= -1e-10)")

fixed_networks <- repaired(
  guard_repair, missing_repair, tie_repair, level_repair, cycle_repair,
  label_repair, network_missing_repair, cell_repair, shape_repair, search_repair
)

network_answers <- function(name, answer, data, ...) {
  options <- list(...)
  known <- c(
    rs = "Rs", rm = "Rm", max_parents = "maxParents", max_generation = "maxGeneration",
    successive_limit = "successiveLimit"
  )
  renamed <- names(options) %in% names(known)
  names(options)[renamed] <- known[names(options)[renamed]]
  beside_repaired(function(package, prepare) {
    answer(do.call(run_in, c(list(package, name, prepare(data)), options)))
  }, fixed_networks)
}

edge_rows <- function(graph) if (is.character(graph)) utils::read.csv(graph) else as.data.frame(graph)

adjacency_of <- function(edges, labels) {
  adjacency <- matrix(0, length(labels), length(labels), dimnames = list(labels, labels))
  if (nrow(edges)) adjacency[as.matrix(edges[1:2])] <- 1
  adjacency
}

# One matrix for each locus; `numbered` turns the numbers of fields or classes into their labels.
adjacencies_of <- function(graph, labels, loci, numbered = FALSE) {
  edges <- edge_rows(graph)
  if (numbered) edges[1:2] <- lapply(edges[1:2], function(number) labels[number])
  lapply(seq_len(loci), function(locus) adjacency_of(edges[edges[[3]] == locus, ], labels))
}

listed_edges <- function(adjacencies, labels, names = labels) {
  stacked <- unlist(lapply(adjacencies, function(adjacency) t(adjacency[labels, labels])))
  cells <- arrayInd(which(stacked == 1), c(length(labels), length(labels), length(adjacencies)))
  unname(cbind(names[cells[, 2]], names[cells[, 1]], cells[, 3]))
}

rate_table <- function(table) {
  list(
    item = table[["Child Item"]],
    rank = table[["Rank"]] %||% table[["Class"]],
    n_parents = unname(table[["N of Parents"]]),
    parents = sub("^No Parents$", "", table[["Parent Items"]]),
    pattern = sub("^No Pattern$", "", c(table$PIRP))
  )
}

bnm_answer <- function(fit) {
  rates <- t(fit$param)
  list(
    adj = fit$adj[fit$ItemLabel, fit$ItemLabel],
    edges = listed_edges(list(fit$adj), fit$ItemLabel)[, 1:2, drop = FALSE],
    param = fit$param,
    CCRR_table = c(rate_table(fit$CCRR_table), list(rate = rates[!is.na(rates) | is.nan(rates)])),
    crr = c(fit$crr),
    connectedFLG = fit$connectedFLG,
    log_lik = fit$log_lik,
    TestFitIndices = fit_indices(fit$TestFitIndices)
  )
}

placed <- function(fit) {
  n <- ncol(fit[["FRP"]] %||% fit[["IRP"]])
  students <- unname(fit$Students)
  list(
    Students = list(
      Membership = students[, 1:n],
      Estimate = students[, n + 1],
      Odds = if (ncol(students) > n + 1 && fit$msg == "Rank") students[, n + 2:3]
    ),
    LRD = unname(fit[["LRD"]] %||% fit[["LCD"]]),
    RMD = unname(fit[["RMD"]] %||% fit[["CMD"]]),
    TRP = unname(fit$TRP),
    log_lik = fit$log_lik,
    TestFitIndices = fit_indices(fit$TestFitIndices)
  )
}

ldlra_answer <- function(fit) {
  c(placed(fit), fit[c("IRP", "IRPIndex", "SOACflg", "WOACflg")], list(
    edges = listed_edges(fit$adj_list, fit$ItemLabel),
    Estimation_table = unname(as.matrix(fit$Estimation_table[-(1:2)])),
    CCRR_table = c(rate_table(fit$CCRR_table), list(rate = fit$CCRR_table[["Conditional CRR"]])),
    crr = c(fit$crr)
  ))
}

field_answer <- function(fit) {
  c(placed(fit), list(
    FRP = unname(fit$FRP),
    FieldEstimated = unname(fit$FieldEstimated),
    LFD = unname(fit$LFD),
    edges = listed_edges(fit$adj_list, fit$FieldLabel, seq_along(fit$FieldLabel))
  ))
}

# R's IRP holds 0 where a rate is undefined, and rates for scores that no student has.
ldb_answer <- function(fit) {
  scores <- fit$U %*% outer(fit$FieldEstimated, seq_len(fit$n_field), "==")
  cells <- do.call(rbind, lapply(seq_len(fit$n_rank), function(rank) {
    parents <- scores %*% fit$adj_list[[rank]]
    do.call(rbind, lapply(seq_len(fit$n_field), function(field) {
      cbind(rank, field, sort(unique(parents[, field])) + 1)
    }))
  }))
  table <- list(rank = cells[, 1], field = cells[, 2], score = cells[, 3] - 1, rate = fit$IRP[cells])
  c(field_answer(fit), fit[c("FRPIndex", "SOACflg", "WOACflg")], list(IRP = lapply(table, unname)))
}

binet_answer <- function(fit) {
  by_item <- matrix(NA_real_, fit$testlength, fit$n_class)
  for (field in seq_len(fit$n_field)) {
    items <- which(fit$FieldEstimated == field)
    for (class in seq_len(fit$n_class)) {
      rates <- fit$PSRP[[field]][class, ]
      by_item[items, class] <- rates[!is.na(rates)]
    }
  }
  steps <- function(value) {
    c(numeric(), unname(unlist(lapply(fit$params, function(p) rep_len(value(p), length(p$fld))))))
  }
  c(field_answer(fit), list(
    PSRP = by_item,
    LDPSR = list(
      field = steps(function(p) p$field),
      parent = steps(function(p) p$parent),
      child = steps(function(p) p$child),
      item = steps(function(p) fit$ItemLabel[p$fld]),
      pap = steps(function(p) p$pap),
      chap = steps(function(p) p$chap)
    ),
    NextStage = unname(fit$NextStage),
    SM_FitIndices = fit_indices(fit$SM_FitIndices)
  ))
}

bnm <- function(responses, graph, ...) {
  data <- as_exametrika(responses)
  network_answers("BNM", bnm_answer, data, adj_matrix = adjacency_of(edge_rows(graph), data$ItemLabel), ...)
}

bnm_ga <- function(responses, ...) network_answers("BNM_GA", bnm_answer, as_exametrika(responses), ...)

bnm_pbil <- function(responses, ...) network_answers("BNM_PBIL", bnm_answer, as_exametrika(responses), ...)

ldlra <- function(responses, graph, ncls = 2, ...) {
  data <- as_exametrika(responses)
  graphs <- adjacencies_of(graph, data$ItemLabel, ncls)
  network_answers("LDLRA", ldlra_answer, data, ncls = ncls, adj_list = graphs, ...)
}

ldlra_pbil <- function(responses, ...) {
  network_answers("LDLRA_PBIL", ldlra_answer, as_exametrika(responses), ...)
}

ldb <- function(responses, graph, conf, ncls = 2, ...) {
  graphs <- adjacencies_of(graph, sprintf("Field%02d", 1:max(conf)), ncls, numbered = TRUE)
  network_answers("LDB", ldb_answer, as_exametrika(responses), conf = conf, ncls = ncls, adj_list = graphs, ...)
}

binet <- function(responses, graph, conf, ncls, ...) {
  graphs <- adjacencies_of(graph, sprintf("Class%02d", 1:ncls), max(conf), numbered = TRUE)
  data <- as_exametrika(responses)
  network_answers("BINET", binet_answer, data, conf = conf, ncls = ncls, nfld = max(conf), adj_list = graphs, ...)
}
