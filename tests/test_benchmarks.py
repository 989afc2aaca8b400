import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pyca


def test_every_public_function_has_a_workload(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    families = pkgutil.iter_modules(import_module("benchmarks.workloads").__path__)
    modules = [import_module(f"benchmarks.workloads.{family.name}") for family in families]
    timed = {re.match(r"\w+", job.name)[0] for module in modules for job in module.WORKLOADS}
    assert {name for name in pyca.__all__ if inspect.isfunction(getattr(pyca, name))} <= timed
