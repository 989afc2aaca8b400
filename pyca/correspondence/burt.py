"""The four analyses of a Burt table: indicator, Burt, adjusted and joint."""

import dataclasses
from functools import cached_property
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.results import Record
from pyca.correspondence.spectrum import eigenpairs, leading_eigenpairs, noise_level

Method: TypeAlias = Literal["indicator", "burt", "adjusted", "joint"]

TRUNCATED_FROM = 400


class JointFit(Record):
    """How well a joint analysis fits the tables between different variables.

    Its axes are not nested, so these figures are for the kept axes together.

    Attributes
    ----------
    iterations : int
    converged : bool
        Whether the last step changed no count by more than `epsilon`.
    explained : float
        The share of the inertia between variables that the axes account for.
    quality, contributions : Series
        That share for each category, and each category's share of what is accounted for.
    """

    iterations: int
    converged: bool
    explained: float
    quality: pd.Series
    contributions: pd.Series

    def _labelled(self, labels: pd.Index) -> Self:
        return dataclasses.replace(
            self,
            quality=self.quality.set_axis(labels),
            contributions=self.contributions.set_axis(labels),
        )


class Axes(NamedTuple):
    """The axes of the active categories."""

    values: Floats  # every singular value found, kept or not
    vectors: Floats
    inertia: Floats  # of each category
    total: float
    joint: JointFit | None = None


class Burt:
    """The Burt table of `variables` variables, of whose categories `active` shape the axes.

    `owner` is each category's variable. The counts are scaled to `respondents`.
    """

    def __init__(self, counts: Floats, owner: Ints, active: Bools, respondents: int) -> None:
        self.counts, self.owner, self.active, self.respondents = counts, owner, active, respondents
        self.variables = int(owner[-1]) + 1
        self.mass: Floats = counts.diagonal()[active] / (respondents * self.variables)
        # Weighted counts gather rounding error as respondents are added.
        self.noise = noise_level(max(len(self.mass), respondents // 16))

    def residuals(self) -> Floats:
        """The standardised residuals, whose eigenvalues are the indicator matrix's inertias."""
        root = np.sqrt(self.mass)
        total, counts = self.respondents * self.variables**2, self.counts
        if len(root) < len(counts):
            counts = counts[self.active].compress(self.active, axis=1)
        residuals = (-total * self.mass)[:, None] * self.mass
        residuals += counts
        residuals /= total * root[:, None]
        residuals /= root
        return residuals

    def share(self) -> Floats:
        """The share of respondents in each category; exactly 1 if a variable has no other."""
        return shares(self.counts.diagonal(), self.owner)

    def solve(self, method: Method, nf: int | None, maxit: int, epsilon: float) -> Axes:
        """The first `nf` axes."""
        if method == "adjusted":
            return self._adjusted(nf)
        if method == "joint":
            return self._joint(nf, maxit, epsilon)
        residuals = self.residuals()
        if nf is not None and len(residuals) >= max(TRUNCATED_FROM, 20 * nf):
            values, vectors = leading_eigenpairs(residuals.dot, len(residuals), nf)
        else:
            values, vectors = eigenpairs(residuals)
        values = np.minimum(values[values > self.noise], 1)
        if method == "indicator":
            values, inertia = np.sqrt(values), (1 - self.share()[self.active]) / self.variables
        else:
            inertia = np.einsum("ij,ij->j", residuals, residuals)
        return Axes(values, vectors[:, : len(values[:nf])], inertia, float(inertia.sum()))

    @cached_property
    def benzecri(self) -> Floats:
        """Benzécri's corrected inertias: those of the axes above the average, 1 / variables."""
        return self._above_average(np.linalg.eigvalsh(self.residuals())[::-1].astype(float)) ** 2

    @cached_property
    def greenacre(self) -> Floats:
        """Each adjusted axis's share of the average inertia between variables."""
        axes = self._adjusted(None)
        return axes.values**2 / axes.total

    def _above_average(self, values: Floats) -> Floats:
        excess = (self.variables * values - 1) / (self.variables - 1)
        return excess[excess > 2 * self.noise]

    def _within_variables(self) -> Bools:
        owner = self.owner[self.active]
        within: Bools = owner[:, None] == owner
        return within

    def _adjusted(self, nf: int | None) -> Axes:
        """The analysis of the Burt table with zeros on its diagonal."""
        residuals, root, count = self.residuals(), np.sqrt(self.mass), self.variables
        values, vectors = eigenpairs(residuals + root[:, None] * root / count)
        values = self._above_average(values)
        vectors = vectors[:, : len(values)]
        inertia = (residuals**2).sum(axis=0, where=~self._within_variables()) * count / (count - 1)
        # The adjustment can show more of a category than it has; its cos2 must still sum to 1.
        shown = vectors**2 @ values**2
        return Axes(values, vectors[:, :nf], np.maximum(inertia, shown), float(inertia.sum()))

    def _joint(self, nf: int | None, maxit: int, epsilon: float) -> Axes:
        """Replace each variable's table with itself by what the axes predict, until it settles."""
        residuals, within, root = self.residuals(), self._within_variables(), np.sqrt(self.mass)
        to_counts = self.respondents * self.variables**2 * (root[:, None] * root)[within]
        values, vectors = eigenpairs(residuals)
        values = self._above_average(values)[:nf] ** 2
        kept, change, iteration = len(values), np.inf, 0
        for iteration in range(maxit + 1):
            predicted = ((vectors[:, :kept] * values[:kept]) @ vectors[:, :kept].T)[within]
            change = np.abs((predicted - residuals[within]) * to_counts).max()
            residuals[within] = predicted
            values, vectors = eigenpairs(residuals)
            if iteration and change <= epsilon:
                break
        values = values[:kept][values[:kept] > self.noise]
        vectors, squares = vectors[:, : len(values)], residuals**2
        between = squares.sum(axis=0, where=~within)
        explained = vectors**2 @ values**2 - squares.sum(axis=0, where=within)
        with np.errstate(invalid="ignore", divide="ignore"):
            joint = JointFit(
                iterations=iteration,
                converged=bool(change <= epsilon),
                explained=float(explained.sum() / between.sum()),
                quality=pd.Series(np.where(between > self.noise**2, explained / between, np.nan)),
                contributions=pd.Series(explained / explained.sum()),
            )
        return Axes(values, vectors, squares.sum(axis=0), float(squares.sum()), joint)


def shares(counts: Floats, owner: Ints) -> Floats:
    """Each category's share of its variable's total."""
    return counts / np.bincount(owner, counts)[owner]
