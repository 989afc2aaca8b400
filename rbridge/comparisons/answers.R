# Tables of answers.

formatted_answer <- function(data) {
  list(
    response.type = data$response.type,
    ID = data$ID,
    ItemLabel = data$ItemLabel,
    Q = unname(replace(data$Q %||% data$U, data$Z == 0, NA)),
    U = if (!is.null(data$U)) unname(data$U * data$Z),
    categories = unname(data$categories),
    w = data$w
  )
}

data_format <- function(data, response_type = NULL, key = NULL, z = NULL, ...) {
  formatted_answer(exametrika::dataFormat(data, response.type = response_type, CA = key, Z = z, ...))
}

long_data_format <- function(data, student, item, response, response_type = NULL, ...) {
  formatted_answer(exametrika::longdataFormat(
    data, Sid = student, Qid = item, Resp = response, response.type = response_type, ...
  ))
}
