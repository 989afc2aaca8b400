"""Print Markdown tables of pyca's times beside those of R and its Python peers."""

import argparse
import multiprocessing
import os
import pkgutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import Any

from benchmarks import workloads
from benchmarks.measure import first_call, measure
from benchmarks.tables import Alone, SideBySide, duration, row


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("text", nargs="*", help="families, or parts of workloads' names")
    parser.add_argument("--scale", action="store_true", help="run the long jobs on scale instead")
    parser.add_argument("--alone", action="store_true", help="time pyca only")
    parser.add_argument("--compile", action="store_true", help="time only the first call ever")
    options = parser.parse_args()
    families = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
    parts = [text for text in options.text if text not in families] or [""]
    failed = False
    for family in [text for text in options.text if text in families] or families:
        module = import_module(f"{workloads.__name__}.{family}")
        chosen = {
            position: workload
            for position, workload in enumerate(module.WORKLOADS)
            if workload.scale == options.scale and any(part in workload.name for part in parts)
        }
        if not chosen:
            continue
        print(f"\n### {str(module.__doc__).rstrip('.')}\n")
        if options.compile:
            print("| Workload | First call ever |\n|---|--:|")
            for position, workload in chosen.items():
                print(row([workload.name, duration(_compiling(family, position))]), flush=True)
            continue
        rivals = not options.alone and any(workload.has_rivals for workload in chosen.values())
        table = SideBySide if rivals else Alone
        print(table.header)
        for position in chosen:
            measured = _in_new_process(measure, family, position, rivals)
            failed |= any(rival.answer == "mismatch" for rival in measured.rivals)
            if measured.not_run:
                print(f"{measured.name}: R was not run. {measured.not_run}", file=sys.stderr)
            print(table.rows(measured), flush=True)
    sys.exit(failed)


def _compiling(family: str, position: int) -> float:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty
        return float(_in_new_process(first_call, family, position))


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


if __name__ == "__main__":
    main()
