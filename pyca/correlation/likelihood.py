"""Likelihoods in rho and the thresholds together, with exact derivatives, and their maximiser.

Parameters are rho, then the finite cuts of each ordinal variable in turn.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_ndtr

from pyca.core.arrays import Floats, Ints
from pyca.core.parallel import blocks, thread_map
from pyca.correlation.tables import normal_cuts

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2
_FAR = 1e3  # stands for an infinite cut: every density there is 0, and no product is NaN
_STRONG = 0.8
_MOST_STEPS = 200
_ROWS_PER_BLOCK = 20_000


class Point(NamedTuple):
    """A log-likelihood with its gradient and Hessian."""

    parameters: Floats
    loglik: float
    gradient: Floats
    hessian: Floats


def joint_fit(table: Floats, rho: float, maxcor: float) -> tuple[Point, bool]:
    """Maximise over rho and the cuts of a table with no empty margin, from the two-step `rho`."""
    cuts = [normal_cuts(table.sum(axis=axis))[1:-1] for axis in (1, 0)]
    start = np.concatenate([[rho], *cuts])
    return maximise(partial(table_likelihood, table), start, maxcor, len(start))


def table_likelihood(table: Floats, parameters: Floats) -> Point:
    """The multinomial likelihood of a table cut from a bivariate normal."""
    from pyca.correlation.kernels import log_cells

    rho, height = parameters[0], len(table)
    rest = (1 - rho) * (1 + rho)
    cuts = _enclosed(parameters[1:height]), _enclosed(parameters[height:])
    cells = np.nonzero(table)
    rows, columns = (np.concatenate([[-np.inf], side[1:-1], [np.inf]]) for side in cuts)
    logs = log_cells(rows, columns, rho, table)[cells]
    # A cell depends on five parameters: rho, its row's two cuts and its column's two.
    ends = np.array(
        [side[at + end] for side, at in zip(cuts, cells, strict=True) for end in (0, 1)]
    )
    signs, across = (-1, 1, -1, 1), ((2, 3), (2, 3), (0, 1), (0, 1))
    first, second = np.zeros((5, len(logs))), np.zeros((5, 5, len(logs)))
    for edge, x in enumerate(ends):
        given_x = (ends[list(across[edge])] - rho * x) / np.sqrt(rest)
        log_edge = _log_density(x) - logs
        first[edge + 1] = signs[edge] * np.exp(log_edge + _log_between(*given_x))
        second[edge + 1, edge + 1] = -x * first[edge + 1]
        for other, standard in zip(across[edge], given_x, strict=True):
            y = ends[other]
            corner = np.exp(log_edge + _log_density(standard)) / np.sqrt(rest)
            corner *= signs[edge] * signs[other]
            second[edge + 1, other + 1] = corner
            second[edge + 1, edge + 1] -= rho * corner
            second[edge + 1, 0] -= corner * (x - rho * y) / rest
            if edge < 2:
                first[0] += corner
                growth = rho + (x - rho * y) * (y - rho * x) / rest
                second[0, 0] += corner * growth / rest
    second[0] = second[:, 0]
    size = len(parameters) + 1  # the last place collects the infinite cuts
    by_cut = [*_places(cells[0], 0, height), *_places(cells[1], height - 1, table.shape[1])]
    places, counts = np.array([np.zeros_like(cells[0]), *by_cut]) % size, table[cells]
    gradient: Any = np.bincount(places.ravel(), (first * counts).ravel(), size)
    terms = (second - first[:, None] * first) * counts
    hessian: Any = np.bincount(
        (places[:, None] * size + places).ravel(), terms.ravel(), size * size
    )
    loglik = float(counts @ logs)
    return Point(parameters, loglik, gradient[:-1], hessian.reshape(size, size)[:-1, :-1])


def serial_likelihood(z: Floats, codes: Ints, weights: Floats, parameters: Floats) -> Point:
    """The likelihood of the categories given the standard scores `z`."""
    from pyca.correlation.kernels import serial_sums

    cuts, z = _enclosed(parameters[1:]), np.ascontiguousarray(z)

    def of_block(block: tuple[int, int]) -> Floats:
        rows = slice(*block)
        return serial_sums(z[rows], codes[rows], weights[rows], parameters[0], cuts)

    sums = np.sum(thread_map(of_block, blocks(len(z), _ROWS_PER_BLOCK)), axis=0)
    return Point(parameters, float(sums[-1, -1]), sums[-1, :-1], sums[:-1, :-1])


def maximise(
    likelihood: Callable[[Floats], Point], start: Floats, maxcor: float, free: int
) -> tuple[Point, bool]:
    """The top in the first `free` parameters, and whether the search converged.

    A strong correlation can have a second, higher peak at its bound.
    """
    top, converged = _climb(likelihood, start, maxcor, free)
    if _STRONG < abs(top.parameters[0]) < maxcor:
        edge = np.r_[np.copysign(maxcor, top.parameters[0]), top.parameters[1:]]
        with np.errstate(all="ignore"):
            if likelihood(edge).loglik > top.loglik + 1e-9:
                return _climb(likelihood, edge, maxcor, free)
    return top, converged


def _climb(
    likelihood: Callable[[Floats], Point], start: Floats, maxcor: float, free: int
) -> tuple[Point, bool]:
    """Damped Newton steps to the nearest peak."""
    point = likelihood(start)
    for _ in range(_MOST_STEPS):
        rho, step = point.parameters[0], np.zeros(len(start))
        step[:free] = _uphill(point.gradient[:free], point.hessian[:free, :free])
        if abs(rho) >= maxcor and max(rho * point.gradient[0], rho * step[0]) >= 0:
            step[:free] = 0, *_uphill(point.gradient[1:free], point.hessian[1:free, 1:free])
        if np.abs(step).max() < 1e-7 * (1 - abs(rho)) + 1e-11:  # the next would be its square
            final = point.parameters + step
            final[0] = min(max(final[0], -maxcor), maxcor)
            return point._replace(parameters=final), True
        # Where the likelihood flattens, Newton's steps only creep. Rho then goes to its bound; a
        # cut, in a gap between its categories, stays where nothing more is to be gained.
        flat = rho * step[0] > 0 and abs(point.hessian[0, 0]) < 1e-6
        if not flat and point.gradient @ step < 1e-15 * (1 + abs(point.loglik)):
            return point, True
        for halving in range(60):
            trial = point.parameters + step / 2**halving
            trial[0] = min(max(trial[0], -maxcor), maxcor)
            if flat and not halving:
                trial[0] = np.copysign(maxcor, rho)
            with np.errstate(all="ignore"):  # crossed cuts give NaN or -inf, which fail the test
                reached = likelihood(trial)
            if reached.loglik >= point.loglik - 1e-13 * (1 + abs(point.loglik)):
                break
        else:
            break
        point = reached
    return point, False


def covariance(point: Point, maxcor: float, free: int) -> Floats:
    """The inverse observed information of the free parameters; NaN on the boundary."""
    scale, values, vectors = _spectrum(-point.hessian[:free, :free])
    if abs(point.parameters[0]) >= maxcor or values[0] <= 0:
        return np.full((free, free), np.nan)
    return np.asarray(vectors / values @ vectors.T / np.outer(scale, scale))


def _uphill(gradient: Floats, hessian: Floats) -> Floats:
    """Newton's step, with any direction of the wrong curvature turned round."""
    scale, values, vectors = _spectrum(-hessian)
    along = vectors.T @ (gradient / scale) / np.maximum(np.abs(values), 1e-12)
    return np.asarray(vectors @ along / scale)


