"""Drawing resamples of a fit's data, and placing their points. Arrays stack the resamples first."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError
from pyca.core.inputs import Matrix
from pyca.core.memory import require_memory
from pyca.core.random import RandomStream
from pyca.core.signs import axis_signs
from pyca.correspondence.ca import SimpleCorrespondence
from pyca.correspondence.multiple import MultipleCorrespondence
from pyca.correspondence.spectrum import leading_eigenpairs, noise_level, worth_truncating

Variant: TypeAlias = Literal["signs", "axes", "procrustes", "partial"]

SPARE_AXES = 2
"""Axes beyond the kept ones with which a kept axis may change places."""
_UNRELATED = 1e-10


class Replicates(NamedTuple):
    """Principal coordinates (resamples x points x axes), NaN for a point that was not drawn.

    In an MCA, `columns` has every category, and `rows` each active variable's categories as
    scores whose sum over a respondent's answers is that respondent's position.
    """

    rows: Floats
    columns: Floats
    values: Floats  # singular values, largest first
    matches: Ints  # for each of the fit's axes, the resample's axis that is most like it


class Resampler:
    """What CA and MCA share. It holds plain arrays, so it is cheap to send to a worker."""

    cells: int
    """The size of the largest array that one resample needs."""

    def __init__(self, fit: SimpleCorrespondence | MultipleCorrespondence, variant: Variant):
        self.variant, self.spread = variant, fit.columns._spread
        self.mass, self.standard = fit.columns._mass, fit.columns._standard

    def draw(self, stream: RandomStream, count: int) -> Ints:
        """The random part of `count` resamples."""
        raise NotImplementedError

    def replicate(self, drawn: Ints) -> Replicates:
        """Refit the resamples and place their points."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._replicate(drawn)

    def _replicate(self, drawn: Ints) -> Replicates:
        raise NotImplementedError

    def _aligned(
        self, rows: Floats, columns: Floats, standard: Floats, overlap: Floats
    ) -> tuple[Floats, Floats]:
        """Turn each resample so that its products with the fit's axes, `overlap`, are largest.

        Where a product is only rounding error, the usual sign rule decides, on `standard`.
        """
        kept, unrelated = len(self.spread), _UNRELATED * self.spread[0] * self.spread
        if self.variant == "procrustes":
            left, sizes, right = np.linalg.svd(overlap[:, :kept])
            for at in np.flatnonzero((free := sizes < unrelated).any(axis=1)):
                by_rule = axis_signs(standard[at, :, :kept] @ left[at]) * axis_signs(right[at].T)
                left[at] *= np.where(free[at], by_rule, 1)
            return rows[..., :kept] @ (left @ right), columns[..., :kept] @ (left @ right)
        chosen = np.tile(np.arange(kept), (len(overlap), 1, 1))
        if self.variant == "axes":
            from scipy.optimize import linear_sum_assignment

            chosen[:, 0] = [linear_sum_assignment(-abs(one.T))[1] for one in overlap]
        products = np.take_along_axis(overlap, chosen, 1)
        signs = np.where(products < 0, -1.0, 1.0)
        for at in np.flatnonzero((free := abs(products) < unrelated).any(axis=2)):
            np.copyto(signs[at], axis_signs(standard[at][:, chosen[at, 0]]), where=free[at])
        rows, columns = (np.take_along_axis(x, chosen, 2) * signs for x in (rows, columns))
        return rows, columns

    def _matches(self, standard: Floats) -> Ints:
        likeness = _overlap(standard, self.mass, self.standard)
        size = np.sqrt(self.mass @ standard**2)[..., None]
        matches: Ints = np.nan_to_num(abs(likeness) / size).argmax(axis=1)
        return matches


