"""Bivariate normal cell probabilities, and the two-step estimate that maximises over them.

Cuts run from -inf to inf, one more than there are categories. An empty category has two equal
cuts, so tables of different shapes can be padded to one.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel

_LEGENDRE = np.polynomial.legendre.leggauss(10)
_NODES, _WEIGHTS = (_LEGENDRE[0] + 1) / 2, _LEGENDRE[1] / 2
_PANEL = 0.55  # in atanh(rho); ten nodes integrate this width to rounding error
_SMALL = 1e-5  # below this, a difference of corners would keep fewer than 11 digits
_STEP_TOLERANCE = 1e-9
_ROOT_HALF = math.sqrt(0.5)
_LOG_TWO_PI = math.log(2 * math.pi)


@kernel
def _between(low: float, high: float) -> float:
    """The standard normal probability of an interval, from its nearer tail."""
    if low > 0:
        low, high = -high, -low
    return 0.5 * (math.erfc(-high * _ROOT_HALF) - math.erfc(-low * _ROOT_HALF))


@kernel
def _log_small_cell(x0: float, x1: float, y0: float, y1: float, rho: float) -> float:
    """The log probability of a rectangle, to full relative accuracy however small it is.

    With X, Y = along * U +- across * V for independent U and V, it is an integral over V of
    positive terms. They are summed outwards from the rectangle's likeliest point, in panels that
    end at the two kinks, and are scaled by the density there so that nothing underflows.
    """
    if rho < 0:
        y0, y1, rho = -y1, -y0, -rho
    along, across = math.sqrt((1 + rho) / 2), math.sqrt((1 - rho) / 2)
    x = min(max(0.0, x0), x1)
    y = min(max(rho * x, y0), y1)
    other_y = min(max(0.0, y0), y1)
    other_x = min(max(rho * other_y, x0), x1)
    if other_x * (other_x - 2 * rho * other_y) + other_y**2 < x * (x - 2 * rho * y) + y**2:
        x, y = other_x, other_y
    centre, height = (x - y) / (2 * across), abs(x + y) / (2 * along)
    total = 0.0
    for direction in (-1.0, 1.0):
        end = (x1 - y0 if direction > 0 else x0 - y1) / (2 * across)
        v = centre
        while direction * (end - v) > 0:
            stop = v + direction * 6 / (4 + abs(v) + height)
            for limit in ((x0 - y0) / (2 * across), (x1 - y1) / (2 * across), end):
                if direction * (limit - v) > 0 and direction * (stop - limit) > 0:
                    stop = limit
            panel = 0.0
            for node in range(len(_NODES)):
                offset = v - centre + (stop - v) * _NODES[node]
                shift = across * (centre + offset)
                low, high = max(x0 - shift, y0 + shift), min(x1 - shift, y1 + shift)
                density = math.exp(-offset * (centre + offset / 2))
                panel += _WEIGHTS[node] * density * max(_between(low / along, high / along), 0.0)
            total += panel * abs(stop - v)
            if abs(stop - v) > 1e-3 / (1 + abs(v)) and not panel > 1e-17 * total:
                break
            v = stop
    return math.log(total) - (centre**2 + _LOG_TWO_PI) / 2 if total > 0 else -math.inf


@kernel
def log_cells(rows: Floats, columns: Floats, rho: float, wanted: Floats) -> Floats:
    """The log probability of each cell that is positive in `wanted`; 0 for the others.

    A corner's distribution function exceeds its value under independence by the integral of its
    density over the correlation (Plackett, 1954), which is smooth in atanh(rho).
    """
    excess = np.zeros((len(rows), len(columns)))
    reach = math.atanh(rho)
    panels = int(abs(reach) / _PANEL) + 1
    for panel in range(panels):
        for node in range(len(_NODES)):
            grown = math.exp(reach * (panel + _NODES[node]) / panels)
            weight = _WEIGHTS[node] * reach / (panels * math.pi * (grown + 1 / grown))
            of_sum, of_gap = (1 + 1 / (grown * grown)) / 8, (1 + grown * grown) / 8
            for i in range(1, len(rows) - 1):
                for j in range(1, len(columns) - 1):
                    x, y = rows[i], columns[j]
                    exponent = of_sum * (x + y) ** 2 + of_gap * (x - y) ** 2
                    if exponent < 45:  # false too for the NaN of an infinite cut
                        excess[i, j] += weight * math.exp(-exponent)
    logs, row_shares = np.zeros(wanted.shape), np.empty(len(wanted))
    for i in range(len(wanted)):
        row_shares[i] = _between(rows[i], rows[i + 1])
    for j in range(len(columns) - 1):
        column_share = _between(columns[j], columns[j + 1])
        for i in range(len(wanted)):
            if wanted[i, j] > 0:
                gain = (excess[i + 1, j + 1] - excess[i, j + 1]) - (excess[i + 1, j] - excess[i, j])
                cell = row_shares[i] * column_share + gain
                if cell > _SMALL:
                    logs[i, j] = math.log(cell)
                else:
                    logs[i, j] = _log_small_cell(
                        rows[i], rows[i + 1], columns[j], columns[j + 1], rho
                    )
    return logs


@kernel
def _slope(
    table: Floats, rows: Floats, columns: Floats, rho: float, logs: Floats
) -> tuple[float, float, float]:
    """The log-likelihood's slope and negative curvature in rho, both over the third value.

    The scaling keeps the slope's sign where the likelihood is flat to within underflow.
    """
    rest = (1 - rho) * (1 + rho)
    constant = -_LOG_TWO_PI - math.log(rest) / 2
    log_density = np.empty((len(rows), len(columns)))
    growth = np.empty((len(rows), len(columns)))
    largest = -math.inf
    for i in range(len(rows)):
        for j in range(len(columns)):
            log_density[i, j] = -math.inf
            if math.isfinite(rows[i] + columns[j]):
                of_sum = (rows[i] + columns[j]) ** 2 / (4 * (1 + rho))
                of_gap = (rows[i] - columns[j]) ** 2 / (4 * (1 - rho))
                log_density[i, j] = constant - of_sum - of_gap
                growth[i, j] = rho / rest + of_sum / (1 + rho) - of_gap / (1 - rho)
                for corner in range(4):
                    cell = i - corner // 2, j - corner % 2
                    if table[cell] > 0:
                        largest = max(largest, log_density[i, j] - logs[cell])
    scale, slope, bend = math.exp(largest), 0.0, 0.0
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            if table[i, j] > 0:
                first = second = 0.0
                for corner in range(4):
                    at = i + corner // 2, j + corner % 2
                    if log_density[at] > -math.inf:
                        ratio = math.exp(log_density[at] - logs[i, j] - largest)
                        ratio = ratio if corner in (0, 3) else -ratio
                        first += ratio
                        second += ratio * growth[at]
                slope += table[i, j] * first
                bend += table[i, j] * (scale * first * first - second)
    return slope, bend, scale


@kernel
def _first_guess(table: Floats, rows: Floats, columns: Floats) -> float:
    """One scoring step from rho = 0: the covariance of the categories' mean normal scores."""
    scores = np.zeros((2, len(rows) + len(columns)))
    information = 1.0
    for side in range(2):
        cuts = columns if side else rows
        variance = 0.0
        for i in range(len(cuts) - 1):
            share = _between(cuts[i], cuts[i + 1])
            if share > 0:
                drop = math.exp(-(cuts[i] ** 2) / 2) - math.exp(-(cuts[i + 1] ** 2) / 2)
                scores[side, i] = drop / (share * math.sqrt(2 * math.pi))
                variance += share * scores[side, i] ** 2
        information *= variance
    product = total = 0.0
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            product += table[i, j] * scores[0, i] * scores[1, j]
            total += table[i, j]
    guess = product / (total * information)
    return min(max(guess, -0.9), 0.9)


