"""Hypergeometric tails as logarithms, so that test values stay finite in large samples."""

import math

from pyca.core.arrays import Floats
from pyca.core.compiler import kernel


@kernel(inline=True)
def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@kernel
def log_tails(
    counts: Floats, groups: Floats, kinds: Floats, total: float, own: float, out: Floats
) -> None:
    """For each cell, the log chance of a count further from its expectation, on the same side.

    The chance of the count itself is added with the weight `own`. All inputs are whole numbers.
    """
    for i in range(len(groups)):
        for j in range(len(kinds)):
            group, kind = groups[i], kinds[j]
            rest = total - group - kind
            count = min(max(counts[i, j], -rest, 0.0), group, kind)
            # The 2 x 2 table, arranged so that a step outwards moves cases from a and d to b and c.
            a, b, c, d = count, group - count, kind - count, rest + count
            if a * d > b * c:
                a, b, c, d = b, a, d, c
            tail, term = own, 1.0
            while term > 1e-17 * tail:
                term *= a * d / ((b + 1) * (c + 1))
                tail += term
                a, b, c, d = a - 1, b + 1, c + 1, d - 1
            ways = _log_choose(group, count) + _log_choose(total - group, kind - count)
            out[i, j] = math.log(tail) + ways - _log_choose(total, kind)
