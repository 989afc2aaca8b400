"""Rows that repeat, found by hashing in one pass."""

import numpy as np
from numpy.typing import NDArray

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel


def distinct_rows(values: Floats | Ints) -> tuple[Ints, Ints]:
    """The position of each distinct row, in order of appearance, and which of them every row is."""
    words = np.ascontiguousarray(values + 0.0, np.float64).view(np.uint64)  # -0 becomes 0
    slots = np.full(1 << (2 * len(words)).bit_length(), -1, np.int64)
    firsts, kinds = np.empty((2, len(words)), np.int64)
    return firsts[: _number_rows(words, slots, firsts, kinds)], kinds


@kernel
def _number_rows(words: NDArray[np.uint64], slots: Ints, firsts: Ints, kinds: Ints) -> int:
    count, mask = 0, len(slots) - 1
    for row in range(len(words)):
        mixed = np.uint64(0)
        for word in words[row]:
            mixed = (mixed ^ word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        slot = np.int64(mixed) & mask
        while slots[slot] >= 0 and not _same(words, row, firsts[slots[slot]]):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, row
            count += 1
        kinds[row] = slots[slot]
    return count


@kernel(inline=True)
def _same(words: NDArray[np.uint64], one: int, other: int) -> bool:
    column = 0
    while column < words.shape[1] and words[one, column] == words[other, column]:
        column += 1
    return bool(column == words.shape[1])