@kernel
def two_step(tables: Floats, rows: Floats, columns: Floats, maxcor: float, out: Floats) -> None:
    """Write each table's rho, its information and the log-likelihood into a row of `out`.

    Newton's method in atanh(rho), inside a bracket that always holds a maximum.
    """
    bound = math.atanh(maxcor)
    for t in range(len(tables)):
        table, low, high, last_step = tables[t], -math.inf, math.inf, math.inf
        z = min(max(math.atanh(_first_guess(table, rows[t], columns[t])), -bound), bound)
        while True:
            rho = math.tanh(z) if abs(z) < bound else math.copysign(maxcor, z)
            logs = log_cells(rows[t], columns[t], rho, table)
            slope, bend, scale = _slope(table, rows[t], columns[t], rho, logs)
            low, high = (z, high) if slope > 0 else (low, z)
            if low >= bound or high <= -bound or high - low < 1e-13:
                break
            step = slope / (bend * (1 - rho * rho) + 2 * rho * slope)
            if bend > 0 and abs(step) < _STEP_TOLERANCE:
                rho = min(max(math.tanh(z + step), -maxcor), maxcor)
                break
            if not (low < z + step < high and abs(step) < 0.7 * last_step):
                step = (low + high) / 2 - z if high - low < math.inf else math.copysign(1, slope)
            last_step = abs(step)
            z = min(max(z + step, -bound), bound)
        loglik = 0.0
        for i in range(table.shape[0]):
            for j in range(table.shape[1]):
                loglik += table[i, j] * logs[i, j]
        out[t, 0], out[t, 1], out[t, 2] = rho, bend * scale, loglik


