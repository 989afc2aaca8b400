"""Checks of scalar arguments."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

from pyca.core.errors import InputError, listed, quoted

T = TypeVar("T")


def one_of(name: str, value: T, choices: Collection[T]) -> T:
    """Return `value` if it is among `choices`."""
    if not isinstance(value, str | Integral | None) or value not in choices:
        raise InputError(f"{name} must be one of {listed(choices, 20)}; got {quoted(value)}.")
    return value


def whole_number(name: str, value: Any, low: int = 1, high: int | None = None) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    if _is_number(value) and value % 1 == 0 and value >= low and (high is None or value <= high):
        return int(value)
    bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {bounds}; got {quoted(value)}.")


def real_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> float:
    """Return `value` as a finite float within the bounds, which `strict` excludes."""
    if _is_number(value) and (low < value < high if strict else low <= value <= high):
        return float(value)
    above, below = ("above", "below") if strict else ("at least", "at most")
    bounds = [f" {word} {x:g}" for word, x in ((above, low), (below, high)) if math.isfinite(x)]
    raise InputError(f"{name} must be a finite number{' and'.join(bounds)}; got {quoted(value)}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
