"""The graphical lasso: a sparse network of partial correlations among ordinal items."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, warn
from pyca.core.inputs import Factor, numeric_matrix
from pyca.core.memory import require_memory
from pyca.core.options import real_number, whole_number
from pyca.core.results import Result, Section
from pyca.correlation.definite import is_positive_definite
from pyca.correlation.matrix_result import named_pairs, partial_from_precision
from pyca.correlation.pairs import fit_pairs
from pyca.correlation.tables import checked_maxcor, on_boundary
from pyca.testtheory.responses import Responses, as_responses

_MOST_DETOURS = 30


class Glasso(Result):
    """The network with the lowest extended BIC.

    Attributes
    ----------
    theta, W : DataFrame
        The sparse precision matrix, and its inverse.
    partial_correlations, correlations : DataFrame
        The network's weights, and the polychoric correlations that it was fitted to.
    lambda_opt, ebic_opt, n_edge : float, float, int
        The chosen penalty, its EBIC and its number of edges.
    path : DataFrame
        The same three for each penalty; missing where the search ended early.
    stop : str
        Why the search ended.
    """

    theta: pd.DataFrame
    W: pd.DataFrame
    correlations: pd.DataFrame
    lambda_opt: float
    ebic_opt: float
    n_edge: int
    gamma: float
    path: pd.DataFrame
    stop: str
    _edge_tol: float

    plots: ClassVar = {"network": "correlation:network", "path": "correlation:ebic_path"}
    guide = (
        "An edge joins two items that stay related when all the others are held constant; its "
        "weight is their partial correlation, shrunk towards zero. The penalty with the lowest "
        "EBIC was chosen. A larger gamma keeps fewer edges."
    )

    @property
    def partial_correlations(self) -> pd.DataFrame:
        theta = self.theta.to_numpy()
        partial = partial_from_precision(np.where(np.abs(theta) > self._edge_tol, theta, 0))
        return pd.DataFrame(partial, self.theta.index, self.theta.columns)

    def edges(self) -> pd.DataFrame:
        """A row for each edge, the strongest first."""
        weights, items = self.partial_correlations.to_numpy(), self.theta.index
        first, second = np.nonzero(np.triu(weights, 1))
        table = pd.DataFrame(
            {"first": items[first], "second": items[second], "weight": weights[first, second]}
        )
        return table.sort_values("weight", key=lambda w: -w.abs(), kind="stable", ignore_index=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"edges": self.edges(), **super().tables()}

    def sections(self) -> list[Section]:
        last = len(self.path) > 1 and self.n_edge and self.lambda_opt == self.path["lambda"].min()
        hint = " The smallest was chosen; a smaller one may fit better." if last else ""
        return [
            f"Graphical lasso of {len(self.theta):,} items: {self.n_edge:,} edges",
            f"lambda = {self.lambda_opt:.4g}, EBIC = {self.ebic_opt:.2f} (gamma = {self.gamma:g})",
            f"The search ended because {self.stop}.{hint}",
            *([("Partial correlations", self.edges())] if self.n_edge else []),
        ]


class _Solution(NamedTuple):
    covariance: Floats
    precision: Floats
    log_determinant: float


def glasso(
    responses: Any,
    *,
    gamma: float = 0.5,
    n_lambda: int = 50,
    lambda_ratio: float = 0.01,
    lambdas: Sequence[float] | None = None,
    penalize_diagonal: bool = True,
    max_iter: int = 100,
    eps: float = 1e-6,
    edge_tol: float = 1e-8,
    maxcor: float = 0.99,
) -> Glasso:
    """A partial-correlation network from polychoric correlations, chosen by extended BIC.

    R: ``exametrika::Glasso``. If the correlation matrix is indefinite, small penalties have no
    solution; the search here ends at the last one that has, with a warning.

    Parameters
    ----------
    responses : table or Responses
        Ordinal or binary answers, a row a respondent. Each pair uses the rows that have both; the
        EBIC counts all rows.
    gamma : float
        The EBIC's extra price for an edge; 0 gives the BIC.
    n_lambda : int
        How many penalties to try, in equal ratios down from the largest correlation.
    lambda_ratio : float
        The smallest penalty over the largest.
    lambdas : list, optional
        The penalties to try, in place of that grid; one value fixes the penalty.
    penalize_diagonal : bool
        Whether the penalty also shrinks the diagonal of the precision matrix.
    max_iter : int
        The most sweeps for one penalty.
    eps : float
        A fit has converged when no covariance changes by this much in a sweep. Within `max_iter`
        it goes on to this share of the smallest residual variance, so `theta` is as accurate.
    edge_tol : float
        Entries of the precision matrix up to this size are not edges.
    maxcor : float
        The bound on the size of the correlations; exametrika's by default.

    References
    ----------
    Friedman, Hastie and Tibshirani (2008), Sparse inverse covariance estimation with the graphical
    lasso. Biostatistics 9, 432-441. Foygel and Drton (2010), Extended Bayesian information
    criteria for Gaussian graphical models. NIPS 23.

    Examples
    --------
    >>> import pyca
    >>> pyca.glasso(pyca.datasets.load("lsat6")).n_edge
    10
    """
    gamma, edge_tol = real_number("gamma", gamma, 0), real_number("edge_tol", edge_tol, 0, 0.1)
    ratio = real_number("lambda_ratio", lambda_ratio, 0, 1, strict=True)
    steps = np.linspace(0, 1, whole_number("n_lambda", n_lambda, 1, 10_000))
    limits = whole_number("max_iter", max_iter), real_number("eps", eps, 0, 1, strict=True)
    answers = as_responses(responses, "glasso", ("binary", "ordinal"))
    target = _correlations(answers, checked_maxcor(maxcor))
    (n, size), above = answers.codes.shape, np.triu_indices(len(target), 1)
    penalties = np.abs(target[above]).max() * ratio**steps
    if lambdas is not None:
        given = numeric_matrix(np.reshape(lambdas, (-1, 1)), "lambdas").values
        penalties = np.unique([real_number("lambdas", x, 0, strict=True) for x in given.flat])[::-1]
    path, best, stop = np.full((len(penalties), 2), np.nan), None, "every penalty was fitted"
    for at, found in enumerate(_solutions(target, penalties, penalize_diagonal, *limits)):
        if isinstance(found, str):
            stop = found
            if best is not None:
                warn(f"The search ended at lambda = {penalties[at]:.4g}, because {stop}.")
            break
        edges = np.count_nonzero(np.abs(found.precision[above]) > edge_tol)
        misfit = n * (np.vdot(target, found.precision) - found.log_determinant)
        path[at] = misfit + edges * (math.log(n) + 4 * gamma * math.log(size)), edges
        if best is None or path[at, 0] < path[best, 0]:
            best, chosen = at, found
    if best is None:
        raise InputError(f"No penalty was fitted, because {stop}. Try larger lambdas.")
    return Glasso(
        theta=pd.DataFrame(chosen.precision, answers.items, answers.items),
        W=pd.DataFrame(chosen.covariance, answers.items, answers.items),
        correlations=pd.DataFrame(target, answers.items, answers.items),
        lambda_opt=float(penalties[best]),
        ebic_opt=float(path[best, 0]),
        n_edge=int(path[best, 1]),
        gamma=gamma,
        path=pd.DataFrame({"lambda": penalties, "ebic": path[:, 0], "n_edge": path[:, 1]}),
        stop=stop,
        _edge_tol=edge_tol,
    )


def _correlations(answers: Responses, maxcor: float) -> Floats:
    if (size := len(answers.items)) < 2:
        raise InputError("A network needs at least two items whose answers vary.")
    require_memory(100 * size**2, f"A network of {size:,} items", "Are rows and columns swapped?")
    items = [Factor(*item) for item in zip(answers.codes.T, answers.categories, strict=True)]
    weights = np.ones(len(answers.codes))
    pairs = fit_pairs(
        items, weights, lambda fits: [fits.rho], maxcor=maxcor, correct=0, item_margins=False
    )
    matrix = np.eye(size)
    matrix[pairs.first, pairs.second] = matrix[pairs.second, pairs.first] = pairs.values[:, 1]
    if (missing := np.isnan(matrix)).any():
        raise InputError(
            f"These pairs have no correlation: {named_pairs(answers.items, missing)}. They share "
            "no rows, or one item is constant in those that they share. Drop one of each pair."
        )
    if (held := np.triu(on_boundary(matrix, maxcor), 1)).any():
        warn(f"These correlations are held at maxcor: {named_pairs(answers.items, held)}.")
    if not is_positive_definite(matrix):
        warn(
            "The correlation matrix is not positive definite, so the EBIC favours too many edges. "
            "Merge rare categories, drop a redundant item, or fix the penalty with lambdas."
        )
    return matrix


def _solutions(
    target: Floats, penalties: Floats, penalize_diagonal: bool, max_iter: int, eps: float
) -> Iterator[_Solution | str]:
    """The solution at each penalty, or the reason for having none.

    A solution's covariance lies within the penalty of `target`. Shrinking that gap in proportion
    gives the next start, from which every sweep stays positive definite. If `target` is
    indefinite, the start may not be, and the next penalty is approached in shorter steps.
    """
    from pyca.correlation.glasso_kernels import sweep

    current = max(penalties[0], np.abs(np.triu(target, 1)).max())  # the solution here is diagonal
    fitted, slopes = np.eye(len(target)) * (1 + current * penalize_diagonal), np.zeros(target.shape)
    for penalty in penalties:
        trial, detours = penalty, 0
        while current > penalty:
            start = target + (fitted - target) * (trial / current)
            if _log_determinant(start) is None:
                trial, detours = (trial + current) / 2, detours + 1
                if detours > _MOST_DETOURS:
                    yield "the correlations are indefinite, and smaller penalties have no solution"
                    return
                continue
            fitted, current, trial = start, trial, penalty
            for _ in range(max_iter):
                tolerance = eps * min(max(_residual_variances(fitted, slopes).min(), 1e-6), 1)
                if (change := sweep(target, current, tolerance, fitted, slopes)) < tolerance:
                    break
            if not change < eps:
                yield f"a fit did not converge in max_iter = {max_iter} sweeps"
                return
        diagonal = 1 / _residual_variances(fitted, slopes)
        precision = np.diag(diagonal) - slopes * diagonal[:, None]
        precision = (precision + precision.T) / 2
        if (log_determinant := _log_determinant(precision)) is None:
            yield "a fit was too nearly singular to invert; lower eps"
            return
        yield _Solution(fitted, precision, log_determinant)


def _residual_variances(fitted: Floats, slopes: Floats) -> Floats:
    return np.asarray(fitted.diagonal() - np.einsum("ij,ij->i", slopes, fitted))


def _log_determinant(matrix: Floats) -> float | None:
    """None unless the matrix is positive definite."""
    try:
        return float(2 * np.log(np.linalg.cholesky(matrix).diagonal()).sum())
    except np.linalg.LinAlgError:
        return None
