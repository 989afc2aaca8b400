"""Plots of Gaussian mixtures."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed, quoted
from pyca.plots.canvas import GUIDE_GREY, axes, colour, describe_points, marker, panels

if TYPE_CHECKING:
    from pyca.mixture.bootstrap import BootstrapLRT
    from pyca.mixture.result import Mclust

_MOST_VARIABLES = 4
_MOST_VECTOR_POINTS = 3000
_MOST_POINTS = 20_000
_CURVE_POINTS = 400
_MASSES = (0.95, 0.75, 0.5, 0.25)
_STRUCTURES = ("II", "EI", "VI", "EE", "VE", "EV", "VV")


def bic(fit: "Mclust", ax: Axes | None) -> Axes:
    """The BIC of every model and number of components. Higher is better; the best is ringed.

    Filled markers and solid lines are the models with equal volumes.
    """
    return _criterion(fit.bic_table, "BIC", ax)


def icl(fit: "Mclust", ax: Axes | None) -> Axes:
    """The ICL of every model and number of components: the BIC less a penalty for overlap."""
    return _criterion(fit.icl_table, "ICL", ax)


def classification(fit: "Mclust", ax: Axes | None, *, dimens: Sequence[str] | None = None) -> Axes:
    """The rows by their likeliest component, with its mean and one standard deviation around it.

    `dimens` names the columns to show, by default the first four.
    """

    def on_line(ax: Axes, at: int) -> None:
        for place, (label, x, _) in enumerate(_groups(fit, [at])):
            ax.scatter(x[:, 0], np.full(len(x), place), marker="|", color=_colour(label))
            if label:
                mean, sd = fit.mean.iat[at, place], np.sqrt(fit.covariances([at])[place, 0, 0])
                ax.errorbar(mean, place + 0.2, xerr=sd, fmt="o", color=_colour(label), capsize=3)
        ax.set_yticks(range(len(fit.pro)), [str(label or "noise") for label in fit.pro.index])
        ax.set(ylabel="Component", ylim=(-0.5, len(fit.pro) - 0.4))

    def on_plane(ax: Axes, pair: list[int]) -> None:
        _scatter(fit, ax, pair, lambda doubt: np.full(len(doubt), 14.0))

    return _projections(fit, ax, dimens, on_line, on_plane)


def uncertainty(fit: "Mclust", ax: Axes | None, *, dimens: Sequence[str] | None = None) -> Axes:
    """How doubtful each row's component is: the larger the mark, the likelier another one."""

    def on_line(ax: Axes, at: int) -> None:
        for label, x, doubt in _groups(fit, [at]):
            ax.vlines(x[:, 0], 0, doubt, color=_colour(label), linewidth=1)
        ax.set(ylabel="Uncertainty", ylim=(0, max(0.52, 1.04 * fit.uncertainty.max())))

    def on_plane(ax: Axes, pair: list[int]) -> None:
        _scatter(fit, ax, pair, _area)

    sizes = [
        Line2D(
            [], [], ls="", marker="o", ms=_area(doubt) ** 0.5, color="grey", label=f"{doubt:.0%}"
        )
        for doubt in (0.01, 0.1, 0.5)
    ]
    return _projections(fit, ax, dimens, on_line, on_plane, sizes)


