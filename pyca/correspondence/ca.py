"""Simple correspondence analysis of a two-way table."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.errors import InputError, listed
from pyca.core.inputs import is_labelled, require_unique
from pyca.core.memory import require_memory
from pyca.core.options import whole_number
from pyca.core.results import Section
from pyca.core.signs import axis_signs
from pyca.correspondence.points import Points, Projection
from pyca.correspondence.residuals import decompose, squared_distances
from pyca.correspondence.result import Correspondence
from pyca.correspondence.tables import (
    Table,
    chosen,
    cross_table,
    long_table,
    read_counts,
)


class SimpleCorrespondence(Correspondence):
    """The correspondence analysis of a table. Has all that `Correspondence` has, and:

    Attributes
    ----------
    n : float
        The grand total of the table, without its supplementary rows and columns.
    chi_square, df, p_value
        Pearson's test of independence in that table, with no continuity correction.
    """

    plots: ClassVar[Mapping[str, str]] = {
        **Correspondence.plots,
        "profiles": "profiles:draw_profiles",
        "ternary": "profiles:draw_ternary",
    }
    guide: ClassVar[str] = (
        "Rows that lie close together have similar profiles across the columns, and the same "
        "holds for columns. A row and a column in the same direction from the origin go together "
        "more often than independence predicts; the distance between them means nothing. Name an "
        "axis from the points with large contributions, and trust a position where cos2 is high."
    )

    n: float
    _table: Table  # without supplementary points; with those outside a subset
    _row_subset: Bools | None = None
    _column_subset: Bools | None = None

    @cached_property
    def chi_square(self) -> float:
        if self._row_subset is None and self._column_subset is None:
            return self.n * self.total_inertia
        totals, centre = self._table.row_totals(), self._table.column_totals() / self.n
        return float(totals @ squared_distances(self._table.counts, totals, centre))

    @property
    def df(self) -> int:
        return (len(self._table.rows) - 1) * (len(self._table.columns) - 1)

    @cached_property
    def p_value(self) -> float:
        from scipy.special import chdtrc

        return float(chdtrc(self.df, self.chi_square))

    def row_profiles(self) -> pd.DataFrame:
        """Each row divided by its total. The average row profile is ``columns.mass``."""
        return _profiles(self._table, self._row_subset, self._column_subset)

    def column_profiles(self) -> pd.DataFrame:
        """Each column divided by its total. The average column profile is ``rows.mass``."""
        return _profiles(self._table.transposed(), self._column_subset, self._row_subset).T

    def row_distances(self) -> pd.DataFrame:
        """The chi-square distance between each pair of row profiles."""
        return _distances(self.row_profiles(), self.columns._mass)

    def column_distances(self) -> pd.DataFrame:
        """The chi-square distance between each pair of column profiles."""
        return _distances(self.column_profiles().T, self.rows._mass)

    def reconstruct(self, rank: int | None = None) -> pd.DataFrame:
        """The counts that the first `rank` axes imply; by default, all kept axes.

        Rank 0 gives the counts expected under independence, and full rank the table itself.
        """
        rows, columns = self.rows, self.columns
        kept = len(rows._spread)
        rank = kept if rank is None else whole_number("rank", rank, 0, kept)
        _require_room(len(rows), len(columns), "The reconstruction")
        ratios = 1 + rows._principal[:, :rank] @ columns._standard[:, :rank].T
        counts = self.n * rows._mass[:, None] * columns._mass * ratios
        return pd.DataFrame(counts, rows._labels, columns._labels)

    def project_rows(self, new: Any) -> Projection:
        """Place rows of counts on the axes. Columns match by name, or by position if unnamed."""
        table = read_counts(new, "new")
        table = table.transposed() if np.ndim(new) == 1 else table
        table = _matched(table, self._table.columns, "columns")
        return _project(table, self.columns, self._column_subset, "row")

    def project_columns(self, new: Any) -> Projection:
        """Place columns of counts on the axes. Rows match by name, or by position if unnamed."""
        table = _matched(read_counts(new, "new").transposed(), self._table.rows, "rows")
        return _project(table, self.rows, self._row_subset, "column")

    def sections(self) -> Sequence[Section]:
        rows, columns = self._table.counts.shape
        parts: list[Section] = [
            f"Correspondence analysis of a {rows:,} x {columns:,} table, n = {self.n:,.10g}",
            f"Chi-square = {self.chi_square:.7g}, df = {self.df:,}, "
            + (f"p = {self.p_value:.4g}" if self.p_value > 2.2e-16 else "p < 2.2e-16"),
        ]
        counts = self._table.counts
        cells = counts if isinstance(counts, np.ndarray) else counts.data
        if np.abs(cells - cells.round()).max() > 1e-6:
            parts.append("Some cells are not whole numbers: the test holds only for counts.")
        if (len(self.rows), len(self.columns)) != (rows, columns):
            parts.append(f"The axes are of a {len(self.rows):,} x {len(self.columns):,} subset.")
        return parts + self._geometry(
            {
                "Rows": self.rows,
                "Columns": self.columns,
                "Supplementary rows": self.supplementary_rows,
                "Supplementary columns": self.supplementary_columns,
            }
        )


def corresp(
    x: Any,
    y: Any = None,
    *,
    nf: int | None = 2,
    rows: str | None = None,
    columns: str | None = None,
    counts: Any = None,
    supplementary_rows: Sequence[Hashable] | None = None,
    supplementary_columns: Sequence[Hashable] | None = None,
    subset_rows: Sequence[Hashable] | None = None,
    subset_columns: Sequence[Hashable] | None = None,
    drop_empty: bool = False,
) -> SimpleCorrespondence:
    """Correspondence analysis of a two-way table.

    Parameters
    ----------
    x : table, sparse matrix or vector
        Non-negative counts; or the first of two factors; or a long frame. A sparse table is
        never made dense.
    y : vector, optional
        The second factor.
    nf : int or None
        Axes to keep, or fewer if the rank is lower. None keeps them all.
    rows, columns : str, optional
        The two columns of a long frame to cross-tabulate.
    counts : str or vector, optional
        How often each pair of levels occurs: a column of the long frame, or the values.
    supplementary_rows, supplementary_columns : list of labels, optional
        Points to place on the axes without letting them shape the axes.
    subset_rows, subset_columns : list of labels, optional
        Analyse only these, keeping the masses and the centre of the whole table.
    drop_empty : bool
        Drop rows and columns that are all zero, which are otherwise an error.

    Returns
    -------
    SimpleCorrespondence

    Notes
    -----
    R's ``MASS::corresp``: ``cor`` is `singular_values`, ``rscore`` is ``rows.standard`` and
    ``cscore`` is ``columns.standard``. Supplementary points and subsets follow ``ca::ca``.
    Unlike MASS, this returns no axes beyond the rank of the table, and refuses negative cells.

    References
    ----------
    Greenacre (2017), Correspondence Analysis in Practice, 3rd edition.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.corresp(pyca.datasets.load("caith"))
    >>> fit.singular_values.round(4).tolist()
    [0.4464, 0.1735]
    >>> round(fit.chi_square, 3)
    1240.039
    """
    nf = None if nf is None else whole_number("nf", nf)
    table = _read(x, y, rows, columns, counts)
    if supplementary_rows is None and supplementary_columns is None and not drop_empty:
        return _fit(table, nf, subset_rows, subset_columns)

    extra_rows = _marked(supplementary_rows, table.rows, "supplementary_rows")
    extra_columns = _marked(supplementary_columns, table.columns, "supplementary_columns")
    active_rows, active_columns = ~extra_rows, ~extra_columns
    if drop_empty:
        active_rows &= table.part(None, ~extra_columns).row_totals() > 0
        active_columns &= table.part(~extra_rows).column_totals() > 0
    fit = _fit(table.part(active_rows, active_columns), nf, subset_rows, subset_columns)
    if extra_rows.any():
        extra = table.part(extra_rows, active_columns)
        placed = _project(extra, fit.columns, fit._column_subset, "row")
        fit = dataclasses.replace(fit, supplementary_rows=placed)
    if extra_columns.any():
        extra = table.part(active_rows, extra_columns).transposed()
        placed = _project(extra, fit.rows, fit._row_subset, "column")
        fit = dataclasses.replace(fit, supplementary_columns=placed)
    return fit


def _read(x: Any, y: Any, rows: str | None, columns: str | None, counts: Any) -> Table:
    if rows is not None or columns is not None:
        if y is not None:
            raise InputError("Give either two factors, x and y, or a frame with rows and columns.")
        return long_table(x, rows, columns, counts)
    if y is not None:
        return cross_table(x, y, counts)
    if counts is not None:
        raise InputError("counts goes with two factors, or with rows= and columns=.")
    return read_counts(x)


def _fit(
    table: Table, nf: int | None, subset_rows: Any, subset_columns: Any
) -> SimpleCorrespondence:
    total, row_mass, column_mass = _masses(table)
    row_subset = _subset(subset_rows, table.rows, "subset_rows")
    column_subset = _subset(subset_columns, table.columns, "subset_columns")
    part = table.part(row_subset, column_subset)
    row_mass = row_mass if row_subset is None else row_mass[row_subset]
    column_mass = column_mass if column_subset is None else column_mass[column_subset]

    row_root, column_root = np.sqrt(row_mass), np.sqrt(column_mass)
    found = decompose(part.counts, total, row_root, column_root, nf)
    spread = found.values[: found.right.shape[1]]
    column_standard = found.right / column_root[:, None]
    scale = spread * axis_signs(column_standard)
    return SimpleCorrespondence(
        n=total,
        total_inertia=found.inertia,
        rows=Points(
            _labels=part.rows,
            _mass=row_mass,
            _principal=found.left / row_root[:, None] * scale,
            _spread=spread,
            _squares=partial(_from_centre, part.counts, total, row_mass, column_mass),
        ),
        columns=Points(
            _labels=part.columns,
            _mass=column_mass,
            _principal=column_standard * scale,
            _spread=spread,
            _squares=partial(_from_centre, part.counts.T, total, column_mass, row_mass),
        ),
        _spectrum=found.values**2,
        _table=table,
        _row_subset=row_subset,
        _column_subset=column_subset,
    )


def _from_centre(counts: Any, total: float, mass: Floats, centre: Floats) -> Floats:
    return squared_distances(counts, total * mass, centre)


def _masses(table: Table) -> tuple[float, Floats, Floats]:
    """The grand total, and the row and column masses, of a table that can be analysed."""
    if min(table.counts.shape) < 2:
        side, labels = ("row", table.rows) if len(table.rows) < 2 else ("column", table.columns)
        has = f"only one {side} to analyse, {listed(labels)}" if len(labels) else f"no {side}s left"
        raise InputError(f"x has {has}; at least 2 rows and 2 columns are needed.")
    with np.errstate(over="ignore"):
        row_totals, column_totals = table.row_totals(), table.column_totals()
        total = float(row_totals.sum())
    if total == 0:
        raise InputError("Every cell of x is zero.")
    if total == np.inf:
        raise InputError("The cells of x sum to more than a float can hold; scale the table down.")
    row_mass, column_mass = row_totals / total, column_totals / total
    for side, labels, mass in ("row", table.rows, row_mass), ("column", table.columns, column_mass):
        if np.count_nonzero(mass) < len(mass):
            raise InputError(
                f"x has no counts in {side} {listed(labels[mass == 0])}. "
                "Pass drop_empty=True to drop empty rows and columns."
            )
    return total, row_mass, column_mass


def _marked(names: Any, labels: pd.Index, argument: str) -> Bools:
    return np.zeros(len(labels), bool) if names is None else chosen(names, labels, argument)


def _subset(names: Any, labels: pd.Index, argument: str) -> Bools | None:
    if names is None:
        return None
    if not (subset := chosen(names, labels, argument)).any():
        raise InputError(f"{argument} is empty; name at least one, or pass None for all.")
    return subset


def _matched(new: Table, labels: pd.Index, cells: str) -> Table:
    """New profiles, given as rows, with their cells in the order of `labels`."""
    named = [is_labelled(index) for index in (new.columns, labels)]
    by_position = not named[0] or not (named[1] or new.columns.isin(labels).any())
    if new.columns.equals(labels) or (by_position and len(new.columns) == len(labels)):
        return new
    if by_position and not labels.isin(new.columns).all():
        raise InputError(f"new has {len(new.columns):,} {cells}; the fit has {len(labels):,}.")
    if len(absent := labels.difference(new.columns, sort=False)):
        raise InputError(f"new lacks {cells} that the fit has: {listed(absent)}.")
    require_unique(labels, f"The fit's {cells}")
    require_unique(new.columns, f"The {cells} of new")
    return Table(new.counts[:, new.columns.get_indexer(labels)], new.rows, labels)


def _project(new: Table, opposite: Points, subset: Bools | None, side: str) -> Projection:
    """Each profile goes to the weighted mean of the opposite points' standard coordinates."""
    totals, counts = new.row_totals(), new.part(None, subset).counts
    if not totals.all():
        raise InputError(
            f"Supplementary {side} {listed(new.rows[totals == 0])} has no counts, and so no "
            "profile. Leave it out."
        )
    vertices = opposite._standard
    return Projection(
        _labels=new.rows,
        _principal=counts @ vertices / totals[:, None] - opposite._mass @ vertices,
        _spread=opposite._spread,
        _squares=squared_distances(counts, totals, opposite._mass),
    )


def _profiles(table: Table, rows: Bools | None, columns: Bools | None) -> pd.DataFrame:
    totals, part = table.part(rows).row_totals(), table.part(rows, columns)
    _require_room(len(part.rows), len(part.columns), "The table of profiles")
    counts = part.counts if isinstance(part.counts, np.ndarray) else part.counts.toarray()
    return pd.DataFrame(counts / totals[:, None], part.rows, part.columns)


def _distances(profiles: pd.DataFrame, centre: Floats) -> pd.DataFrame:
    from scipy.spatial.distance import pdist, squareform

    _require_room(len(profiles), len(profiles), "The table of distances")
    distances = squareform(pdist(profiles.to_numpy() / np.sqrt(centre)))
    return pd.DataFrame(distances, profiles.index, profiles.index)


def _require_room(rows: int, columns: int, what: str) -> None:
    job = f"{what}, {rows:,} x {columns:,},"
    require_memory(24 * rows * columns, job, "Work from the principal coordinates instead.")
