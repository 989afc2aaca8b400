"""Multiple correspondence analysis of categorical answers."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools
from pyca.core.errors import InputError, warn
from pyca.core.inputs import as_frame
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.signs import axis_signs
from pyca.correspondence.answers import (
    Answers,
    Missing,
    Roles,
    assign_roles,
    category_labels,
    require_categorical,
    respondent_weights,
    starts,
    usable_rows,
)
from pyca.correspondence.burt import Axes, Burt, Method, shares
from pyca.correspondence.categories import owners, place_categories, place_respondents
from pyca.correspondence.chunks import count_chunks, first_chunk, is_chunked
from pyca.correspondence.multiple import MultipleCorrespondence, require_weight
from pyca.correspondence.points import Points, Projection
from pyca.correspondence.tables import chosen
from pyca.correspondence.tally import Moments, Tally, count_answers


def mca(
    data: Any,
    *,
    nf: int | None = 2,
    method: Literal["indicator", "burt", "adjusted", "joint"] = "indicator",
    weights: Any = None,
    missing: Literal["error", "category", "passive", "drop"] = "error",
    passive: Sequence[str] | None = None,
    supplementary: Sequence[str] | None = None,
    supplementary_numeric: Sequence[str] | None = None,
    supplementary_rows: Sequence[Hashable] | None = None,
    maxit: int = 50,
    epsilon: float = 1e-4,
) -> MultipleCorrespondence:
    """Multiple correspondence analysis of respondents by categorical variables.

    Parameters
    ----------
    data : table, path, iterator of frames or Dask frame
        Every column is categorical, whatever its type. Declared category order is kept, and
        unused levels are ignored. Anything but a table is read in chunks, in constant memory;
        the fit then has no `rows`, and `project_rows` places any chunk.
    nf : int or None
        Axes to keep, or fewer if there are fewer. None keeps them all.
    method : {"indicator", "burt", "adjusted", "joint"}
        Analyse the indicator matrix; the Burt table; the Burt table with Greenacre's adjustment;
        or only its tables between different variables, by iteration.
    weights : str or vector, optional
        Survey weights, or the name of their column. Only their ratios matter.
    missing : {"error", "category", "passive", "drop"}
        No answer is an error, a category "NA", a passive category, or a reason to drop the
        respondent. A supplementary variable never drops anyone: unless "error", its gaps form a
        category or, if it is numeric, count as its mean.
    passive : list of str, optional
        Categories, such as "age:3", that must not shape the axes (specific MCA).
    supplementary : list of str, optional
        Categorical columns that describe the axes without shaping them.
    supplementary_numeric : list of str, optional
        Numeric columns to correlate with the axes.
    supplementary_rows : list of labels, optional
        Respondents to place on the axes without letting them shape the axes.
    maxit : int
        The most iterations of a joint analysis.
    epsilon : float
        A joint analysis stops when no count changes by more than this.

    Returns
    -------
    MultipleCorrespondence

    Notes
    -----
    Scaled as ``FactoMineR::MCA`` and ``ca::mjca``. For Q variables and n respondents,
    ``MASS::mca`` has ``d`` = `singular_values`, ``rs`` = ``rows.principal / (Q sqrt(n))`` and
    ``cs`` = ``columns.standard / (Q sqrt(n))``. Unlike those, this returns no axes of rounding
    error, and centres the first axis of disconnected data.

    References
    ----------
    Greenacre and Blasius (2006), Multiple Correspondence Analysis and Related Methods.
    Le Roux and Rouanet (2010), Multiple Correspondence Analysis.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.mca(pyca.datasets.load("survey29"))
    >>> fit.eigenvalues.round(4).tolist()
    [0.7582, 0.5288]
    >>> fit.greenacre_percent.round(2).tolist()
    [70.83, 21.31, 0.09]
    """
    nf = None if nf is None else whole_number("nf", nf)
    one_of("method", method, get_args(Method))
    one_of("missing", missing, get_args(Missing))
    maxit, epsilon = whole_number("maxit", maxit), real_number("epsilon", epsilon, 0)

    answers, extra, analysed = None, None, np.empty(0, bool)
    if is_chunked(data):
        if supplementary_rows is not None or not isinstance(weights, str | None):
            raise InputError(
                "With data in chunks, weights must name a column, and supplementary rows go "
                "through .project_rows()."
            )
        header, data = first_chunk(data)
        roles = assign_roles(header, supplementary, supplementary_numeric, weights, missing)
        tally, dropped = count_chunks(data, roles, header.columns)
        if tally is not None:
            require_categorical(tally.variables, tally.respondents)
    else:
        frame = as_frame(data, "data")
        roles = assign_roles(frame, supplementary, supplementary_numeric, weights, missing)
        analysed = usable_rows(frame, roles)
        dropped = len(frame) - int(np.count_nonzero(analysed))
        if supplementary_rows is not None:
            held_out = chosen(supplementary_rows, frame.index, "supplementary_rows")
            extra, analysed = frame[analysed & held_out], analysed & ~held_out
        answers, tally = _count_rows(frame, roles, analysed)
    if tally is None or tally.respondents < 2:
        left = "only one respondent" if tally and tally.respondents else "no respondent"
        cause = f" once {dropped:,} with missing answers are dropped" if dropped else ""
        raise InputError(f"The data have {left} to analyse{cause}; at least 2 are needed.")

    scale = tally.respondents / tally.burt.diagonal()[: len(tally.variables[0].levels)].sum()
    if not 0 < scale < np.inf:
        raise InputError("The sum of the weights is beyond what a float can hold; rescale them.")
    tally, labels = _scaled(tally, scale), category_labels(tally.variables)
    answers = answers and answers._replace(weights=answers.weights * scale)
    require_weight(labels, tally.burt.diagonal())
    burt = _active_table(tally, labels, roles, passive)
    axes = burt.solve(method, nf, maxit, epsilon)
    columns = _category_points(axes, burt, labels)
    fit = MultipleCorrespondence(
        method=method,
        n=tally.respondents,
        dropped=dropped,
        total_inertia=axes.total if len(axes.values) else 0.0,
        rows=_respondent_points(answers, burt, columns, method),
        columns=columns,
        supplementary_columns=_other_categories(tally, labels, burt, columns, method),
        joint=axes.joint and axes.joint._labelled(columns._labels),
        _spectrum=axes.values**2,
        _roles=roles._replace(weights=None),
        _tally=tally,
        _burt=burt,
        _answers=answers,
        _analysed=analysed,
    )
    if fit.joint and not fit.joint.converged:
        warn(f"The joint analysis has not converged after {maxit} iterations; raise maxit.")
    if extra is not None and len(extra):
        return dataclasses.replace(fit, supplementary_rows=fit.project_rows(extra[roles.active]))
    return fit


def _count_rows(
    frame: pd.DataFrame, roles: Roles, analysed: Bools
) -> tuple[Answers | None, Tally | None]:
    if not analysed.any():
        return None, None
    weights = respondent_weights(frame, roles)
    if not analysed.all():
        frame, weights = frame[analysed], weights[analysed]
    return count_answers(frame, roles, weights, whole=True)


def _scaled(tally: Tally, scale: float) -> Tally:
    if scale == 1:
        return tally
    mean, *sums = tally.moments
    moments = Moments(mean, *(scale * part for part in sums))
    return tally._replace(burt=tally.burt * scale, moments=moments)


def _active_table(tally: Tally, labels: pd.Index, roles: Roles, passive: Any) -> Burt:
    variables = tally.variables[: len(roles.active)]
    size = starts(variables)[-1]
    active = np.ones(size, bool) if passive is None else ~chosen(passive, labels[:size], "passive")
    if roles.missing == "passive":
        active &= [level is not None for variable in variables for level in variable.levels]
    if not active.any():
        raise InputError("Every category is passive; leave some active.")
    return Burt(tally.burt[:size, :size], owners(variables), active, tally.respondents)


def _category_points(axes: Axes, burt: Burt, labels: pd.Index) -> Points:
    standard = axes.vectors / np.sqrt(burt.mass)[:, None]
    spread = axes.values[: standard.shape[1]]
    return Points(
        _labels=labels if len(labels) == len(burt.mass) else labels[np.flatnonzero(burt.active)],
        _mass=burt.mass,
        _principal=standard * axis_signs(standard) * spread,
        _spread=spread,
        _squares=axes.inertia / burt.mass,
    )


def _respondent_points(
    answers: Answers | None, burt: Burt, columns: Points, method: Method
) -> Points:
    spread = columns._spread
    if method != "indicator":
        vectors = columns._standard * np.sqrt(burt.mass)[:, None]
        spread = np.sqrt(np.einsum("ij,ij->j", vectors, burt.residuals() @ vectors))
    if answers is None:
        labels, mass = pd.RangeIndex(0), np.empty(0)
        principal, distances = np.empty((0, len(spread))), np.empty(0)
    else:
        labels, mass = answers.rows, answers.weights / burt.respondents
        principal, distances = place_respondents(answers.codes, burt, columns._standard)
    return Points(
        _labels=labels,
        _mass=mass,
        _principal=principal,
        _spread=spread,
        _squares=distances,
    )


def _other_categories(
    tally: Tally, labels: pd.Index, burt: Burt, columns: Points, method: Method
) -> Projection | None:
    active = np.flatnonzero(burt.active)
    if len(active) == len(labels):
        return None
    other, owner = np.delete(np.arange(len(labels)), active), owners(tally.variables)
    counts, share = tally.burt[np.ix_(other, active)], shares(tally.burt.diagonal(), owner)[other]
    return place_categories(labels[other], counts, share, burt, columns, method, owner[other])
