"""The result of a multiple correspondence analysis."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.errors import InputError, listed
from pyca.core.inputs import as_frame, new_rows, require_unique
from pyca.core.options import real_number
from pyca.core.results import Section
from pyca.correspondence.answers import Answers, Roles, category_labels, encode, recode, starts
from pyca.correspondence.burt import Burt, JointFit, Method, shares
from pyca.correspondence.categories import (
    mean_positions,
    owners,
    place_categories,
    place_respondents,
)
from pyca.correspondence.description import AxisDescription, tested
from pyca.correspondence.points import Projection, by_axis, per_axis
from pyca.correspondence.result import Correspondence
from pyca.correspondence.tally import Tally, cross_tables

RARE_BELOW = 0.05


class MultipleCorrespondence(Correspondence):
    """An MCA: rows are respondents, columns categories. Has all that `Correspondence` has, and:

    Attributes
    ----------
    method : str
    n, dropped : int
        Respondents analysed with a weight above zero, and those dropped for a missing answer.
    categories : DataFrame
        Every category's variable, level, role, weighted count and share, and whether it is rare:
        active, and chosen by under 5% of the respondents.
    supplementary_columns : Projection or None
        The passive categories and those of the supplementary variables.
    benzecri_percent, greenacre_percent : Series
        Corrected percentages of every axis above the average inertia, whatever `nf` is.
    v_tests : DataFrame
        How many standard errors each category's respondents lie from the centre.
    eta2 : DataFrame
        The share of the respondents' variance on each axis that each variable accounts for.
    correlations : DataFrame
        The correlation of each supplementary numeric variable with each axis.
    joint : JointFit or None
        The fit and the convergence of a joint analysis.
    """

    plots: ClassVar[Mapping[str, str]] = {
        **Correspondence.plots,
        "respondents": "maps:draw_respondents",
        "variables": "maps:draw_variables",
        "correlations": "maps:draw_correlations",
    }
    guide: ClassVar[str] = (
        "Categories that lie close together are chosen by much the same respondents, and "
        "respondents that lie close together give similar answers. Name an axis from the "
        "categories that contribute most at its two poles. Raw percentages of inertia understate "
        "the fit: Greenacre's are a fair measure, and Benzécri's an optimistic one. Rare "
        "categories lie far out and can take over an axis; make them passive or merge them."
    )

    method: Method
    n: int
    dropped: int
    joint: JointFit | None = None
    _roles: Roles
    _tally: Tally  # scaled so that the weights sum to n
    _burt: Burt
    _answers: Answers | None  # None if the data came in chunks
    _analysed: Bools  # which rows of the data are in `rows`

    @cached_property
    def categories(self) -> pd.DataFrame:
        variables = self._tally.variables
        role = np.full(len(self._share), "supplementary")
        role[: len(self._burt.active)] = np.where(self._burt.active, "active", "passive")
        table = {
            "variable": [variable.name for variable in variables for _ in variable.levels],
            "level": np.fromiter((x for variable in variables for x in variable.levels), object),
            "role": role,
            "count": self._tally.burt.diagonal(),
            "share": self._share,
            "rare": (role == "active") & (self._share < RARE_BELOW),
        }
        return pd.DataFrame(table, category_labels(variables))

    @cached_property
    def benzecri_percent(self) -> pd.Series:
        corrected = self._burt.benzecri
        return per_axis(100 * corrected / corrected.sum(), "benzecri_percent")

    @cached_property
    def greenacre_percent(self) -> pd.Series:
        return per_axis(100 * self._burt.greenacre, "greenacre_percent")

    @cached_property
    def v_tests(self) -> pd.DataFrame:
        tests = self._means * np.sqrt((self.n - 1) * self._odds)[:, None]
        return by_axis(tests, self.categories.index)

    @cached_property
    def eta2(self) -> pd.DataFrame:
        variables = self._tally.variables
        between = np.add.reduceat(self._share[:, None] * self._means**2, starts(variables)[:-1])
        return by_axis(np.minimum(between, 1), pd.Index([variable.name for variable in variables]))

    @cached_property
    def correlations(self) -> pd.DataFrame:
        burt, moments = self._burt, self._tally.moments
        sums = moments.category_sums[: len(burt.active)][burt.active].T @ self.columns._standard
        spread = np.sqrt(self.n * np.where(moments.squares > 0, moments.squares, np.nan))
        correlations = sums / (burt.variables * spread[:, None] * self.rows._spread)
        return by_axis(np.clip(correlations, -1, 1), self._roles.numeric)

    def burt(self) -> pd.DataFrame:
        """The weighted table of every category by every category."""
        labels = self.categories.index
        return pd.DataFrame(self._tally.burt, labels, labels, copy=True)

    def describe(self, axis: int = 1, *, proba: float = 0.05) -> AxisDescription:
        """The variables and categories that go with an axis, at p-values up to `proba`."""
        position, proba = self._position(axis), real_number("proba", proba, 0, 1)
        owner, means = owners(self._tally.variables), self._means[:, position]
        levels = np.bincount(owner)
        estimates = (means - (np.bincount(owner, means) / levels)[owner]) * self.rows._spread[
            position
        ]
        estimate = pd.Series(estimates, self.categories.index, name="estimate")
        eta2 = self.eta2.iloc[:, position].rename("eta2")
        correlation = self.correlations.iloc[:, position].rename("correlation")
        return AxisDescription(
            axis=position + 1,
            variables=tested(eta2, eta2.to_numpy(), levels.astype(float), self.n, proba),
            categories=tested(estimate, self._odds * means**2, 2, self.n, proba),
            numeric=tested(correlation, correlation.to_numpy() ** 2, 2, self.n, proba),
            poles=self.poles(axis),
        )

    def project_rows(self, new: Any) -> Projection:
        """Place new respondents on the axes. Columns and categories match by name."""
        frame = new_rows(new, self._roles.active, "new")
        variables = self._tally.variables[: self._burt.variables]
        codes = recode(frame, variables, passive_missing=self._roles.missing == "passive")
        principal, distances = place_respondents(codes, self._burt, self.columns._standard)
        return Projection(
            _labels=frame.index,
            _principal=principal,
            _spread=self.rows._spread,
            _squares=distances,
        )

    def project_columns(self, new: Any) -> Projection:
        """Place the categories of further variables, answered by the same respondents."""
        old, frame = self._kept_answers("project_columns"), self._same_respondents(new)
        require_unique(frame.columns, "The columns of new")
        added = encode(frame, list(frame.columns), old.weights, self._roles.missing)
        size, burt = int(starts(added.variables)[-1]), self._burt
        codes = np.r_[added.codes, old.codes[: burt.variables] + size]
        table = cross_tables(codes, old.weights, size + len(burt.active), len(added.codes))[:size]
        labels, share = (
            category_labels(added.variables),
            shares(table.diagonal(), owners(added.variables)),
        )
        require_weight(labels, share)
        counts = table[:, size:][:, burt.active]
        return place_categories(labels, counts, share, burt, self.columns, self.method)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = super().tables() | {
            "categories": self.categories,
            "v_tests": self.v_tests,
            "eta2": self.eta2,
        }
        return tables | ({"correlations": self.correlations} if len(self.correlations) else {})

    def sections(self) -> Sequence[Section]:
        parts: list[Section] = [
            f"Multiple correspondence analysis ({self.method}) of {self.n:,} respondents, "
            f"{self._burt.variables:,} variables and {len(self.columns):,} active categories"
        ]
        if self.dropped:
            parts.append(f"Dropped for a missing answer: {self.dropped:,} respondents.")
        if len(rare := self.categories.index[self.categories["rare"]]):
            parts.append(f"Rare categories, under {RARE_BELOW:.0%}: {listed(rare)}.")
        if self.joint and len(self._spectrum):
            state = "Converged in" if self.joint.converged else "Not converged after"
            parts.append(
                f"{state} {self.joint.iterations} iterations. The axes together account for "
                f"{self.joint.explained:.2%} of the inertia between variables."
            )
        parts += self._geometry(
            {"Categories": self.columns, "Passive and supplementary": self.supplementary_columns}
        )
        if len(self._spectrum):
            parts.append(("Squared correlation ratios (eta2)", self.eta2))
            if len(self.correlations):
                parts.append(("Correlations of numeric variables", self.correlations))
        return parts

    def _axes(self) -> pd.DataFrame:
        if self.method != "indicator":
            return self.scree()
        return self.scree().assign(benzecri=self.benzecri_percent, greenacre=self.greenacre_percent)

    @cached_property
    def _share(self) -> Floats:
        return shares(self._tally.burt.diagonal(), owners(self._tally.variables))

    @cached_property
    def _odds(self) -> Floats:
        return self._share / np.where(self._share < 1, 1 - self._share, np.nan)

    @cached_property
    def _means(self) -> Floats:
        """The mean standard coordinates of each category's respondents."""
        table, burt = self._tally.burt, self._burt
        counts = table[:, : len(burt.active)][:, burt.active]
        means = mean_positions(counts, table.diagonal(), burt, self.columns._standard)
        return means / self.rows._spread

    def _kept_answers(self, task: str) -> Answers:
        if self._answers is None:
            raise InputError(
                f"{task} needs the respondents, and a fit from chunks does not keep them. "
                "Fit a frame in memory, or name further variables in supplementary=."
            )
        return self._answers

    def _same_respondents(self, new: Any) -> pd.DataFrame:
        """The rows of `new` for the fit's respondents: by label if it has labels, else in order."""
        frame, rows = as_frame(new, "new"), self.rows._labels
        if len(frame) == len(self._analysed) and frame.index[self._analysed].equals(rows):
            return frame[self._analysed]
        if frame.index.equals(rows):
            return frame
        labelled = isinstance(new, pd.DataFrame | pd.Series)
        if labelled and frame.index.is_unique and rows.isin(frame.index).all():
            return frame.loc[rows]
        if labelled and not frame.index.equals(pd.RangeIndex(len(frame))):
            raise InputError("The index of new must hold each of the fit's respondents once.")
        if len(frame) not in (len(rows), len(self._analysed)):
            raise InputError(f"new has {len(frame):,} rows; the fit has {len(rows):,} respondents.")
        return frame if len(frame) == len(rows) else frame[self._analysed]


def require_weight(labels: pd.Index, counts: Floats) -> None:
    """Refuse categories that only respondents of weight zero chose."""
    if not counts.all():
        raise InputError(
            f"Only respondents with weight zero chose {listed(labels[counts == 0])}. "
            "Drop those rows, or recode the category."
        )
