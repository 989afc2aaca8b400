"""Print a Markdown table of pyca's times beside those of R and its Python peers."""

import argparse
import multiprocessing
import os
import pkgutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

from benchmarks import workloads
from benchmarks.measure import Measurement, Rival, measure

HEADER = (
    "| Workload | Warm | First call | Memory | Against | Its time | Ratio | Target | Answers |\n"
    "|---|--:|--:|--:|---|--:|--:|--:|---|"
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("text", nargs="*", help="families, or parts of workloads' names")
    parser.add_argument("--scale", action="store_true", help="run the long jobs on scale instead")
    parser.add_argument("--alone", action="store_true", help="time pyca only")
    parser.add_argument("--compile", action="store_true", help="start with no compiled code")
    options = parser.parse_args()
    families = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
    parts = [text for text in options.text if text not in families]
    failed = False
    print(HEADER)
    for family in [text for text in options.text if text in families] or families:
        for position, workload in enumerate(
            import_module(f"{workloads.__name__}.{family}").WORKLOADS
        ):
            if workload.scale == options.scale and any(p in workload.name for p in parts or [""]):
                measured = _in_new_process(family, position, not options.alone, options.compile)
                failed |= any(rival.answer == "mismatch" for rival in measured.rivals)
                print(_rows(measured), flush=True)
    sys.exit(failed)


def _in_new_process(family: str, position: int, with_rivals: bool, compile: bool) -> Measurement:
    with tempfile.TemporaryDirectory() as empty:
        if compile:
            os.environ["NUMBA_CACHE_DIR"] = empty
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(measure, family, position, with_rivals).result()


def _rows(measured: Measurement) -> str:
    if measured.not_run:
        print(f"{measured.name}: R was not run. {measured.not_run}", file=sys.stderr)
    own = [
        measured.name,
        _time(measured.warm),
        _time(measured.cold),
        f"{measured.memory / 1e6:,.1f} MB",
    ]
    others = [_against(rival, measured.warm) for rival in measured.rivals] or [[""] * 5]
    rows = [[*(own if first == 0 else [""] * 4), *cells] for first, cells in enumerate(others)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _against(rival: Rival, warm: float) -> list[str]:
    ratio = rival.seconds / warm
    target = (
        "" if rival.target is None else f"{rival.target:.2g}x" + " missed" * (ratio < rival.target)
    )
    shown = f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x"
    return [rival.label, _time(rival.seconds), shown, target, rival.answer]


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


if __name__ == "__main__":
    main()
