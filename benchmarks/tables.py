"""Measurements as rows of Markdown tables."""

from collections.abc import Sequence

from benchmarks.measure import Measurement, Rival

_OWN = ["Workload", "Warm", "First call", "Memory"]
_RIVALS = ["Against", "Its time", "Ratio", "Target", "Answers"]


def row(cells: Sequence[str]) -> str:
    """One line of a table."""
    return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    """A time to three digits."""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def megabytes(size: int) -> str:
    """A size given in bytes."""
    return f"{size / 1e6:,.1f} MB"


class SideBySide:
    """pyca's figures, then a line for each rival."""

    header = row(_OWN + _RIVALS) + "\n|---|--:|--:|--:|---|--:|--:|--:|---|"

    @staticmethod
    def rows(measured: Measurement) -> str:
        own, blank = _own(measured), [""] * len(_OWN)
        others = [_against(rival, measured.warm) for rival in measured.rivals]
        first, *rest = others or [[""] * len(_RIVALS)]
        return "\n".join([row(own + first), *(row(blank + cells) for cells in rest)])


class Alone:
    """pyca's figures, with the longest wait for Ctrl-C."""

    header = row([*_OWN, "Longest wait"]) + "\n|---|--:|--:|--:|--:|"

    @staticmethod
    def rows(measured: Measurement) -> str:
        return row([*_own(measured), duration(measured.wait)])


def _own(measured: Measurement) -> list[str]:
    times = duration(measured.warm), duration(measured.cold)
    return [measured.name, *times, megabytes(measured.memory)]


def _against(rival: Rival, warm: float) -> list[str]:
    ratio = rival.seconds / warm
    target = (
        "" if rival.target is None else f"{rival.target:.2g}x" + " missed" * (ratio < rival.target)
    )
    shown = f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.{1 + (ratio < 2)}f}x"
    return [rival.label, duration(rival.seconds), shown, target, rival.answer]
