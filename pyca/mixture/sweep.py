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

BLOCK = 256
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
    groups, d = means.shape
    x, scratch = np.empty((d, BLOCK)), np.empty((roots.shape[1] + 1, BLOCK))
    weights, top, total = np.empty((len(pro), BLOCK)), np.empty(BLOCK), np.empty(BLOCK)
    peaks = np.empty(len(pro))
    for k in range(len(pro)):
        peaks[k] = math.log(pro[k]) + (-0.5 * d * _LOG_2PI if k < groups else log_noise)
        for j in range(d if k < groups else 0):
            peaks[k] -= math.log(abs(roots[k, min(j, roots.shape[1] - 1), j]))
    top_sum = log_totals = 0.0
    for first in range(start, stop, BLOCK):
        size = min(BLOCK, stop - first)
        for j in range(d):
            source = columns[j, first:]
            for i in range(size):
                x[j, i] = source[i]
        for k in range(len(pro)):
            for i in range(size):
                weights[k, i] = peaks[k]
            if k < groups:
                _subtract_distances(x, size, means[k], roots[k], scratch, weights[k])
        _normalise(weights, size, top, total)
        for i in range(size):
            top_sum += top[i]
        product = 1.0  # one logarithm serves many rows
        for i in range(size):
            product *= total[i]
            if product > 1e290:
                log_totals += math.log(product)
                product = 1.0
        log_totals += math.log(product)
        for k in range(len(moments)):
            _add_moments(x, size, weights[k], means, k, scratch, moments[k])
        for k in range(len(z)):
            for i in range(size):
                z[k, first + i] = weights[k, i]
        for i in range(size if len(log_density) else 0):
            log_density[first + i] = top[i] + math.log(total[i])
    return top_sum + log_totals, -log_totals


@kernel(reassociate=True)
def _subtract_distances(
    x: Floats, size: int, mean: Floats, root: Floats, solved: Floats, out: Floats
) -> None:
    """Take half of each squared Mahalanobis distance from `out`."""
    if len(root) == 1:
        for j in range(len(mean)):
            centre, half_precision = mean[j], 0.5 / root[0, j] ** 2
            for i in range(size):
                gap = x[j, i] - centre
                out[i] -= gap * gap * half_precision
        return
    for j in range(len(mean)):
        centre, inverse = mean[j], 1 / root[j, j]
        for i in range(size):
            solved[j, i] = x[j, i] - centre
        for earlier in range(j):
            slope = root[earlier, j]
            for i in range(size):
                solved[j, i] -= slope * solved[earlier, i]
        for i in range(size):
            value = solved[j, i] * inverse
            solved[j, i] = value
            out[i] -= 0.5 * value * value


@kernel(reassociate=True)
def _normalise(weights: Floats, size: int, top: Floats, total: Floats) -> None:
    """Turn log weights into memberships; `total` is each row's sum relative to its `top`."""
    for i in range(size):
        top[i], total[i] = weights[0, i], 0.0
    for k in range(1, len(weights)):
        for i in range(size):
            top[i] = weights[k, i] if weights[k, i] > top[i] else top[i]
    for k in range(len(weights)):
        for i in range(size):
            gap = weights[k, i] - top[i]
            # exp(gap) as a power of two times a series; unlike the library's, it vectorises.
            power = (gap if gap > _NEGLIGIBLE else _NEGLIGIBLE) * (1 / math.log(2))
            whole = np.rint(power)
            rest, series = power - whole, 0.0
            for coefficient in _EXP_SERIES:
                series = series * rest + coefficient
            bits = np.float64(whole + (2.0**52 + 1023)).view(np.int64) << 52
            value = series * np.int64(bits).view(np.float64) if gap > _NEGLIGIBLE else 0.0
            weights[k, i] = value
            total[i] += value
    share = np.empty(BLOCK)
    for i in range(size):
        share[i] = 1 / total[i]
    for k in range(len(weights)):
        for i in range(size):
            weights[k, i] *= share[i]


@kernel(reassociate=True)
def _add_moments(
    x: Floats, size: int, weights: Floats, means: Floats, k: int, gaps: Floats, moments: Floats
) -> None:
    count = 0.0
    for i in range(size):
        count += weights[i]
    moments[0, 0] += count
    last = len(gaps) - 1
    for j in range(len(x) if k < len(means) else 0):
        centre, first, second, row = means[k, j], 0.0, 0.0, min(j, last - 1)
        for i in range(size):
            gap = x[j, i] - centre
            weighted = weights[i] * gap
            gaps[row, i] = weighted
            first += weighted
            second += weighted * gap
        moments[1, j] += first
        moments[2 + row, j] += second
        for earlier in range(row):
            product = 0.0
            for i in range(size):
                product += gaps[earlier, i] * (x[j, i] - centre)
            moments[2 + earlier, j] += product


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
