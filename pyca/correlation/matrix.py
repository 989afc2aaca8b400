"""Correlation matrices of ordinal and of mixed columns."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import Factor, as_frame, require_unique, row_weights
from pyca.core.memory import require_memory
from pyca.core.options import one_of, real_number, whole_number
from pyca.correlation.definite import is_positive_definite
from pyca.correlation.likelihood import covariance, joint_fit
from pyca.correlation.matrix_result import CorrelationMatrix, named_pairs
from pyca.correlation.ordinal import ordinal as ordinal_codes
from pyca.correlation.ordinal import require_variation
from pyca.correlation.pairs import fit_pairs
from pyca.correlation.polyserial import (
    Estimator,
    binned,
    binned_deviance,
    checked_bins,
    continuous,
    fit_serial,
    standard_scores,
)
from pyca.correlation.tables import (
    MAXCOR,
    TableFits,
    checked_maxcor,
    deviance,
    standard_errors,
    upper_tail,
)

Use: TypeAlias = Literal["complete.obs", "pairwise.complete.obs"]
Variable: TypeAlias = Factor | pandas.Series


class _Settings(NamedTuple):
    use: Use
    estimator: Estimator
    maxcor: float
    correct: float
    item_margins: bool = False
    bins: int = 4


def polychoric_matrix(
    data: Any,
    *,
    use: Use = "pairwise.complete.obs",
    weights: Any = None,
    correct: float = 0.0,
    margins: Literal["pair", "item"] = "pair",
    ML: bool = False,
    pd: bool = False,
    maxcor: float = MAXCOR,
    levels: Sequence[str] | None = None,
    max_cat: int = 20,
) -> CorrelationMatrix:
    """The polychoric correlation of every pair of columns; tetrachoric for binary ones.

    R: ``polycor::polychor`` for each pair. With ``margins="item"`` it is ``lavaan::lavCor`` or
    ``psych::polychoric``, and with ``correct=0.5`` as well, ``psych::tetrachoric`` or exametrika's
    ``TetrachoricCorrelationMatrix``.

    Parameters
    ----------
    data : table
        A row for each respondent and a column for each item. Items may differ in their categories.
    use : {"pairwise.complete.obs", "complete.obs"}
        Fit each pair on the rows that have both answers, or only on rows that have every answer.
    weights : vector, optional
        How many cases each row stands for.
    correct : float
        The count that replaces each empty cell of a pair's table; psych uses 0.5.
    margins : {"pair", "item"}
        Take thresholds from each pair's table, or once from all of an item's answers. The two
        differ only with missing answers or a correction.
    ML : bool
        Estimate each pair's thresholds together with its correlation.
    pd : bool
        Replace a matrix that is not positive definite by the nearest one that is.
    maxcor, levels, max_cat
        As in `polychor`.

    References
    ----------
    Olsson (1979), Maximum likelihood estimation of the polychoric correlation coefficient.
    Psychometrika 44, 443-460.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.polychoric_matrix(pyca.datasets.load("lsat6"))
    >>> fit.correlations.iloc[0].round(3).tolist()
    [1.0, 0.17, 0.228, 0.107, 0.067]
    """
    by_item = one_of("margins", margins, ("pair", "item")) == "item"
    if ML and by_item:
        raise InputError('ML=True estimates thresholds for each pair; leave margins="pair".')
    settings = _Settings(use, "maximum likelihood" if ML else "two-step", maxcor, correct, by_item)
    frame = _frame(data)
    return _correlate(frame, frame.columns, weights, levels, max_cat, settings, pd)


def hetcor(
    data: Any,
    *,
    ordinal: Sequence[str] = (),
    ML: bool = False,
    std_err: bool = True,
    use: Use = "complete.obs",
    bins: int = 4,
    pd: bool = False,
    weights: Any = None,
    correct: float = 0.0,
    maxcor: float = MAXCOR,
    levels: Sequence[str] | None = None,
    max_cat: int = 20,
) -> CorrelationMatrix:
    """Pearson, polyserial or polychoric correlations, as suits each pair of columns.

    R: ``polycor::hetcor``, which adjusts an indefinite matrix unasked; here that takes
    ``pd=True``. The known differences of `polychor` and `polyserial` apply.

    Parameters
    ----------
    data : table
        Categorical, boolean and text columns are ordinal, and numeric ones continuous.
    ordinal : list
        The names of numeric columns that are ordinal too.
    ML, std_err, bins
        As in `polyserial`. Without `std_err`, polyserial entries are moment estimates.
    use, pd, weights, correct, maxcor, levels, max_cat
        As in `polychoric_matrix`; but by default incomplete rows are left out, with a warning.

    References
    ----------
    Drasgow (1986), Polychoric and polyserial correlations. Encyclopedia of Statistical Sciences 7,
    68-74.

    Examples
    --------
    >>> import pyca
    >>> cities = pyca.datasets.load("usarrests")
    >>> fit = pyca.hetcor(cities.assign(UrbanPop=cities.UrbanPop > 65))
    >>> fit.type.loc["Murder"].tolist()
    ['', 'Pearson', 'Polyserial', 'Pearson']
    """
    frame, named = _frame(data), [ordinal] if isinstance(ordinal, str) else list(ordinal)
    if absent := [name for name in named if name not in frame.columns]:
        raise InputError(f"ordinal names columns that the data lack: {listed(absent)}.")
    named += [name for name, column in frame.items() if not _is_numeric(column)]
    estimator: Estimator = "maximum likelihood" if ML else "two-step" if std_err else "moment"
    settings = _Settings(use, estimator, maxcor, correct, bins=checked_bins(bins))
    result = _correlate(frame, named, weights, levels, max_cat, settings, pd)
    if result.n_dropped:
        warn(
            f"{result.n_dropped:,} of {len(frame):,} rows have a missing value and were left out. "
            'Pass use="pairwise.complete.obs" to keep their other answers.'
        )
    return result


def _frame(data: Any) -> pandas.DataFrame:
    frame = as_frame(data, "data")
    require_unique(frame.columns, "The columns")
    if (count := frame.shape[1]) < 2:
        raise InputError("data has only one column; a correlation needs two.")
    require_memory(
        160 * count**2, f"A matrix of {count:,} variables", "Are rows and columns swapped?"
    )
    return frame


def _is_numeric(column: pandas.Series) -> bool:
    kind = pandas.api.types.infer_dtype(column)
    return kind in ("integer", "floating", "mixed-integer-float", "decimal")


def _correlate(
    frame: pandas.DataFrame,
    ordinal: Sequence[Any],
    weights: Any,
    levels: Sequence[str] | None,
    max_cat: int,
    settings: _Settings,
    adjust: bool,
) -> CorrelationMatrix:
    listwise = (
        one_of("use", settings.use, ("complete.obs", "pairwise.complete.obs")) == "complete.obs"
    )
    maxcor, max_cat = checked_maxcor(settings.maxcor), whole_number("max_cat", max_cat, 2)
    settings = settings._replace(maxcor=maxcor, correct=real_number("correct", settings.correct, 0))
    counts = row_weights(weights, frame.index)
    complete = frame.notna().all(axis=1).to_numpy() if listwise else np.ones(len(frame), bool)
    if not (used := complete & (counts > 0)).any():
        raise InputError('No row has every answer. Pass use="pairwise.complete.obs".')
    if not used.all():
        frame, counts = frame[used], counts[used]
    is_ordinal = frame.columns.isin(ordinal)
    variables: list[Variable] = [
        ordinal_codes(column, levels, max_cat) if coded else continuous(column)
        for coded, (_, column) in zip(is_ordinal, frame.items(), strict=True)
    ]
    values = np.full((4, len(variables), len(variables)), np.nan)  # n, rho, its error, p-value
    cuts: dict[Any, tuple[pandas.Index, Any]] = {}
    for at, (name, variable) in enumerate(zip(frame.columns, variables, strict=True)):
        if isinstance(variable, Factor):
            require_variation(name, variable.levels)
            cuts[name] = variable.levels, np.bincount(variable.codes + 1, counts)[1:]
            answered = cuts[name][1].sum()
        else:
            require_variation(name, variable.dropna().unique()[:2].tolist())
            answered = counts @ variable.notna().to_numpy()
        values[:2, at, at] = answered, 1
    _fill(values, variables, counts, settings)
    result = CorrelationMatrix(
        method="maximum likelihood" if settings.estimator == "maximum likelihood" else "two-step",
        use=settings.use,
        n_dropped=int(np.count_nonzero(~complete)),
        positive_definite=is_positive_definite(values[1]),
        adjusted=False,
        _values=values,
        _boundary=(np.abs(values[1]) >= maxcor) & (is_ordinal[:, None] | is_ordinal),
        _names=frame.columns,
        _margins=cuts,
    )
    _warn_of_faults(result, adjust)
    return result.nearest_positive_definite() if adjust else result


def _fill(values: Floats, variables: list[Variable], weights: Floats, settings: _Settings) -> None:
    """Write every pair's count, estimate, standard error and p-value on both sides."""
    factors = {at: each for at, each in enumerate(variables) if isinstance(each, Factor)}
    if len(factors) > 1:
        pairs = fit_pairs(
            list(factors.values()),
            weights,
            partial(_polychoric_values, settings),
            maxcor=settings.maxcor,
            correct=settings.correct,
            item_margins=settings.item_margins,
        )
        places = np.array(list(factors))
        first, second = places[pairs.first], places[pairs.second]
        values[:, first, second] = values[:, second, first] = pairs.values.T
    if len(factors) < len(variables):
        for i, j in combinations(range(len(variables)), 2):
            if i not in factors or j not in factors:
                x, y = (j, i) if i in factors else (i, j)
                found = _continuous_values(variables[x], variables[y], weights, settings)
                values[:, i, j] = values[:, j, i] = found


