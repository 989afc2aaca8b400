import os
import subprocess
import sys

SCRIPT = """
import sys, pyca
print(pyca.dist([0, 3]).values[0], "scipy.linalg" in sys.modules)
print(pyca.set_seed(42).sample(10)[1])
"""


def run(script, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_a_cached_kernel_loads_without_the_compiler_which_still_works_afterwards(tmp_path):
    first = run("import pyca; pyca.dist([0, 1])", tmp_path)
    second, third = run(SCRIPT, tmp_path), run(SCRIPT, tmp_path)
    assert second.stdout.split() == third.stdout.split() == ["3.0", "False", "5"]
    assert ["compiling" in done.stderr for done in (first, second, third)] == [True, True, False]
