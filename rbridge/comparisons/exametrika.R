# What the comparisons with exametrika share: its data format, and a copy of it with named faults
# repaired, against which the known differences are checked.

as_exametrika <- function(responses, response_type = NULL, key = NULL, w = NULL) {
  responses <- as.data.frame(responses)
  exametrika::dataFormat(
    data.frame(ID = rownames(responses), responses, check.names = FALSE),
    id = 1, response.type = response_type, CA = key, w = w
  )
}

# exametrika codes a missing answer as -1 and then sums it.
masked <- function(data) {
  if (!is.null(data$U)) data$U <- data$U * data$Z
  data
}

# A repair replaces each of its names, a regular expression, in the text of exametrika's functions.
guard_repair <- c("const <- exp\\(-(.*)\\)$" = "const <- exp(-max(\\1, 12))")

missing_repair <- c(
  "replicate\\(testlength, totalDist, simplify = .matrix.\\)" = "t(MsG) %*% Z",
  "replicate\\(nitem, totalDist, simplify = .matrix.\\)" = "MsG %*% Z",
  "U1gj/totalDist" = "U1gj/pmax(U1gj + U0gj, 1)",
  "nobs \\* (crr \\* log|\\(1 - crr\\))" = "colSums(Z) * \\1",
  "mean\\(tmp\\$Z(\\[cls == i, fld == j\\]) \\* tmp\\$Q.*" = "sum((tmp$Z * tmp$Q)\\1)/sum(tmp$Z\\1)"
)

# An environment with exametrika's functions, each repaired on first use. Call them as
# `fixed$LCA.binary(data)`, or `evalq(LCA(data), list2env(list(data = data), parent = fixed))`.
repaired <- function(...) {
  repairs <- c(...)
  original <- asNamespace("exametrika")
  copy <- new.env(parent = original)
  repair <- function(f) {
    if (!is.function(f)) return(f)
    text <- gsub(" +", " ", deparse(f, width.cutoff = 500, control = "digits17"))
    for (fault in names(repairs)) text <- gsub(fault, repairs[[fault]], text, perl = TRUE)
    compiler::cmpfun(eval(parse(text = text, keep.source = FALSE), copy))
  }
  lapply(ls(original), function(name) delayedAssign(name, repair(original[[name]]), assign.env = copy))
  copy
}

# The answer of `fit(package, prepare)` from exametrika as it is. Where the `fixed` copy, on masked
# data, answers otherwise, that answer is added as `repaired`.
beside_repaired <- function(fit, fixed) {
  attempt <- function(...) tryCatch(fit(...), error = function(e) list(error = conditionMessage(e)))
  stock <- attempt(asNamespace("exametrika"), identity)
  right <- suppressWarnings(attempt(fixed, masked))
  if (!is.null(stock$error) && !is.null(right$error)) stop(stock$error)
  if (isTRUE(all.equal(stock, right, tolerance = 1e-14, countEQ = FALSE))) stock else c(stock, list(repaired = right))
}

fit_indices <- function(indices) if (!is.null(indices)) vapply(unclass(indices), as.numeric, 0)

item_fit <- function(indices) if (!is.null(indices)) sapply(unclass(indices), as.numeric)
