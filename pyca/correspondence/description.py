"""Which variables and categories go with an axis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.results import Result, Section


class AxisDescription(Result):
    """What goes with an axis, as FactoMineR's ``dimdesc`` lists it.

    Attributes
    ----------
    axis : int
    variables : DataFrame
        The share of the axis's variance between a variable's categories, `eta2`, and its F test.
    categories : DataFrame
        How far a category's mean lies from the unweighted mean of its variable's categories,
        `estimate`, and the t test of its members against everyone else.
    numeric : DataFrame
        The `correlation` of each supplementary numeric variable with the axis, and its t test.
    poles : DataFrame
        The categories that contribute more than the mean, by pole.
    """

    axis: int
    variables: pd.DataFrame
    categories: pd.DataFrame
    numeric: pd.DataFrame
    poles: pd.DataFrame

    def sections(self) -> Sequence[Section]:
        tables = {
            "Categories above the mean contribution": self.poles,
            "Variables": self.variables,
            "Categories": self.categories,
            "Numeric variables": self.numeric,
        }
        return [
            f"Description of axis {self.axis}",
            *((caption, table) for caption, table in tables.items() if len(table)),
            "Active variables made the axis: their p-values rank them, but test nothing.",
        ]


def tested(
    values: pd.Series, explained: Floats, groups: Floats | int, respondents: int, proba: float
) -> pd.DataFrame:
    """The values whose F test, of a share of variance explained by groups, passes `proba`."""
    from scipy.special import betainc

    between, within = np.subtract(groups, 1), np.subtract(respondents, groups)
    p_value = betainc(within / 2, between / 2, np.clip(1 - explained, 0, 1))
    p_value = np.where((between > 0) & (within > 0), p_value, np.nan)
    table = values.to_frame().assign(p_value=p_value)
    return table[p_value <= proba].sort_values(values.name, ascending=False, kind="stable")
