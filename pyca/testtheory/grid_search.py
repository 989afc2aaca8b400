"""Choosing the numbers of classes and fields by a fit index."""

import itertools
import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pyca.core.errors import InputError, PycaWarning, listed, warn
from pyca.core.options import one_of, whole_number
from pyca.core.parallel import job_map
from pyca.core.results import Result, Section
from pyca.testtheory.biclustering import biclustering
from pyca.testtheory.lca import lca, lra
from pyca.testtheory.placement import MOST_CLASSES, LatentModel
from pyca.testtheory.responses import as_responses

Lowest: TypeAlias = Literal["BIC", "AIC", "CAIC", "RMSEA", "model_Chi_sq"]
Highest: TypeAlias = Literal["model_log_like", "NFI", "RFI", "IFI", "TLI", "CFI"]

_TIED_INDICES = 1e-8

_MODELS: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    "Biclustering": (biclustering, ("ncls", "nfld")),
    "LCA": (lca, ("ncls",)),
    "LRA": (lra, ("nrank",)),
}


class GridSearch(Result):
    """A fit index over a grid of model sizes, and the best fit.

    Attributes
    ----------
    index : str
    index_table : DataFrame
        A row for each number of classes and a column for each number of fields, or one column
        without fields. NaN marks a fit that did not converge or has no such index.
    ncls, nfld : int
        The best sizes; `nfld` is None without fields. Ties go to fewer fields, then classes.
    best : Biclustering, LCA or LRA
    """

    index: str
    index_table: pd.DataFrame
    ncls: int
    nfld: int | None
    best: LatentModel

    plots: ClassVar = {"index": "latent:grid"}
    guide: ClassVar = (
        "Every size in the grid was fitted, and the best by the index kept. Sizes that come close "
        "are as defensible. If the best lies on the grid's edge, widen the grid."
    )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"index_table": self.index_table, **self.best.tables()}

    def sections(self) -> Sequence[Section]:
        fields = "" if self.nfld is None else f" and {self.nfld} fields"
        groups = "ranks" if self.best.ranked else "classes"
        title = f"Grid search: {self.index} is best with {self.ncls} {groups}{fields}"
        return [title, (self.index, self.index_table), *self.best.sections()]


def grid_search(
    responses: Any,
    *,
    max_ncls: int = 10,
    max_nfld: int = 10,
    fun: Literal["Biclustering", "LCA", "LRA"] = "Biclustering",
    index: Literal[Lowest, Highest] = "BIC",
    method: Literal["B", "R", "isotonic", "GTM", "SOM"] | None = None,
    estimation: Literal["isotonic", "GTM"] | None = None,
    maxiter: int | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> GridSearch:
    """Fit every number of classes and fields from 2 up, and keep the best fit that converged.

    R's ``exametrika::GridSearch``, which with ``fun="LRA"`` fits two ranks every time.

    Parameters
    ----------
    responses : Responses or table
    max_ncls, max_nfld : int
        The largest sizes, lowered to one less than the numbers of students and items.
    fun : {"Biclustering", "LCA", "LRA"}
    index : str
        The entry of `fit_indices` that decides.
    method, estimation, maxiter, **options
        Passed on to `biclustering`, `lca` or `lra`.
    n_jobs : int, optional
        Fits to run at once, through joblib; -1 uses every core.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 7. Springer.

    Examples
    --------
    >>> import pyca
    >>> search = pyca.grid_search(pyca.datasets.load("lsat6"), max_ncls=4, max_nfld=2, method="R")
    >>> search.index_table.shape
    (3, 1)
    """
    model, names = _MODELS[one_of("fun", fun, _MODELS)]
    sign = (
        1
        if one_of("index", index, get_args(Lowest) + get_args(Highest)) in get_args(Lowest)
        else -1
    )
    data = as_responses(responses, "grid_search")
    named = {"method": method, "estimation": estimation, "maxiter": maxiter}
    options |= {name: value for name, value in named.items() if value is not None}
    passed_on = signature(model).parameters.keys() - {*names, "conf", "conf_class"}
    if faulty := [name for name in options if name not in passed_on]:
        raise InputError(f"A search with fun={fun!r} cannot take {listed(faulty)}.")
    most = min(whole_number("max_ncls", max_ncls, 2, MOST_CLASSES), len(data.students) - 1)
    rows, columns = pd.RangeIndex(2, most + 1, name="ncls"), pd.Index([index])
    if fun == "Biclustering":
        most = min(whole_number("max_nfld", max_nfld, 2), max(len(data.items) - 1, 2))
        columns = pd.RangeIndex(2, most + 1, name="nfld")
    cells = [
        dict(zip(names, (ncls, nfld), strict=False))
        for nfld, ncls in itertools.product(columns, rows)
    ]
    fit = partial(model, data, **options)
    scored = job_map(partial(_score, fit, index), cells, n_jobs=n_jobs, progress="Grid search")
    values = np.array([value for value, _ in scored])
    unfinished = [(*cell.values(),) for cell, (_, ok) in zip(cells, scored, strict=True) if not ok]
    if np.isnan(values).all():
        cause = "converged; raise maxiter" if unfinished else f"has {index}; use index='BIC'"
        raise InputError(f"No fit in the grid {cause}.")
    if unfinished:
        warn(f"Skipped as not converged, by {' and '.join(names)}: {listed(unfinished)}.")
    best = cells[np.argmax(sign * values <= np.nanmin(sign * values) + _TIED_INDICES)]
    return GridSearch(
        index=index,
        index_table=pd.DataFrame(values.reshape(len(columns), -1).T, rows, columns),
        ncls=best[names[0]],
        nfld=best.get("nfld"),
        best=fit(**best),
    )


def _score(fit: Callable[..., Any], index: str, sizes: dict[str, int]) -> tuple[float, bool]:
    """One cell's index, and whether its fit converged."""
    with warnings.catch_warnings(action="ignore", category=PycaWarning):
        fitted = fit(**sizes)
    return float(fitted.fit_indices[index]) if fitted.converged else math.nan, fitted.converged
