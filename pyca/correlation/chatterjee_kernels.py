"""The sum in Chatterjee's coefficient, for many random orders of tied values."""

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel


@kernel
def rank_jumps(below: Ints, tied: Ints, ranks: Ints, uniforms: Floats, out: Floats) -> None:
    """For each row of uniforms, the total change in `ranks` along the order by x, then uniform.

    A case has `below` smaller and `tied` equal values of x. Its uniform puts it near its place
    among them, so a counting sort leaves little for the insertion sort to do.
    """
    n = len(ranks)
    starts, slots = np.empty(n + 1, np.int64), np.empty(n, np.int64)
    keys, ordered = np.empty(n, np.int64), np.empty(n, np.int64)
    for row in range(len(uniforms)):
        starts[:] = 0
        for case in range(n):
            slots[case] = below[case] + int(uniforms[row, case] * tied[case])
            starts[slots[case] + 1] += 1
        for slot in range(n):
            starts[slot + 1] += starts[slot]
        for case in range(n):
            place = starts[slots[case]]
            starts[slots[case]] += 1
            keys[place] = (below[case] << 32) + int(uniforms[row, case] * 2**32)
            ordered[place] = ranks[case]
        for place in range(1, n):
            key, rank = keys[place], ordered[place]
            while place > 0 and keys[place - 1] > key:
                keys[place], ordered[place] = keys[place - 1], ordered[place - 1]
                place -= 1
            keys[place], ordered[place] = key, rank
        total = 0
        for place in range(1, n):
            total += abs(ordered[place] - ordered[place - 1])
        out[row] = total
