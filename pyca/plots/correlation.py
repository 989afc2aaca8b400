"""Plots of correlations, their simulation and their networks."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pyca.plots.canvas import GUIDE_GREY, axes, colour, describe_points, marker, panels
from pyca.plots.graphs import draw_weighted

if TYPE_CHECKING:
    from pyca.correlation.chatterjee import ChatterjeeMatrix
    from pyca.correlation.matrix_result import CorrelationMatrix
    from pyca.correlation.network import Glasso
    from pyca.correlation.polychoric import Polychoric
    from pyca.correlation.simulation import PolychoricSimulation

_MOST_ANNOTATED = 15
_MOST_LABELLED = 60


def heat_map(
    fit: "CorrelationMatrix",
    ax: Axes | None,
    *,
    partial: bool = False,
    annotate: bool | None = None,
) -> Axes:
    """The correlations as colours: blue is positive, red negative and grey missing."""
    matrix = fit.partial_correlations() if partial else fit.correlations
    return coloured(matrix, ax, "Partial correlation" if partial else "Correlation", annotate)


def xi_heat_map(fit: "ChatterjeeMatrix", ax: Axes | None, *, annotate: bool | None = None) -> Axes:
    """Chatterjee's correlations as colours."""
    ax = coloured(fit.correlations, ax, "Chatterjee's xi", annotate)
    ax.set(xlabel="Predicted item", ylabel="Predicting item")
    return ax


def latent_normal(fit: "Polychoric", ax: Axes | None) -> Axes:
    """The fitted normal's contours and thresholds, with each cell's observed count."""
    ax, counts = axes(ax, (6, 6)), fit.observed
    reach = max(3.0, fit.row_cuts.abs().max() + 0.7, fit.col_cuts.abs().max() + 0.7)
    angle, phase = np.linspace(0, 2 * np.pi, 200), np.arccos(fit.rho)
    for share in (0.5, 0.8, 0.95):
        radius = np.sqrt(-2 * np.log(1 - share))
        outline = radius * np.cos(angle), radius * np.cos(angle + phase)
        ax.fill(*outline, color=colour(0), alpha=0.14, linewidth=0)
    edges = [np.r_[-reach, cuts, reach] for cuts in (fit.row_cuts, fit.col_cuts)]
    xs, ys = ((side[1:] + side[:-1]) / 2 for side in edges)
    ax.vlines(edges[0][1:-1], -reach, reach, color="0.45", linewidth=0.8)
    ax.hlines(edges[1][1:-1], -reach, reach, color="0.45", linewidth=0.8)
    points, details, expected = [], [], fit.expected.to_numpy()
    for (i, j), count in np.ndenumerate(counts.to_numpy()):
        if max(counts.shape) <= 10:
            ax.text(xs[i], ys[j], f"{count:,.6g}", ha="center", va="center", fontsize=9)
        points.append((xs[i], ys[j]))
        cell = f"{counts.index[i]}, {counts.columns[j]}"
        details.append(f"{cell}: {count:g} observed, {expected[i, j]:.1f} expected")
    describe_points(ax, points, details)
    ax.set_xticks(xs, map(str, counts.index))
    ax.set_yticks(ys, map(str, counts.columns))
    ax.tick_params(length=0)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_xlabel("Rows" if counts.index.name is None else str(counts.index.name))
    ax.set_ylabel("Columns" if counts.columns.name is None else str(counts.columns.name))
    ax.set_title(f"Latent normal, ρ = {fit.rho:.3f} (50, 80 and 95% regions)")
    return ax


def simulated_bias(study: "PolychoricSimulation", ax: Axes | None) -> Axes:
    """The size of the bias, with bars of two Monte Carlo errors."""
    return _simulated(study, ax, "bias", "|Bias| ± 2 Monte Carlo errors")


def simulated_rmse(study: "PolychoricSimulation", ax: Axes | None) -> Axes:
    """The root mean squared error."""
    return _simulated(study, ax, "rmse", "Root mean squared error")


def network(
    fit: "Glasso", ax: Axes | None, *, layout: Literal["spring", "circle"] = "spring"
) -> Axes:
    """The items, joined by their partial correlations."""
    title = f"Partial correlations ({fit.n_edge:,} edges, λ = {fit.lambda_opt:.3g})"
    return draw_weighted(fit.partial_correlations, ax, title=title, layout=layout)


