"""One side of a collapsed Gibbs sweep of the infinite relational model.

Units (students or items) sit in groups (classes or fields). A unit's `own` counts and a group's
`blocks` are tables of the other side's groups by answer categories.

R's ``rmultinom`` uses no uniform for a choice that rounds to certainty. To stay on its stream, a
weight must equal R's to the last bit, so the order of the sums here is fixed.
"""

import math

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel
from pyca.testtheory.responses import Codes

_BINARY_FLOOR = 1e-100
_CERTAIN = 2.0**-54 + 2.0**-65


@kernel
def log_gammas(shift: float, count: int) -> Floats:
    """log Gamma(shift + n) for n below `count`, by Stirling's series above 10 as in R."""
    out = np.empty(count)
    for n in range(count):
        x = shift + n
        if x <= 10:
            out[n] = math.log(math.gamma(x))
        else:
            s = 1 / (x * x)
            late = 1 / 1680 - s * (1 / 1188 - s * (691 / 360360 - s * (1 / 156 - s * 0.02955)))
            rest = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * late))) / x
            out[n] = 0.918938533204672742 + (x - 0.5) * math.log(x) - x + rest
    return out


@kernel
def logarithms(shift: float, count: int) -> Floats:
    """log(shift + n) for n below `count`, by the C library, from which NumPy's can differ."""
    out = np.empty(count)
    for n in range(count):
        out[n] = math.log(shift + n)
    return out


@kernel
def tally(codes: Codes, columns: Ints, out: Ints) -> None:
    """Add to `out` each row's count of every category within every group of `columns`."""
    for row in range(codes.shape[0]):
        for column in range(codes.shape[1]):
            if codes[row, column] >= 0:
                out[row, columns[column], codes[row, column]] += 1


@kernel
def pool(own: Ints, groups: Ints, blocks: Ints) -> None:
    """Set each group's block to the sum of its units' counts."""
    blocks.fill(0)
    for unit in range(len(own)):
        _add(blocks, groups[unit], own, unit, 1)


@kernel
def reseat(
    uniforms: Floats,
    order: Ints,
    own: Ints,
    groups: Ints,
    sizes: Ints,
    blocks: Ints,
    count: int,
    tables: Floats,
    concentration: float,
    guard: float,
    binary: bool,
    pinned: bool,
) -> tuple[int, int, int]:
    """Draw a group for each unit in `order`, until the uniforms or the spare blocks run out.

    `count` groups are in use; `pinned` keeps the first and last as they are. A binary unit may
    open a group only on a pinned side. Returns the units done, uniforms used and new count.
    """
    weights, used, edge = np.empty(len(sizes)), 0, int(pinned)
    opens = pinned or not binary
    mass = len(own) - 1 + concentration
    log_beta = np.zeros(blocks.shape[:2])
    for group in range(0 if binary else count):
        _refresh(log_beta, blocks, group, tables)
    for done, unit in enumerate(order):
        if used + count >= len(uniforms) or count + 1 >= len(sizes):
            return done, used, count
        old = groups[unit]
        if pinned and (old == 0 or old == count - 1):
            continue
        sizes[old] -= 1
        _add(blocks, old, own, unit, -1)
        if sizes[old] == 0 and (opens or count > 1):
            count -= 1
            for group in range(old, count):
                _move(sizes, blocks, log_beta, group + 1, group)
            blocks[count].fill(0)
            for other in range(len(groups)):
                groups[other] -= groups[other] > old
        elif not binary:
            _refresh(log_beta, blocks, old, tables)
        if not binary:
            _refresh(log_beta, blocks, count, tables)
        existing = count - 2 * edge
        for choice in range(existing + opens):
            group = choice + edge if choice < existing else count
            share = sizes[group] / mass + guard if choice < existing else concentration / mass
            weights[choice] = (
                _binary_score(math.log(share), blocks, group, own, unit, tables)
                if binary
                else _score(math.log(share), log_beta, blocks, group, own, unit, tables)
            )
        choice, used = _draw(weights[: existing + opens], binary, uniforms, used)
        new = groups[unit] = choice + edge
        if choice == existing:
            if pinned:
                _move(sizes, blocks, log_beta, new, count)
                for other in range(len(groups)):
                    groups[other] += groups[other] == new and other != unit
                # exametrika recounts here and then adds the founder again; its chains need that.
                pool(own, groups, blocks)
            sizes[new] = 0
            count += 1
        sizes[new] += 1
        _add(blocks, new, own, unit, 1)
        if not binary:
            _refresh(log_beta, blocks, new, tables)
    return len(order), used, count


