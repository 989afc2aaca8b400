"""A Monte Carlo study of Pearson against polychoric correlation on cut normal variables."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyca.core.arrays import Floats
from pyca.core.errors import InputError
from pyca.core.memory import require_memory
from pyca.core.options import real_number, whole_number
from pyca.core.parallel import blocks, job_map
from pyca.core.random import RandomStream
from pyca.core.results import Result, Section
from pyca.correlation.bivariate import bivariate_normal_cells
from pyca.correlation.tables import MAXCOR, fit_tables, on_boundary

DESIGN = ["rho", "categories", "skew_x", "skew_y", "n"]

_DRAWS_PER_BLOCK = 100_000
_LARGEST_SKEW = 10


class PolychoricSimulation(Result):
    """How well each estimator recovers rho.

    Attributes
    ----------
    results : DataFrame
        A row for each cell of the design and estimator: the `mean` estimate, its signed `bias`,
        the Monte Carlo standard error `mc_error` of both, and the `rmse`. `limit` is what the
        estimator tends to as n grows. `undefined` counts the samples left out because a variable
        was constant, and `boundary` the estimates of -1 or 1, to four decimals, that are kept.
    """

    results: pd.DataFrame
    replications: int
    seed: int

    plots: ClassVar = {"bias": "correlation:simulated_bias", "rmse": "correlation:simulated_rmse"}
    guide = (
        "Bias is the mean estimate minus the true correlation. A bias within two Monte Carlo "
        "errors of zero cannot be told from none; more replications shrink that error."
    )

    def sections(self) -> list[Section]:
        shown = self.results.set_index([*DESIGN, "estimator"])[["bias", "mc_error", "rmse"]]
        return [
            "Pearson against polychoric correlation, by simulation",
            f"{len(shown) // 2:,} cells of {self.replications:,} replications; seed {self.seed}",
            ("Errors of estimation", shown.unstack().swaplevel(axis=1).sort_index(axis=1)),
        ]


class _Cell(NamedTuple):
    rho: float
    categories: int
    skew_x: float
    skew_y: float
    n: int
    replications: int
    seed: int


def simulate_polychoric(
    *,
    rho: float | Sequence[float] = (0.2, 0.5, 0.8),
    categories: int | Sequence[int] = (2, 3, 5, 7),
    n: int | Sequence[int] = (100, 200, 300, 400, 500),
    skew: float | Sequence[float] = 0.0,
    skew_y: float | Sequence[float] | None = None,
    replications: int = 100,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> PolychoricSimulation:
    """Measure the bias and error of Pearson and polychoric correlations over a grid of designs.

    Each sample is a bivariate normal cut in equal steps on -3 to 3. For a skewed variable, the
    cuts slide together until its category codes have that skewness. The draws are those of R's
    ``rnorm``, from a seed for each cell that ``sample.int`` draws.

    Parameters
    ----------
    rho, categories, n : number or list
        True correlations, numbers of categories and sample sizes; all combinations are run.
    skew : number or list
        The skewness of both variables, crossed with the rest.
    skew_y : number or list, optional
        The second variable's skewness where it differs, one for each of `skew`.
    replications : int
        Samples in each cell.
    seed : int, optional
        As in R's ``set.seed``.
    n_jobs : int, optional
        Processes to share the cells among. The result does not depend on it.

    References
    ----------
    Olsson (1979), Maximum likelihood estimation of the polychoric correlation coefficient.
    Psychometrika 44, 443-460.

    Examples
    --------
    >>> import pyca
    >>> study = pyca.simulate_polychoric(rho=0.5, categories=3, n=400, seed=1)
    >>> study.results.set_index("estimator")["mean"].round(2).to_dict()
    {'pearson': 0.37, 'polychoric': 0.51}
    """
    skews = [
        [real_number(name, each, -_LARGEST_SKEW, _LARGEST_SKEW) for each in _listed(name, given)]
        for name, given in (("skew", skew), ("skew_y", skew if skew_y is None else skew_y))
    ]
    if len(skews[0]) != len(skews[1]):
        raise InputError(f"skew has {len(skews[0])} values and skew_y has {len(skews[1])}.")
    axes: list[list[Any]] = [
        [real_number("rho", each, -MAXCOR, MAXCOR) for each in _listed("rho", rho)],
        [whole_number("categories", each, 2, 20) for each in _listed("categories", categories)],
        list(zip(*skews, strict=True)),
        [whole_number("n", each, 2) for each in _listed("n", n)],
    ]
    replications = whole_number("replications", replications, 2)
    require_memory(128 * max(axes[3]) + 48 * replications, "A cell", "Lower n or replications.")
    grid, stream = list(product(*map(dict.fromkeys, axes))), RandomStream(seed)
    seeds = stream.sample(2**31 - 1, len(grid)).tolist()
    cells = [
        _Cell(true, count, pair[0], pair[1], size, replications, own)
        for (true, count, pair, size), own in zip(grid, seeds, strict=True)
    ]
    found = job_map(_simulate, cells, n_jobs=n_jobs, progress="Simulating")
    results = pd.DataFrame([row for rows in found for row in rows])
    return PolychoricSimulation(results=results, replications=replications, seed=stream.seed)


def _listed(name: str, values: Any) -> list[Any]:
    items = list(values) if pd.api.types.is_list_like(values) else [values]
    if not items:
        raise InputError(f"{name} is empty; give at least one value.")
    return items


@cache
def _cuts(categories: int, skew: float) -> Floats:
    """Equal steps on -3 to 3, slid up for a positive `skew` and down for a negative one."""
    steps, codes = np.linspace(-3, 3, categories + 1)[1:-1], np.arange(categories)
    low, high = sorted((0.0, 7.0 * np.sign(skew)))
    while high - low > 1e-14:
        middle = (low + high) / 2
        shares = np.diff(ndtr(steps + middle), prepend=0, append=1)
        centred = codes - shares @ codes
        too_low = shares @ centred**3 < skew * (shares @ centred**2) ** 1.5
        low, high = (middle, high) if too_low else (low, middle)
    return steps + (low + high) / 2


def _simulate(cell: _Cell) -> list[dict[str, Any]]:
    from pyca.correlation.kernels import count_samples

    stream, size = RandomStream(cell.seed), cell.categories
    rows, columns = _cuts(size, cell.skew_x), _cuts(size, cell.skew_y)
    estimates = np.empty((2, cell.replications))
    for start, stop in blocks(cell.replications, _DRAWS_PER_BLOCK // (cell.n + size**2) + 1):
        draws = stream.rnorm(2 * cell.n * (stop - start)).reshape(-1, 2, cell.n)
        tables = np.zeros((stop - start, size, size))
        count_samples(draws, cell.rho, rows, columns, tables)
        estimates[:, start:stop] = _pearson(tables), fit_tables(tables).rho
    defined = estimates[:, ~np.isnan(estimates[1])]
    limits = _pearson(bivariate_normal_cells(rows, columns, cell.rho)[None])[0], cell.rho
    return [
        dict(zip(DESIGN, cell, strict=False))
        | {"estimator": name}
        | _errors(values, cell.rho)
        | {"limit": limit, "undefined": cell.replications - len(values)}
        | {"boundary": int(on_boundary(values, MAXCOR).sum())}
        for name, values, limit in zip(("pearson", "polychoric"), defined, limits, strict=True)
    ]


def _errors(estimates: Floats, rho: float) -> dict[str, float]:
    count = len(estimates)
    mean = estimates.mean() if count else math.nan
    return {
        "mean": mean,
        "bias": mean - rho,
        "mc_error": estimates.std(ddof=1) / math.sqrt(count) if count > 1 else math.nan,
        "rmse": math.sqrt(np.mean((estimates - rho) ** 2)) if count else math.nan,
    }


def _pearson(tables: Floats) -> Floats:
    """The correlation of the category codes in each square table."""
    shares, codes = tables / tables.sum(axis=(1, 2), keepdims=True), np.arange(tables.shape[1])
    margins = np.array([shares.sum(axis=2), shares.sum(axis=1)])
    centred = codes - (margins @ codes)[:, :, None]
    spread = np.sqrt((margins * centred**2).sum(axis=2).prod(axis=0))
    covariance = np.einsum("tij,ti,tj->t", shares, *centred)
    return np.asarray(covariance / np.where(spread > 0, spread, np.nan))
