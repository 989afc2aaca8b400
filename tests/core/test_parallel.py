import multiprocessing

import pytest

import pyca
from pyca.core import parallel


def test_progress_goes_to_stderr_and_ends_full(monkeypatch, capsys):
    monkeypatch.setattr(parallel, "QUIET_SECONDS", -1)
    assert parallel.job_map(abs, [-1, -2, -3], progress="Working") == [1, 2, 3]
    printed = capsys.readouterr()
    assert (printed.out, "100%" in printed.err) == ("", True)


def test_jobs_keep_their_order_and_use_one_thread_each():
    counts = parallel.job_map(lambda item: (item, parallel.thread_count()), range(5), n_jobs=2)
    assert counts == [(item, 1) for item in range(5)]
    with pytest.raises(pyca.InputError, match="n_jobs"):
        parallel.job_map(abs, [1], n_jobs=0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    parallel.thread_map(abs, range(9))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(parallel.thread_map, (abs, [-1, -2])).get(30) == [1, 2]