class TableResampler(Resampler):
    """Multinomial tables with the same grand total, or the same row or column totals."""

    def __init__(self, fit: SimpleCorrespondence, variant: Variant, fixed: str | None) -> None:
        super().__init__(fit, variant)
        counts, rows, columns = fit._table
        self.cells, self.fixed = len(rows) * len(columns), fixed
        require_memory(96 * self.cells, "Resampling this table", "Merge or drop rare points.")
        counts = counts if isinstance(counts, np.ndarray) else counts.toarray()
        if (fractional := abs(counts - counts.round()) > 1e-6).any():
            place = Matrix(counts, rows, columns).place(fractional)
            raise InputError(
                f"The bootstrap resamples counts, but the table has a fraction at {place}. "
                "Fit the counts, or round them to the number of cases behind them."
            )
        if fit.n >= 2**31 - 1:
            raise InputError(f"The table counts {fit.n:,.0f} cases; the limit is {2**31 - 2:,}.")
        self.counts = counts.round()
        self.row_mass, self.row_standard = fit.rows._mass, fit.rows._standard
        self.rows = slice(None) if fit._row_subset is None else fit._row_subset
        self.columns = slice(None) if fit._column_subset is None else fit._column_subset

    def draw(self, stream: RandomStream, count: int) -> Ints:
        lines = self.counts if self.fixed == "rows" else self.counts.T
        parts = lines if self.fixed else lines.reshape(1, -1)
        drawn = stream.rmultinom_parts(count, parts.sum(axis=1), list(parts))
        tables = drawn.reshape(count, *lines.shape)
        return tables if self.fixed == "rows" else tables.mT

    def _replicate(self, drawn: Ints) -> Replicates:
        shares = np.ascontiguousarray(drawn) / self.counts.sum()
        row_mass, mass = shares.sum(axis=2)[:, self.rows], shares.sum(axis=1)[:, self.columns]
        shares = shares[:, self.rows][:, :, self.columns]
        row_scale, scale = (
            _inverse(np.sqrt(row_mass))[..., None],
            _inverse(np.sqrt(mass))[..., None],
        )
        residuals = (shares - row_mass[..., None] * mass[:, None]) * row_scale * scale.mT
        wide = residuals.shape[1] < residuals.shape[2]
        tall = residuals.mT if wide else residuals
        inertias, short = _leading(tall.mT @ tall, len(self.spread) + SPARE_AXES)
        values = np.sqrt(inertias)
        long = tall @ short * _inverse(values)[:, None]
        left, right = (short, long) if wide else (long, short)
        row_standard, standard = left * row_scale, right * scale
        matches = self._matches(standard)
        if self.variant == "partial":
            rows = _project(shares, row_mass, self.mass, self.standard)
            columns = _project(shares.mT, mass, self.row_mass, self.row_standard)
            return Replicates(rows, columns, values, matches)
        rows, columns = row_standard * values[:, None], standard * values[:, None]
        overlap = _overlap(rows, self.row_mass, self.row_standard * self.spread)
        overlap += _overlap(columns, self.mass, self.standard * self.spread)
        rows[row_mass == 0], columns[mass == 0] = np.nan, np.nan
        return Replicates(*self._aligned(rows, columns, standard, overlap), values, matches)