@kernel
def _add(blocks: Ints, group: int, own: Ints, unit: int, sign: int) -> None:
    for other in range(own.shape[1]):
        for category in range(own.shape[2]):
            blocks[group, other, category] += sign * own[unit, other, category]


@kernel
def _move(sizes: Ints, blocks: Ints, log_beta: Floats, source: int, target: int) -> None:
    sizes[target] = sizes[source]
    for other in range(blocks.shape[1]):
        log_beta[target, other] = log_beta[source, other]
        for category in range(blocks.shape[2]):
            blocks[target, other, category] = blocks[source, other, category]


@kernel
def _refresh(log_beta: Floats, blocks: Ints, group: int, tables: Floats) -> None:
    for other in range(blocks.shape[1]):
        value, total = 0.0, 0
        for category in range(blocks.shape[2]):
            value += tables[0, np.uint64(blocks[group, other, category])]
            total += blocks[group, other, category]
        log_beta[group, other] = value - tables[1, np.uint64(total)]


@kernel(inline=True)
def _score(
    score: float, log_beta: Floats, blocks: Ints, group: int, own: Ints, unit: int, tables: Floats
) -> float:
    """Add the Dirichlet-multinomial log-probability of the unit's answers, given the group's."""
    for other in range(own.shape[1]):
        value, total = 0.0, 0
        for category in range(own.shape[2]):
            joined = blocks[group, other, category] + own[unit, other, category]
            value += tables[0, np.uint64(joined)]
            total += joined
        score += value - tables[1, np.uint64(total)] - log_beta[group, other]
    return score


@kernel(inline=True)
def _binary_score(
    score: float, blocks: Ints, group: int, own: Ints, unit: int, tables: Floats
) -> float:
    """The same under a flat prior, as sums of the logarithms of rising factorials."""
    right = wrong = both = 0.0
    for other in range(own.shape[1]):
        seen_wrong, seen_right = blocks[group, other, 0], blocks[group, other, 1]
        for step in range(own[unit, other, 1] - 1, -1, -1):
            right += tables[0, np.uint64(seen_right + step)]
        for step in range(own[unit, other, 0] - 1, -1, -1):
            wrong += tables[0, np.uint64(seen_wrong + step)]
        for step in range(own[unit, other, 0] + own[unit, other, 1], 0, -1):
            both += tables[0, np.uint64(seen_wrong + seen_right + step)]
    return score + right + wrong - both


@kernel
def _draw(weights: Floats, binary: bool, uniforms: Floats, used: int) -> tuple[int, int]:
    """One choice from log-weights, by a coin for each in turn; and the uniforms used so far."""
    _normalise(weights, binary)
    left, excess = 0.0, 0.0
    for weight in weights:
        left, excess = _extended_sum(left, excess, weight)
    for choice in range(len(weights) - 1):
        weight = weights[choice]
        if weight > 0:
            if left - weight + excess <= _CERTAIN * left:
                return choice, used
            chance, uniform = weight / left, uniforms[used]
            used += 1
            if uniform < chance if chance > 0.5 else uniform >= 1 - chance:
                return choice, used
            left, excess = _extended_sum(left, excess, -weight)
    return len(weights) - 1, used


@kernel
def _normalise(weights: Floats, binary: bool) -> None:
    top = -math.inf
    for weight in weights:
        top = max(top, weight)
    total, excess = 0.0, 0.0
    for at in range(len(weights)):
        relative = math.exp(weights[at] - top)
        if binary:
            weights[at] = relative
            total, excess = _extended_sum(total, excess, relative)
        else:
            total += relative
    log_total, again = top + math.log(total), 0.0
    for at, weight in enumerate(weights):
        weights[at] = weight / total + _BINARY_FLOOR if binary else math.exp(weight - log_total)
        again += weights[at]
    for at in range(len(weights)):
        weights[at] /= again


@kernel
def _extended_sum(high: float, low: float, term: float) -> tuple[float, float]:
    """high + low + term, rounded to the 64 bits of R's long double and split in two again."""
    total = high + term
    late = total - high
    low += (high - (total - late)) + (term - late)
    high = total + low
    low -= high - total
    # Rump's unit in the first place; adding and removing a multiple of it rounds `low`.
    scaled = (2.0**52 + 1) * (high * (1 - 2.0**-53) if low < 0 else high)
    rounder = abs(scaled - (1 - 2.0**-53) * scaled) * (1.5 * 2.0**-11)
    return high, (low + rounder) - rounder
