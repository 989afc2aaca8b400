"""One pass over the data: the E step, fused with the sums that the next M step needs.

The data are transposed, one row a variable, and go through in blocks that stay in cache. A
covariance is held as an upper-triangular `root` whose cross-product it is; a diagonal one as a
single row of standard deviations.

For each component, `moments` holds its weight in row 0, the weighted sums of the deviations from
its mean in row 1, and those of their products (or only squares) in the rows after.
"""

import math

import numpy as np

from pyca.core.arrays import Bools, Floats
from pyca.core.compiler import kernel

_BLOCK = 256
_STRIDE = _BLOCK + 8  # rows a multiple of 2 kB apart would collide in the cache
_PADDING = 3
_ROWS_A_LOGARITHM = 64  # their totals, each at most G, are multiplied first
_TOP, _TOTAL, _SHARE = range(3)
_LOG_2PI = math.log(2 * math.pi)
_NEGLIGIBLE = -650.0  # below this a membership is zero, which keeps denormal numbers out
_TRUSTED_PIVOT = 1e-6  # a smaller share of its sum of squares has lost too many digits
_EXP_SERIES = tuple(math.log(2) ** power / math.factorial(power) for power in range(12, -1, -1))


@kernel(reassociate=True)
def sweep(
    columns: Floats,
    start: int,
    stop: int,
    pro: Floats,
    means: Floats,
    roots: Floats,
    log_noise: float,
    moments: Floats,
    z: Floats,
    log_density: Floats,
) -> tuple[float, float]:
    """The log-likelihood of rows `start` to `stop`, and the sum of their top log memberships.

    Fills those of `moments`, `z` and `log_density` that are not empty. A last proportion with no
    mean belongs to the noise, whose log density is `log_noise`.
    """
    groups, rows, d = roots.shape
    x, gaps = np.zeros((d + _PADDING, _STRIDE)), np.empty((rows, _STRIDE))
    weights, summary = np.empty((len(pro), _STRIDE)), np.empty((3, _STRIDE))
    peaks, partial = np.empty(len(pro)), np.zeros((2, _STRIDE))
    centres = np.zeros((groups, d + _PADDING))
    whiten = np.zeros((groups, rows + 1 if rows > 1 else 1, d + _PADDING))
    for k in range(len(pro)):
        peaks[k] = math.log(pro[k]) + (-0.5 * d * _LOG_2PI if k < groups else log_noise)
        for j in range(d if k < groups else 0):
            row, centres[k, j] = min(j, rows - 1), means[k, j]
            peaks[k] -= math.log(abs(roots[k, row, j]))
            whiten[k, row, j] = math.sqrt(0.5) / roots[k, row, j]
            for a in range(row):
                for b in range(a, j):
                    whiten[k, j, a] -= roots[k, b, j] * whiten[k, b, a]
                whiten[k, j, a] /= roots[k, j, j]
    top_sum = log_totals = 0.0
    for first in range(start, stop, _BLOCK):
        size = min(_BLOCK, stop - first)
        for j in range(d):
            for i in range(size):
                x[j, i] = columns[j, np.uint64(first + i)]
        _log_weights(x, size, peaks, centres, whiten, partial, weights)
        _normalise(weights, size, summary)
        for i in range(size):
            top_sum += summary[_TOP, i]
        for part in range(0, size, _ROWS_A_LOGARITHM):
            product = 1.0
            for i in range(min(_ROWS_A_LOGARITHM, size - part)):
                product *= summary[_TOTAL, np.uint64(part + i)]
            log_totals += math.log(product)
        if len(moments):
            _add_moments(x, size, weights, means, gaps, moments)
        for k in range(len(z)):
            for i in range(size):
                z[k, np.uint64(first + i)] = weights[k, i]
        for i in range(size if len(log_density) else 0):
            log_density[first + i] = summary[_TOP, i] + math.log(summary[_TOTAL, i])
    return top_sum + log_totals, -log_totals


@kernel(reassociate=True)
def _log_weights(
    x: Floats,
    size: int,
    peaks: Floats,
    centres: Floats,
    whiten: Floats,
    partial: Floats,
    out: Floats,
) -> None:
    """Each peak less the squares of the whitened deviations.

    A lower-triangular `whiten` is applied in tiles of two rows by four columns, which fit in
    registers. Unfinished sums wait in `partial`.
    """
    groups, d = len(centres), len(x) - _PADDING
    for k in range(len(peaks)):
        peak = peaks[k]
        for i in range(size):
            out[k, i] = peak
    for k in range(groups if whiten.shape[1] == 1 else 0):
        for j in range(0, d, 2):
            w0, w1, m0, m1 = whiten[k, 0, j], whiten[k, 0, j + 1], centres[k, j], centres[k, j + 1]
            for i in range(size):
                first, second = w0 * (x[j, i] - m0), w1 * (x[j + 1, i] - m1)
                out[k, i] -= first * first + second * second
    for k in range(groups if whiten.shape[1] > 1 else 0):
        for j in range(0, d, 2):
            for a in range(0, j + 1, 4):
                m0, m1, m2, m3 = _four(centres, k, a)
                u0, u1, u2, u3 = _four(whiten[k], j, a)
                v0, v1, v2, v3 = _four(whiten[k], j + 1, a)
                finished = 1.0 if a + 4 > j else 0.0
                for i in range(size):
                    g0, g1 = x[a, i] - m0, x[a + 1, i] - m1
                    g2, g3 = x[a + 2, i] - m2, x[a + 3, i] - m3
                    first = partial[0, i] + u0 * g0 + u1 * g1 + u2 * g2 + u3 * g3
                    second = partial[1, i] + v0 * g0 + v1 * g1 + v2 * g2 + v3 * g3
                    out[k, i] -= finished * (first * first + second * second)
                    partial[0, i], partial[1, i] = first * (1 - finished), second * (1 - finished)


