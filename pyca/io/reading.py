"""One reader for every file format."""

import gzip
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from pyca.core.errors import InputError, listed
from pyca.core.memory import require_memory
from pyca.core.options import one_of, whole_number
from pyca.io.cells import clean, is_number
from pyca.io.grids import read_sheet, read_text
from pyca.io.labels import Totals, label_column, with_labels, without_totals
from pyca.io.packages import read_labelled, read_r

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LABELLED = (".sav", ".zsav", ".por", ".dta")
_R_FILES = (".rds", ".rda", ".rdata")
_MEMORY_PER_BYTE = 20


def read_table(
    path: str | PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    index: str | bool | None = None,
    header: int | bool | None = None,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    na_values: Sequence[str | float] = (),
    totals: Totals = "auto",
    value_labels: bool = True,
) -> pd.DataFrame:
    """Read a table from a text file, a workbook, or a Parquet, SPSS, Stata or R file.

    The extension gives the format, and anything unknown is read as delimited text. Titles, notes
    and totals are left out, each with a `PycaWarning`. Only an empty cell and NA are missing
    among words, so "None" is an answer.

    Parameters
    ----------
    path
        The file.
    columns
        Columns to keep, by name, by position from 1, or as a range such as "q1:q9".
    exclude
        Columns to leave out, named in the same ways.
    index
        The column of row labels, or False for none. By default it is a first column with no
        name, an ID column, or a column of distinct words.
    header
        The line that names the columns, from 1, or False for none.
    sheet
        The sheet of a workbook or the object in an .rda file, by name or position from 1.
    sep
        The character between the fields of a text file, or "tab".
    decimal
        The decimal mark.
    encoding
        The encoding of a text file, such as "cp1251" or "shift_jis".
    na_values
        Further codes for a missing value, such as 99.
    totals
        What to do with a row or column of totals. "auto" leaves it out if the sums agree, and
        stops where that is unclear.
    value_labels
        Read the labelled values of SPSS and Stata as categories, in the order of their codes.
        False keeps the codes.

    Examples
    --------
    >>> import pathlib, pyca
    >>> _ = pathlib.Path("sales.csv").write_text("shop;tea;coffee\\nNorth;1,5;2\\nSouth;4;3\\n")
    >>> pyca.read_table("sales.csv").loc["North", "tea"].item()
    1.5
    """
    path = Path(path).expanduser()
    one_of("totals", totals, ("auto", "drop", "keep"))
    one_of("decimal", decimal, (".", ",", None))
    if header not in (None, False):
        header = whole_number("header", int(header) if header is True else header)
    missing = [clean(code) for code in _as_list(na_values)]
    suffix, named = path.suffix.lower(), True
    try:
        require_memory(
            path.stat().st_size * _MEMORY_PER_BYTE,
            "Reading it",
            "Save fewer rows or columns, or give pyca.mca the file in chunks.",
        )
        if suffix in _WORKBOOKS:
            frame, named = read_sheet(
                path, sheet=sheet, header=header, decimal=decimal, na_values=missing
            )
        elif suffix in _LABELLED:
            frame = read_labelled(path, value_labels)
        elif suffix in _R_FILES:
            frame = read_r(path, sheet)
        elif suffix in (".parquet", ".pq"):
            frame = pd.read_parquet(path)
        elif suffix in (".feather", ".arrow"):
            frame = pd.read_feather(path)
        else:
            raw = gzip.decompress(path.read_bytes()) if suffix == ".gz" else path.read_bytes()
            frame, named = read_text(
                raw, header=header, sep=sep, decimal=decimal, encoding=encoding, na_values=missing
            )
    except ImportError:
        raise InputError(f"{suffix} files need: pip install 'pyca-stats[files]'") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Warning:
        raise
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from error
    if missing:
        frame = _without_codes(frame, missing)
    kept = list(frame.columns) if columns is None else select(frame.columns, columns)
    left_out = set(select(frame.columns, exclude or ()))
    if index is True:
        index = frame.columns[0]
    elif index is None and isinstance(frame.index, pd.RangeIndex):
        index = label_column(frame, named, chosen=() if columns is None else kept)
    elif index:
        index = select(frame.columns, [index])[0]
    if isinstance(index, str):
        frame = with_labels(frame, index)
    frame = frame[[name for name in kept if name not in left_out and name != index]]
    return without_totals(frame, totals, columns_too=columns is None)


def select(names: pd.Index, wanted: Sequence[str]) -> list[str]:
    """The columns meant by names, positions from 1 and ranges such as "q1:q9" or "2:5"."""
    by_text = {str(name): at for at, name in enumerate(names)}
    positions = {str(at + 1): at for at in range(len(names))} | by_text
    chosen: list[str] = []
    for word in map(clean, _as_list(wanted)):
        ends = [word] if word in positions else word.split(":", 1)
        if unknown := [end for end in ends if end not in positions]:
            raise InputError(f"There is no column {unknown[0]!r}; there are {listed(names, 12)}.")
        first, last = sorted((positions[ends[0]], positions[ends[-1]]))
        chosen += list(names[first : last + 1])
    return list(dict.fromkeys(chosen))


def _as_list(values: object) -> list[object]:
    return [values] if pd.api.types.is_scalar(values) else list(values)  # type: ignore[call-overload]


def _without_codes(frame: pd.DataFrame, codes: list[str]) -> pd.DataFrame:
    numbers = pd.to_numeric(list(filter(is_number, codes)), errors="coerce")
    found = frame.isin([*codes, *numbers])
    frame = frame.mask(found)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame
