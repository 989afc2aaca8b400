"""Python values as strict JSON nodes that mirror R's objects, and back.

A node has R's `type` and `values` (by column), and may have `names`, `dim`, `dimnames`, `levels`
and `row_names`. NA is null; NaN and the infinities are the strings "NaN", "Inf" and "-Inf".
`python` records which container an input came in.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rbridge.cells import is_labelled

Node: TypeAlias = dict[str, Any]

_TYPES = {
    "boolean": "logical",
    "integer": "integer",
    "floating": "double",
    "mixed-integer-float": "double",
    "empty": "double",
    "string": "character",
}
_PLAIN = {"logical": bool, "integer": np.int64, "double": float, "character": object}
_NULLABLE = {"logical": "boolean", "integer": "Int64"}


def encode(value: Any) -> Node:
    """The node of a value. NaN is R's NA, except in a masked array, where the mask is."""
    if value is None:
        return {"type": "null"}
    if hasattr(value, "to_pandas"):
        return encode(value.to_pandas())
    if isinstance(value, pd.DataFrame):
        columns = [_vector(column) for _, column in value.items()]
        labels = _labels(names=value.columns, row_names=value.index)
        return {"type": "frame", "rows": len(value), "values": columns, **labels}
    if isinstance(value, pd.Series):
        return {**_vector(value), **_labels(names=value.index), "python": "series"}
    if isinstance(value, Mapping):
        names = [_label(key) for key in value]
        return {"type": "list", "names": names, "values": [encode(v) for v in value.values()]}
    if isinstance(value, list | tuple | range):
        if all(np.isscalar(item) or item is None for item in value) and _type(value):
            return {**_vector(np.array(value, dtype=object)), "python": "list"}
        return {"type": "list", "values": [encode(item) for item in value]}
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return {**_vector(value.ravel("F")), "dim": list(value.shape)}
    if isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray) and value.ndim:
        return {**_vector(value), "python": "array"}
    return _vector(np.array([value.item() if isinstance(value, np.ndarray) else value], object))


def decode(node: Node) -> Any:
    """The value of a node. R's vectors of length one become scalars."""
    if node["type"] == "null":
        return None
    if node["type"] == "list":
        items = [decode(item) for item in node["values"]]
        names = node.get("names")
        distinct = names is not None and len(set(names)) == len(names)
        return dict(zip(node["names"], items, strict=True)) if distinct else items
    if node["type"] == "frame":
        columns = {position: _array(column) for position, column in enumerate(node["values"])}
        frame = pd.DataFrame(columns, index=node.get("row_names", pd.RangeIndex(node["rows"])))
        return frame.set_axis(node.get("names", pd.RangeIndex(len(columns))), axis=1)
    array, container, dim = _array(node), node.get("python"), node.get("dim", ())
    dimnames = node.get("dimnames", [None])
    if len(dim) > 1:
        if isinstance(array, pd.api.extensions.ExtensionArray):
            array = np.array(array.to_numpy(object, na_value=None))
        array = array.reshape(dim, order="F").copy("C")
        labelled = len(dim) == 2 and any(dimnames)
        return pd.DataFrame(array, *dimnames) if labelled else array
    if (names := node.get("names", dimnames[0])) is not None or container == "series":
        return pd.Series(array, index=names)
    if container == "list":
        return [None if item is pd.NA else item for item in array.tolist()]
    return array.tolist()[0] if len(array) == 1 and container is None else array


def as_json(value: Any) -> str:
    """Compact, strict JSON whose floats read back exactly."""
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def fingerprint(value: Any) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(as_json(value).encode()).hexdigest()[:16]


def _type(items: Any) -> str | None:
    return _TYPES.get(pd.api.types.infer_dtype(items, skipna=True))


def _vector(vector: Any) -> Node:
    if isinstance(vector.dtype, pd.CategoricalDtype):
        factor = pd.Categorical(vector)
        return {
            "type": "factor",
            "values": [code + 1 if code >= 0 else None for code in factor.codes.tolist()],
            "levels": [_label(level) for level in factor.categories],
            "ordered": bool(factor.ordered),
        }
    masked = isinstance(vector, np.ma.MaskedArray)
    missing = np.ma.getmaskarray(vector) if masked else np.asarray(pd.isna(vector))
    data = np.asarray(vector, dtype=None if isinstance(vector.dtype, np.dtype) else object)
    kind = _type(data[~missing] if data.dtype == object and not missing.all() else vector)
    if kind is None and missing.all():
        kind = "double"
    if kind is None:
        held = sorted({type(item).__name__ for item in data[~missing]})
        raise TypeError(f"R has no vector for values of type {' and '.join(held)}.")
    if kind == "character":
        values = data.tolist()
    else:
        present = np.where(missing, False, data)
        numbers = present.astype(_PLAIN[kind])
        if kind == "integer":
            _require_exact(present[(numbers > 2**53) | (numbers < 0)])
        values = numbers.tolist()
        for at in np.flatnonzero(~np.isfinite(numbers)):
            values[at] = "Inf" if values[at] > 0 else "-Inf" if values[at] < 0 else "NaN"
    for at in np.flatnonzero(missing):
        values[at] = None
    return {"type": kind, "values": values}


def _require_exact(integers: Any) -> None:
    for integer in integers.tolist():
        if float(integer) != integer or integer >= 2**63:
            raise TypeError(f"R cannot hold the integer {integer} exactly.")


def _array(node: Node) -> Any:
    kind, values = node["type"], node["values"]
    if kind == "factor":
        codes = [-1 if code is None else code - 1 for code in values]
        return pd.Categorical.from_codes(codes, node["levels"], node["ordered"])
    if kind in _NULLABLE and None in values:
        return pd.array(values, dtype=_NULLABLE[kind])
    if kind not in _PLAIN:
        return np.fromiter(map(decode, values), object) if values else np.empty(0)
    array = np.array(values, dtype=_PLAIN[kind])
    if kind == "double" and np.isnan(array).any() and "NaN" in values:
        return np.ma.MaskedArray(array, [value is None for value in values])
    return array


def _labels(**axes: pd.Index) -> Node:
    return {key: [_label(x) for x in axis] for key, axis in axes.items() if is_labelled(axis)}


def _label(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    plain = isinstance(label, str | int) or (isinstance(label, float) and np.isfinite(label))
    return label if plain else str(label)
