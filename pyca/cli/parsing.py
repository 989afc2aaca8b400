"""The options of one command."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyca
from pyca.cli.catalogue import METHODS, FollowUp
from pyca.cli.options import Parser, split, summary

METRICS = ("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
RUN_SETTINGS = ("seed", "sample_kind", "n_jobs")
"""Options that a follow-up takes, but that do not ask for it."""
_UNPREFIXED = ("k", "h", *RUN_SETTINGS)


def data_parameters(name: str) -> list[str]:
    """The parameters of a function that the file fills: its first, with `y` if it pairs."""
    parameters = inspect.signature(getattr(pyca, name)).parameters
    first = next(iter(parameters.values()))
    if first.kind is first.KEYWORD_ONLY:
        return []
    return [first.name, "y"] if "y" in parameters else [first.name]


def follow_up_function(step: FollowUp, name: str) -> Callable[..., Any]:
    """The function or unbound method that a follow-up of the command `name` runs."""
    owner = (
        inspect.signature(getattr(pyca, name)).return_annotation if "." in step.function else pyca
    )
    function: Callable[..., Any] = getattr(owner, step.function.lstrip("."))
    return function


def analysis_parser(name: str, prog: str) -> Parser:
    """A parser for the file, how to read it, and the method's own options."""
    function, method, filled = getattr(pyca, name), METHODS[name], data_parameters(name)
    example = f"  {prog} {method.example}"
    if filled:
        file = method.example.split()[0]
        example = f"  pyca data {Path(file).stem} {file}\n{example}"
    parser = Parser(
        prog,
        f"{prog}{' FILE' * bool(filled)} [options]",
        summary(function),
        f"A LIST has commas between its items.\n\nexample:\n{example}",
    )
    if not filled:
        parser.add_function("method", "the method", function)
        return parser
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, xlsx, Parquet, SPSS, Stata or R")
    # corresp's own `columns` shares the reader's flag; --rows tells them apart.
    parser.add_function("method", "the method", function, skip=[*filled, "columns"])
    if filled == ["responses"]:
        parser.add_function("answers", "the answers", pyca.data_format, skip=["data", "id"])
    parser.add_function("file", "reading the file", pyca.read_table, skip=["path"])
    add = parser.add_argument_group("preparing the data").add_argument
    add("--dropna", action="store_true", help="Leave out rows with a missing value.")
    if filled == ["responses"]:
        add(
            "--long",
            type=split,
            metavar="LIST",
            help="The student, item and response columns of a file with a row for each answer.",
        )
    if "y" in filled:
        add(
            "--x",
            metavar="COLUMN",
            help="The first variable, if the file is not a table of counts.",
        )
        add("--y", metavar="COLUMN", help="The second variable.")
    if name == "mca":
        add("--chunks", action="store_true", help="Read a large text or Parquet file in pieces.")
    if method.numeric:
        add("--scale", action="store_true", help="Standardise each column, as R's scale does.")
    if method.distances:
        add(
            "--distance",
            choices=[*METRICS, "given"],
            help='Analyse these distances between the rows. "given": the file holds distances.',
        )
        add("--p", type=float, metavar="X", help="The power of the Minkowski distance.")
    if method.clusters:
        add("--against", metavar="COLUMN", help="Set known groups aside, and compare with them.")
    return parser


def command_parser(name: str, words: Sequence[str]) -> Parser:
    """The analysis parser, with outputs, and with follow-ups if the `words` may need them."""
    parser = analysis_parser(name, f"pyca {name.replace('_', '-')}")
    add = parser.add_argument_group("output").add_argument
    if name in ("corresp", "mca", "cmdscale"):
        add("--flip", type=int, action="append", metavar="AXIS", help="Reverse an axis.")
    add("--json", action="store_true", help="Print the result as JSON, under its field names.")
    add("--out", type=Path, metavar="PATH", help="Write the tables: .xlsx, .csv (one) or a folder.")
    add("--table", metavar="NAME", help="The one table that --out writes.")
    add("--plot", type=Path, action="append", metavar="FILE", help="Draw to .png, .svg or .pdf.")
    add("--kind", action="append", help="The kind of each --plot. A wrong name lists the kinds.")
    add(
        "--plot-option",
        action="append",
        metavar="NAME=VALUE",
        help="An option of the plots, as in Python; may be repeated.",
    )
    add("--report", type=Path, metavar="FILE", help="Write one self-contained HTML page.")
    # Loading a follow-up can take longer than a small analysis does.
    if {"-h", "--help"} & set(words) or not all(map(parser.knows, words)):
        _add_follow_ups(parser, name)
    return parser


def _add_follow_ups(parser: Parser, name: str) -> None:
    for step in METHODS[name].then:
        function = follow_up_function(step, name)
        names = list(inspect.signature(function).parameters)
        flags = {other: f"--{step.name}-{other}" for other in names if other not in _UNPREFIXED}
        if step.value in flags:
            flags[step.value] = f"--{step.name}"
        skipped = names[: max(len(step.takes), 1)]
        section = parser.add_function(step.name, step.about, function, skip=skipped, flags=flags)
        if not step.value:
            section.add_argument(f"--{step.name}", action="store_true", help=f"Add {step.about}.")