def _polychoric_values(settings: _Settings, fits: TableFits) -> list[Floats]:
    rho, errors, loglik = fits.rho, standard_errors(fits, settings.maxcor), fits.loglik
    if settings.estimator == "maximum likelihood":
        for at in np.flatnonzero(~np.isnan(rho)):
            table = fits.tables[at]
            table = np.array(table[np.ix_(table.any(axis=1), table.any(axis=0))], order="C")
            top, converged = joint_fit(table, rho[at], settings.maxcor)
            if not converged:
                warn("The search for the maximum likelihood did not converge for a pair.")
            rho[at], loglik[at] = top.parameters[0], top.loglik
            errors[at] = covariance(top, settings.maxcor, len(top.parameters))[0, 0] ** 0.5
    return [rho, errors, upper_tail(deviance(fits.saturated, loglik), fits.df)]


def _continuous_values(
    x: pandas.Series, y: Variable, weights: Floats, settings: _Settings
) -> tuple[float, float, float, float]:
    other = np.where(y.codes < 0, np.nan, y.codes) if isinstance(y, Factor) else y.to_numpy()
    both = ~np.isnan(x.to_numpy()) & ~np.isnan(other)
    sides, counts = (x.to_numpy()[both], other[both]), weights[both]
    if (n := float(counts.sum())) == 0 or any(side.min() == side.max() for side in sides):
        return n, math.nan, math.nan, math.nan
    if isinstance(y, Factor):
        fit = fit_serial(x, y, weights, settings.estimator, settings.maxcor, settings.bins)
        if not fit.converged:
            warn(f"The search did not converge for {listed([x.name, y.levels.name])}.")
        return n, fit.rho, fit.std_error, fit.p_value
    first, second = (standard_scores(side, counts, x.name) for side in sides)
    r = min(max(float((counts * first) @ second) / (n - 1), -1.0), 1.0)
    if n <= 3 or abs(r) > 1 - 1e-12:
        return n, r, math.nan if n <= 3 else 0.0, math.nan
    # Ghosh's (1966) series for the variance, at Olkin and Pratt's (1958) unbiased estimate.
    square = (r * (1 + (1 - r * r) / (2 * (n - 3)))) ** 2
    variance = (1 - square) ** 2 / (n + 6) * (1 + (14 + 11 * square) / (2 * (n + 6)))
    classes = []
    for column in (x.to_numpy(), other):  # as in R, the test scales each by all of its values
        own = ~np.isnan(column)
        scores = standard_scores(column[own], weights[own], x.name)
        classes.append(binned(scores[both[own]], settings.bins))
    chisq = binned_deviance(classes[0], classes[1], counts, r)
    return n, r, math.sqrt(variance), float(upper_tail(chisq, settings.bins**2 - 2))


def _warn_of_faults(result: CorrelationMatrix, adjust: bool) -> None:
    if (missing := np.isnan(result._values[1])).any():
        warn(
            f"These correlations are missing: {named_pairs(result._names, missing)}. Each pair "
            "shares no rows, or one of the two is constant in the rows that they share."
        )
    elif not result.positive_definite and not adjust:
        warn(
            "The correlation matrix is not positive definite. For the nearest one that is, pass "
            "pd=True or call .nearest_positive_definite()."
        )
    if np.triu(result._boundary, 1).any():
        warn(
            "These estimates are on the boundary, and have no standard error: "
            f"{named_pairs(result._names, result._boundary)}. If empty cells are the cause, "
            "correct=0.5 fills them."
        )
