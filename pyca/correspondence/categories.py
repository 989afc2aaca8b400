"""Placing respondents and categories among the active categories of an MCA."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.correspondence.answers import Codes, Variable
from pyca.correspondence.burt import Burt, Method
from pyca.correspondence.points import Points, Projection
from pyca.correspondence.residuals import squared_distances
from pyca.correspondence.tally import score_sums


def owners(variables: Sequence[Variable]) -> Ints:
    """The position of each category's variable."""
    return np.repeat(np.arange(len(variables)), [len(variable.levels) for variable in variables])


def place_respondents(codes: Codes, burt: Burt, standard: Floats) -> tuple[Floats, Floats]:
    """Principal coordinates, the mean of their categories' standard ones; squared distances."""
    count = burt.variables
    centre = np.append(burt.mass @ standard, -burt.mass.sum())
    scores = np.zeros((len(burt.active) + 1, len(centre)))  # the last is for a new passive gap
    scores[:-1][burt.active] = np.column_stack([standard, 1 / (count * burt.mass) - 2])
    sums = score_sums(codes[:count], (scores - centre) / count)
    return sums[:, :-1], np.maximum(sums[:, -1], 0)


def mean_positions(counts: Floats, sizes: Floats, burt: Burt, standard: Floats) -> Floats:
    """The mean principal coordinates of groups, from their table with the active categories."""
    return counts @ standard / (burt.variables * sizes[:, None]) - burt.mass @ standard


def place_categories(
    labels: pd.Index,
    counts: Floats,
    share: Floats,
    burt: Burt,
    columns: Points,
    method: Method,
    owner: Ints | None = None,
) -> Projection:
    """Place categories that hold `share` of the respondents, from their table with the active.

    `owner` gives each one's variable, by which a passive category knows its own.
    """
    sizes = share * burt.respondents
    if owner is not None and method in ("adjusted", "joint"):
        # These two methods ignore a variable's table with itself.
        passive, own = owner < burt.variables, owner[:, None] == burt.owner[burt.active]
        if method == "adjusted":
            sizes = sizes * (1 - passive / burt.variables)
        else:
            counts = np.where(own, burt.variables * sizes[:, None] * burt.mass, counts)
    means = mean_positions(counts, sizes, burt, columns._standard)
    if method == "indicator":
        principal, distances = means / columns._spread, 1 / share - 1
    else:
        principal, distances = means, squared_distances(counts, burt.variables * sizes, burt.mass)
    return Projection(
        _labels=labels, _principal=principal, _spread=columns._spread, _squares=distances
    )
