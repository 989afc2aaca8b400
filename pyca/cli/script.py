"""Runs an analysis step by step, and writes down the Python that repeats it."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import pyca


class Named(NamedTuple):
    """A value, with the Python expression that stands for it in the script."""

    value: Any
    code: str


def values(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments as a function takes them."""
    return {name: _value(argument) for name, argument in arguments.items()}


class Script:
    """The lines run so far, and the seed if one was drawn."""

    def __init__(self) -> None:
        self.lines = ["import pyca", ""]
        self.drawn_seed: int | None = None

    def assign(self, name: str, value: Any, code: str) -> Named:
        """Record ``name = code``, whose outcome is `value`."""
        self.lines.append(f"{name} = {code}")
        return Named(value, name)

    def call(
        self, name: str, owner: Named | None, function: str, /, *args: Any, **kwargs: Any
    ) -> Named:
        """Run and record ``name = owner.function(...)``; with no owner, a function of pyca."""
        owner = owner or Named(pyca, "pyca")
        result = attrgetter(function)(owner.value)(*map(_value, args), **values(kwargs))
        seed = getattr(result, "seed", None)
        if "seed" in kwargs and kwargs["seed"] is None and seed is not None:
            kwargs["seed"] = self.drawn_seed = seed
        words = [*map(_code, args)]
        words += [
            f"{key}={_code(arg)}" for key, arg in kwargs.items() if key != "seed" or arg is not None
        ]
        return self.assign(name, result, f"{owner.code}.{function}({', '.join(words)})")

    def __str__(self) -> str:
        return "\n".join(self.lines)


def _value(argument: Any) -> Any:
    return argument.value if isinstance(argument, Named) else argument


def _code(argument: Any) -> str:
    return argument.code if isinstance(argument, Named) else repr(argument)
