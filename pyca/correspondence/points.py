"""Clouds of points on the principal axes. Their tables are labelled on first use."""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.inputs import counted_from_one
from pyca.core.results import Record

AT_CENTRE = 1e-26
"""A squared distance from the centre that is rounding error."""


def by_axis(values: Floats, labels: pd.Index) -> pd.DataFrame:
    """A table with a column for each axis."""
    return pd.DataFrame(values, labels, counted_from_one(values.shape[1], "axis"), copy=True)


def per_axis(values: Floats, name: str) -> pd.Series:
    """A value for each axis."""
    return pd.Series(values, counted_from_one(len(values), "axis"), name=name, copy=True)


class Projection(Record):
    """Points placed on the axes of a fit, which they did not help to find.

    Attributes
    ----------
    principal : DataFrame
        Coordinates on which distances between points are chi-square distances.
    standard : DataFrame
        Principal coordinates divided by the spread of the active points on each axis.
    cos2 : DataFrame
        The share of each point's squared distance from the centre that each axis shows;
        missing for a point at the centre.
    distance : Series
        The chi-square distance from the centre, in all dimensions.
    """

    _labels: pd.Index
    _principal: Floats
    _spread: Floats
    _squares: Floats | Callable[[], Floats]  # the squared distances, or how to find them

    @cached_property
    def principal(self) -> pd.DataFrame:
        return by_axis(self._principal, self._labels)

    @cached_property
    def standard(self) -> pd.DataFrame:
        return by_axis(self._standard, self._labels)

    @cached_property
    def cos2(self) -> pd.DataFrame:
        squared = np.where(self._squared_distance > AT_CENTRE, self._squared_distance, np.nan)
        return by_axis(np.minimum(self._principal**2 / squared[:, None], 1), self._labels)

    @cached_property
    def distance(self) -> pd.Series:
        return pd.Series(np.sqrt(self._squared_distance), self._labels, name="distance")

    def table(self) -> pd.DataFrame:
        """Everything about the points, a row for each."""
        parts = [
            part.add_prefix(f"{name}_") if part.ndim == 2 else part
            for name, part in self.fields().items()
        ]
        parts.sort(key=lambda part: part.ndim)
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1).set_axis(
            self._labels
        )

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str | None:
        html: str | None = self.table()._repr_html_()
        return html

    @cached_property
    def _squared_distance(self) -> Floats:
        return self._squares() if callable(self._squares) else self._squares

    @property
    def _standard(self) -> Floats:
        return self._principal / self._spread

    def _turned(self, signs: Floats) -> Self:
        return dataclasses.replace(self, _principal=self._principal * signs)


class Points(Projection):
    """The rows or columns that define the axes. Has all that a `Projection` has, and:

    Attributes
    ----------
    mass : Series
        Each point's share of the grand total.
    inertia : Series
        Mass times squared distance from the centre.
    contributions : DataFrame
        The share of each axis's inertia that comes from each point; each column sums to 1.
    """

    _mass: Floats

    @cached_property
    def mass(self) -> pd.Series:
        return pd.Series(self._mass, self._labels, name="mass", copy=True)

    @cached_property
    def inertia(self) -> pd.Series:
        return pd.Series(self._mass * self._squared_distance, self._labels, name="inertia")

    @cached_property
    def contributions(self) -> pd.DataFrame:
        return by_axis(self._mass[:, None] * self._standard**2, self._labels)
