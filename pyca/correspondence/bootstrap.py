"""The bootstrap of a correspondence analysis."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import counted_from_one
from pyca.core.memory import require_memory
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.parallel import blocks, job_map, one_blas_thread, thread_map, with_progress
from pyca.core.random import RandomStream, SampleKind
from pyca.core.results import Result, Section
from pyca.correspondence import bootstrap_regions as regions
from pyca.correspondence.bootstrap_refits import (
    SPARE_AXES,
    Replicates,
    Resampler,
    RespondentResampler,
    TableResampler,
    Variant,
)
from pyca.correspondence.ca import SimpleCorrespondence
from pyca.correspondence.multiple import MultipleCorrespondence
from pyca.correspondence.points import Projection, by_axis, per_axis
from pyca.correspondence.result import Correspondence
from pyca.correspondence.tally import score_sums

Cloud: TypeAlias = Literal["columns", "rows", "supplementary"]

STABLE = 0.99
"""An axis that keeps its place in fewer replicates than this is too close to another."""

VARIANTS = {
    "signs": "refitted, signs aligned",
    "axes": "refitted, signs and order aligned",
    "procrustes": "refitted, Procrustes rotation",
    "partial": "partial (projected)",
}

_SAME = 1e-8  # above the rounding of close axes, and far below any sampling error
_CELLS = 2**17  # numbers that are worked on at once
_BATCH, _BATCHES_PER_JOB, _WAITING_CELLS = 64, 4, 2**24


class Bootstrap(Result):
    """Replicates of a correspondence analysis, and the confidence regions that follow from them.

    Methods take `points`: "columns" (the categories of an MCA), "rows" (its respondents), or
    "supplementary" (its passive and supplementary categories).

    Attributes
    ----------
    replicates, method, fixed, seed
        The options of the run.
    eigenvalues : DataFrame
        Each replicate's eigenvalues, largest first.
    stability : Series
        The share of replicates in which each axis keeps its place in the order.
    close_axes : list of pairs
        The axes that are too close to be told apart: one of them is less than 99% stable.
    absent : Series
        For each row of a table, column or category that some replicates lack, how many do.
    """

    replicates: int
    method: Variant
    fixed: str | None
    seed: int
    _fit: Correspondence
    _placed: Replicates

    plots: ClassVar[Mapping[str, str]] = {
        "ellipses": "regions:draw_ellipses",
        "rows": "regions:draw_rows",
        "hulls": "regions:draw_hulls",
        "eigenvalues": "regions:draw_eigenvalues",
    }
    guide: ClassVar[str] = (
        "Each ellipse is a confidence region for where its point would lie in the map of the whole "
        "population. A point whose ellipse holds the origin may not differ from the average. Judge "
        "two points by the test of their difference, not by whether their ellipses overlap, "
        "because the points move together. Read axes that are too close only as a plane."
    )

    @cached_property
    def eigenvalues(self) -> pd.DataFrame:
        return by_axis(self._placed.values**2, counted_from_one(self.replicates, "replicate"))

    @cached_property
    def stability(self) -> pd.Series:
        matches = self._placed.matches
        return per_axis((matches == np.arange(matches.shape[1])).mean(axis=0), "stability")

    @cached_property
    def close_axes(self) -> list[tuple[int, int]]:
        pairs = set()
        for axis, matches in enumerate(self._placed.matches.T):
            if np.mean(matches == axis) < STABLE:
                rival = int(np.bincount(matches[matches != axis]).argmax())
                pairs.add((min(axis, rival) + 1, max(axis, rival) + 1))
        return sorted(pairs)

    @cached_property
    def absent(self) -> pd.Series:
        counts = {
            name: pd.Series(np.isnan(self.coordinates(name)[..., 0]).sum(axis=0), cloud._labels)
            for name, cloud in self._clouds.items()
            if not self._are_respondents(name)
        }
        joined = pd.concat(counts, names=["points", "label"]).rename("absent")
        return joined[joined > 0]

    def coordinates(self, points: Cloud = "columns") -> Floats:
        """Principal coordinates, as replicates x points x axes; NaN where a point was absent.

        A respondent is absent when one of their active categories is.
        """
        count = len(self._cloud(points))
        size = 8 * count * self._placed.values.size
        require_memory(size, f"The replicates of {count:,} points", "Use .ellipses() instead.")
        return self._replicates(points, slice(None), slice(None)).swapaxes(0, 1)

    def ellipses(
        self,
        level: float = 0.95,
        *,
        points: Cloud = "columns",
        axes: Sequence[int] = (1, 2),
        shape: Literal["calibrated", "normal"] = "calibrated",
    ) -> pd.DataFrame:
        """Each point's confidence ellipse: centre, semi-axes, angle in degrees, and area.

        A "calibrated" ellipse is centred on the fitted point and holds `level` of the replicates.
        A "normal" one has their mean and covariance and a chi-square radius, as in FactoMineR.
        """
        level = real_number("level", level, 0, 1, strict=True)
        normal = one_of("shape", shape, ("calibrated", "normal")) == "normal"

        def describe(centres: Floats, offsets: Floats) -> Floats:
            if normal:
                shift = _mean(offsets)
                centres, found = centres + shift, regions.shapes(offsets - shift[:, None], lost=1)
                reach = -2 * np.log1p(-level)
            else:
                found = regions.shapes(offsets)
                reach = regions.holding(level, found.squared_distances(offsets), found.counts)
            major, minor = np.sqrt(reach * found.major), np.sqrt(reach * found.minor)
            angle, area = np.degrees(found.angle), np.pi * major * minor
            return np.column_stack([centres, major, minor, angle, area, found.counts])

        values = self._each(describe, points, self._plane(axes))
        names = ["x", "y", "major", "minor", "angle", "area", "replicates"]
        table = pd.DataFrame(values, self._cloud(points)._labels, names)
        table["replicates"] = table["replicates"].astype(int)
        return table

    def hulls(
        self, level: float = 0.95, *, points: Cloud = "columns", axes: Sequence[int] = (1, 2)
    ) -> pd.DataFrame:
        """The corners of each point's convex hull, around the replicates within its ellipse."""
        hulls = self._hulls(level, points, axes)
        corners = [len(hull) for hull in hulls]
        table = pd.DataFrame(np.concatenate(hulls), columns=["x", "y"])
        table["corner"] = np.concatenate([np.arange(1, count + 1) for count in corners])
        return table.set_axis(self._cloud(points)._labels.repeat(corners))

    def pairs(
        self, level: float = 0.95, *, points: Cloud = "columns", axes: Sequence[int] = (1, 2)
    ) -> pd.DataFrame:
        """Which pairs of points differ in the plane; p-values are not adjusted for their number.

        Two points are distinguishable if the ellipse of their difference leaves out zero.
        """
        level = real_number("level", level, 0, 1, strict=True)
        labels, plane = self._cloud(points)._labels, self._plane(axes)
        job = f"Comparing every pair of {len(labels):,} points"
        size = 50 * len(labels) ** 2 + 32 * len(labels) * self.replicates
        require_memory(size, job, "Compare the columns instead.")
        centres = self._cloud(points)._principal[:, plane]
        offsets = self._replicates(points, slice(None), plane) - centres[:, None]
        first, second = np.triu_indices(len(labels), 1)
        gaps, p_values = centres[first] - centres[second], np.empty(len(first))

        def test(block: tuple[int, int]) -> None:
            some = slice(*block)
            errors = offsets[first[some]] - offsets[second[some]]
            found = regions.shapes(errors)
            observed = found.squared_distances(gaps[some, None] * (abs(gaps[some, None]) > _SAME))
            as_far = (found.squared_distances(errors) >= observed * (1 - 1e-9)).sum(axis=1)
            p_values[some] = np.where(found.counts > 2, (as_far + 1) / (found.counts + 1), np.nan)

        thread_map(test, blocks(len(first), max(1, _CELLS // self.replicates)))
        return pd.DataFrame(
            {
                "first": labels[first],
                "second": labels[second],
                "distance": np.hypot(*gaps.T),
                "p_value": p_values,
                "distinguishable": p_values <= 1 - level + 1e-12,
            }
        )

    def standard_errors(self, points: Cloud = "columns") -> pd.DataFrame:
        """The root mean square distance of the replicates from each fitted coordinate."""
        squares = self._each(lambda _, offsets: _mean(offsets**2), points, slice(None))
        return by_axis(np.sqrt(squares), self._cloud(points)._labels)

    def eigenvalue_intervals(self, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals for the eigenvalues, which allow for their upward bias.

        They are the squares of basic bootstrap intervals for the singular values.
        """
        level, fitted = real_number("level", level, 0, 1, strict=True), self._fit.columns._spread
        tails = [(1 + level) / 2, (1 - level) / 2]
        limits = 2 * fitted - np.quantile(self._placed.values, tails, axis=0, method="weibull")
        lower, upper = limits.clip(0, 1) ** 2
        return self._fit.eigenvalues.to_frame().assign(lower=lower, upper=upper)

    def tables(self) -> dict[str, pd.DataFrame]:
        axes = self.eigenvalue_intervals().assign(stability=self.stability)
        summarise = self.standard_errors if len(axes) < 2 else self.ellipses
        return {name: summarise(points=name) for name in self._clouds} | {"axes": axes}

    def sections(self) -> Sequence[Section]:
        fixed = f", {self.fixed[:-1]} totals fixed" if self.fixed else ""
        axes = self.eigenvalue_intervals().assign(stability=self.stability)
        parts: list[Section] = [
            f"Bootstrap, {VARIANTS[self.method]}: {self.replicates:,} replicates{fixed}, "
            f"seed {self.seed}",
            *self._cautions(),
            ("Eigenvalues with 95% intervals", axes),
        ]
        for name in self._clouds:
            if self._are_respondents(name):
                continue
            if len(axes) < 2:
                parts.append((f"Standard errors: {name}", self.standard_errors(name)))
            else:
                parts.append((f"95% ellipses on axes 1 and 2: {name}", self.ellipses(points=name)))
        if len(self.absent):
            labels = listed(self.absent.index.get_level_values("label"))
            parts.append(f"Absent from up to {self.absent.max():,} replicates: {labels}.")
        return parts

    def _hulls(self, level: float, points: Cloud, axes: Sequence[int]) -> list[Floats]:
        level = real_number("level", level, 0, 1)

        def outline(centres: Floats, offsets: Floats) -> Any:
            found, hulls = regions.shapes(offsets), np.empty(len(centres), object)
            distances = found.squared_distances(offsets)
            inside = distances <= regions.holding(level, distances, found.counts)[:, None]
            for at, kept in enumerate(inside):
                hulls[at] = centres[at] + regions.hull(offsets[at, kept])
            return hulls

        return list(self._each(outline, points, self._plane(axes)))

    def _cautions(self) -> list[str]:
        kept = len(self._fit.columns._spread)
        return [
            f"Axes {first} and {second} are too close to be told apart: read them together"
            + (f", from a fit with nf={second}." if second > kept else ", as a plane.")
            for first, second in self.close_axes
        ]

    @property
    def _clouds(self) -> dict[Cloud, Projection]:
        fit = self._fit
        clouds: dict[Cloud, Projection] = {"columns": fit.columns, "rows": fit.rows}
        if isinstance(fit, MultipleCorrespondence) and fit.supplementary_columns:
            clouds["supplementary"] = fit.supplementary_columns
        return clouds

    def _cloud(self, points: Cloud) -> Projection:
        return self._clouds[one_of("points", points, self._clouds)]

    def _are_respondents(self, points: Cloud) -> bool:
        return points == "rows" and isinstance(self._fit, MultipleCorrespondence)

    def _plane(self, axes: Sequence[int]) -> list[int]:
        if len(self._fit.columns._spread) < 2:
            raise InputError("The fit has one axis, and a plane needs two. See .standard_errors().")
        if np.shape(axes) != (2,) or axes[0] == axes[1]:
            raise InputError(f"axes must be two different axes, such as (1, 2); got {axes}.")
        return [self._fit._position(axis) for axis in axes]

    def _replicates(self, points: Cloud, some: Ints | slice, axes: list[int] | slice) -> Floats:
        """A new array of points x replicates x axes."""
        fit, placed = self._fit, self._placed.rows if points == "rows" else self._placed.columns
        positions = np.arange(placed.shape[1])
        if isinstance(fit, MultipleCorrespondence):
            if points == "rows":
                codes = fit._kept_answers("The bootstrap").codes[: fit._burt.variables, some]
                scores = placed[..., axes].swapaxes(0, 1).reshape(len(positions), -1)
                sums = score_sums(np.ascontiguousarray(codes), scores)
                return np.ascontiguousarray(sums).reshape(len(sums), self.replicates, -1)
            active = np.flatnonzero(fit._burt.active)
            positions = active if points == "columns" else np.delete(positions, active)
        return np.ascontiguousarray(placed[:, positions[some]][..., axes].swapaxes(0, 1))

    def _each(
        self, summarise: Callable[[Floats, Floats], Any], points: Cloud, axes: list[int] | slice
    ) -> Any:
        """Summarise blocks of fitted points with their replicates' offsets from them.

        Respondents with the same answers are worked out once.
        """
        fit, fitted = self._fit, self._cloud(points)._principal[:, axes]
        distinct = kinds = np.arange(len(fitted))
        if isinstance(fit, MultipleCorrespondence) and points == "rows":
            from pyca.core.distinct import distinct_rows

            codes = fit._kept_answers("The bootstrap").codes[: fit._burt.variables]
            distinct, kinds = distinct_rows(codes.T.astype(np.int64))

        def summarise_block(block: tuple[int, int]) -> Any:
            some = distinct[slice(*block)]
            offsets = self._replicates(points, some, axes) - fitted[some, None]
            return summarise(fitted[some], offsets)

        size = max(64, _CELLS // self.replicates)
        return np.concatenate(thread_map(summarise_block, blocks(len(distinct), size)))[kinds]


def bootstrap(
    fit: Correspondence,
    replicates: int = 1000,
    *,
    method: Literal["signs", "axes", "procrustes", "partial"] = "signs",
    fixed: Literal["rows", "columns"] | None = None,
    seed: int | None = None,
    sample_kind: SampleKind = "Rejection",
    n_jobs: int | None = None,
) -> Bootstrap:
    """Resample the data of a `corresp` or `mca` fit, for confidence regions of its points.

    Parameters
    ----------
    fit : Correspondence
        A fit of counts or of respondents.
    replicates : int
        The number of resamples.
    method : {"signs", "axes", "procrustes", "partial"}
        Refit each resample and align the signs of its axes with the fit's; or their signs and
        order; or rotate its kept axes onto the fit's. "partial" projects its points on the fit's
        axes instead, and so ignores the uncertainty of the axes.
    fixed : {"rows", "columns"}, optional
        The totals of a table that the design of the study fixed. By default only the grand total.
    seed : int, optional
        R's seed. Without one, a seed is drawn and kept on the result.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" draws respondents as R did before 3.6.0.
    n_jobs : int, optional
        Worker processes, through joblib. The result does not depend on it.

    Notes
    -----
    The resamples are those of an R loop after ``set.seed(seed)``: over
    ``rmultinom(1, sum(N), N)`` for a table, and ``sample(n, replace = TRUE)`` for respondents.

    References
    ----------
    Lebart (2006), Validation techniques in multiple correspondence analysis. In Greenacre and
    Blasius, Multiple Correspondence Analysis and Related Methods.

    Examples
    --------
    >>> import pyca
    >>> boot = pyca.corresp(pyca.datasets.load("caith")).bootstrap(1000, seed=1)
    >>> boot.ellipses(points="rows").columns.tolist()
    ['x', 'y', 'major', 'minor', 'angle', 'area', 'replicates']
    >>> bool(boot.pairs()["distinguishable"].all())
    True
    """
    replicates = whole_number("replicates", replicates, 3)
    one_of("method", method, get_args(Variant))
    one_of("fixed", fixed, (None, "rows", "columns"))
    stream = RandomStream(seed, sample_kind=sample_kind)
    resampler: Resampler
    if isinstance(fit, SimpleCorrespondence):
        resampler, points = TableResampler(fit, method, fixed), len(fit.rows) + len(fit.columns)
    elif not isinstance(fit, MultipleCorrespondence):
        raise InputError(f"fit must be a result of corresp or mca; got {type(fit).__name__}.")
    elif fixed:
        raise InputError("fixed is for tables; an MCA resamples whole respondents. Drop it.")
    else:
        resampler, points = RespondentResampler(fit, method), 2 * len(fit._share)
    fit._position(1)
    kept = len(fit.columns._spread)
    size = 16 * replicates * points * (kept + SPARE_AXES)
    require_memory(size, f"Keeping {replicates:,} replicates", "Lower replicates or nf.")

    rows, columns, values, matches = map(
        np.concatenate, zip(*_run(resampler, stream, replicates, n_jobs), strict=True)
    )
    result = Bootstrap(
        replicates=replicates,
        method=method,
        fixed=fixed,
        seed=stream.seed,
        _fit=fit,
        _placed=Replicates(rows, columns, values[:, :kept], matches),
    )
    if cautions := result._cautions():
        warn(" ".join(cautions))
    return result


def _run(
    resampler: Resampler, stream: RandomStream, replicates: int, n_jobs: int | None
) -> Iterator[Replicates]:
    """The stream is sequential, so resamples are drawn here, a bounded round at a time."""
    batch = min(_BATCH, max(1, 4 * _CELLS // resampler.cells))
    counts = [last - first for first, last in blocks(replicates, batch)]
    rounds = blocks(len(counts), max(2, min(64, _WAITING_CELLS // (batch * resampler.cells))))
    for first, last in with_progress(rounds, len(rounds), "Bootstrap"):
        drawn = [resampler.draw(stream, count) for count in counts[first:last]]
        jobs = [drawn[a:b] for a, b in blocks(len(drawn), _BATCHES_PER_JOB)]
        progress = "Bootstrap" if len(rounds) == 1 else None
        for job in job_map(partial(_job, resampler), jobs, n_jobs=n_jobs, progress=progress):
            yield from job


def _job(resampler: Resampler, batches: list[Ints]) -> list[Replicates]:
    with one_blas_thread:
        return thread_map(resampler.replicate, batches)


def _mean(offsets: Floats) -> Floats:
    """The mean over the replicates in which each point is present."""
    counts = (~np.isnan(offsets)).sum(axis=1)
    return np.asarray(np.nansum(offsets, axis=1) / np.where(counts, counts, np.nan))
