"""One reader for every file format."""

import gzip
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal, cast

import pandas as pd

from pyca.core.errors import InputError, listed
from pyca.core.memory import require_memory
from pyca.core.options import one_of, whole_number
from pyca.io.cells import clean, is_number
from pyca.io.labels import Totals, label_column, with_labels, without_totals
from pyca.io.packages import read_labelled, read_r
from pyca.io.text import decoded, read_text
from pyca.io.workbooks import read_sheet

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LABELLED = (".sav", ".zsav", ".por", ".dta")
_R_FILES = (".rds", ".rda", ".rdata")
_PARQUET = (".parquet", ".pq")
_FEATHER = (".feather", ".arrow")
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
    options = _checked(header, decimal, na_values)
    suffix, named = path.suffix.lower(), True
    with _explaining(path):
        require_memory(
            path.stat().st_size * _MEMORY_PER_BYTE,
            "Reading it",
            "Save part of it. An MCA can take it in pieces: pyca.read_chunks, or --chunks.",
        )
        if suffix in _WORKBOOKS:
            frame, named = read_sheet(path, sheet=sheet, **options)
        elif suffix in LABELLED:
            frame = read_labelled(path, value_labels)
        elif suffix in _R_FILES:
            frame = read_r(path, sheet)
        elif suffix in _PARQUET:
            frame = pd.read_parquet(path)
        elif suffix in _FEATHER:
            frame = pd.read_feather(path)
        else:
            with _open(path) as file:
                content = decoded(io.BytesIO(file.read()), encoding)  # A pipe cannot rewind.
            frame, named = next(read_text(content, rows=None, sep=sep, **options))
    frame = _without_codes(frame, options["na_values"])
    frame = _arranged(frame, *_roles(frame, named, columns, exclude, index))
    return without_totals(frame, totals, columns_too=columns is None)


def read_chunks(
    path: str | PathLike[str],
    *,
    rows: int = 100_000,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    index: str | bool | None = None,
    header: int | bool | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    na_values: Sequence[str | float] = (),
) -> Iterator[pd.DataFrame]:
    """Read a text or Parquet file a few rows at a time, in constant memory, as `mca` can take it.

    The options are those of `read_table`. The first chunk settles the row labels and which
    columns hold numbers. Totals are not looked for.

    Parameters
    ----------
    path
        The file.
    rows
        The most rows in a chunk.

    Examples
    --------
    >>> import pyca
    >>> pyca.datasets.load("farms").to_csv("farms.csv", index=False)
    >>> [len(chunk) for chunk in pyca.read_chunks("farms.csv", rows=8)]
    [8, 8, 4]
    """
    path, rows = Path(path).expanduser(), whole_number("rows", rows)
    options, suffix = _checked(header, decimal, na_values), path.suffix.lower()
    if suffix in (*_WORKBOOKS, *LABELLED, *_R_FILES, *_FEATHER):
        raise InputError(f"Only text and Parquet files are read in chunks; got {path}.")
    with _explaining(path), _open(path) as file, ExitStack() as opened:
        if suffix in _PARQUET:
            from pyarrow.parquet import ParquetFile

            chunks = ((batch.to_pandas(), True) for batch in ParquetFile(file).iter_batches(rows))
        else:
            content = opened.enter_context(decoded(file, encoding))
            text = read_text(content, rows=rows, sep=sep, **options)
            chunks = ((frame, named) for frame, named in text if len(frame))
        roles, is_text, done = None, dict[str, bool](), 0
        for frame, named in chunks:
            roles = roles or _roles(frame, named, columns, exclude, index)
            frame = _arranged(_without_codes(frame, options["na_values"]), *roles)
            if isinstance(frame.index, pd.RangeIndex):
                frame.index = pd.RangeIndex(done, done + len(frame))
            done += len(frame)
            yield _like_earlier(frame, is_text)


def select(names: pd.Index, wanted: Sequence[str]) -> list[str]:
    """The columns meant by names, positions from 1 and ranges such as "q1:q9" or "2:5"."""
    by_text = {str(name): at for at, name in enumerate(names.tolist())}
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
    if not codes:
        return frame
    numbers = pd.to_numeric(list(filter(is_number, codes)), errors="coerce")
    found = frame.isin([*codes, *numbers])
    frame = frame.mask(found)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame


def _checked(header: int | bool | None, decimal: str | None, na_values: object) -> dict[str, Any]:
    if header not in (None, False):
        header = whole_number("header", 1 if header is True else header)
    return {
        "header": header,
        "decimal": one_of("decimal", decimal, (".", ",", None)),
        "na_values": [clean(code) for code in _as_list(na_values)],
    }


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb"))


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except ImportError:
        raise InputError(f"{path.suffix} files need: pip install 'pyca-stats[files]'") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: {error}. Name its encoding=.") from None
    except Warning:
        raise
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"Cannot read {path}: {cause}.") from error


def _roles(
    frame: pd.DataFrame,
    named: bool,
    columns: Sequence[str] | None,
    exclude: Sequence[str] | None,
    index: str | bool | None,
) -> tuple[str | None, list[str]]:
    """The column of row labels, and the columns to keep."""
    kept = frame.columns.tolist() if columns is None else select(frame.columns, columns)
    labels = None
    if index is None and isinstance(frame.index, pd.RangeIndex):
        labels = label_column(frame, named, chosen=() if columns is None else kept)
    elif index is not None and index is not False:
        labels = frame.columns[0] if index is True else select(frame.columns, [index])[0]
    left_out = {labels, *(select(frame.columns, exclude) if exclude else ())}
    return labels, [name for name in kept if name not in left_out]


def _arranged(frame: pd.DataFrame, labels: str | None, kept: list[str]) -> pd.DataFrame:
    frame = frame if labels is None else with_labels(frame, labels)
    return frame if kept == frame.columns.tolist() else frame[kept]


def _like_earlier(chunk: pd.DataFrame, is_text: dict[str, bool]) -> pd.DataFrame:
    """Keep each column text or numbers throughout, so that 1 and "1" are never two answers."""
    for name, cells in chunk.items():
        has_words = cells.dtype.kind == "O"
        if cells.first_valid_index() is None or is_text.setdefault(name, has_words) == has_words:
            continue
        if has_words:
            words = listed(word for word in cells.dropna().unique() if not is_number(word))
            raise InputError(
                f"Column {name!r} starts with numbers and later holds {words}. If that means no "
                "answer, list it in na_values=; otherwise read more rows= at a time."
            )
        chunk[name] = cells.map(clean, na_action="ignore")
    return chunk
