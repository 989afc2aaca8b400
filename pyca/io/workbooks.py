"""Spreadsheets."""

import io
from collections.abc import Collection
from functools import partial
from pathlib import Path

import pandas as pd

from pyca.core.errors import InputError, listed, quoted, warn
from pyca.io.cells import clean, typed
from pyca.io.layout import HEAD_ROWS, find_layout, trim


def read_sheet(
    path: Path,
    *,
    sheet: str | int | None,
    header: int | bool | None,
    decimal: str | None,
    na_values: Collection[str],
) -> tuple[pd.DataFrame, bool]:
    """The table on a sheet of a workbook, and whether it has a header."""
    from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

    with CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())) as book:
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        if sheet is None:
            visible = [
                s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible
            ]
            sheets = (load(name) for name in visible)
            chosen = next((s for s in sheets if min(s.height, s.width) > 1), None)
            chosen = chosen or load(book.sheet_names[0])
            if len(visible) > 1:
                warn(f"Read sheet {chosen.name!r} of {listed(visible)}. Name another with sheet=.")
        else:
            chosen = load(choose(book.sheet_names, sheet))
        cells = chosen.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[cell.value if type(cell) is CellError else cell for cell in row] for row in cells]
    head = [[clean(cell) for cell in row] for row in rows[: max(HEAD_ROWS, 2 * (header or 0))]]
    start, names = find_layout(head, header)
    body = pd.DataFrame(rows[start:], range(start + 1, len(rows) + 1), range(len(head[0])), object)
    return typed(trim(body, names, whole=True), decimal, None, na_values), names is not None


def choose(names: list[str], wanted: str | int) -> str:
    """The sheet or R object with this name, or at this position from 1."""
    if str(wanted) in names:
        return str(wanted)
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"It holds {listed(names, 20)}, but not {quoted(wanted)}.")
