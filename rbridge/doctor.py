"""What was found of R, and what to do about what was not."""

from collections.abc import Sequence
from pathlib import Path

from rbridge import store, summaries
from rbridge.comparison import Comparison
from rbridge.session import RSession

CRAN_ONLY = ("exametrika",)


def diagnosis(comparisons: Sequence[Comparison], folder: Path, session: RSession) -> str:
    """The R that was found, and each package beside the version of the references."""
    recorded: dict[str, str] = {}
    for path in sorted(folder.glob("*.json")):
        versions = store.read(path).versions
        recorded |= {"R": versions["R"], **versions["packages"]}
    packages = sorted({name for comparison in comparisons for name in comparison.packages})
    found = session.describe(packages)
    rows = [
        {
            "package": name,
            "found": version or "missing",
            "recorded with": recorded.get(name, ""),
            "what to do": _advice(name, version, recorded.get(name)),
        }
        for name, version in {"R": found["R"], **found["packages"]}.items()
    ]
    places = [
        f"rpy2 in    {session.python}",
        f"R in       {found['home']} ({found['platform']})",
        f"libraries  {', '.join(found['libraries'])}",
        f"BLAS       {found['BLAS']}, LAPACK {found['LAPACK']}",
    ]
    return "\n".join([*places, "", summaries.table(rows)])


def _advice(package: str, found: str | None, recorded: str | None) -> str:
    if found is not None:
        return "" if recorded in (found, None) else "`rbridge check --live` shows what differs"
    install = f'install.packages("{package}") in R'
    if package in CRAN_ONLY:
        return f'it is on CRAN only: {install}. Until then its live comparisons are "not run"'
    return f"{install}, or conda-forge's r-{package.lower()}"
