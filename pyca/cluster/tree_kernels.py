"""Walks over a tree of merges."""

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel


@kernel
def code_merges(pairs: Ints) -> tuple[Ints, Ints]:
    """R's merge matrix and the order of the leaves, from each merge's (kept, absorbed) rows."""
    n = len(pairs) + 1
    code, last, following = np.empty(n, np.int64), np.empty(n, np.int64), np.zeros(n, np.int64)
    first, merge = np.empty(n, np.int64), np.empty((n - 1, 2), np.int64)
    for row in range(n):
        code[row], first[row], last[row] = -row - 1, row, row
    for step in range(n - 1):
        kept, left, right = pairs[step, 0], pairs[step, 0], pairs[step, 1]
        if code[left] > 0 and code[right] < code[left]:  # a row comes first, then the older cluster
            left, right = right, left
        merge[step, 0], merge[step, 1] = code[left], code[right]
        following[last[left]] = first[right]
        code[kept], first[kept], last[kept] = step + 1, first[left], last[right]
    order, leaf = np.empty(n, np.int64), first[0]
    for place in range(n):
        order[place], leaf = leaf, following[leaf]
    return merge, order


@kernel
def joining_steps(merge: Ints) -> Ints:
    """For each two leaves that are drawn side by side, the step that joins them."""
    steps = len(merge)
    size, start = np.empty(steps, np.int64), np.zeros(steps, np.int64)
    for step in range(steps):
        left, right = merge[step, 0], merge[step, 1]
        size[step] = (size[left - 1] if left > 0 else 1) + (size[right - 1] if right > 0 else 1)
    joins = np.empty(steps, np.int64)
    for step in range(steps - 1, -1, -1):
        left, right = merge[step, 0], merge[step, 1]
        middle = start[step] + (size[left - 1] if left > 0 else 1)
        joins[middle - 1] = step
        if left > 0:
            start[left - 1] = start[step]
        if right > 0:
            start[right - 1] = middle
    return joins


@kernel
def fill_cophenetic(
    joins: Ints, place: Ints, height: Floats, start: int, stop: int, out: Floats
) -> None:
    """Two leaves meet at the latest step among those that join the leaves between them."""
    n = len(place)
    by_place = np.empty(n)
    for row in range(start, stop):
        latest = 0
        for at in range(place[row] + 1, n):
            latest = max(latest, joins[at - 1])
            by_place[at] = height[latest]
        latest = 0
        for at in range(place[row] - 1, -1, -1):
            latest = max(latest, joins[at])
            by_place[at] = height[latest]
        offset = row * (2 * n - row - 3) // 2 - 1
        for later in range(row + 1, n):
            out[offset + later] = by_place[place[later]]
