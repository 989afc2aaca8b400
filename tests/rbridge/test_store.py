"""Real references, with the declaration or the file spoilt in each way that must be noticed."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import pyca
import rbridge
from rbridge import Comparison, Verdict, comparisons, r_function, store
from rbridge.codec import encode

AS_DIST = comparisons.named("as_dist")


@pytest.fixture
def file(tmp_path):
    return Path(shutil.copy(comparisons.REFERENCES / "as_dist.json", tmp_path))


def failures(comparison, folder=comparisons.REFERENCES, session=None):
    return [str(o) for o in rbridge.check(comparison, folder, session) if o.verdict.failed]


def test_ward_d_in_place_of_ward_d2_is_caught():
    hclust = comparisons.named("hclust")

    def wrong(d, method="complete", **options):
        return hclust.python(d, method.removesuffix("2"), **options)

    assert any(
        "[iris]: mismatch: merge[" in line for line in failures(replace(hclust, python=wrong))
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"r": AS_DIST.r + " "}, "the R code has changed"),
        ({"cases": {**AS_DIST.cases, "new": {"m": 1}}}, "it lacks the case 'new'"),
        ({"cases": {**AS_DIST.cases, "three points": {"m": 1}}}, "inputs of 'three points'"),
        ({"cases": {}}, "no longer declared"),
        ({"name": "other"}, "other.json is missing"),
    ],
)
def test_a_stale_or_missing_reference_fails(change, said):
    (failure,) = failures(replace(AS_DIST, **change))
    assert said in failure
    assert "Record it with" in failure


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[:500], "not a whole reference"),
        (lambda text: text.replace("[3.0,4.0,1.0]", "[3.0,4.0,2.0]"), "changed after recording"),
        (lambda text: text.replace("as.dist", "dist"), "R code in"),
        (lambda text: text.replace('"format":1', '"format":99'), "upgrade"),
    ],
)
def test_a_spoilt_file_fails(file, spoil, said):
    file.write_text(spoil(file.read_text()))
    assert said in failures(AS_DIST, file.parent)[0]


def test_a_known_difference_that_is_gone_fails():
    def like_r(m):
        return pyca.as_dist(np.tril(m))

    assert any("no longer shows" in line for line in failures(replace(AS_DIST, python=like_r)))


def test_references_are_strict_json_with_their_provenance(file):
    stored = json.loads(file.read_text(), parse_constant=pytest.fail)
    assert {"R", "BLAS", "packages"} <= stored["versions"].keys()
    assert (
        store.write(file.parent, store.read(file)).read_text()
        == (comparisons.REFERENCES / file.name).read_text()
    )


def test_an_interrupted_write_leaves_the_old_file(file, monkeypatch):
    before, reference = file.read_bytes(), store.read(file)

    def interrupted(path, text, **_):
        path.write_bytes(text[:100].encode())
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_text", interrupted)
    with pytest.raises(KeyboardInterrupt):
        store.write(file.parent, reference)
    assert [path.read_bytes() for path in file.parent.iterdir()] == [before]


def test_r_function_takes_only_what_is_used(tmp_path):
    (tmp_path / "a.R").write_text(
        "# note\nf <- function(x) g(x$h)\nh <- 1\ng <- function(x) {\n  x\n}\n"
    )
    assert (
        r_function("f", tmp_path / "a.py")
        == "g <- function(x) {\n  x\n}\n\nf <- function(x) g(x$h)"
    )


@pytest.mark.live
def test_drift_between_stored_and_live_r_is_reported(tmp_path, r_session):
    r = "function() getOption('drifting')"
    comparison = Comparison(name="a", python=lambda: 1, r=r, cases={"only": {}})
    r_session.call("function() options(drifting = 1)")
    rbridge.record(comparison, tmp_path, r_session)
    assert not failures(comparison, tmp_path, r_session)
    r_session.call("function() options(drifting = 2)")
    assert (
        "R has drifted: value is 2.0 now, 1.0 before"
        in failures(comparison, tmp_path, r_session)[0]
    )


@pytest.mark.live
def test_instability_is_measured_while_recording(tmp_path, r_session):
    comparison = Comparison(
        name="a",
        python=lambda x: [5, 1],
        r="function(x) c(which.max(x), 1)",
        cases={"tied": {"x": [1.0, 1.0]}, "apart": {"x": [2.0, 1.0]}},
        noisy=("x",),
    )
    rbridge.record(comparison, tmp_path, r_session)
    verdicts = [outcome.verdict for outcome in rbridge.check(comparison, tmp_path)]
    assert verdicts == [Verdict.UNSTABLE, Verdict.MISMATCH]


@pytest.mark.live
def test_a_fuzzed_disagreement_is_shrunk_saved_and_kept(tmp_path, r_session):
    inputs = st.fixed_dictionaries({"x": st.integers(0, 1000)})
    comparison = Comparison(
        name="a", python=lambda x: min(x, 70), r="function(x) x", strategy=inputs
    )
    found = rbridge.fuzz(comparison, r_session, save=tmp_path)
    assert found.inputs == {"x": 71}
    assert found.disagreement.case in failures(comparison, tmp_path)[0]
    path = rbridge.record(comparison, tmp_path, r_session)
    assert store.read(path).cases[found.disagreement.case].inputs == encode({"x": 71})
    right = rbridge.fuzz(replace(comparison, python=lambda x: x), r_session, examples=50)
    assert right.counts() == {"compared": 50, "refused": 0, "known": 0, "unstable": 0, "failed": 0}