class RespondentResampler(Resampler):
    """Respondents drawn with replacement, each with their weight."""

    def __init__(self, fit: MultipleCorrespondence, variant: Variant) -> None:
        super().__init__(fit, variant)
        if fit.method == "joint":
            raise InputError("A joint analysis has no bootstrap. Fit with method='adjusted'.")
        _, self.codes, self.weights, _ = fit._kept_answers("The bootstrap")
        self.method, self.variables, self.size = fit.method, fit._burt.variables, len(fit._share)
        self.owner, self.active = fit._burt.owner, np.flatnonzero(fit._burt.active)
        self.cells = max(len(self.weights), self.size**2)

    def draw(self, stream: RandomStream, count: int) -> Ints:
        n = len(self.weights)
        return stream.positions(n, n * count, replace=True).reshape(count, n)

    def _replicate(self, drawn: Ints) -> Replicates:
        tables, sizes = self._tables(drawn)
        count, active = self.variables, self.active
        mass = sizes[:, active] / count
        root, scale = np.sqrt(mass)[..., None], _inverse(np.sqrt(mass))[..., None]
        centring = 1 - 1 / count if self.method == "adjusted" else 1
        residuals = tables[:, active] * (scale * scale.mT / count**2) - root * (centring * root.mT)
        inertias, vectors = _leading(residuals, len(self.spread) + SPARE_AXES)
        if self.method == "adjusted":
            inertias = (count * inertias - 1) / (count - 1)
        # Differences of numbers near 1 round by the same amount, however small the axes are.
        inertias = np.where(inertias > 2 * noise_level(self.size), inertias, 0)
        values = np.sqrt(inertias) if self.method == "indicator" else inertias
        standard = vectors * scale * (values > 0)[:, None]
        matches = self._matches(standard)
        if self.variant == "partial":
            columns = self._categories(tables, sizes, self.mass, self.standard, self.spread)
            rows = self._scores(columns[:, active] / self.spread, self.mass @ self.standard, sizes)
            return Replicates(rows, columns, values, matches)
        columns = self._categories(tables, sizes, mass, standard, values[:, None])
        rows = self._scores(standard, mass[:, None] @ standard, sizes)
        overlap = _overlap(standard * values[:, None], self.mass, self.standard * self.spread)
        return Replicates(*self._aligned(rows, columns, standard, overlap), values, matches)

    def _tables(self, drawn: Ints) -> tuple[Floats, Floats]:
        """The shares of every category by every active one, and of every category."""
        from pyca.correspondence.bootstrap_kernels import count_resamples

        upper, repeats = np.zeros((self.size, self.size, len(drawn))), np.zeros(drawn.shape[::-1])
        count_resamples(self.codes, self.weights, drawn, repeats, upper)
        scale = _inverse(repeats.sum(axis=0))
        upper = np.ascontiguousarray((upper * scale).transpose(2, 0, 1))
        return np.maximum(upper, upper.mT)[..., self.active], upper.diagonal(axis1=1, axis2=2)

    def _categories(
        self, tables: Floats, sizes: Floats, mass: Floats, standard: Floats, values: Floats
    ) -> Floats:
        """Each category at the mean position of its respondents, on the scale of the method."""
        others = np.full(self.size, self.variables)
        if self.method == "adjusted":  # which ignores a category's own variable
            others[: len(self.owner)] -= 1
            tables = tables.copy()
            tables[:, self.active, np.arange(len(self.active))] = 0
        means = _project(tables, others * sizes, mass, standard)
        return means * _inverse(values) if self.method == "indicator" else means

    def _scores(self, standard: Floats, centre: Floats, sizes: Floats) -> Floats:
        scores = np.zeros((len(standard), len(self.owner), standard.shape[2]))
        scores[:, self.active] = np.where(sizes[:, self.active, None] > 0, standard, np.nan)
        return (scores - centre) / self.variables


def _leading(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """The largest eigenvalues and their vectors; zero for both where they are rounding error."""
    size = matrices.shape[1]
    if worth_truncating(size // 2, count):
        pairs = [leading_eigenpairs(matrix.dot, size, count) for matrix in matrices]
        values, vectors = map(np.array, zip(*pairs, strict=True))
    else:
        values, vectors = (x[..., : -count - 1 : -1] for x in np.linalg.eigh(matrices))
    noise = noise_level(size) * abs(values).max(axis=1, keepdims=True).clip(1e-9)
    values = np.where(values > noise, values, 0)
    return values, vectors * (values > 0)[:, None]


def _inverse(values: Floats) -> Floats:
    return 1 / np.where(values > 0, values, np.inf)


def _project(shares: Floats, totals: Floats, mass: Floats, standard: Floats) -> Floats:
    """Profiles at the weighted mean of the opposite points; NaN where the total is zero."""
    return shares @ standard / totals[..., None] - mass[..., None, :] @ standard


def _overlap(replicates: Floats, mass: Floats, sample: Floats) -> Floats:
    """The weighted products of each resample's axes (down) with the fit's (across)."""
    return replicates.mT @ (mass[:, None] * sample)
