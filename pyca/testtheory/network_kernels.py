"""Sums over the answer patterns of items' parents, and random graphs for the searches.

A cell is one pattern of one item's parents in one graph. Cells run by graph, item and pattern,
and a pattern is a binary number in which the first parent is the highest digit.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.compiler import kernel
from pyca.testtheory.responses import Codes


@kernel
def count_cells(by_item: Codes, graphs: Bools, weights: Floats, out: Floats) -> None:
    """Add each graph's weights of the students to `out`: cells x (missing, wrong, right)."""
    patterns, first = np.empty(by_item.shape[1], np.uint32), 0
    for graph in range(len(graphs)):
        for item in range(len(by_item)):
            size = _find_patterns(by_item, graphs[graph], item, patterns)
            cells, weight = out[first : first + size].reshape(-1), weights[graph]
            for student in range(len(patterns)):
                cells[patterns[student]] += weight[student]
            first += size


@kernel
def sum_cells(by_item: Codes, graphs: Bools, table: Floats, out: Floats) -> None:
    """Add to `out`, graphs x students, the entries of `table` at each student's answers."""
    patterns, first = np.empty(by_item.shape[1], np.uint32), 0
    for graph in range(len(graphs)):
        for item in range(len(by_item)):
            size = _find_patterns(by_item, graphs[graph], item, patterns)
            cells, total = table[first : first + size].reshape(-1), out[graph]
            for student in range(len(patterns)):
                total[student] += cells[patterns[student]]
            first += size


@kernel
def _find_patterns(by_item: Codes, graph: Bools, item: int, out: NDArray[np.uint32]) -> int:
    """Each student's place among the item's cells, flattened; returns the number of cells."""
    size, answers = 1, by_item[item]
    for student in range(len(out)):
        out[student] = answers[student] + 1
    for parent in range(len(by_item) - 1, -1, -1):
        if graph[parent, item]:
            answers, step = by_item[parent], np.uint32(3 * size)
            for student in range(len(out)):
                out[student] += step if answers[student] == 1 else np.uint32(0)
            size *= 2
    return size


@kernel
def vary_genes(
    uniforms: Floats, out: Ints, base: Ints, chances: Floats, max_parents: int, need_edge: bool
) -> int:
    """Fill each row of `out` with `base`, its genes flipped by the next row of `chances`.

    Genes are the possible edges, child by child. An empty graph may get a random edge, and a child
    with too many parents keeps a random few. Returns the uniforms used, or -1 if too few.
    """
    used, length = 0, out.shape[1]
    parents = np.empty(length, np.int64)
    for row in range(len(out)):
        genes, edges = out[row], 0
        if not 0 <= used <= len(uniforms) - length:
            return -1
        for at, chance in enumerate(chances[row % len(chances)]):
            flip = chance >= 1
            if 0 < chance < 1:
                flip = uniforms[used] < chance if chance > 0.5 else uniforms[used] >= 1 - chance
                used += 1
            genes[at] = base[at] ^ flip
            edges += genes[at]
        if need_edge and edges == 0:
            at, used = _choose(uniforms, used, length)
            genes[at] = 1
        start, candidates = 0, 1
        while start < length:
            count = 0
            for at in range(start, start + candidates):
                parents[count] = at
                count += genes[at]
            if count > max_parents:
                for left in range(count, count - max_parents, -1):
                    slot, used = _choose(uniforms, used, left)
                    parents[slot] = parents[left - 1]
                for slot in range(count - max_parents):
                    genes[parents[slot]] = 0
            start, candidates = start + candidates, candidates + 1
    return used


@kernel
def _choose(uniforms: Floats, used: int, count: int) -> tuple[int, int]:
    """R's ``sample.int(count, 1) - 1`` and the uniforms used so far, which stays -1 once it is."""
    bits = math.ceil(math.log2(count))
    while 0 <= used < len(uniforms) - bits // 16:
        drawn = 0
        for _ in range(bits // 16 + 1):
            drawn = drawn * 65536 + int(uniforms[used] * 65536)
            used += 1
        if drawn % (1 << bits) < count:
            return drawn % (1 << bits), used
    return 0, -1
