import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "quick",
    max_examples=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """A folder of data that the project may not ship, beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs data that the project may not ship")
    return folder


@pytest.fixture(scope="session")
def r_session():
    from rbridge import RSession

    with RSession() as session:
        yield session


@pytest.fixture(autouse=True)
def _close_figures():
    import sys

    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
