"""Delimited text, whole or in chunks."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from typing import IO, Any

import pandas as pd

from pyca.core.errors import InputError, warn
from pyca.io.cells import clean, has_leading_zero, is_identifier, typed
from pyca.io.layout import HEAD_ROWS, find_layout, trim

_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 cp1252 cp1251 cp932 gb18030 cp949"
# Columns of figures would drown the few words that reveal an encoding.
_FIGURES = b"0123456789,;.\t\r\n\0\x1b"
_ENCODING_SAMPLE = 2**26


def decoded(file: IO[bytes], encoding: str | None) -> IO[str]:
    """A file as text, with any kind of line end."""
    return io.TextIOWrapper(file, encoding or _encoding(file))


def read_text(
    text: IO[str],
    *,
    rows: int | None,
    header: int | bool | None,
    sep: str | None,
    decimal: str | None,
    na_values: Collection[str],
) -> Iterator[tuple[pd.DataFrame, bool]]:
    """The table, whole or so many `rows` at a time, and whether it has a header."""
    lines = [
        line.removeprefix("\ufeff").replace("\0", "")
        for line in islice(text, max(HEAD_ROWS, 2 * (header or 0)))
    ]
    sep = "\t" if sep in ("tab", r"\t") else sep or _separator(lines)
    if len(sep) != 1:
        raise InputError(f"sep must be one character, or 'tab'; got {sep!r}.")
    spaced = sep == " "
    reader = csv.reader(
        map(str.strip, lines) if spaced else lines, delimiter=sep, skipinitialspace=True
    )
    head, ends, tidy = [], [0], cache(clean)
    for row in reader:
        head.append([*map(tidy, row)])
        ends.append(reader.line_num)
    start, names = find_layout(head, header)
    parsed_with = decimal or ("," if sep == ";" else ".")
    width = max(len(row) for row in [names or [], *head[start:]])
    padded = {
        at: object
        for at, name in enumerate(names or [])
        if is_identifier(name)
        and any(has_leading_zero(row[at]) for row in head[start:] if row[at:])
    }
    missing: Any = [""]
    if any("NA" in row for row in head):
        # The parser is quicker at NA. Left as text in one column, it tells its row from a blank.
        missing = {at: ["", "NA"] if at else [""] for at in range(width)}
    text.seek(0)
    for _ in range(ends[start]):
        text.readline()
    try:
        for body in pd.read_csv(
            text,
            sep=r"\s+" if spaced else sep,
            names=range(width),
            dtype=padded or None,
            decimal=parsed_with,
            keep_default_na=False,
            na_values=missing,
            skipinitialspace=any(f"{sep} " in line for line in lines),
            skip_blank_lines=False,
            low_memory=False,
            iterator=True,
            chunksize=rows,
        ):
            body.index += ends[start] + 1
            # The copy joins the columns in blocks, which makes a wide table quick to check.
            frame = trim(body.copy(), names, whole=rows is None)
            yield typed(frame, decimal, parsed_with, na_values), names is not None
    except pd.errors.ParserError as error:
        cause = re.sub(
            r"(?<=line )\d+", lambda line: str(int(line[0]) + ends[start]), str(error).strip()
        )
        raise InputError(
            f"{cause.rpartition('C error: ')[2]}. Close each quotation mark, and quote text that "
            f"holds the separator {sep!r}, or name another with sep=."
        ) from None


def _encoding(file: IO[bytes]) -> str:
    import chardet

    words = file.read(_ENCODING_SAMPLE).translate(None, _FIGURES)
    file.seek(0)
    found = chardet.detect(words, max_bytes=_ENCODING_SAMPLE, include_encodings=_ENCODINGS.split())
    if found["encoding"] is None:
        raise InputError("It is not text. Check its extension, or name its encoding=.")
    if found["encoding"] == "ascii":
        return "utf-8"  # It agrees with ASCII, and may be needed beyond the sample.
    if not found["encoding"].lower().startswith("utf"):
        warn(f"Read the text as {found['encoding']}. If the labels look wrong, name the encoding=.")
    return found["encoding"]


def _separator(lines: list[str]) -> str:
    filled = [line[:2000].rstrip("\n") for line in lines[:20] if line.strip()]
    sample = "\n".join(filled[1:] or filled)  # The first line may be a title.
    candidates = [mark for mark in ",;\t| " if mark in sample]
    if len(candidates) < 2:
        return "".join(candidates) or ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    return str((dialect and dialect.delimiter) or ",")
