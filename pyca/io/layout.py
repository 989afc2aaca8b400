"""Where a table lies among the rows of a sheet or text file."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import require_unique
from pyca.core.parallel import thread_map
from pyca.io.cells import MISSING, MISSING_NUMBER, clean, is_number, kinds

HEAD_ROWS = 60
"""The header is looked for in this many rows."""


class Layout(NamedTuple):
    """The position of the first row of data, and the names of the columns if they have any."""

    start: int
    names: list[str] | None


def find_layout(head: Sequence[Sequence[str]], header: int | bool | None) -> Layout:
    """Find the header among the first rows, unless `header` gives its line or is False."""
    filled = [position for position, row in enumerate(head) if any(row)]
    if not filled:
        raise InputError("There is no table in it.")
    if header:
        if header - 1 not in filled:
            raise InputError(f"header={int(header)} names a line that is empty.")
        return Layout(int(header), _names(head[header - 1], head[header:]))
    top = _top_row(head, filled)
    if titles := [next(filter(None, head[at])) for at in filled if at < top]:
        warn(f"Left out the text above line {top + 1}, where the table starts: {listed(titles)}.")
    below = [at for at in filled if at > top]
    body = [head[at] for at in below]
    names = _names(head[top], body)
    if header is False:
        return Layout(top, None)
    if _is_data(names, body, top + 1):
        warn(f"Line {top + 1} was read as data. If it names the columns, give header={top + 1}.")
        return Layout(top, None)
    if len(body) > 2 and _is_units(body[0], body[1:]):
        units = listed(filter(None, body[0]))
        warn(f"Left out line {below[0] + 1}, which has text above the numbers: {units}.")
        return Layout(below[0] + 1, names)
    return Layout(top + 1, names)


def trim(body: pd.DataFrame, names: list[str] | None, *, whole: bool) -> pd.DataFrame:
    """Name the columns, and drop empty rows, empty columns and notes under the table.

    The index of `body` holds line numbers. A first column with no name gets the name "".
    Unless it is the `whole` table, it may have no rows, and it keeps every column that has a name.
    """
    filled = _filled(body)
    counts = filled.sum(axis=1)
    rows = np.flatnonzero(counts)
    if whole and not len(rows):
        raise InputError("It has a header but no rows of data.")
    end, notes = len(rows), list[str]()
    while end > 1 and counts[rows[end - 1]] < counts.max():
        row = rows[end - 1]
        cells = [clean(cell) for cell in body.iloc[row, filled[row]]]
        leftmost = filled[row, : filled[rows[0]].argmax() + 1].any()
        if not (leftmost and _is_note(cells, counts.max())):
            break
        if (body.iloc[:, filled[row].argmax()] == cells[0]).sum() > 1:  # It is an answer.
            break
        end, notes = end - 1, [cells[0], *notes]
    if notes:
        warn(f"Left out the notes from line {body.index[rows[end]]} on: {listed(notes)}.")
    rows = rows[:end]
    in_use = np.asarray(filled[: rows[-1] + 1 if end else 0].any(axis=0))
    if not whole:
        in_use[[at for at in range(len(in_use)) if names is None or any(names[at : at + 1])]] = True
    used = np.flatnonzero(in_use)
    if names is None:
        labels = [f"V{count}" for count in range(1, len(used) + 1)]
    else:
        names = names + [""] * (body.shape[1] - len(names))
        labels = [names[at] for at in used]
        if empty := [names[at] for at in np.setdiff1d(range(len(names)), used) if names[at]]:
            warn(f"Left out columns with no values: {listed(empty)}.")
        for at in used[1:]:
            if not names[at]:
                row = rows[filled[rows, at].argmax()]
                raise InputError(
                    f"Line {body.index[row]} has {clean(body.iat[row, at])!r} in column {at + 1}, "
                    "which has no name. Name the column, quote text that holds the separator, "
                    "or say how to read the file with header= or sep=."
                )
    if (len(rows), len(used)) != body.shape:
        body = body.iloc[rows, used]
    body = body.set_axis(labels, axis=1).reset_index(drop=True)
    require_unique(body.columns, "Its columns")
    return body


def _top_row(head: Sequence[Sequence[str]], filled: list[int]) -> int:
    """The first row that is as wide as the table: titles and group names are narrower."""
    widest = max(len(row) - row.count("") for row in head)
    for at, after in pairwise(filled):
        cells = {line: {i for i, cell in enumerate(head[line]) if cell} for line in (at, after)}
        row, gaps = head[at], cells[after] - cells[at]
        only_corner = gaps == {min(cells[after])}
        is_comment = row[0].startswith("# ") and len(row) != len(head[filled[-1]])
        if is_comment or len(cells[at]) + only_corner <= widest / 2:
            continue
        short_of_row_names = len(row) == len(head[after]) - 1 and all(row)
        narrower = bool(gaps) and not only_corner and not short_of_row_names
        set_apart = after > at + 1 and any(map(is_number, head[filled[-1]]))
        words_next = not any(is_number(cell) or cell == "NA" for cell in head[after])
        if not (words_next and (narrower or set_apart) and len(cells[after]) >= len(cells[at])):
            return at
    return filled[-1]


def _names(row: Sequence[str], body: Sequence[Sequence[str]]) -> list[str]:
    """The header's cells. R's write.table gives the column of row names no cell."""
    body = [cells for cells in body if any(cells)]
    short = all(len(cells) == len(row) + 1 for cells in body) and any(cells[-1] for cells in body)
    return ["", *row] if short and len({cells[0] for cells in body}) == len(body) else list(row)


def _numeric_columns(body: Sequence[Sequence[str]], width: int) -> list[int]:
    found = []
    for at in range(width):
        cells = {row[at] for row in body if at < len(row)} - MISSING
        if cells and all(is_number(cell) or cell.lower() in MISSING_NUMBER for cell in cells):
            found.append(at)
    return found


def _is_data(row: Sequence[str], body: Sequence[Sequence[str]], line: int) -> bool:
    """Whether the top row has numbers wherever the rows under it do, and they are not names."""
    numbers = [cell for cell in row if is_number(cell)]
    if not numbers or not body:
        return False
    corner = min(next(at for at, cell in enumerate(cells) if cell) for cells in body)
    above = [row[at] for at in _numeric_columns(body, len(row))]
    if not row[corner] or not above or any(c not in MISSING and not is_number(c) for c in above):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(numbers) if a.isdecimal() and b.isdecimal()}
    if len(steps) != 1 or min(steps) < 1 or not all(cell.isdecimal() for cell in numbers):
        return True
    if not is_number(row[corner]) and (len(numbers) > 2 or steps == {1}):
        return False
    if len(numbers) > 2 and steps == {1}:
        raise InputError(
            f"Line {line} holds {listed(numbers)}, which may be column names or data. "
            f"Give header={line} for names, or header=False for data."
        )
    return True


def _is_units(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    if any(map(is_number, row)):
        return False
    above = [row[at] for at in _numeric_columns(body, len(row))]
    return sum(cell != "" and cell.lower() not in MISSING_NUMBER for cell in above) > 1


def _is_note(cells: list[str], width: int) -> bool:
    """Whether a last, short row is prose such as "Source: ..." rather than a row with gaps."""
    first = cells[0]
    if len(cells) > 2:
        return False
    if first.startswith(("#", "*", "`")) or ": " in first or first.endswith(":"):
        return True
    return len(cells) == 1 and width > 2 and first.count(" ") > 3


def _filled(body: pd.DataFrame) -> Bools:
    filled: Bools = body.notna().to_numpy(copy=True)
    texts = {at: body.iloc[:, at] for at, kind in enumerate(kinds(body)) if kind not in "biuf"}
    for at, blanks in zip(texts, thread_map(_blanks, list(texts.values())), strict=True):
        if blanks:
            filled[:, at] &= ~texts[at].isin(blanks).to_numpy()
    return filled


def _blanks(cells: pd.Series) -> list[str]:
    return [cell for cell in cells.unique().tolist() if isinstance(cell, str) and not cell.strip()]
