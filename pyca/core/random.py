"""R's default random stream: Mersenne Twister, normals by inversion, and both samplers."""

import secrets
from collections.abc import Callable, Sequence
from functools import cache
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError
from pyca.core.memory import require_memory
from pyca.core.options import one_of, whole_number
from pyca.core.parallel import blocks, thread_map

SampleKind: TypeAlias = Literal["Rejection", "Rounding"]

_LARGEST_INT = 2**31 - 1
_LARGEST_POPULATION = 45 * 10**14
_LARGEST_POOL = 10**7  # above this R redraws repeats, for samples of up to half
_LEAST_AHEAD, _BLOCK = 256, 2**15  # uniforms made at once: at least, and in the cache
_ALIAS_FROM = 201  # likely items, from which R samples by Walker's method


class RandomStream:
    """The random numbers that R draws after ``set.seed(seed)``.

    Uniforms, samples and counts equal R's bit for bit, and normals to 1e-15. Each stream has its
    own state, and can be copied and pickled.

    Parameters
    ----------
    seed : int, optional
        Any integer that R accepts. Without one, a seed is drawn and kept as ``.seed``.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" is the slightly uneven sampler of R before 3.6.0, for older papers.

    References
    ----------
    Matsumoto and Nishimura (1998), Mersenne Twister. ACM TOMACS 8, 3-30.

    Examples
    --------
    >>> import pyca
    >>> pyca.RandomStream(42).sample(10).tolist()
    [1, 5, 10, 8, 2, 4, 6, 9, 7, 3]
    """

    def __init__(self, seed: int | None = None, *, sample_kind: SampleKind = "Rejection") -> None:
        drawn = secrets.randbelow(_LARGEST_INT) if seed is None else seed
        self.seed = whole_number("seed", drawn, -_LARGEST_INT, _LARGEST_INT)
        self.sample_kind = one_of("sample_kind", sample_kind, ("Rejection", "Rounding"))
        multipliers, offsets = _seeding_steps()
        key = multipliers * np.uint32(self.seed % 2**32) + offsets
        state: Any = {"key": key.tolist(), "pos": 624}
        self._twister = np.random.MT19937(_Unseeded())  # type: ignore[arg-type]
        self._twister.state = {"bit_generator": "MT19937", "state": state}
        self._ahead: Floats = np.empty(0)

    def __repr__(self) -> str:
        return f"RandomStream({self.seed}, sample_kind={self.sample_kind!r})"

    def peek(self, n: int) -> Floats:
        """The next `n` uniforms, without using them. Do not write to the array."""
        if whole_number("n", n, 0) > len(self._ahead):
            self._ahead = self._uniforms(max(int(n), _LEAST_AHEAD))
        return self._ahead[: int(n)]

    def skip(self, n: int) -> None:
        """Use up the next `n` uniforms."""
        used = len(self.peek(n))
        self._ahead = self._ahead[used:]

    def runif(self, n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> Floats:
        """`n` uniform numbers. As in R, the bounds are recycled, and equal ones draw nothing."""
        low, high = _parameter("min", min, n), _parameter("max", max, n)
        if (high < low).any():
            raise InputError("min is above max; swap them.")
        return _spread(low, high - low, n, self._uniforms)

    def rnorm(self, n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> Floats:
        """`n` normal numbers. As in R, `mean` and `sd` are recycled, and sd 0 draws nothing."""
        return _spread(_parameter("mean", mean, n), _parameter("sd", sd, n, 0), n, self._normals)

    def sample(
        self,
        x: Any,
        size: int | None = None,
        *,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """`size` items of `x`, or of 1 to `x` if it is a number; by default as many as there are.

        Unlike in R, a list of one number is a population of one.
        """
        if isinstance(x, Real):
            drawn = self.positions(whole_number("x", x), size, replace=replace, prob=prob)
            drawn += 1
            return drawn
        items = np.asarray(x)
        if items.ndim != 1:
            raise InputError("x must be a count or a vector; to sample rows, use .positions(n).")
        if items.dtype.kind in "US" and not all(isinstance(item, str | bytes) for item in x):
            items = np.asarray(x, dtype=object)
        return items[self.positions(len(items), size, replace=replace, prob=prob)]

    def positions(
        self,
        n: int,
        size: int | None = None,
        *,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> Ints:
        """R's ``sample.int(n, size) - 1``: positions from 0, to index with."""
        n = whole_number("n", n, 0, _LARGEST_POPULATION)
        size = n if size is None else whole_number("size", size, 0)
        if size > n and (n == 0 or not replace):
            way_out = " Pass replace=True or lower size." if n else ""
            raise InputError(f"size is {size:,}, but there are only {n:,} items.{way_out}")
        require_memory(48 * size, f"A sample of {size:,}", "Draw it in several calls.")
        if size == 0:
            return np.empty(0, np.int64)
        if prob is not None:
            return self._weighted(_probabilities(prob, n), size, replace)
        if replace or size == 1:
            return self._unweighted(n, size, replace=True)
        if n > _LARGEST_POOL and size <= n / 2:
            return self._first_distinct(n, size)
        return self._unweighted(n, size, replace=False)

    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> Ints:
        """`n` binomial counts; `size` and `prob` are recycled."""
        from pyca.core.random_kernels import binomials

        sizes, chances = _sizes(_parameter("size", size, n)), _parameter("prob", prob, n, 0, 1)
        out = np.empty(int(n), np.int64)
        sizes, chances = map(np.array, np.broadcast_arrays(sizes, chances))
        by_inversion = (sizes * np.minimum(chances, 1 - chances) < 30).all()
        return self.consume(binomials, len(out) * (1 if by_inversion else 3), out, sizes, chances)

    def rmultinom(self, n: int, size: int, prob: ArrayLike) -> Ints:
        """`n` multinomial vectors of `size` trials. As in R, each is a column."""
        return self.rmultinom_parts(n, [whole_number("size", size, 0)], [prob]).T

    def rmultinom_parts(self, n: int, sizes: ArrayLike, probs: Sequence[ArrayLike]) -> Ints:
        """`n` rows, each joining one multinomial vector for every size and its probabilities."""
        from pyca.core.random_kernels import multinomials

        parts = [_conditional(_probabilities(prob)) for prob in probs]
        totals = _sizes(_numbers("size", sizes))
        if len(totals) != len(parts) or not parts:
            raise InputError(f"There are {len(totals)} sizes for {len(parts)} parts.")
        chances, ends = np.concatenate(parts), np.cumsum([len(part) for part in parts])
        n = whole_number("n", n, 0)
        require_memory(40 * n * len(chances), f"{n:,} vectors", "Draw them in several calls.")
        out = np.empty((n, len(chances)), np.int64)
        likely = n * min(3 * len(chances), len(chances) + int(totals.sum()) // 15)
        return self.consume(multinomials, likely, out, chances, totals, ends)

    def _uniforms(self, n: int) -> Floats:
        require_memory(16 * n, f"Drawing {n:,} numbers", "Draw them in several calls.")
        values, ready, self._ahead = np.empty(n), self._ahead[:n], self._ahead[n:]
        values[: len(ready)] = ready
        for start in range(len(ready), n, _BLOCK):
            block = values[start : start + _BLOCK]
            np.multiply(self._twister.random_raw(len(block)).view(np.int64), 2.0**-32, block)
            block[block == 0] = 0.5 * 2.328306437080797e-10  # R never returns 0
        return values

    def _normals(self, n: int) -> Floats:
        from scipy.special import ndtri

        pairs, normals = self._uniforms(2 * n).reshape(n, 2), np.empty(n)

        def invert(block: tuple[int, int]) -> None:
            high, low = pairs[slice(*block)].T
            ndtri((np.floor(2**27 * high) + low) / 2**27, normals[slice(*block)])

        thread_map(invert, blocks(n, _BLOCK))
        return normals

    def consume(self, draw: Callable[..., int], likely: int, out: Ints, *arguments: Any) -> Ints:
        """Run a kernel on about as many uniforms as it is likely to use; on more if too few."""
        while (used := draw(self.peek(likely + 32), out, *arguments)) < 0:
            likely = 2 * likely + 32
        self.skip(used)
        return out

    def _unweighted(self, n: int, size: int, *, replace: bool) -> Ints:
        from pyca.core.random_kernels import with_replacement, without_replacement

        bits = (n - 1).bit_length()
        tries = 2**bits / n if replace else 2
        likely = int((size + 4 * size**0.5) * tries * (bits // 16 + 1))
        draw = with_replacement if replace else without_replacement
        out = np.empty(size, np.int64)
        return self.consume(draw, likely, out, n, self.sample_kind == "Rounding")

    def _first_distinct(self, n: int, size: int) -> Ints:
        import pandas as pd

        kept = np.empty(0, np.int64)
        while len(kept) < size:
            more = self._unweighted(n, size - len(kept), replace=True)
            kept = pd.unique(np.concatenate([kept, more]))
        return kept

    def _weighted(self, chances: Floats, size: int, replace: bool) -> Ints:
        from pyca.core.random_kernels import heap_order, weighted_without_replacement

        if not replace and (positive := np.count_nonzero(chances)) < size:
            raise InputError(f"size is {size:,}, but prob is positive for only {positive:,} items.")
        if replace and np.sum(len(chances) * chances > 0.1) >= _ALIAS_FROM:
            return self._by_alias(chances, size)
        order = heap_order(chances)
        if replace:
            return order[np.cumsum(chances[order[:-1]]).searchsorted(self._uniforms(size))]
        return weighted_without_replacement(self._uniforms(size), chances[order], order)

    def _by_alias(self, chances: Floats, size: int) -> Ints:
        from pyca.core.random_kernels import alias_table, by_alias

        limits = chances * len(chances)
        short = np.flatnonzero(limits < 1)
        alias = alias_table(limits, np.r_[short, np.flatnonzero(limits >= 1)[::-1]], len(short))
        out = np.empty(size, np.int64)
        return self.consume(by_alias, 3 * size, out, limits, alias, self.sample_kind == "Rounding")


def set_seed(seed: int, *, sample_kind: SampleKind = "Rejection") -> RandomStream:
    """Return the stream that follows R's ``set.seed(seed)``. No global state changes.

    Parameters
    ----------
    seed : int
        Any integer that R accepts.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" is the sampler of R before 3.6.0.

    Examples
    --------
    >>> import pyca
    >>> pyca.set_seed(1).runif(3)
    array([0.26550866, 0.3721239 , 0.57285336])
    """
    return RandomStream(seed, sample_kind=sample_kind)


class _Unseeded(np.random.bit_generator.ISeedSequence):
    """Spares NumPy its own seeding, which R's replaces."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.ones(n_words, dtype)


@cache
def _seeding_steps() -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """R's key is steps 52 to 675 of s -> 69069 s + 1; each is multiplier * seed + offset."""
    multipliers = np.cumprod(np.r_[1, np.full(675, 69069)], dtype=np.uint32)
    return multipliers[52:], np.cumsum(multipliers, dtype=np.uint32)[51:-1]


def _spread(centre: Floats, scale: Floats, n: int, draw: Callable[[int], Floats]) -> Floats:
    """Standard draws moved and scaled; a scale of zero draws nothing."""
    if scale.all():
        standard = draw(int(n))
    else:
        standard, varies = np.zeros(int(n)), np.broadcast_to(scale != 0, int(n))
        standard[varies] = draw(int(varies.sum()))
    standard *= scale
    standard += centre
    return standard


def _numbers(name: str, value: ArrayLike, low: float = -np.inf, high: float = np.inf) -> Floats:
    values = np.atleast_1d(value)
    if values.dtype.kind not in "biuf" or values.ndim != 1 or not len(values):
        raise InputError(f"{name} must be a number or a vector of numbers.")
    if (faulty := ~np.isfinite(values) | (values < low) | (values > high)).any():
        at = faulty.argmax()
        bounds = "" if low == -np.inf else f" and from {low:g} to {high:g}"
        raise InputError(f"{name} must be finite{bounds}; position {at} holds {values[at]}.")
    return values.astype(np.float64)


def _parameter(
    name: str, value: ArrayLike, n: int, low: float = -np.inf, high: float = np.inf
) -> Floats:
    """One checked value, or `n` of them by R's recycling."""
    n, values = whole_number("n", n, 0), _numbers(name, value, low, high)
    return values if len(values) == 1 else np.resize(values, n)


def _sizes(values: Floats) -> Ints:
    if (faulty := (values % 1 != 0) | (values < 0) | (values >= _LARGEST_INT)).any():
        raise InputError(
            f"size must be a whole number from 0 to {_LARGEST_INT - 1:,}; got {values[faulty][0]}."
        )
    return values.astype(np.int64)


def _probabilities(prob: ArrayLike, n: int | None = None) -> Floats:
    weights = _numbers("prob", prob, 0)
    if n is not None and len(weights) != n:
        raise InputError(f"prob has {len(weights):,} values for {n:,} items.")
    total = float(np.cumsum(weights)[-1])  # summed in order, as R does
    if not 0 < total < np.inf:
        raise InputError(f"prob sums to {total}; it needs a positive, finite sum.")
    return weights / total


def _conditional(chances: Floats) -> Floats:
    """Each cell's share of what the cells before it leave, in R's extended precision."""
    wide = chances.astype(np.longdouble)
    left = np.subtract.accumulate(np.concatenate([np.cumsum(wide)[-1:], wide[:-1]]))
    shares = np.divide(wide, left, out=(wide > 0).astype(np.longdouble), where=left > 0)
    return np.asarray(shares, np.float64)
