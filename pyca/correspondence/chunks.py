"""Tallying data that come in pieces: from an iterable of frames, a file or a Dask frame."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from os import PathLike
from typing import Any

import pandas as pd

from pyca.core.errors import InputError, listed
from pyca.core.inputs import as_frame
from pyca.correspondence.answers import Roles, respondent_weights, usable_rows
from pyca.correspondence.tally import Tally, count_answers, merge

Counted = tuple[Tally | None, int]
"""The tally of some rows, if any could be used, and the number dropped."""

DASK_FAN_IN = 8


def is_chunked(data: Any) -> bool:
    """Whether the data are a path, a Dask frame, a list of frames or an iterator of them."""
    if isinstance(data, list | tuple):
        return bool(data) and hasattr(data[0], "columns")
    if isinstance(data, pd.DataFrame | Mapping):
        return False
    return isinstance(data, str | PathLike | Iterator) or hasattr(data, "to_delayed")


def first_chunk(data: Any) -> tuple[pd.DataFrame, Any]:
    """A frame with the data's columns, and the data with nothing used up."""
    if hasattr(data, "to_delayed"):
        return pd.DataFrame(columns=data.columns), data
    if isinstance(data, str | PathLike):
        from pyca.io.reading import read_chunks

        data = read_chunks(data)
    chunks = iter(data)
    first = next(chunks, None)
    if first is None:
        raise InputError("The data hold no chunks. An iterator can be read only once.")
    waiting = [_as_chunk(first)]

    def again() -> Iterator[Any]:
        yield waiting.pop()
        yield from chunks

    return waiting[0].iloc[:0].copy(), again()


def count_chunks(data: Any, roles: Roles, columns: pd.Index) -> Counted:
    """The tally of all the chunks. A Dask frame's partitions are tallied by its scheduler."""
    if not hasattr(data, "to_delayed"):
        return _total(_count(chunk, roles, columns, number) for number, chunk in enumerate(data, 1))
    from dask import delayed

    settings = delayed(lambda: roles)()
    parts = [
        delayed(_count)(part, settings, columns, n) for n, part in enumerate(data.to_delayed(), 1)
    ]
    while len(parts) > 1:
        parts = [
            delayed(_total)(parts[at : at + DASK_FAN_IN])
            for at in range(0, len(parts), DASK_FAN_IN)
        ]
    counted: Counted = parts[0].compute()
    return counted


def _as_chunk(chunk: Any) -> pd.DataFrame:
    return chunk if isinstance(chunk, pd.DataFrame) else as_frame(chunk, "A chunk")


def _count(chunk: Any, roles: Roles, columns: pd.Index, number: int) -> Counted:
    frame = _as_chunk(chunk)
    if len(odd := columns.symmetric_difference(frame.columns, sort=False)):
        raise InputError(f"Chunks 1 and {number} differ in their columns: {listed(odd)}.")
    usable = usable_rows(frame, roles)
    if not usable.any():
        return None, len(frame)
    frame = frame if usable.all() else frame[usable]
    try:
        _, tally = count_answers(frame, roles, respondent_weights(frame, roles), whole=False)
    except InputError as error:
        raise InputError(f"In chunk {number}: {error}") from None
    return tally, len(usable) - len(frame)


def _total(parts: Iterable[Counted]) -> Counted:
    return reduce(_add, parts)


def _add(first: Counted, second: Counted) -> Counted:
    tally = merge(first[0], second[0]) if first[0] and second[0] else first[0] or second[0]
    return tally, first[1] + second[1]
