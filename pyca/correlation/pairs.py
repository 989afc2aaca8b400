"""The tables of all pairs of ordinal variables, counted and fitted in blocks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.inputs import Factor
from pyca.core.parallel import blocks, thread_map
from pyca.correlation.tables import TableFits, fit_tables

_WORK_PER_BLOCK = 4_000_000  # in counted rows: a few milliseconds
_WORK_PER_CELL = 600


class Pairs(NamedTuple):
    """The pairs' positions among the variables, and a row of values for each."""

    first: Ints
    second: Ints
    values: Floats


def fit_pairs(
    variables: Sequence[Factor],
    weights: Floats,
    summarise: Callable[[TableFits], Sequence[Floats]],
    *,
    maxcor: float,
    correct: float,
    item_margins: bool,
) -> Pairs:
    """Fit every pair; each row of values is the pair's count, then what `summarise` keeps."""
    from pyca.correlation.kernels import count_pairs

    sizes = np.array([len(variable.levels) for variable in variables])
    codes = np.empty((len(variables), len(weights)), np.uint8)
    for row, variable in zip(codes, variables, strict=True):
        np.add(variable.codes, 1, out=row, casting="unsafe")  # missing answers count in slot 0
    first, second = np.triu_indices(len(variables), 1)
    if item_margins:
        margins = np.array([np.bincount(x, weights, sizes.max() + 1)[1:] for x in codes], float)

    def fit_block(block: tuple[int, int]) -> Floats:
        x, y = first[slice(*block)], second[slice(*block)]
        height, width = sizes[x].max(), sizes[y].max()
        counted = np.zeros((len(x), height + 1, width + 1))
        count_pairs(codes, weights, x, y, counted)
        tables = counted[:, 1:, 1:]
        given = (margins[x, :height], margins[y, :width]) if item_margins else None
        fits = fit_tables(tables, maxcor, correct, given)
        return np.column_stack([tables.sum(axis=(1, 2)), *summarise(fits)])

    size = max(1, _WORK_PER_BLOCK // (len(weights) + _WORK_PER_CELL * int(sizes.max()) ** 2))
    return Pairs(first, second, np.concatenate(thread_map(fit_block, blocks(len(first), size))))