def ebic_path(fit: "Glasso", ax: Axes | None) -> Axes:
    """The EBIC of each penalty, with the chosen one marked."""
    ax, path = axes(ax), fit.path.dropna()
    ax.plot(path["lambda"], path["ebic"], marker=".", color=colour(0))
    chosen = f"Chosen: λ = {fit.lambda_opt:.3g}, {fit.n_edge:,} edges"
    ax.plot(fit.lambda_opt, fit.ebic_opt, "o", color=colour(1), markersize=9, label=chosen)
    details = [f"λ = {at:.3g}: EBIC {ebic:.1f}, {n:.0f} edges" for at, ebic, n in path.to_numpy()]
    describe_points(ax, path[["lambda", "ebic"]], details)
    ax.set(xlabel="Penalty λ", ylabel=f"EBIC (γ = {fit.gamma:g})")
    if fit.lambda_opt > 0:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("" if np.ptp(np.log10(path["lambda"])) > 1 else "{x:g}")
    ax.legend()
    return ax


def coloured(matrix: pd.DataFrame, ax: Axes | None, name: str, annotate: bool | None) -> Axes:
    """A square matrix of values from -1 to 1 as colours, with `name` on the colour bar."""
    size, values = len(matrix), matrix.to_numpy()
    side = float(np.clip(2.5 + 0.4 * size, 4.5, 10))
    ax = axes(ax, (side + 1, side))
    ax.set_facecolor(GUIDE_GREY)  # shows through where a value is missing
    image = ax.imshow(values, cmap="RdBu", vmin=-1, vmax=1, interpolation="nearest", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=name, shrink=0.75)
    ticks = range(0, size, -(-size // _MOST_LABELLED))
    labels, font = [str(matrix.index[at]) for at in ticks], 10 if size <= 25 else 7
    turned = 90 if max(map(len, labels)) * len(labels) > 7 * side else 0
    ax.set_xticks(ticks, labels, rotation=turned, fontsize=font)
    ax.set_yticks(ticks, labels, fontsize=font)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if size <= _MOST_ANNOTATED if annotate is None else annotate:
        for (i, j), value in np.ndenumerate(values):
            text = "NA" if np.isnan(value) else f"{value:z.2f}".replace("-", "−")
            ink = "white" if abs(value) > 0.6 else "black"
            ax.text(j, i, text, ha="center", va="center", color=ink, fontsize=font - 1)
    if size <= _MOST_LABELLED:
        cells = list(np.ndindex(size, size))
        details = [f"{labels[i]}, {labels[j]}: {values[i, j]:.3f}" for i, j in cells]
        describe_points(ax, np.fliplr(cells), details)
    return ax


def _simulated(study: "PolychoricSimulation", ax: Axes | None, measure: str, name: str) -> Axes:
    """A panel for each rho and skew against n; with one n, for each rho against the skews."""
    results = study.results
    skews = [f"{x:g} / {y:g}" for x, y in zip(results["skew_x"], results["skew_y"], strict=True)]
    results = results.assign(skew=skews, size=results[measure].abs())
    by_skew = results["n"].nunique() == 1 and len(set(skews)) > 1
    along, fixed = ("skew", "n") if by_skew else ("n", "skew")
    groups = list(results.sort_values("n", kind="stable").groupby([fixed, "rho"], sort=False))
    drawn = panels(ax, len(groups), min(results["rho"].nunique(), 4), (3.6, 3.8))
    styles: dict[int, Any] = {
        count: {"color": colour(at), "marker": marker(at), "markersize": 5}
        for at, count in enumerate(results["categories"].unique())
    }
    dashes: dict[str, Any] = {
        "polychoric": {},
        "pearson": {"linestyle": "--", "markerfacecolor": "white"},
    }
    for panel, ((held, rho), cells) in zip(drawn, groups, strict=True):
        for (count, estimator), line in cells.groupby(["categories", "estimator"]):
            bars = 2 * line["mc_error"] if measure == "bias" else None
            style = {**styles[count], **dashes[estimator]}
            panel.errorbar(line[along], line["size"], bars, linewidth=1.2, elinewidth=0.6, **style)
        panel.set_title(f"ρ = {rho:g}" + ("" if held == "0 / 0" else f", {fixed} = {held}"))
        panel.set_xlabel("Skewness of x / y" if by_skew else "Sample size")
        if not by_skew:
            panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        if panel is not drawn[0]:
            panel.sharey(drawn[0])
    drawn[0].set(ylabel=name, ylim=(0, None))
    keys = [Line2D([], [], label=f"{count} categories", **own) for count, own in styles.items()]
    keys += [
        Line2D([], [], color="black", marker="o", markersize=5, label=estimator.capitalize(), **own)
        for estimator, own in dashes.items()
    ]
    last_in_row = drawn[min(results["rho"].nunique(), 4) - 1]
    last_in_row.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    return drawn[0]
