"""Every job that takes `n_jobs` gives the serial answer on a cluster of two worker processes."""

import os

import joblib
import pytest

import pyca
from pyca.core.parallel import job_map

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]

load = pyca.datasets.load
JOBS = {
    "ca bootstrap": lambda: pyca.corresp(load("caith")).bootstrap(2000, seed=1),
    "mca bootstrap": lambda: pyca.mca(load("survey29")).bootstrap(2000, seed=1),
    "simulation": lambda: pyca.simulate_polychoric(n=(100, 200), seed=1),
    "model search": lambda: pyca.mclust(load("faithful"), G=range(1, 4), seed=1),
    "bootstrap test": lambda: pyca.mclust_bootstrap_lrt(
        load("faithful"), model_name="VVV", nboot=40, max_g=1, seed=1
    ),
    "grid search": lambda: pyca.grid_search(load("lsat6"), max_ncls=3, max_nfld=3),
}


@pytest.fixture(scope="module")
def client():
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        yield client


def test_jobs_leave_this_process(client):
    with joblib.parallel_config("dask", n_jobs=-1):
        assert os.getpid() not in job_map(lambda _: os.getpid(), range(8))


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_cluster_gives_the_serial_answer(client, job):
    from distributed import get_task_stream

    with joblib.parallel_config("dask", n_jobs=-1), get_task_stream(client) as tasks:
        spread = job()
    assert tasks.data
    assert spread.to_dict() == job().to_dict()
