"""The package's error and warning, and help with wording them."""

import inspect
import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """The data or an argument cannot be analysed; the message names the cause and the way out."""


class PycaWarning(UserWarning):
    """The result is valid but needs care, such as a fit that did not converge."""


def warn(message: str) -> None:
    """Issue a `PycaWarning` that points at the caller's own line."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("pyca."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, PycaWarning, stacklevel=level)


def quoted(label: object) -> str:
    """A label for a message: text in quotes, anything else as it prints."""
    return repr(str(label)) if isinstance(label, str) else str(label)


def listed(labels: Iterable[object], most: int = 6) -> str:
    """Labels for a message, cut short when there are many."""
    items = list(labels)
    shown = ", ".join(quoted(label) for label in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
