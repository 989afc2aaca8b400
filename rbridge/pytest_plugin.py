"""The `parity` fixture. Until a test asks for it, this module imports nothing but pytest."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from rbridge import Comparison, Outcome, RSession


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rbridge", "comparisons with R")
    group.addoption(
        "--rbridge",
        choices=("replay", "live", "record"),
        default="replay",
        help="replay R's stored answers (default), also ask R and fuzz, or record them again",
    )
    group.addoption(
        "--rbridge-examples", type=int, default=100, help="inputs to generate when live"
    )
    group.addoption("--rbridge-seed", type=int, default=0, help="the seed of those inputs")
    parser.addini("rbridge_references", "the folder of R's answers", default="r_references")


@pytest.fixture(scope="session")
def rbridge_session() -> Iterator["RSession"]:
    """One R process for the whole run, started on first use."""
    from rbridge import RSession

    with RSession() as session:
        yield session


@pytest.fixture
def parity(
    pytestconfig: pytest.Config, rbridge_session: "RSession"
) -> Callable[["Comparison"], list["Outcome"]]:
    """A function that takes a `Comparison`, and fails the test unless Python agrees with R."""
    from rbridge import RError, RUnavailable, Verdict, check, fuzz, record, summaries

    mode = pytestconfig.getoption("rbridge")
    folder = pytestconfig.rootpath / pytestconfig.getini("rbridge_references")
    examples, seed = (pytestconfig.getoption(f"rbridge_{name}") for name in ("examples", "seed"))

    def run(comparison: "Comparison") -> tuple[list["Outcome"], list[str]]:
        problems = []
        if mode == "record":
            record(comparison, folder, rbridge_session)
        if mode == "live":
            rbridge_session.require(comparison.packages)
            if comparison.strategy is not None:
                found = fuzz(comparison, rbridge_session, examples=examples, seed=seed)
                problems += [summaries.disagreement_text(found)] if found.disagreement else []
        session = rbridge_session if mode == "live" else None
        outcomes = check(comparison, folder, session, record_with="pytest --rbridge=record")
        if any(outcome.verdict.failed for outcome in outcomes):
            problems.append(summaries.parity_text(outcomes))
        elif all(outcome.verdict is Verdict.REFUSED for outcome in outcomes):
            problems.append(f"Nothing was compared, as both sides refused all. {outcomes[0]}")
        return outcomes, problems

    def parity(comparison: "Comparison") -> list["Outcome"]:
        try:
            outcomes, problems = run(comparison)
        except (RUnavailable, RError) as error:
            outcomes, problems = [], [str(error)]
        if problems:
            pytest.fail("\n\n".join(problems), pytrace=False)
        return outcomes

    return parity
