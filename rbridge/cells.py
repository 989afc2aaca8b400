"""The form in which values are compared: an array, and the names along each axis."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Cells(NamedTuple):
    """Floats with NaN for missing, or text with None. A scalar is a vector of one."""

    values: NDArray[Any]
    labels: tuple[pd.Index | None, ...]

    @property
    def numeric(self) -> bool:
        return self.values.dtype != object

    def moved(self, values: NDArray[Any], axis: int = -1) -> "Cells":
        """New values, without the names of the axis that was transformed."""
        labels = list(self.labels)
        labels[axis] = None
        return Cells(values, tuple(labels))

    def place(self, index: tuple[int, ...]) -> str:
        """A cell for a message: its names, or its positions counted from 0."""
        steps = [
            str(at) if names is None else repr(str(names[at]))
            for at, names in zip(index, self.labels, strict=True)
        ]
        return f"[{', '.join(steps)}]"


def cells(value: Any) -> Cells:
    """The cells of a scalar, list, dict of scalars, array, Series or DataFrame."""
    if isinstance(value, dict):
        value = pd.Series(value)
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), np.nan, value.data)
    array = np.atleast_1d(np.asarray(value))
    if array.dtype.kind not in "biuf":
        array = np.array(value, dtype=object, ndmin=1)
        missing = pd.isna(array)
        kind = pd.api.types.infer_dtype(array[~missing])
        if kind in ("boolean", "empty", "floating", "integer", "mixed-integer-float"):
            array = np.where(missing, np.nan, array).astype(float)
        elif any(np.ndim(item) or isinstance(item, dict) for item in array.flat):
            raise TypeError("it is ragged or nested; compare its parts as separate fields")
        else:
            array = np.where(missing, np.array(None), array.astype(str).astype(object))
    else:
        array = array.astype(float, copy=False)
    if isinstance(value, pd.Series | pd.DataFrame):
        return Cells(array, tuple(axis if is_labelled(axis) else None for axis in value.axes))
    return Cells(array, (None,) * array.ndim)


def is_labelled(axis: pd.Index) -> bool:
    """Whether an index holds names, rather than pandas' default positions."""
    return not (isinstance(axis, pd.RangeIndex) and axis.start == 0 and axis.step == 1)
