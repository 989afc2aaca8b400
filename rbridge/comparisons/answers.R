# Tables of answers.

formatted_answer <- function(data) {
  list(
    response_type = data$response.type,
    students = data$ID,
    items = data$ItemLabel,
    answers = unname(replace(data$Q %||% data$U, data$Z == 0, NA)),
    correct = if (!is.null(data$U)) unname(data$U * data$Z),
    n_categories = unname(data$categories),
    weights = data$w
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
