"""Students in latent classes or ranks: what the results of all such models share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.core.inputs import counted_from_one
from pyca.core.results import Result, Section
from pyca.testtheory.em import Answers, Stop, describe_stop, softmax
from pyca.testtheory.responses import Responses

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CLASSES = 20
TIE = 2**-33
"""Probabilities this close are equal, so that rounding decides no placement.

It is not 1e-10, the floor of ordinal chances, which a difference can equal exactly.
"""

_TWIN_PLOTS = (("LCD", "LRD"), ("CMP", "RMP"), ("CRV", "RRV"))


class Placement(Result):
    """Students' places among latent classes or ranks.

    Attributes
    ----------
    membership : DataFrame
        Each student's probability of each class or rank.
    ranked : bool
        Whether the classes are ordered ranks.
    """

    membership: pd.DataFrame
    ranked: bool

    @property
    def plots(self) -> Mapping[str, str]:  # type: ignore[override]
        """The kinds of plot, which depend on the responses and on whether there are ranks."""
        return self._plot_kinds()

    @cached_property
    def student_class(self) -> pd.Series:
        """Each student's likeliest class or rank; of equally likely ones, the first."""
        return likeliest(self.membership)

    @cached_property
    def class_sizes(self) -> pd.Series:
        """Students placed in each class or rank: exametrika's LCD or LRD."""
        return sizes(self.student_class, self.membership.columns)

    @cached_property
    def membership_sizes(self) -> pd.Series:
        """Memberships summed over the students: exametrika's CMD or RMD."""
        return pd.Series(self.membership.to_numpy().sum(axis=0), self.membership.columns)

    @cached_property
    def rank_odds(self) -> pd.DataFrame | None:
        """The odds of the rank above and of the rank below against each student's own."""
        if not self.ranked:
            return None
        padded = np.pad(self.membership.to_numpy(), ((0, 0), (1, 1)), constant_values=np.nan)
        near = np.take_along_axis(padded, self.student_class.to_numpy()[:, None] + [0, 1, -1], 1)
        names = ["rank_up_odds", "rank_down_odds"]
        return pd.DataFrame(near[:, 1:] / near[:, :1], self.membership.index, names)

    def students(self) -> pd.DataFrame:
        """Memberships, the estimate and any rank odds in one table: exametrika's ``Students``."""
        memberships = self.membership.add_prefix("membership_").rename_axis(columns=None)
        estimate = self.student_class.rename("estimate")
        return pd.concat([memberships, estimate, self.rank_odds], axis=1)

    def distribution(self) -> pd.DataFrame:
        """The two measures of each class's size, side by side."""
        return pd.DataFrame({"students": self.class_sizes, "membership": self.membership_sizes})

    def fields(self) -> dict[str, Any]:
        inputs = ("plots", "responses")
        return {name: value for name, value in super().fields().items() if name not in inputs}

    def plot(self, kind: str | None = None, **options: Any) -> "Axes":
        """Draw one of the kinds in `plots`. Names for ranks and for classes are interchangeable."""
        twins = (other for pair in _TWIN_PLOTS if kind in pair for other in pair)
        return super().plot(next((twin for twin in twins if twin in self.plots), kind), **options)

    def _plot_kinds(self) -> dict[str, str]:
        distribution, profiles = ("LRD", "RMP") if self.ranked else ("LCD", "CMP")
        return {distribution: "latent:distribution", profiles: "latent:memberships"}

    def tables(self) -> dict[str, pd.DataFrame]:
        merged = {"membership", "student_class", "rank_odds", "class_sizes", "membership_sizes"}
        others = {name: table for name, table in super().tables().items() if name not in merged}
        return {"students": self.students(), "distribution": self.distribution(), **others}

    def sections(self) -> Sequence[Section]:
        return [f"Placement of {len(self.membership):,} students", ("Students", self.students())]


