"""Polychoric against Pearson correlation: two Monte Carlo experiments."""

from typing import Any

import pandas as pd

import pyca
from rbridge.examples import Example, Row, r_answer

CELL = ["rho", "categories", "skew_x", "skew_y", "n"]
LIMITS = {2: "0.333", 3: "0.370", 5: "0.445", 7: "0.470"}


def experiments(replications: int = 100) -> tuple[Any, Any]:
    """Equal steps at five sample sizes; then skewed variables at one."""
    sizes = pyca.simulate_polychoric(replications=replications, seed=1)
    skews = pyca.simulate_polychoric(
        categories=[5, 7],
        n=400,
        skew=[0, -1, 1, 1],
        skew_y=[0, -1, 1, -1],
        replications=replications,
        seed=2,
    )
    return sizes, skews


def claims(sizes: Any, skews: Any) -> pd.DataFrame:
    """The study's claims, each with the figure that decides it."""
    first, second = (
        s.results.pivot(index=CELL, columns="estimator")["bias"] for s in (sizes, skews)
    )
    bias = pd.concat([first, second]).abs()
    better = int((bias["polychoric"] < bias["pearson"]).sum())
    few = bias.query("categories <= 5")["pearson"]
    least = (few / few.index.get_level_values("rho")).min()
    worst = second["pearson"].abs().groupby(["rho", "categories"]).idxmax()
    opposite = sum(x == -y != 0 for _, _, x, y, _ in worst)
    lines = first.groupby(["rho", "categories"])
    spread = (lines.max() - lines.min()).max(axis=None)
    skewed = second.query("skew_x != 0")["polychoric"].abs().max()
    judged = {
        "polychoric is less biased almost everywhere": (
            better >= 0.9 * len(bias),
            f"in {better} of {len(bias)} cells; 90% are needed",
        ),
        "Pearson is off by about 10% or more at up to 5 categories": (
            least >= 0.09,
            f"by at least {least:.1%}; 9% is needed",
        ),
        "Pearson is worst under opposite skews": (
            opposite == len(worst),
            f"in {opposite} of {len(worst)} designs; all are needed",
        ),
        "n hardly affects bias": (
            spread <= 0.02,
            f"it moves bias by up to {spread:.4f}; 0.02 is allowed",
        ),
        "under skew, polychoric bias is at most 0.01": (
            skewed <= 0.01,
            f"it is up to {skewed:.4f}",
        ),
    }
    return pd.DataFrame(judged.values(), list(judged), ["holds", "evidence"])


def run(replications: int = 100) -> Example:
    """Both experiments. The study used 100 replications; 10,000 settle its claims."""
    sizes, skews = experiments(int(replications))
    r = r_answer("simulate_polychoric", "worked example")["results"]
    ours = pyca.simulate_polychoric(rho=0.5, n=400, replications=25, seed=1).results
    rows = [
        Row(f"population Pearson, rho 0.5, {count} categories", printed, *limits)
        for (count, printed), *limits in zip(
            LIMITS.items(), r["limit"][::2], ours["limit"][::2], strict=True
        )
    ]
    rows += [
        Row(
            f"mean of 25 polychoric estimates, {count} categories", "", theirs, own, "not published"
        )
        for count, theirs, own in zip(LIMITS, r["mean"][1::2], ours["mean"][1::2], strict=True)
    ]
    error = max(study.results["mc_error"].max() for study in (sizes, skews))
    return Example(
        title="Polychoric against Pearson",
        text="Samples from a bivariate normal are cut into categories, and both correlations are "
        "set against the true one. The study's thresholds and tables are not available, so the "
        "cuts here are equal steps on -3 to 3, shifted to give each skewness. With "
        f"{sizes.replications:,} replications a cell, Monte Carlo errors reach {error:.4f}: a "
        "claim about smaller differences can fail by chance.",
        rows=rows,
        plots={"Bias against sample size": sizes.plot(), "Bias under skew": skews.plot()},
        tables={f"The claims, at {sizes.replications:,} replications": claims(sizes, skews)},
    )
