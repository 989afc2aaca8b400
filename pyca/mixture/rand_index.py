"""The agreement of two partitions."""

from typing import Any

import numpy as np
import pandas as pd

from pyca.core.arrays import Ints
from pyca.core.errors import InputError, listed
from pyca.mixture.inputs import by_label


def adjusted_rand_index(x: Any, y: Any) -> float:
    """How far two partitions agree beyond chance, as R's ``mclust::adjustedRandIndex``.

    It is 1 for the same partition under any labels, and about 0 for unrelated ones. Missing
    labels are refused, where R drops them. Two partitions into single rows give 1, and NaN in R.

    Parameters
    ----------
    x, y : vector
        One label a row. Two Series with the same row labels are matched by them.

    References
    ----------
    Hubert and Arabie (1985), Comparing partitions. Journal of Classification 2, 193-218.

    Examples
    --------
    >>> import pyca
    >>> round(pyca.adjusted_rand_index([1, 1, 2, 2, 3], ["a", "a", "b", "c", "c"]), 4)
    0.375
    """
    first = _codes(x, "x")
    second = _codes(by_label(y, x.index) if isinstance(x, pd.Series) else y, "y")
    if len(first) != len(second):
        raise InputError(f"x has {len(first):,} labels and y has {len(second):,}; give one a row.")
    cells = first * (second.max() + 1)
    cells += second
    both = _pairs_together(cells if cells.max() < len(cells) else pd.factorize(cells)[0])
    in_x, in_y = _pairs_together(first), _pairs_together(second)
    pairs = len(first) * (len(first) - 1) // 2
    room = (in_x + in_y) * pairs - 2 * in_x * in_y
    return 2 * (both * pairs - in_x * in_y) / room if room else 1.0


def _codes(labels: Any, name: str) -> Ints:
    if not pd.api.types.is_list_like(labels, allow_sets=False) or np.ndim(labels) != 1:
        raise InputError(f"{name} must be a vector of labels, such as a fit's .classification.")
    column = labels if type(labels) is np.ndarray else pd.Series(labels, copy=False)
    codes: Ints = pd.factorize(column)[0]
    if not len(codes):
        raise InputError(f"{name} is empty.")
    if (missing := codes < 0).any():
        rows = listed(pd.Series(column).index[missing])
        raise InputError(f"{name} has no label for row {rows}. Drop it from both.")
    return codes


def _pairs_together(codes: Ints) -> int:
    sizes = np.bincount(codes)
    return int(sizes @ (sizes - 1)) // 2