class LatentModel(Placement):
    """A fitted model that places students.

    Attributes
    ----------
    responses : Responses
    fit_indices : Series
        exametrika's ``TestFitIndices``.
    cycles : int
    stop : {"converged", "likelihood fell", "maxiter"}
    """

    fit_indices: pd.Series
    cycles: int
    stop: Stop
    _responses: Responses

    @property
    def loglik(self) -> float:
        """The log-likelihood behind the fit indices: exametrika's ``log_lik``."""
        return float(self.fit_indices["model_log_like"])

    @property
    def converged(self) -> bool:
        """Whether the stopping rule, not `maxiter`, ended the fit."""
        return self.stop != "maxiter"

    @property
    def responses(self) -> Responses:
        """The answers that were fitted."""
        return self._responses

    def predict(self, newdata: Any) -> Placement:
        """Place new students by their answers to the same items, some of which may be missing."""
        new, table = self.responses.recode(newdata), self._log_chances()
        chances = softmax(Answers(new.codes, table.shape[1]).scores(table))
        membership = pd.DataFrame(chances, new.students, self.membership.columns)
        return Placement(membership=membership, ranked=self.ranked)

    def _log_chances(self) -> Floats:
        """What each answer adds to each class's log-likelihood: items x categories x classes."""
        raise NotImplementedError

    def _summary(self, title: str, *tables: Section) -> Sequence[Section]:
        """The model's own tables between the parts that all models print."""
        students, items = self.responses.codes.shape
        return [
            f"{title}: {students:,} students, {items:,} {self.responses.response_type} items",
            describe_stop(self.stop, self.cycles),
            *tables,
            (f"Latent {self.membership.columns.name} distribution", self.distribution()),
            ("Fit indices", self.fit_indices.dropna().to_frame("value")),
        ]


def class_labels(count: int, ranked: bool) -> pd.Index:
    """The labels of classes or ranks."""
    return counted_from_one(count, "rank" if ranked else "class")


def likeliest(membership: pd.DataFrame) -> pd.Series:
    """Each row's likeliest column, counted from 1."""
    best = first_largest(membership.to_numpy()) + 1
    return pd.Series(best, membership.index, name=membership.columns.name)


def first_largest(values: Floats) -> Ints:
    """The position of each row's largest value, or of the first that ties with it."""
    largest = np.take_along_axis(values, values.argmax(axis=1)[:, None], axis=1)
    return np.asarray((values >= largest - TIE).argmax(axis=1))


def sizes(assigned: pd.Series, labels: pd.Index) -> pd.Series:
    """How many are assigned to each of the labels, which count from 1."""
    return pd.Series(np.bincount(assigned.to_numpy() - 1, minlength=len(labels)), labels)


def profile_indices(profiles: pd.DataFrame, slack: float = TIE) -> pd.DataFrame:
    """Kumagai's indices of each row, a profile over ranks: ``IRPIndex`` and ``FRPIndex``.

    Alpha is the rank from which the profile rises most and A that rise; Beta is the rank nearest
    to 0.5 and B the value there; Gamma is the share of steps that fall and C their sum.
    A step of no more than `slack` downwards is level.
    """
    values = profiles.to_numpy()
    steps, nearest = np.diff(values, axis=1), first_largest(-np.abs(values - 0.5))
    indices = {
        "Alpha": first_largest(steps) + 1,
        "A": steps.max(axis=1),
        "Beta": nearest + 1,
        "B": values[np.arange(len(values)), nearest],
        "Gamma": (steps < -slack).mean(axis=1),
        "C": steps.sum(axis=1, where=steps < -slack),
    }
    return pd.DataFrame(indices, profiles.index)


def never_falls(profiles: pd.DataFrame | pd.Series) -> bool:
    """Whether no profile falls from one rank to the next: an ordinal alignment condition."""
    return not (np.diff(profiles.to_numpy(), axis=-1) < -TIE).any()
