"""Command-line options made from a function's signature and docstring."""

import argparse
import csv
import inspect
import os
import re
import sys
import typing
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from types import NoneType, UnionType
from typing import Any, Literal, NoReturn, Union

from pyca.core.errors import InputError, listed


class Word(str):
    """A value whose meaning depends on the data: numbers, a column or a file."""


class Label(str):
    """A value that names a row or column, whose label may be a number."""


class Parser(argparse.ArgumentParser):
    """Keeps options in groups, one for each function that takes them."""

    def __init__(self, prog: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog,
            usage,
            description,
            epilog,
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=30),
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
        )
        self._negative_number_matcher = re.compile(r"-\.?\d")  # So that -9,-8 is a value.
        self.flags: dict[str, str] = {}
        """Each option's flag, by "group.name"."""

    def error(self, message: str) -> NoReturn:
        """Raise, where argparse would print the usage and exit."""
        raise InputError(f"{message}. See {self.prog} --help.")

    def knows(self, word: str) -> bool:
        """Whether a word is a value or one of the flags so far."""
        return not word.startswith("--") or word.partition("=")[0] in self._option_string_actions

    def add_function(
        self,
        group: str,
        title: str,
        function: Callable[..., Any],
        *,
        skip: Collection[str] = (),
        flags: Mapping[str, str] | None = None,
    ) -> Any:
        """Add an option for each parameter. A flag that is taken gets the group's name first."""
        section = self.add_argument_group(title)
        described = parameter_docs(function)
        for name, parameter in inspect.signature(function).parameters.items():
            if name in skip or parameter.kind is parameter.VAR_KEYWORD:
                continue
            flag = (flags or {}).get(name, f"--{name}").replace("_", "-")
            if flag in self._option_string_actions:
                flag = f"--{group}-{name}".replace("_", "-")
            kinds, default = alternatives(parameter.annotation, function), parameter.default
            required = default is parameter.empty
            text = described.get(name) or summary(function)
            if default not in (parameter.empty, None, ()) and default is not False:
                text += (
                    f" Default: {default:g}." if type(default) is float else f" Default: {default}."
                )
            settings: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
            if set(kinds) - {NoneType} != {bool}:
                settings = {"type": partial(convert, kinds), "metavar": _placeholder(kinds)}
            self.flags[f"{group}.{name}"] = flag
            section.add_argument(
                *dict.fromkeys([flag, flag.lower()]),
                dest=f"{group}.{name}",
                required=required,
                help=text.replace("%", "%%").replace("`", "") + " Required." * required,
                **settings,
            )
        return section


def given(options: Mapping[str, Any], group: str) -> dict[str, Any]:
    """The options of one group that the user gave."""
    return {
        key.partition(".")[2]: value
        for key, value in options.items()
        if key.startswith(f"{group}.")
    }


def summary(function: Callable[..., Any]) -> str:
    """The first paragraph of a docstring."""
    return (inspect.getdoc(function) or "").split("\n\n")[0].replace("`", "")


def parameter_docs(function: Callable[..., Any]) -> dict[str, str]:
    """Each parameter's description in a numpydoc docstring."""
    section = re.search(
        r"^Parameters\n-+\n(.*?)(?:\n\n\w[\w ]*\n---|\Z)",
        inspect.getdoc(function) or "",
        re.S | re.M,
    )
    entries = re.findall(
        r"^(\w[\w, ]*)(?::.*)?\n((?: +.*\n?)*)", section[1] if section else "", re.M
    )
    return {
        name.strip(): " ".join(text.split()) for names, text in entries for name in names.split(",")
    }


def alternatives(annotation: Any, function: Callable[..., Any]) -> list[Any]:
    """The members of a union, or the one type."""
    if isinstance(annotation, str):  # It may name a type that is imported only for type checkers.
        try:
            annotation = eval(annotation, vars(sys.modules[function.__module__]))
        except NameError:
            annotation = Any
    is_union = typing.get_origin(annotation) in (Union, UnionType)
    return list(typing.get_args(annotation)) if is_union else [annotation]


def convert(kinds: Sequence[Any], word: str) -> Any:
    """The value that a word stands for, given the types allowed."""
    for choice in _choices(kinds):
        if str(choice) == word:
            return choice
    lower = word.lower()
    if bool in kinds and lower in ("true", "false", "none"):
        return lower == "true"
    if NoneType in kinds and lower in ("none", "all") and not {str, Hashable} & set(kinds):
        return None
    numbers = [kind for kind in (int, float) if kind in kinds]
    for kind in [*numbers, int] if float in kinds else numbers:
        try:
            return kind(word)
        except ValueError:
            continue
    if (item := _item(kinds)) is not None:
        if str not in item and os.path.isfile(word):
            return Word(word)
        return [value for part in split(word) for value in _expand(item, part)]
    if Hashable in kinds:
        return Label(word)
    if any(
        kind not in (int, float, bool, str, NoneType) and not _choices([kind]) for kind in kinds
    ):
        return Word(word)
    if str in kinds:
        return word
    expected = f"one of {listed(_choices(kinds), 30)}" if _choices(kinds) else "a number"
    raise argparse.ArgumentTypeError(
        f"must be {'a whole number' if numbers == [int] else expected}; got {word!r}"
    )


def split(word: str) -> list[str]:
    """The items of a list, which commas separate and double quotes protect."""
    return [part.strip() for part in next(csv.reader([word.replace("\n", " ")]))]


def _expand(item: list[Any], part: str) -> list[Any]:
    if int in item and (span := re.fullmatch(r"(\d{1,6})[:-](\d{1,6})", part)):
        return list(range(int(span[1]), int(span[2]) + 1))
    return [convert(item, part)]


def _choices(kinds: Sequence[Any]) -> list[Any]:
    return [
        c for kind in kinds if typing.get_origin(kind) is Literal for c in typing.get_args(kind)
    ]


def _item(kinds: Sequence[Any]) -> list[Any] | None:
    """The types of the items, if a list of known items is allowed."""
    for kind in kinds:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        is_list = isinstance(origin, type) and (issubclass(list, origin) or origin is tuple)
        if is_list and arguments[0] is not Any:
            return alternatives(arguments[0], convert)
    return None


def _placeholder(kinds: Sequence[Any]) -> str:
    if _item(kinds) is not None:
        return "LIST"
    if (choices := _choices(kinds)) and "," not in choices:
        return "{" + ",".join(map(str, choices)) + "}"
    return "VALUE" if set(kinds) - {int, float, NoneType} else "X" if float in kinds else "N"
