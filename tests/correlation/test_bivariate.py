import math

import mpmath as mp
import numpy as np
import pytest

import pyca


def exact_log(x0, x1, y0, y1, rho):
    """A rectangle's log probability by 20-digit quadrature, in pieces around each turn."""
    with mp.workdps(20):
        rho = mp.mpf(rho)
        spread = mp.sqrt(1 - rho**2)

        def log_density(x):
            low, high = (y0 - rho * x) / spread, (y1 - rho * x) / spread
            low, high = (-high, -low) if low > 0 else (low, high)
            return mp.log(mp.npdf(x) * (mp.ncdf(high) - mp.ncdf(low)))

        x0, x1 = max(x0, -14), min(x1, 14)
        turns = [x0, x1, *(y / rho for y in (y0, y1) if math.isfinite(y))]
        steps = [sign * spread**2 * 4**power for sign in (-1, 1) for power in range(-1, 8)]
        points = sorted({min(max(turn + step, x0), x1) for turn in turns for step in [0, *steps]})
        heights = [log_density(point) for point in points]
        top = max(heights)
        near = [at for at, height in enumerate(heights) if height > top - 70]
        points = points[max(near[0] - 1, 0) : near[-1] + 2]
        area = mp.quad(lambda x: mp.exp(log_density(x) - top), points, method="gauss-legendre")
        return float(top + mp.log(area))


def errors(rows, columns, rho):
    """The largest error of a probability, and of its logarithm as a share of 1 + its size."""
    ours = pyca.bivariate_normal_cells(rows, columns, rho, log=True)
    xs, ys = ([-math.inf, *cuts, math.inf] for cuts in (rows, columns))
    exact = [exact_log(*xs[i : i + 2], *ys[j : j + 2], rho) for i, j in np.ndindex(ours.shape)]
    ours = ours.ravel()
    return np.abs(np.exp(ours) - np.exp(exact)).max(), np.abs((ours - exact) / (1 - ours)).max()


@pytest.mark.parametrize(
    ("row", "column", "rho"), [(1.0, -0.5, 0.95), (-3.0, 3.5, 0.9999), (4.5, 4.0, -0.93)]
)
def test_cells_agree_with_high_precision_quadrature(row, column, rho):
    absolute, relative = errors([row], [column], rho)
    assert absolute < 1e-15
    assert relative < 1e-11


@pytest.mark.slow
def test_cells_agree_with_high_precision_quadrature_on_random_tables():
    random = np.random.default_rng(0)
    found = [
        errors(*np.sort(random.normal(0, 2, (2, 2))).tolist(), math.tanh(random.uniform(-5, 5)))
        for _ in range(40)
    ]
    absolute, relative = np.max(found, axis=0)
    print(f"largest errors: {absolute:.1e} of a probability, {relative:.1e} of a logarithm")
    assert absolute < 1e-15
    assert relative < 1e-11


def test_the_quadrant_has_sheppards_probability():
    for rho in (-0.999999, -0.4, 0, 0.925, 0.9999):
        cell = pyca.bivariate_normal_cells([0], [0], rho)[0, 0]
        assert cell == pytest.approx(math.acos(-rho) / (2 * math.pi), abs=1e-15)


def test_an_empty_category_has_no_probability():
    cells = pyca.bivariate_normal_cells([0.3, 0.3], [0], 0.5)
    assert cells[1].tolist() == [0, 0]
    assert cells.sum() == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize(
    ("rows", "rho", "message"),
    [([1, 0], 0.5, "increasing"), ([np.nan], 0.5, "missing"), ([0], 1, "rho"), ([], 0, "empty")],
)
def test_bad_input(rows, rho, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.bivariate_normal_cells(rows, [0], rho)
