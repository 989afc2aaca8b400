"""Passes over the students. `rows` holds, for each student, the table rows that they chose."""

import math

import numpy as np
from numpy.typing import NDArray

from pyca.core.arrays import Floats
from pyca.core.compiler import kernel


@kernel
def pattern_rows(codes: NDArray[np.int8], width: int, radix: int) -> NDArray[np.uint32]:
    """Read each group of `width` answers as a number; a missing answer is the highest digit."""
    n_students, n_items = codes.shape
    rows = np.empty((n_students, (n_items + width - 1) // width), np.uint32)
    for student in range(n_students):
        for group in range(rows.shape[1]):
            row = group
            for item in range(group * width, (group + 1) * width):
                code = codes[student, item] if item < n_items else 0
                row = row * radix + code + radix * (code < 0)
            rows[student, group] = row
    return rows


@kernel
def scale_rows(logs: Floats, tops: Floats, factors: Floats) -> None:
    """Move each row's largest value from `logs` to `tops`, and exponentiate what is left."""
    for row in range(len(logs)):
        top = -math.inf
        for column in range(logs.shape[1]):
            top = max(top, logs[row, column])
        tops[row] = top
        for column in range(logs.shape[1]):
            logs[row, column] -= top
            factors[row, column] = math.exp(logs[row, column])


@kernel
def sum_chosen(rows: NDArray[np.uint32], table: Floats, out: Floats) -> None:
    """Give each student the sum of their rows of the table."""
    for student in range(len(rows)):
        for column in range(out.shape[1]):
            total = 0.0
            for group in range(rows.shape[1]):
                total += table[rows[student, group], column]
            out[student, column] = total


@kernel
def add_to_chosen(rows: NDArray[np.uint32], membership: Floats, table: Floats) -> None:
    """Add each student's memberships to their rows of the table, four classes at a time."""
    n_classes = membership.shape[1]
    whole = n_classes // 4
    for student in range(len(rows)):
        for four in range(whole):
            at = 4 * four
            a, b = membership[student, at], membership[student, at + 1]
            c, d = membership[student, at + 2], membership[student, at + 3]
            for group in range(rows.shape[1]):
                row = rows[student, group]
                table[row, at] += a
                table[row, at + 1] += b
                table[row, at + 2] += c
                table[row, at + 3] += d
        for column in range(4 * whole, n_classes):
            share = membership[student, column]
            for group in range(rows.shape[1]):
                table[rows[student, group], column] += share


@kernel
def weigh_classes(rows: NDArray[np.uint32], logs: Floats, factors: Floats, out: Floats) -> float:
    """Fill in the memberships; return the sum of the logarithms of what they were divided by.

    `factors` are exp(logs), at most 1, so a student costs products and no exponential. Only a
    student whose products nearly underflow is worked out from the logarithms.
    """
    n_classes, loglik, pending = out.shape[1], 0.0, 1.0
    whole = n_classes // 4
    for student in range(len(rows)):
        total = 0.0
        for four in range(whole):
            at = 4 * four
            a = b = c = d = 1.0
            for group in range(rows.shape[1]):
                row = rows[student, group]
                a *= factors[row, at]
                b *= factors[row, at + 1]
                c *= factors[row, at + 2]
                d *= factors[row, at + 3]
            out[student, at], out[student, at + 1] = a, b
            out[student, at + 2], out[student, at + 3] = c, d
            total += (a + b) + (c + d)
        for column in range(4 * whole, n_classes):
            product = 1.0
            for group in range(rows.shape[1]):
                product *= factors[rows[student, group], column]
            out[student, column] = product
            total += product
        if total < 1e-100:
            sum_chosen(rows[student : student + 1], logs, out[student : student + 1])
            top, total = -math.inf, 0.0
            for column in range(n_classes):
                top = max(top, out[student, column])
            for column in range(n_classes):
                out[student, column] = math.exp(out[student, column] - top)
                total += out[student, column]
            loglik += top
        for column in range(n_classes):
            out[student, column] /= total
        pending *= total
        if not 1e-150 < pending < 1e150:
            loglik, pending = loglik + math.log(pending), 1.0
    return loglik + math.log(pending)


@kernel
def predictive_loglik(
    codes: NDArray[np.int8], membership: Floats, chances: Floats, guard: float
) -> float:
    """Sum the logarithms of the answers' chances, weighted over each student's classes."""
    loglik, pending = 0.0, 1.0
    whole = membership.shape[1] // 2
    for student in range(len(codes)):
        for item in range(codes.shape[1]):
            code = codes[student, item]
            if code < 0:
                continue
            even = odd = 0.0
            for pair in range(whole):
                even += membership[student, 2 * pair] * chances[item, code, 2 * pair]
                odd += membership[student, 2 * pair + 1] * chances[item, code, 2 * pair + 1]
            if membership.shape[1] % 2:
                even += membership[student, 2 * whole] * chances[item, code, 2 * whole]
            chance = max(even + odd, guard)
            if pending * chance > 1e-290:
                pending *= chance
            else:
                loglik, pending = loglik + math.log(pending), chance
    return loglik + math.log(pending)
