"""The geometry that simple and multiple correspondence analysis share."""

import dataclasses
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError
from pyca.core.options import whole_number
from pyca.core.results import Result, Section
from pyca.correspondence.points import Points, Projection, per_axis

if TYPE_CHECKING:
    from pyca.correspondence.bootstrap import Bootstrap
    from pyca.correspondence.typology import Typology

SUMMARY_AXES = 3


class Correspondence(Result):
    """Two clouds of points on common principal axes: what `corresp` and `mca` return.

    On each axis, the column with the most extreme coordinate is on the positive side.

    Attributes
    ----------
    singular_values, eigenvalues : Series
        For each kept axis, the singular value and its square, the principal inertia.
    percent : Series
        Each kept axis's percentage of `total_inertia`.
    total_inertia : float
        The inertia of all axes, kept or not.
    rows, columns : Points
        Masses, standard and principal coordinates, contributions and cos2.
    supplementary_rows, supplementary_columns : Projection or None
        The points that were held out of the analysis.
    """

    plots: ClassVar[Mapping[str, str]] = {
        "map": "maps:draw_map",
        "scree": "inertia:draw_scree",
        "contributions": "inertia:draw_contributions",
    }

    total_inertia: float
    rows: Points
    columns: Points
    supplementary_rows: Projection | None = None
    supplementary_columns: Projection | None = None
    _spectrum: Floats  # the eigenvalue of every axis that was computed, kept or not

    @cached_property
    def singular_values(self) -> pd.Series:
        return per_axis(self.columns._spread, "singular_value")

    @cached_property
    def eigenvalues(self) -> pd.Series:
        return per_axis(self.columns._spread**2, "eigenvalue")

    @cached_property
    def percent(self) -> pd.Series:
        return per_axis(100 * self.columns._spread**2 / self.total_inertia, "percent")

    def scree(self) -> pd.DataFrame:
        """The inertia of every axis, kept or not; of a large table, of the kept axes only."""
        table = per_axis(np.sqrt(self._spectrum), "singular_value").to_frame()
        percent = 100 * self._spectrum / self.total_inertia
        return table.assign(eigenvalue=self._spectrum, percent=percent, cumulative=percent.cumsum())

    def flip(self, axis: int) -> Self:
        """The same fit with one axis, counted from 1, turned round."""
        signs = np.ones(len(self.columns._spread))
        signs[self._position(axis)] = -1
        clouds = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        turned: dict[str, Any] = {
            name: cloud._turned(signs)
            for name, cloud in clouds.items()
            if isinstance(cloud, Projection)
        }
        return dataclasses.replace(self, **turned)

    def poles(self, axis: int = 1, *, rows: bool = False) -> pd.DataFrame:
        """The columns (or rows) that contribute more than the mean to an axis, by pole."""
        axis = self._position(axis) + 1
        points = self.rows if rows else self.columns
        table = pd.DataFrame(
            {
                "pole": np.where(points.principal[axis] < 0, "negative", "positive"),
                "principal": points.principal[axis].to_numpy(),
                "contribution": points.contributions[axis].to_numpy(),
                "cos2": points.cos2[axis].to_numpy(),
            },
            points._labels,
        )
        above_mean = table[table["contribution"] * len(table) > 1 - 1e-9]
        return above_mean.sort_values(["pole", "contribution"], ascending=[True, False])

    def project_rows(self, new: Any) -> Projection:
        """Place new rows on the axes."""
        raise NotImplementedError

    def project_columns(self, new: Any) -> Projection:
        """Place new columns on the axes."""
        raise NotImplementedError

    def bootstrap(self, replicates: int = 1000, **options: Any) -> "Bootstrap":
        """Resample the data, for confidence regions. The options are `pyca.bootstrap`'s."""
        from pyca.correspondence.bootstrap import bootstrap

        return bootstrap(self, replicates, **options)

    def typology(self, nb_clust: int | None = None, **options: Any) -> "Typology":
        """Cluster the rows on the kept axes. The options are `pyca.typology`'s."""
        from pyca.correspondence.typology import typology

        return typology(self, nb_clust, **options)

    def tables(self) -> dict[str, pd.DataFrame]:
        clouds = {
            "rows": self.rows,
            "columns": self.columns,
            "supplementary_rows": self.supplementary_rows,
            "supplementary_columns": self.supplementary_columns,
        }
        return {"axes": self._axes()} | {name: c.table() for name, c in clouds.items() if c}

    def _axes(self) -> pd.DataFrame:
        return self.scree()

    def _position(self, axis: int) -> int:
        """The position from 0 of a kept axis."""
        kept = len(self.columns._spread)
        if not kept:
            raise InputError("The fit has no axes, because the data show no association at all.")
        if whole_number("axis", axis) > kept:
            more = "Fit again with a larger nf." if len(self._spectrum) != kept else ""
            raise InputError(f"axis is {axis}, but the fit keeps only {kept}. {more}".strip())
        return int(axis) - 1

    def _geometry(self, clouds: Mapping[str, Projection | None]) -> list[Section]:
        """The parts of the summary on the axes and on the clouds, by their captions."""
        if not len(self._spectrum):
            return ["There are no axes: the data show no association at all."]
        shown = ["mass"] + [
            f"{name}_{axis}"
            for axis in range(1, SUMMARY_AXES + 1)
            for name in ("principal", "contributions", "cos2")
        ]
        return [
            (f"Axes (total inertia {self.total_inertia:.6g})", self._axes().head(10)),
            *(
                (name, cloud.table().filter(shown, axis=1))
                for name, cloud in clouds.items()
                if cloud
            ),
        ]
