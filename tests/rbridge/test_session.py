import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from rbridge import Comparison, RError, RSession, RUnavailable, Verdict, compare


def test_absent_r_is_explained(tmp_path):
    with pytest.raises(RUnavailable, match=r"did not start under .*nowhere(?s:.*)RBRIDGE_PYTHON"):
        RSession(python=tmp_path / "nowhere").call("function() 1")


@pytest.mark.live
def test_a_wrong_r_home_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    with pytest.raises(RUnavailable, match=f"R_HOME is {tmp_path}"):
        RSession().call("function() 1")


@pytest.mark.live
@pytest.mark.parametrize(
    ("body", "verdict", "said"),
    [
        ("stop('no')", Verdict.MISMATCH, "Only R refused: no"),
        ("quit('no')", Verdict.R_FAILED, "ended with status 0"),
        ("{ tools::pskill(Sys.getpid(), 9); 1 }", Verdict.R_FAILED, "ended with status -9"),
        ("repeat {}", Verdict.R_FAILED, "no answer within 3 s"),
    ],
)
def test_trouble_in_r_is_a_verdict_and_the_run_goes_on(body, verdict, said):
    with RSession(time_limit=3) as session:
        outcome = compare(
            Comparison(name="a", python=lambda: 1, r=f"function() {body}"), {}, session
        )
        assert (outcome.verdict, said in outcome.detail) == (verdict, True)
        assert session.call("function() 2") == 2


@pytest.mark.live
def test_warnings_are_kept_and_printing_is_harmless(r_session):
    r = "function() { print(1); message('m'); warning('w'); 1 }"
    outcome = compare(Comparison(name="a", python=lambda: 1, r=r), {}, r_session)
    assert (outcome.verdict, outcome.r_warnings) == (Verdict.MATCH, ["w"])


@pytest.mark.live
def test_errors_and_absent_packages(r_session):
    with pytest.raises(RError, match="bad"):
        r_session.call("function() stop('bad')")
    with pytest.raises(RUnavailable, match=r'install.packages\("notapackage"\)'):
        r_session.require(["MASS", "notapackage"])


@pytest.mark.live
def test_r_survives_many_vectors(r_session):
    assert r_session.call("function() as.list(1:30000)") == list(range(1, 30001))


@pytest.mark.live
def test_threads_share_a_session(r_session):
    with ThreadPoolExecutor(4) as pool:
        doubled = pool.map(lambda x: r_session.call("function(x) 2 * x", x=x), range(20))
    assert list(doubled) == list(range(0, 40, 2))


@pytest.mark.live
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_r_outlives_its_parent(stop):
    script = (
        "import rbridge, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "r = rbridge.RSession()\n"
        "print(r.call('function() Sys.getpid()'), flush=True)\n"
        "r.call('function() repeat {}')"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        r = psutil.Process(int(parent.stdout.readline()))
        os.kill(parent.pid, stop)
    _, alive = psutil.wait_procs([r], timeout=5)
    assert not alive or r.status() == psutil.STATUS_ZOMBIE