@kernel
def _log_far_tail(x: float) -> float:
    """The log normal probability beyond a large x, by Laplace's continued fraction."""
    fraction = x
    for term in range(8, 0, -1):
        fraction = x + term / fraction
    return -(x * x + _LOG_TWO_PI) / 2 - math.log(fraction)


@kernel
def serial_sums(z: Floats, codes: Ints, weights: Floats, rho: float, cuts: Floats) -> Floats:
    """The polyserial Hessian in rho and the inner cuts; a last row holds gradient and loglik."""
    size, inverse = len(cuts) - 1, 1 / ((1 - rho) * (1 + rho))
    stretch, sums = math.sqrt(inverse), np.zeros((size + 1, size + 1))
    for case in range(len(z)):
        code, weight = codes[case], weights[case]
        low, high = (
            (cuts[code] - rho * z[case]) * stretch,
            (cuts[code + 1] - rho * z[case]) * stretch,
        )
        near, far = max(low, -high), max(high, -low)
        if near < 30:
            log_chance = math.log(_between(low, high))
        else:
            log_chance = _log_far_tail(near)
            log_chance += math.log(-math.expm1(_log_far_tail(far) - log_chance))
        sums[size, size] += weight * log_chance
        # Derivatives of the chance, over the chance: by rho, and by the lower and upper cut.
        by_rho = twice_by_rho = by_low = by_high = 0.0
        for at in range(max(code, 1), min(code + 2, size)):
            standard = low if at == code else high
            by_cut = stretch * math.exp(-(standard * standard + _LOG_TWO_PI) / 2 - log_chance)
            by_cut = -by_cut if at == code else by_cut
            by_low, by_high = (by_cut, by_high) if at == code else (by_low, by_cut)
            drift, pull = (rho * cuts[at] - z[case]) * inverse, -standard * stretch
            by_rho += by_cut * drift
            twice_by_rho += by_cut * (pull * drift**2 + (cuts[at] + 3 * rho * drift) * inverse)
            sums[size, at] += weight * by_cut
            sums[at, at] += weight * by_cut * (pull - by_cut)
            sums[at, 0] += weight * by_cut * (pull * drift + rho * inverse)
        sums[size, 0] += weight * by_rho
        sums[0, 0] += weight * (twice_by_rho - by_rho**2)
        # An infinite cut has a derivative of 0, and so adds nothing where it lands.
        sums[code, 0] -= weight * by_low * by_rho
        sums[code + 1, 0] -= weight * by_high * by_rho
        sums[code + 1, code] -= weight * by_low * by_high
    for i in range(size):
        for j in range(i):
            sums[j, i] = sums[i, j]
    return sums


@kernel
def count_pairs(
    codes: NDArray[np.uint8], weights: Floats, first: Ints, second: Ints, tables: Floats
) -> None:
    """Add each row's weight to its cell in the table of each pair of variables (rows of codes)."""
    for pair in range(len(tables)):
        x, y, table = codes[first[pair]], codes[second[pair]], tables[pair]
        for row in range(len(weights)):
            table[x[row], y[row]] += weights[row]


@kernel
def count_samples(draws: Floats, rho: float, rows: Floats, columns: Floats, tables: Floats) -> None:
    """Correlate each sample's two rows of normals, cut them at finite cuts, and count the cells."""
    rest = math.sqrt(1 - rho * rho)
    for sample in range(len(tables)):
        for case in range(draws.shape[2]):
            x = draws[sample, 0, case]
            y = rho * x + rest * draws[sample, 1, case]
            i = j = 0
            for cut in range(len(rows)):
                i += x > rows[cut]
                j += y > columns[cut]
            tables[sample, i, j] += 1