def _spectrum(information: Floats) -> tuple[Floats, Floats, Floats]:
    """Each parameter's scale, and the eigenpairs in those units: curvatures can differ vastly."""
    floor = 1e-14 * np.abs(information).max(initial=0) + 1e-200
    floored = information + floor * np.eye(len(information))
    scale = np.sqrt(np.abs(floored.diagonal()))
    if len(scale) < 2:
        return scale, np.sign(floored.diagonal()), np.ones_like(floored)
    values, vectors = np.linalg.eigh(floored / np.outer(scale, scale))
    return scale, values, vectors


def _places(codes: Ints, offset: int, count: int) -> list[Ints]:
    """Where the lower and upper cuts of each category are among the parameters; -1 if infinite."""
    places = np.array([-1, *range(offset + 1, offset + count), -1])
    return [places[codes], places[codes + 1]]


def _enclosed(cuts: Floats) -> Floats:
    return np.concatenate([[-_FAR], cuts, [_FAR]])


def _log_density(x: Floats) -> Floats:
    return np.asarray(-x * x / 2 - _LOG_ROOT_TWO_PI)


def _log_between(low: Floats, high: Floats) -> Any:
    """The log normal probability of each interval, from its nearer tail."""
    near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
    return near + np.log(-np.expm1(far - near))