def density(fit: "Mclust", ax: Axes | None, *, dimens: Sequence[str] | None = None) -> Axes:
    """The fitted density: over a histogram, or as contours around 25, 50, 75 and 95% of it."""
    values = fit.observations().to_numpy()
    if fit.hypvol is not None and not fit.G:
        raise InputError("The fit is only noise, so it has no normal density to draw.")

    def on_line(ax: Axes, at: int) -> None:
        x, grid = values[:, at], _grid(fit, values, at, _CURVE_POINTS)
        bins = _bins(x)
        ax.hist(x, bins, density=True, color="#DDDDDD", edgecolor="white")
        parts = _marginals(fit, [at], grid[:, None])
        for place, part in enumerate(parts):
            ax.plot(
                grid, part, "--", color=colour(place), linewidth=1.2, label=f"Component {place + 1}"
            )
        whole = fit.density(grid).to_numpy() if fit.d == 1 else parts.sum(axis=0)
        ax.plot(grid, whole, color="black", label="Mixture")
        ax.set_ylabel("Density")
        ax.legend(fontsize="small")

    def on_plane(ax: Axes, pair: list[int]) -> None:
        xs, ys = np.meshgrid(*(_grid(fit, values, at, 120) for at in pair))
        heights = _marginals(fit, pair, np.c_[xs.ravel(), ys.ravel()]).sum(axis=0)
        ordered = np.sort(heights)[::-1]
        levels = np.unique(
            ordered[ordered.cumsum().searchsorted(np.multiply(_MASSES, heights.sum()))]
        )
        shown = values[_shown(fit.n)][:, pair]
        ax.scatter(
            shown[:, 0],
            shown[:, 1],
            6,
            GUIDE_GREY,
            linewidths=0,
            rasterized=fit.n > _MOST_VECTOR_POINTS,
        )
        ax.contour(xs, ys, heights.reshape(xs.shape), levels, colors=colour(0), linewidths=1.1)

    return _projections(fit, ax, dimens, on_line, on_plane, None)


def null_distributions(test: "BootstrapLRT", ax: Axes | None) -> Axes:
    """For each test, the statistics simulated with G components, and a line at the observed one."""
    drawn = panels(ax, len(test.obs), size=(3.6, 3))
    for panel, (groups, observed) in zip(drawn, test.obs.items(), strict=True):
        panel.hist(test.boot[groups], _bins(test.boot[groups].to_numpy()), color=GUIDE_GREY)
        panel.axvline(observed, color=colour(1))
        title = f"{groups} vs {groups + 1} components, p = {test.p_value[groups]:.3g}"
        panel.set(xlabel="Likelihood-ratio statistic", ylabel="Replicates")
        panel.set_title(title, fontsize="medium")
        panel.yaxis.set_major_locator(MaxNLocator(integer=True))
    return drawn[0]


def _criterion(table: pd.DataFrame, name: str, ax: Axes | None) -> Axes:
    ax = axes(ax)
    for model, scores in table.items():
        equal = model[0] == "E"
        kind = _STRUCTURES.index(model[1:]) if len(model) > 1 else int(not equal)
        [line] = ax.plot(scores, color=colour(kind), marker=marker(kind), lw=1, ms=5, label=model)
        if not equal:
            line.set(linestyle="--", markerfacecolor="white")
        fitted = scores.dropna()
        details = [f"{model}, G = {groups}: {score:.2f}" for groups, score in fitted.items()]
        describe_points(ax, np.c_[fitted.index, fitted], details)
    best = table.max(axis=1)
    ax.scatter(best.idxmax(), best.max(), 220, "none", edgecolors="black", zorder=3)
    ax.set(xlabel="Number of components", ylabel=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), title="Model", fontsize="small")
    return ax


def _projections(
    fit: "Mclust",
    ax: Axes | None,
    dimens: Sequence[str] | None,
    on_line: Callable[[Axes, int], None],
    on_plane: Callable[[Axes, list[int]], None],
    keys: Sequence[Line2D] | None = (),
) -> Axes:
    """One variable, or each pair. The legend has the components and any more `keys`."""
    names = fit.mean.index
    chosen = _positions(names, dimens)
    if len(chosen) == 1:
        ax = axes(ax, (7, 4))
        on_line(ax, chosen[0])
        ax.set_xlabel(str(names[chosen[0]]))
        return ax
    pairs = [list(pair) for pair in combinations(chosen, 2)]
    drawn = panels(ax, len(pairs), size=(3.5, 3.1))
    for panel, pair in zip(drawn, pairs, strict=True):
        on_plane(panel, pair)
        panel.set(xlabel=str(names[pair[0]]), ylabel=str(names[pair[1]]))
    if keys is not None:
        last = drawn[min(2, len(drawn) - 1)]
        handles = [
            Line2D([], [], ls="", marker=_marker(k), color=_colour(k), label=str(k or "noise"))
            for k in fit.pro.index
        ]
        title = "Component,\nuncertainty" if keys else "Component"
        last.legend(handles=[*handles, *keys], title=title, loc="upper left", bbox_to_anchor=(1, 1))
    return drawn[0]


