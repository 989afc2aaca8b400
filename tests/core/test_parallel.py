import multiprocessing
import threading
import time
from concurrent.futures import CancelledError
from functools import cache, partial

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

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


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setenv("PYCA_NUM_THREADS", "2")
    for cached in parallel._pool_size, parallel._pool:
        monkeypatch.setattr(parallel, cached.__name__, cache(cached.__wrapped__))


def test_the_first_faulty_item_is_reported_whichever_fails_first(two_threads):
    later_failed = threading.Event()

    def fail(item):
        if item == 0:
            assert later_failed.wait(30)
        later_failed.set()
        raise IndexError(item)

    with pytest.raises(IndexError, match="0"):
        parallel.thread_map(fail, range(50))


def test_ctrl_c_stops_the_other_threads_too(two_threads):
    busy, stopped, begun = threading.Event(), threading.Event(), []

    def work(item):
        begun.append(item)
        if threading.current_thread() is threading.main_thread():
            assert busy.wait(30)
            raise KeyboardInterrupt
        busy.set()
        try:
            for _ in range(3000):
                parallel.thread_map(time.sleep, [0.01])
        except CancelledError:
            stopped.set()
            raise

    with pytest.raises(KeyboardInterrupt):
        parallel.thread_map(work, range(50))
    assert stopped.wait(30)
    assert len(begun) == 2


def test_blas_has_one_thread_beside_the_pool_and_gets_its_own_back(two_threads):
    def blas_threads(_=None):
        return {library.num_threads for library in parallel._blas_libraries()}

    np.eye(2) @ np.eye(2)
    with threadpool_limits(2, "blas"):
        assert parallel.thread_map(blas_threads, range(4)) == [{1}] * 4
        assert blas_threads() == {2}


@pytest.mark.filterwarnings("ignore:Axes 1 and 2")
def test_one_thread_gives_the_same_bootstrap_as_two_whatever_blas_may_use(monkeypatch, two_threads):
    fit = pyca.corresp(np.random.default_rng(0).poisson(4, (400, 150)))
    with threadpool_limits(2, "blas"):
        pooled = fit.bootstrap(30, seed=1).coordinates()
        monkeypatch.setattr(parallel, "_pool_size", lambda: 1)
        np.testing.assert_array_equal(fit.bootstrap(30, seed=1).coordinates(), pooled)


def test_the_caller_does_the_work_once_the_pool_has_shut_down(two_threads):
    parallel._pool().shutdown()
    assert parallel.thread_map(abs, [-1, -2, -3]) == [1, 2, 3]


@pytest.mark.filterwarnings("ignore::pyca.PycaWarning")
@pytest.mark.parametrize(
    "fit",
    [
        partial(pyca.kmeans, nstart=3),
        partial(pyca.kmeans, algorithm="MacQueen"),
        partial(pyca.cmeans, method="ufcl"),
    ],
)
def test_pausing_a_pass_for_ctrl_c_changes_nothing(fit, monkeypatch):
    x = np.random.default_rng(0).normal(size=(500, 3)).round(1)
    whole = fit(x, 7, seed=1).to_dict()
    monkeypatch.setattr(parallel, "TERMS_AT_ONCE", 200)
    assert fit(x, 7, seed=1).to_dict() == whole
