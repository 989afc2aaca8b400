"""How often the bootstrap's 95% regions hold the truth: ``python -m benchmarks.coverage``.

Samples are drawn from known populations. A point's truth is its place in the population's own map,
with the signs of the axes matched to the sample's.
"""

import argparse
import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

import pyca

METHODS = ("signs", "axes", "procrustes", "partial")


class TablePopulation:
    """Cell probabilities."""

    def __init__(self, table: Any) -> None:
        self.chances = np.asarray(table) / np.sum(np.asarray(table))
        self.truth = pyca.corresp(self.chances)

    def fit(self, n: int, random: np.random.Generator) -> Any:
        counts = random.multinomial(n, self.chances.ravel()).reshape(self.chances.shape)
        return pyca.corresp(pd.DataFrame(counts), drop_empty=True)


class SurveyPopulation:
    """Every pattern of answers, from classes whose members mostly give their class's answers."""

    def __init__(self, typical: Any, shares: Any, loyalty: float) -> None:
        patterns = np.array(list(itertools.product(range(1, 4), repeat=len(typical[0]))))
        same = patterns[:, None] == np.asarray(typical)
        self.chances = np.where(same, loyalty, (1 - loyalty) / 2).prod(axis=2) @ shares
        self.patterns = pd.DataFrame(patterns)
        self.truth = pyca.mca(self.patterns, weights=self.chances)

    def fit(self, n: int, random: np.random.Generator) -> Any:
        return pyca.mca(self.patterns.iloc[random.choice(len(self.chances), n, p=self.chances)])


def populations() -> dict[str, TablePopulation | SurveyPopulation]:
    """For each analysis, two with separated axes and one without."""
    ordered = [[30, 8, 2, 1], [12, 22, 8, 2], [4, 18, 16, 5], [2, 6, 18, 14], [1, 2, 6, 24]]
    rows, columns = np.linspace(-1, 1, 8)[:, None], np.linspace(-1, 1, 6)
    classes = [[1, 1, 1, 1, 1, 1], [2, 2, 2, 1, 1, 2], [3, 3, 3, 3, 3, 3]]
    survey = pyca.datasets.load("survey29").to_numpy()
    return {
        "CA 5 x 4": TablePopulation(ordered),
        "CA 8 x 6": TablePopulation(np.exp(-2.2 * (rows - columns) ** 2) + 0.03),
        "CA caith": TablePopulation(pyca.datasets.load("caith")),
        "MCA 6 items": SurveyPopulation(classes, [0.4, 0.25, 0.35], 0.75),
        "MCA 4 items": SurveyPopulation(survey, np.full(29, 1 / 29), 0.92),
        "MCA tied": SurveyPopulation([[1] * 4, [2] * 4, [3] * 4], np.full(3, 1 / 3), 0.7),
    }


def inside(ellipses: pd.DataFrame, points: Any) -> Any:
    """Whether each point lies in its ellipse."""
    x, y, major, minor, angle = ellipses.to_numpy().T[:5]
    offsets = (points[:, 0] - x + 1j * (points[:, 1] - y)) * np.exp(-1j * np.radians(angle))
    with np.errstate(divide="ignore", invalid="ignore"):
        return (offsets.real / major) ** 2 + (offsets.imag / minor) ** 2 <= 1


def hits(
    population: Any, fit: Any, seed: int, methods: Sequence[str]
) -> Iterator[tuple[Any, float]]:
    """For one sample, the share of each kind of region that holds its truth."""
    truth = {
        side: getattr(population.truth, side)
        .principal.loc[getattr(fit, side).mass.index]
        .to_numpy()
        for side in ("rows", "columns")
    }
    overlap = truth["columns"].T @ fit.columns.principal.mul(fit.columns.mass, axis=0).to_numpy()
    left, _, right = np.linalg.svd(overlap)
    turns = {"": np.diag(np.sign(overlap.diagonal())), " rotated": left @ right}
    for method in methods:
        boot = fit.bootstrap(500, method=method, seed=seed)
        shapes = ["calibrated", "normal"] if method in ("signs", "partial") else ["calibrated"]
        for shape, side in itertools.product(shapes, truth):
            ellipses = boot.ellipses(points=side, shape=shape)
            for name, turn in turns.items():
                if not name or method == "procrustes":
                    yield (method + name, shape, side), inside(ellipses, truth[side] @ turn).mean()
    limits, values = boot.eigenvalue_intervals(), population.truth.eigenvalues
    yield ("eigenvalues", "", ""), values.between(limits["lower"], limits["upper"]).mean()
    yield ("close axes reported", "", ""), float(bool(boot.close_axes))


def study(name: str, n: int, samples: int, methods: Sequence[str] = METHODS) -> pd.Series:
    """Percentages over `samples` samples of `n` cases, with 500 replicates each."""
    population, random = populations()[name], np.random.default_rng(n)
    with warnings.catch_warnings(action="ignore", category=pyca.PycaWarning):
        found = [
            dict(hits(population, population.fit(n, random), seed, methods))
            for seed in range(samples)
        ]
    means = 100 * pd.DataFrame(found).mean()
    return means.set_axis(pd.MultiIndex.from_tuples(means.index))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=300)
    samples = parser.parse_args().samples
    cells = {(name, n): study(name, n, samples) for name in populations() for n in (200, 1000)}
    print(pd.DataFrame(cells).round(1).to_string())
