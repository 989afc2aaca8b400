"""Text files and spreadsheets, whose cells may hold more than the table."""

import csv
import io
import re
from collections.abc import Collection
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from pyca.core.errors import InputError, listed, quoted, warn
from pyca.io.cells import clean, has_leading_zero, is_identifier, typed
from pyca.io.layout import HEAD_ROWS, find_layout, trim

_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "cp1252",
    "cp1251",
    "cp932",
    "gb18030",
    "cp949",
)
# Columns of figures would drown the few words that reveal an encoding.
_FIGURES = b"0123456789,;.\t\r\n\0\x1b"


def read_text(
    raw: bytes,
    *,
    header: int | bool | None,
    sep: str | None,
    decimal: str | None,
    encoding: str | None,
    na_values: Collection[str],
) -> tuple[pd.DataFrame, bool]:
    """The table in delimited text, and whether it has a header."""
    text = _decode(raw, encoding)
    lines = list(
        islice(io.StringIO(text[: 2**24], newline=None), max(HEAD_ROWS, 2 * (header or 0)))
    )
    sep = "\t" if sep in ("tab", r"\t") else sep or _separator(lines)
    if len(sep) != 1:
        raise InputError(f"sep must be one character, or 'tab'; got {sep!r}.")
    spaced = sep == " "
    rows = csv.reader(
        map(str.strip, lines) if spaced else lines, delimiter=sep, skipinitialspace=True
    )
    head, ends = [], [0]
    for row in rows:
        head.append([clean(cell) for cell in row])
        ends.append(rows.line_num)
    start, names = find_layout(head, header)
    width = max(len(row) for row in [names or [], *head[start:]])
    parsed_with = decimal or ("," if sep == ";" else ".")
    padded = [
        at
        for at, name in enumerate(names or [])
        if is_identifier(name)
        and any(has_leading_zero(row[at]) for row in head[start:] if len(row) > at)
    ]
    stream = io.StringIO(text, newline=None)
    for _ in range(ends[start]):
        stream.readline()
    try:
        body = pd.read_csv(
            stream,
            sep=r"\s+" if spaced else sep,
            names=range(width),
            dtype=dict.fromkeys(padded, object),
            decimal=parsed_with,
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        cause = re.sub(
            r"(?<=line )\d+", lambda line: str(int(line[0]) + ends[start]), str(error).strip()
        )
        raise InputError(
            f"{cause.rpartition('C error: ')[2]}. Close each quotation mark, and quote text that "
            f"holds the separator {sep!r}, or name another with sep=."
        ) from None
    body.index += ends[start] + 1
    return typed(trim(body, names), decimal, parsed_with, na_values), names is not None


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
    return typed(trim(body, names), decimal, None, na_values), names is not None


def choose(names: list[str], wanted: str | int) -> str:
    """The sheet or R object with this name, or at this position from 1."""
    if str(wanted) in names:
        return str(wanted)
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"It holds {listed(names, 20)}, but not {quoted(wanted)}.")


def _decode(raw: bytes, encoding: str | None) -> str:
    if encoding is None:
        import chardet

        words = raw.translate(None, _FIGURES)
        encoding = chardet.detect(words, max_bytes=len(words) + 1, include_encodings=_ENCODINGS)[
            "encoding"
        ]
        if encoding is None:
            raise InputError("It is not text. Check its extension, or name its encoding=.")
        if not encoding.lower().startswith(("ascii", "utf")):
            warn(f"Read the text as {encoding}. If the labels look wrong, name the encoding=.")
    try:
        return raw.decode(encoding).removeprefix("\ufeff").replace("\0", "")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It cannot be read as {encoding} ({error}). Name its encoding=."
        ) from None


def _separator(lines: list[str]) -> str:
    import clevercsv

    filled = [line[:2000].rstrip("\n") for line in lines[:30] if line.strip()]
    sample = "\n".join(filled[1:] or filled)  # The first line may be a title.
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(",;\t| "))
    return str((dialect and dialect.delimiter) or ",")
