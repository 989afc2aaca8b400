"""The package as users install it, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_references_are_shipped(source, tmp_path):
    target = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, source]
    subprocess.run(pip, check=True)
    script = "from rbridge import cli; print(cli.comparisons.REFERENCES); cli.main()"
    output = subprocess.check_output(
        [sys.executable, "-c", script, "check", "corresp", "--report", "parity.html"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(target)},
        text=True,
    )
    assert output.startswith(str(target))
    assert "OK:" in output