def _positions(names: pd.Index, dimens: Any) -> list[int]:
    if dimens is None:
        return list(range(min(len(names), _MOST_VARIABLES)))
    texts = [str(name) for name in names]
    wanted = list(dimens) if pd.api.types.is_list_like(dimens) else [dimens]
    if unknown := [name for name in wanted or [None] if str(name) not in texts]:
        raise InputError(f"dimens holds {quoted(unknown[0])}; the columns are {listed(names)}.")
    return list(dict.fromkeys(texts.index(str(name)) for name in wanted))


def _scatter(fit: "Mclust", ax: Axes, pair: list[int], area: Callable[[Floats], Floats]) -> None:
    many = fit.n > _MOST_VECTOR_POINTS
    for label, x, doubt in _groups(fit, pair):
        sizes = area(doubt) / (4 if many else 1)
        points = ax.scatter(x[:, 0], x[:, 1], sizes, _colour(label), marker=_marker(label))
        points.set(alpha=0.7, linewidth=0 if label else 0.7, rasterized=many)
    if not many:
        rows = zip(fit.z.index, fit.classification, fit.uncertainty, strict=True)
        details = [f"{row}: component {k}, uncertainty {doubt:.2f}" for row, k, doubt in rows]
        describe_points(ax, fit.observations().iloc[:, pair], details)
    angles = np.linspace(0, 2 * np.pi, 100)
    for mean, covariance in zip(fit.mean.to_numpy()[pair].T, fit.covariances(pair), strict=True):
        variances, directions = np.linalg.eigh(covariance)
        outline = np.c_[np.cos(angles), np.sin(angles)] * np.sqrt(variances.clip(0)) @ directions.T
        ax.plot(*(mean + outline).T, color="black", linewidth=1)
        ax.plot(*mean, "+", color="black")


def _groups(fit: "Mclust", positions: list[int]) -> list[tuple[int, Floats, Floats]]:
    """Each component's label, with the values and uncertainties of its rows."""
    rows = _shown(fit.n)
    values, labels = (
        fit.observations().to_numpy()[rows][:, positions],
        fit.classification.to_numpy()[rows],
    )
    doubts = fit.uncertainty.to_numpy()[rows]
    return [(label, values[labels == label], doubts[labels == label]) for label in fit.pro.index]


def _shown(n: int) -> Any:
    """Every row, or as many as a plot can tell apart."""
    return (
        slice(None)
        if n <= _MOST_POINTS
        else np.random.default_rng(0).choice(n, _MOST_POINTS, False)
    )


def _marginals(fit: "Mclust", positions: list[int], points: Floats) -> Floats:
    """Each component's share of the density of some variables, at the points."""
    covariances = fit.covariances(positions)
    gaps = points - fit.mean.to_numpy()[positions].T[:, None]
    distances = (gaps @ np.linalg.inv(covariances) * gaps).sum(axis=2)
    peaks = fit.pro.to_numpy()[: fit.G] / np.sqrt(np.linalg.det(2 * np.pi * covariances))
    return np.asarray(peaks[:, None] * np.exp(-distances / 2))


def _grid(fit: "Mclust", values: Floats, at: int, count: int) -> Floats:
    means, reach = fit.mean.to_numpy()[at], 3 * np.sqrt(fit.covariances([at])[:, 0, 0])
    ends = np.r_[values[:, at].min(), values[:, at].max(), means - reach, means + reach]
    return np.linspace(ends.min(), ends.max(), count)


def _bins(x: Floats) -> Any:
    """About the root of n bins; for whole numbers, each holds the same count of possible values."""
    count = int(np.clip(1.2 * np.sqrt(len(x)), 5, 60))
    if (x % 1 != 0).any():
        return count
    width = np.ceil((np.ptp(x) + 1) / count)
    return np.arange(x.min() - 0.5, x.max() + width, width)


def _area(doubt: Any) -> Any:
    return 4 + 240 * doubt


def _colour(label: int) -> str:
    return colour(label - 1) if label else "#555555"


def _marker(label: int) -> str:
    return marker(label - 1) if label else "x"
