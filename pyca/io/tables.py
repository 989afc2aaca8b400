"""A result's tables as CSV files or a workbook."""

import io
import math
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.errors import InputError
from pyca.core.options import one_of
from pyca.core.results import Result
from pyca.io.cells import is_number
from pyca.io.writing import write_files

SHEET_SHAPE = (1_048_575, 16_384)


def write_tables(result: Result, path: str | PathLike[str], *, table: str | None = None) -> None:
    """Write a result's tables to a workbook, a CSV file or a folder of CSV files.

    Labels stay text: in a CSV file, one that a spreadsheet would run as a formula gets a leading
    apostrophe.

    Parameters
    ----------
    result
        Any result.
    path
        A name ending in .xlsx gets a sheet for each table, one ending in .csv gets one table, and
        one with no extension is a folder with a file for each table.
    table
        The one table to write, by its name in ``result.tables()``. A .csv file gets the first by
        default.

    Examples
    --------
    >>> import pyca
    >>> pyca.write_tables(pyca.corresp(pyca.datasets.load("caith")), "rows.csv", table="rows")
    """
    write_files(table_files(result.tables(), Path(path), table))


def table_files(
    tables: Mapping[str, pd.DataFrame], path: Path, table: str | None
) -> dict[Path, bytes]:
    """The files that `write_tables` writes, with their content."""
    suffix = table_format(path)
    if table is not None:
        tables = {table: tables[one_of("table", table, tables)]}
    if not tables:
        raise InputError("This result has no tables.")
    if suffix == ".xlsx":
        return {path: _workbook(tables)}
    if suffix == ".csv":
        return {path: _csv(next(iter(tables.values())))}
    return {path / f"{_file_name(name)}.csv": _csv(frame) for name, frame in tables.items()}


def table_format(path: Path) -> str:
    """The extension of a place for tables; "" for a folder."""
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix not in (".xlsx", ".csv", ""):
        raise InputError(f"Tables go to an .xlsx file, a .csv file or a folder; got {path}.")
    return suffix


def flat(frame: pd.DataFrame) -> pd.DataFrame:
    """A table with one row of names and its row labels as the first columns."""
    names = [
        " ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame.columns
    ]
    labels = ["" if name is None else str(name) for name in frame.index.names]
    whole = frame.set_axis(names, axis=1).rename_axis(range(len(labels))).reset_index()
    return whole.set_axis(labels + names, axis=1)


def _csv(frame: pd.DataFrame) -> bytes:
    frame = flat(frame)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            frame.isetitem(at, frame.iloc[:, at].astype(object).map(_inert))
        elif dtype == np.float64:  # Python prints its own floats faster than NumPy does.
            frame.isetitem(at, frame.iloc[:, at].astype(object))
    text: str = frame.rename(columns=_inert).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark.


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+@-].", cell, re.DOTALL)
    return f"'{cell}" if is_formula and not is_number(cell) else cell


def _workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    try:
        import xlsxwriter
    except ImportError:
        raise InputError(".xlsx files need: pip install 'pyca-stats[files]'") from None

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            frame = flat(table)
            if len(frame) > SHEET_SHAPE[0] or frame.shape[1] > SHEET_SHAPE[1]:
                raise InputError(f"Table {name!r} is too large for a sheet; write CSV instead.")
            sheet = book.add_worksheet(_file_name(name)[:31])
            sheet.freeze_panes(1, table.index.nlevels)
            for column, (title, cells) in enumerate(frame.items()):
                sheet.set_column(column, column, max(12, len(title) + 2))
                sheet.write_string(0, column, title, bold)
                for row, cell in enumerate(cells.to_numpy(object, na_value=None), 1):
                    if isinstance(cell, bool):
                        sheet.write_boolean(row, column, cell)
                    elif isinstance(cell, int | float) and math.isfinite(cell):
                        sheet.write_number(row, column, cell)
                    elif cell is not None:
                        sheet.write_string(row, column, str(cell))
    return content.getvalue()


def _file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)
