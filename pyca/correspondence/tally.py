"""The sums that an MCA needs. Their size does not depend on the number of respondents."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.core.parallel import blocks, thread_map
from pyca.correspondence.answers import (
    Answers,
    Codes,
    Roles,
    Variable,
    encode,
    in_order,
    numeric_columns,
    require_categorical,
    require_few_categories,
    starts,
)

STEPS_PER_JOB = 2**21


class Moments(NamedTuple):
    """Weighted sums over the known values of numeric variables, a column for each."""

    mean: Floats
    squares: Floats  # about the mean
    weight: Floats
    category_sums: Floats  # about the mean
    category_weights: Floats


class Tally(NamedTuple):
    """The Burt table of the active variables and then the supplementary ones."""

    variables: list[Variable]
    burt: Floats
    respondents: int  # with a weight above zero
    moments: Moments


def count_answers(
    frame: pd.DataFrame, roles: Roles, weights: Floats, *, whole: bool
) -> tuple[Answers, Tally]:
    """Code and tally the rows of a frame, which is the `whole` of the data or a chunk."""
    answers = encode(frame, [*roles.active, *roles.supplementary], weights, roles.missing)
    if whole:
        require_categorical(answers.variables, len(frame))
    size = int(starts(answers.variables)[-1])
    burt = cross_tables(answers.codes, weights, size, len(answers.codes))
    moments = _moments(numeric_columns(frame, roles), answers, size)
    return answers, Tally(answers.variables, burt, int(np.count_nonzero(weights)), moments)


def cross_tables(codes: Codes, weights: Floats, size: int, leading: int) -> Floats:
    """The Burt table, filled in for the first `leading` variables."""
    from pyca.correspondence.burt_kernels import count_pairs, mirror

    burt = np.zeros((size, size))
    jobs = blocks(leading, max(1, STEPS_PER_JOB // codes.size))
    thread_map(lambda job: count_pairs(codes, weights, *job, burt), jobs)
    mirror(burt)
    return burt


def score_sums(codes: Codes, scores: Floats) -> Floats:
    """For each respondent, the sum of the rows of `scores` that belong to their categories."""
    from pyca.correspondence.burt_kernels import add_scores

    by_axis, sums = np.array(scores.T, order="C"), np.zeros((scores.shape[1], codes.shape[1]))
    jobs = blocks(codes.shape[1], max(256, STEPS_PER_JOB // (len(codes) * len(sums))))
    thread_map(lambda job: add_scores(codes, by_axis, *job, sums), jobs)
    return sums.T


def merge(first: Tally, second: Tally) -> Tally:
    """The tally of two sets of respondents, whose levels need not be the same."""
    variables = [_joined(*pair) for pair in zip(first.variables, second.variables, strict=True)]
    require_few_categories(variables)
    size = starts(variables)[-1]
    weight = first.moments.weight + second.moments.weight
    step = _ratio(second.moments.weight, weight) * (second.moments.mean - first.moments.mean)
    mean = first.moments.mean + step
    burt, squares = np.zeros((size, size)), np.zeros(len(mean))
    sums, weights = np.zeros((2, size, len(mean)))
    for part in first, second:
        places, moments = _places(part.variables, variables), part.moments
        shift = moments.mean - mean
        burt[np.ix_(places, places)] += part.burt
        squares += moments.squares + moments.weight * shift**2
        sums[places] += moments.category_sums + moments.category_weights * shift
        weights[places] += moments.category_weights
    respondents = first.respondents + second.respondents
    return Tally(variables, burt, respondents, Moments(mean, squares, weight, sums, weights))


def _moments(values: Floats, answers: Answers, size: int) -> Moments:
    mean, squares, total = np.zeros((3, values.shape[1]))
    sums, weights = np.zeros((2, size, values.shape[1]))
    for at, column in enumerate(values.T):
        weight = np.where(np.isnan(column), 0, answers.weights)
        if not weight.any():
            continue
        origin = column[weight.argmax()]  # a constant then has no spread, not even from rounding
        shifted = np.nan_to_num(column - origin)
        total[at] = weight.sum()
        offset = weight @ shifted / total[at]
        weighted = weight * (shifted - offset)
        mean[at], squares[at] = origin + offset, weighted @ (shifted - offset)
        for codes in answers.codes:
            sums[:, at] += np.bincount(codes, weighted, size)
            weights[:, at] += np.bincount(codes, weight, size)
    return Moments(mean, squares, total, sums, weights)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, 1)


def _joined(first: Variable, second: Variable) -> Variable:
    """All levels of both: in their declared order if both declare the same, else sorted."""
    seen = dict.fromkeys(first.levels + second.levels)
    answered = [level for level in seen if level is not None]
    if first.declared is not None and first.declared.equals(second.declared):
        declared, levels = first.declared, [level for level in first.declared if level in seen]
    else:
        declared, levels = None, [answered[position] for position in in_order(answered)]
    return Variable(first.name, levels + [None] * (None in seen), declared)


def _places(part: list[Variable], whole: list[Variable]) -> Ints:
    places = []
    for own, joined, start in zip(part, whole, starts(whole), strict=False):
        position = {level: at for at, level in enumerate(joined.levels, start)}
        places += [position[level] for level in own.levels]
    return np.array(places)
