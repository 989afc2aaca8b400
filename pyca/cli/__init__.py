"""The ``pyca`` command."""

import atexit
import difflib
import gc
import os
import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pyca.cli.catalogue import ALIASES, FAMILIES, METHODS
from pyca.core.errors import InputError, PycaWarning

__all__ = ["arguments", "main"]

_CONTROL = dict.fromkeys({*range(32), *range(127, 160)} - {10}, " ")


def main(words: Sequence[str] | None = None) -> None:
    """Run the command line. A mistake prints one line and exits with status 2."""
    if words is None:
        # In a process of its own, collecting the libraries' long-lived objects only costs time.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    words = list(sys.argv[1:] if words is None else words)
    flags: dict[str, str] = {}
    notes: list[str] = []

    def note(message: Warning | str, *_: Any, **__: Any) -> None:
        if (text := _in_shell_terms(str(message), flags)) not in notes:
            notes.append(text)
            _say(f"pyca: note: {text}", sys.stderr)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", PycaWarning)
            warnings.showwarning = note
            _say(_dispatch(words, flags, notes), sys.stdout)
    except (InputError, MemoryError) as error:
        message = _in_shell_terms(str(error) or "Out of memory.", flags)
        _say(f"pyca: error: {message}", sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except BrokenPipeError:  # The reader, such as `head`, has enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(141) from None


def arguments(
    method: str, file: str | os.PathLike[str], words: Sequence[str] = ()
) -> dict[str, Any]:
    """The keyword arguments that ``pyca METHOD FILE WORDS...`` gives to the method's function.

    The data come first, under the function's own name for them. Only options that `words` gives
    are included, and follow-ups and outputs such as --bootstrap and --json are refused.

    Examples
    --------
    >>> import pyca.cli
    >>> pyca.datasets.load("caith").to_csv("caith.csv")
    >>> list(pyca.cli.arguments("corresp", "caith.csv", ["--nf", "3"]))
    ['x', 'nf']
    """
    from pyca.cli.parsing import analysis_parser
    from pyca.cli.preparing import Preparation
    from pyca.cli.script import values

    name = _method(method)
    options = vars(analysis_parser(name, f"pyca {method}").parse_args([os.fspath(file), *words]))
    found = values(Preparation(name, options).arguments)
    if "method.seed" not in options:
        found.pop("seed", None)
    return found


def _dispatch(words: list[str], flags: dict[str, str], notes: list[str]) -> str:
    if not words or words[0] in ("-h", "--help", "help"):
        return _overview()
    if words[0] == "--version":
        from importlib.metadata import version

        return f"pyca {version('pyca-stats')}"
    if words[0] == "data":
        return _data(words[1:])
    name = _method(words[0])

    from pyca.cli.parsing import command_parser
    from pyca.cli.running import run

    parser = command_parser(name, words)
    flags |= {key.partition(".")[2]: flag for key, flag in reversed(parser.flags.items())}
    return run(name, vars(parser.parse_args(words[1:])), words, notes)


def _method(word: str) -> str:
    name = word.lower().replace("-", "_")
    if (name := ALIASES.get(name, name)) in METHODS:
        return name
    close = difflib.get_close_matches(name, METHODS, 1)
    hint = f"Did you mean {close[0].replace('_', '-')}? " if close else ""
    raise InputError(f"There is no method {word!r}. {hint}pyca --help lists them.")


def _overview() -> str:
    lines = [
        "usage: pyca METHOD FILE [options] [--json] [--out FILE] [--plot FILE] [--report FILE]"
    ]
    for family, methods in FAMILIES.items():
        lines += ["", family]
        lines += [f"  {name.replace('_', '-'):22}{about}" for name, (about, *_) in methods.items()]
    return "\n".join(lines) + (
        "\n\npyca METHOD --help lists a method's options, and pyca data the sample files. Try:\n"
        "  pyca data caith caith.csv\n"
        "  pyca corresp caith.csv --report caith.html"
    )


def _data(words: list[str]) -> str:
    from pyca import datasets
    from pyca.cli.options import Parser
    from pyca.io.writing import atomic_write

    parser = Parser("pyca data", "pyca data [NAME [FILE]]", "List or write the sample data.", "")
    parser.add_argument("name", nargs="?", default=None, metavar="NAME", help="a data set")
    parser.add_argument("file", nargs="?", default=None, metavar="FILE", help="a new CSV file")
    options = parser.parse_args(words)
    if options.name is None:
        return "\n".join(f"{name:11}{datasets.credit(name)}" for name in datasets.names())
    frame = datasets.load(options.name)
    text: str = frame.to_csv(index=frame.index.name is not None, lineterminator="\n")
    if options.file is None:
        return text.rstrip()
    if not options.file.lower().endswith(".csv"):
        raise InputError(f"The sample data are written as .csv files; got {options.file}.")
    if os.path.isfile(options.file) and Path(options.file).read_bytes() != text.encode():
        raise InputError(f"{options.file} holds other data. Choose another name.")
    atomic_write(options.file, text)
    return f"{options.file}: {datasets.credit(options.name)}"


def _in_shell_terms(message: str, flags: Mapping[str, str]) -> str:
    """A message on one line, with Python's ``name=value`` as ``--name value``."""

    def option(match: re.Match[str]) -> str:
        name, equals, value = match.groups()
        if name not in flags or not (equals or "_" in name):
            return match[0]
        value = (value or "").strip("'\"")
        shown = (
            f"'{value}'" if value in (".", ",") else "none" if value in ("False", "None") else value
        )
        return f"{flags[name]} {shown}" if value not in ("", "True") else flags[name]

    # Quoted text is the user's own, and stays as it is.
    pattern = r"""(?<!\w)'[^']*'|(?<![\w/.-])(\w+)(=)?((?<==)(?:'[^']*'|"[^"]*"|[\w.]*\w))?"""
    message = re.sub(pattern, option, " ".join(message.split("\n")))
    message = re.sub(r"(pyca\.)?as_dist(\(\w*\))?", "--distance given", message)
    return message.replace(".dropna()", "--dropna")


def _say(text: str, stream: Any) -> None:
    """Print, with nothing in a label that would drive the terminal or that it cannot encode."""
    encoding = stream.encoding or "utf-8"
    text = text.translate(_CONTROL).encode(encoding, "backslashreplace").decode(encoding)
    print(text, file=stream, flush=True)