@kernel
def _four(table: Floats, row: int, at: int) -> tuple[float, float, float, float]:
    return table[row, at], table[row, at + 1], table[row, at + 2], table[row, at + 3]


@kernel(reassociate=True)
def _normalise(weights: Floats, size: int, summary: Floats) -> None:
    """Turn log weights into memberships; keep each row's top one, and its total relative to it."""
    for i in range(size):
        summary[_TOP, i] = -math.inf
    for k in range(len(weights)):
        for i in range(size):
            summary[_TOP, i] = max(summary[_TOP, i], weights[k, i])
    for i in range(size):
        summary[_TOTAL, i] = 0.0
    for k in range(len(weights)):
        for i in range(size):
            gap = weights[k, i] - summary[_TOP, i]
            # exp(gap) as a power of two times a series; unlike the library's, it vectorises.
            power = (gap if gap > _NEGLIGIBLE else _NEGLIGIBLE) * (1 / math.log(2))
            whole = np.rint(power)
            rest, series = power - whole, 0.0
            for coefficient in _EXP_SERIES:
                series = series * rest + coefficient
            bits = np.float64(whole + (2.0**52 + 1023)).view(np.int64) << 52
            value = series * np.int64(bits).view(np.float64) if gap > _NEGLIGIBLE else 0.0
            weights[k, i] = value
            summary[_TOTAL, i] += value
    for i in range(size):
        summary[_SHARE, i] = 1 / summary[_TOTAL, i]
    for k in range(len(weights)):
        for i in range(size):
            weights[k, i] *= summary[_SHARE, i]


@kernel(reassociate=True)
def _add_moments(
    x: Floats, size: int, weights: Floats, means: Floats, gaps: Floats, moments: Floats
) -> None:
    for k in range(len(weights)):
        count = 0.0
        for i in range(size):
            count += weights[k, i]
        moments[k, 0, 0] += count
        for j in range(means.shape[1] if k < len(means) else 0):
            centre, first, second, row = means[k, j], 0.0, 0.0, min(j, len(gaps) - 1)
            for i in range(size):
                gap = x[j, i] - centre
                weighted = weights[k, i] * gap
                gaps[row, i] = weighted
                first += weighted
                second += weighted * gap
            moments[k, 1, j] += first
            moments[k, 2 + row, j] += second
            for a in range(0, row, 2):
                first = second = 0.0
                for i in range(size):
                    gap = x[j, i] - centre
                    first += gaps[a, i] * gap
                    second += gaps[a + 1, i] * gap
                moments[k, 2 + a, j] += first
                moments[k, 3 + a, j] += second if a + 1 < row else 0.0


@kernel
def centre_moments(
    moments: Floats,
    centres: Floats,
    pooled: bool,
    resolution: Floats,
    counts: Floats,
    means: Floats,
    roots: Floats,
    doubtful: Bools,
) -> bool:
    """Fill in counts, means and the scatters' zeroed `roots`; `pooled` sums all in the first.

    Sums of products lose the digits that decide whether a thin scatter is singular. Such
    components are marked `doubtful`, and the return value says whether there are any.
    """
    groups, rows, d = roots.shape
    squares = np.zeros((groups, d))
    for k in range(len(counts)):
        counts[k] = moments[k, 0, 0]
    for k in range(groups):
        into = 0 if pooled else k
        for j in range(d):
            shift, last = moments[k, 1, j] / counts[k], min(j, rows - 1)
            means[k, j] = centres[k, j] + shift
            for row in range(last + 1):
                sums = moments[k, 1, row if row < last else j]
                roots[into, row, j] += moments[k, 2 + row, j] - sums * shift
            squares[into, j] += moments[k, 2 + last, j]
    any_doubt = False
    for k in range(1 if pooled else groups):
        for j in range(d):
            last = min(j, rows - 1)
            for row in range(last + 1):
                value = roots[k, row, j]
                for above in range(row):
                    value -= roots[k, above, row] * roots[k, above, j]
                roots[k, row, j] = value / roots[k, row, row] if row < last else value
            pivot, rounding = roots[k, last, j], counts[k] * resolution[j] ** 2
            if rows == 1 and squares[k, j] <= rounding:
                pivot = 0.0
            elif not pivot > max(_TRUSTED_PIVOT * squares[k, j], rounding):
                doubtful[k] = any_doubt = True
                break
            roots[k, last, j] = math.sqrt(pivot)
    return any_doubt
