"""A project of someone else's, which compares SciPy with R through the plugin."""

import re
import subprocess
import sys

import pytest

SUITE = """
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.stats import chi2_contingency
from hypothesis import strategies as st
from rbridge import Comparison, Field, Partition, strategies

def test_chisq(parity):
    parity(Comparison(
        name="chisq",
        python=lambda x: chi2_contingency(x),
        r="function(x) chisq.test(x)",
        fields=[Field("statistic", rtol=1e-9, atol=1e-12), Field("pvalue", "p.value", atol=1e-9)],
        strategy=st.fixed_dictionaries({"x": strategies.contingency_tables(["small", "2x2"])}),
    ))

def test_ward(parity):
    parity(Comparison(
        name="ward",
        python=lambda x, k: cut_tree(linkage(x, "ward"), k).ravel(),
        r="function(x, k) cutree(hclust(dist(x), 'ward.D2'), k)",
        align=Partition(),
        strategy=st.fixed_dictionaries(
            {"x": strategies.tied_observations(min_rows=5), "k": st.integers(2, 4)}
        ),
    ))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "test_scipy.py").write_text(SUITE)

    def run(*options):
        plugin = ["--disable-plugin-autoload", "-p", "rbridge.pytest_plugin"]
        command = [sys.executable, "-m", "pytest", "-q", *plugin, *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    return run


def test_a_missing_reference_fails_and_says_how_to_record_it(run):
    output = run("-k", "chisq")
    assert "1 failed" in output
    assert "pytest --rbridge=record" in output


def test_the_plugin_imports_nothing_heavy():
    script = "import sys, rbridge.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "hypothesis", "pyca", "psutil"} & set(loaded)


@pytest.mark.live
def test_chi_square_passes_in_every_mode(run, monkeypatch):
    for mode in ("record", "live"):
        assert "1 passed" in run("-k", "chisq", f"--rbridge={mode}")
    monkeypatch.setenv("RBRIDGE_PYTHON", "no-such-python")
    assert "1 passed" in run("-k", "chisq")
    assert "R did not start" in run("-k", "chisq", "--rbridge=live")


@pytest.mark.live
def test_ward_on_ties_is_caught_and_shrunk(run):
    output = run("-k", "ward", "--rbridge=live", "--rbridge-examples=500")
    points = re.search(r"ward \[fuzz-\w+\]: mismatch.* of (\d+) cells differ", output)
    assert int(points[1]) <= 7
