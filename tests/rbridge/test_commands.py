import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import pyca
import rbridge
from rbridge import cli, comparisons, documentation, store
from rbridge.codec import encode
from rbridge.session import Answer

CAITH = pyca.datasets.load("caith")
HOSTILE = "\"); file.create('ran'); (\"<b>"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs the command in a temporary folder, and returns its status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["rbridge", *words])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def bundle(tmp_path):
    """A bundle whose answer is not pyca's, and whose code leaves a file behind if it is run."""
    reference = store.read(comparisons.REFERENCES / "as_dist.json")
    wrong = Answer(encode({"values": [3, 4, 1.5], "Size": 3}))
    cases = {"<i>": replace(reference.cases["three points"], answer=wrong)}
    call = "function(m) file.create('ran')"
    store.write(tmp_path / "bundle", replace(reference, call=call, cases=cases, bundle=True))
    return "bundle"


def test_check_prints_a_row_per_verdict_and_json(run):
    status, output = run("check", "as_dist")
    assert status == 0
    assert "as_dist  known difference" in output
    parsed = json.loads(run("check", "as_dist", "--json")[1])
    assert parsed["ok"]
    assert sum(row["cases"] for row in parsed["summary"]) == len(parsed["cases"])


def test_a_mismatch_is_named_and_reading_a_bundle_runs_nothing(run, bundle):
    status, output = run("check", bundle, "--report", "parity.html")
    assert status == 1
    assert "values[2] is 1.0 in Python, 1.5 in R" in output
    assert not Path("ran").exists()
    page = Path("parity.html").read_text()
    assert "1 failed" in page
    assert "[&lt;i&gt;]: mismatch" in page


def test_an_orphaned_file_fails(run, bundle):
    shutil.move("bundle/as_dist.json", "bundle/os.json")
    status, output = run("check", bundle)
    assert (status, "orphaned" in output) == (1, True)


@pytest.mark.parametrize("words", [["check", "--live"], ["record"], ["fuzz"]])
def test_absent_r_is_a_failure_with_advice(run, monkeypatch, words):
    monkeypatch.setenv("RBRIDGE_PYTHON", "no-such-python")
    status, output = run(*words, "as_dist")
    assert (status, "Install R" in output) == (2, True)


def test_an_unknown_method_lists_the_known_ones(run):
    status, output = run("check", "korresp")
    assert (status, "corresp" in output) == (2, True)


def test_an_example_prints_its_figures_and_saves_its_plots(run):
    status, output = run("example", "caith", "--out", "plots")
    assert (status, "0.446368" in output) == (0, True)
    assert Path("plots/caith-1.png").read_bytes().startswith(b"\x89PNG")


def test_the_generated_pages_are_current():
    for path, text in documentation.pages(Path(__file__).parents[2] / "docs").items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


@pytest.mark.slow
def test_the_whole_report_is_self_contained(run):
    assert run("check", "--report", "parity.html")[0] == 0
    page = Path("parity.html").read_text(encoding="utf-8")
    assert page.count("<th>Quantity</th>") == 5
    assert page.count("<svg") > 10
    assert 'src="http' not in page
    assert 'href="http' not in page


@pytest.mark.live
def test_a_bundles_code_runs_only_with_live(run, bundle):
    reference = store.read(comparisons.REFERENCES / "as_dist.json")
    call, cases = "function(m) file.create('ran')", {"a": reference.cases["three points"]}
    store.write(Path(bundle), replace(reference, call=call, cases=cases, bundle=True))
    assert (run("check", bundle)[0], Path("ran").exists()) == (0, False)
    assert (run("check", bundle, "--live")[0], Path("ran").exists()) == (1, True)


@pytest.mark.live
def test_verify_saves_a_bundle_that_replays_and_a_script_that_runs(run, r_session, monkeypatch):
    CAITH.rename(index={"blue": HOSTILE}).to_csv("table.csv")
    status, output = run("verify", "corresp", "table.csv", "--nf", "3", "--bundle", "supplement")
    assert status == 0
    assert "pyca.corresp(x=x, nf=3)" in output
    assert "singular_values" in output
    (script,) = Path("supplement").resolve().glob("*.R")
    assert "file.create" not in script.read_text()
    rscript = Path(r_session.describe()["home"], "bin", "Rscript")
    assert "0.4463" in subprocess.check_output([rscript, script], cwd="supplement", text=True)
    assert not list(Path().rglob("ran"))
    monkeypatch.setenv("RBRIDGE_PYTHON", "no-such-python")
    assert run("check", "supplement")[0] == 0


@pytest.mark.live
def test_verify_from_python(r_session):
    x = pyca.datasets.load("usarrests")
    assert rbridge.verify("hclust", pyca.dist(x, "canberra"), "average", session=r_session).ok
    seeded = rbridge.verify("kmeans", x, 3, session=r_session)
    assert seeded.ok
    assert "seed = " in seeded.r_code
    assert rbridge.verify("cmeans", x, 3, session=r_session).ok
    adjusted = rbridge.verify(
        "mca", pyca.datasets.load("survey29"), method="adjusted", session=r_session
    )
    assert (adjusted.ok, adjusted.outcome.comparison) == (True, "mca_mjca")
    assert not rbridge.verify("dist", pd.DataFrame({"a": ["x", "y"]}), session=r_session).ok
    with pytest.raises(ValueError, match="no counterpart of exact_ties"):
        rbridge.verify("hclust", x, exact_ties=False, session=r_session)


@pytest.mark.live
def test_doctor_and_fuzz(run):
    status, output = run("doctor")
    assert (status, "mclust" in output) == (0, True)
    counts = json.loads(run("fuzz", "dist", "--examples", "30", "--json")[1])["summary"][0]
    assert counts["compared"] == 30
