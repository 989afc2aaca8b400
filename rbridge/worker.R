# The R half of the worker: loads a function, calls it, and describes the installation.
local({
  sink(nullfile())
  grDevices::pdf(NULL)
  functions <- new.env()

  load_function <- function(key, source, packages) {
    for (package in packages) suppressWarnings(loadNamespace(package))
    if (is.null(functions[[key]])) {
      code <- parse(text = source, encoding = "UTF-8", keep.source = FALSE)
      functions[[key]] <- match.fun(eval(code, new.env(parent = globalenv())))
    }
    functions[[key]]
  }

  call <- function(key, source, packages, inputs, repeats) {
    warnings <- character()
    keep <- function(condition) {
      warnings <<- union(warnings, conditionMessage(condition))
      invokeRestart("muffleWarning")
    }
    # Arguments go by name, so that R neither deparses their values nor quotes them in errors.
    arguments <- sapply(names(inputs), as.name, simplify = FALSE)
    value <- seconds <- NULL
    error <- tryCatch(withCallingHandlers({
      f <- load_function(key, source, packages)
      frame <- list2env(inputs, parent = globalenv())
      set.seed(0, "Mersenne-Twister", "Inversion", "Rejection")
      started <- Sys.time()
      for (i in seq_len(repeats)) value <- do.call(f, arguments, envir = frame)
      seconds <- as.numeric(Sys.time() - started, units = "secs") / repeats
      NULL
    }, warning = keep, message = function(m) tryInvokeRestart("muffleMessage")),
    error = conditionMessage)
    list(value, error, warnings, seconds)
  }

  describe <- function(packages) {
    version <- function(package) {
      if (nzchar(system.file(package = package))) utils::packageDescription(package)$Version
    }
    list(
      R = paste(R.version$major, R.version$minor, sep = "."),
      platform = R.version$platform,
      BLAS = basename(extSoftVersion()[["BLAS"]]),
      LAPACK = La_version(),
      packages = sapply(packages, version, simplify = FALSE),
      home = R.home(),
      libraries = as.list(.libPaths())
    )
  }

  list(call, describe)
})
