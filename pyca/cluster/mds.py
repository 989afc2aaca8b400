"""Classical multidimensional scaling."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyca.cluster.distance import Distances, as_dist
from pyca.core.arrays import Floats
from pyca.core.errors import InputError, quoted, warn
from pyca.core.memory import require_memory
from pyca.core.options import whole_number
from pyca.core.results import Result, Section
from pyca.core.signs import axis_signs
from pyca.correspondence.points import by_axis, per_axis
from pyca.correspondence.spectrum import (
    eigenpairs,
    leading_eigenpairs,
    noise_level,
    worth_truncating,
)


class Scaling(Result):
    """Points whose distances approximate given ones. Each axis's most extreme point is positive.

    Attributes
    ----------
    points : DataFrame
        The principal coordinates.
    eigenvalues : Series
        The sum of squares along each kept axis.
    eig, gof : Series or None
        With ``eig=True``: all eigenvalues; and the kept ones' share of the sum of all absolute
        eigenvalues, and of all positive ones.
    ac : float
        The constant added to the distances; 0 unless ``add=True``.
    """

    ac: float
    _labels: pd.Index
    _points: Floats
    _spectrum: Floats | None

    plots: ClassVar[Mapping[str, str]] = {"map": "scaling:draw_map", "scree": "scaling:draw_scree"}
    guide: ClassVar[str] = (
        "Distances on the map approximate the given distances; its orientation means nothing. "
        "Large negative eigenvalues show that no map can reproduce the distances well."
    )

    @cached_property
    def points(self) -> pd.DataFrame:
        return by_axis(self._points, self._labels)

    @cached_property
    def eigenvalues(self) -> pd.Series:
        return per_axis(np.square(self._points).sum(axis=0), "eigenvalue")

    @cached_property
    def eig(self) -> pd.Series | None:
        return None if self._spectrum is None else per_axis(self._spectrum, "eigenvalue")

    @cached_property
    def gof(self) -> pd.Series | None:
        if self._spectrum is None:
            return None
        totals = np.array([np.abs(self._spectrum).sum(), self._spectrum.clip(0).sum()])
        return self.eigenvalues.sum() / pd.Series(totals, ["absolute", "positive"], name="gof")

    def flip(self, axis: int) -> Self:
        """The same map with one axis, counted from 1, turned round."""
        points = self._points.copy()
        points[:, whole_number("axis", axis, 1, points.shape[1]) - 1] *= -1
        return dataclasses.replace(self, _points=points)

    def sections(self) -> Sequence[Section]:
        parts: list[Section] = [f"Classical scaling of {len(self._labels):,} points"]
        if self.ac:
            parts.append(f"Additive constant: {self.ac:.6g}")
        parts.append(("Eigenvalues of the kept axes", self.eigenvalues))
        if self.gof is not None:
            parts.append(
                ("Goodness of fit, against all absolute or positive eigenvalues", self.gof)
            )
        return [*parts, ("Points", self.points)]


def cmdscale(d: Any, k: int = 2, *, eig: bool = False, add: bool = False) -> Scaling:
    """Place points in `k` dimensions so that their distances approximate `d`; R's ``cmdscale``.

    Parameters
    ----------
    d : Distances or square table
        The dissimilarities, as from `pyca.dist`.
    k : int
        The number of axes. Fewer are returned, with a warning, if fewer eigenvalues are positive.
    eig : bool
        Also find all eigenvalues and the goodness of fit, which takes cubic time.
    add : bool
        First add the least constant to the dissimilarities that makes them Euclidean.

    Notes
    -----
    R keeps an axis, or adds a constant, that is positive only by rounding error; pyca does not.

    References
    ----------
    Cailliez (1983), The analytical solution of the additive constant problem. Psychometrika 48,
    305-308.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.cmdscale(pyca.dist(pyca.datasets.load("usarrests")), eig=True)
    >>> fit.gof.round(4).tolist()
    [0.9934, 0.9934]
    """
    from scipy.spatial.distance import squareform

    d = d if isinstance(d, Distances) else as_dist(d)
    n, k = d.size, whole_number("k", k, 1, d.size - 1)
    copies = 6 if add or not worth_truncating(n, k) else 3 if eig else 2
    require_memory(8 * copies * n**2, f"Scaling {n:,} points", "Scale a sample of them.")
    require_usable(d, "d")
    unit = 2.0 ** np.frexp(d.values.max())[1]  # so that squares neither overflow nor vanish
    square = squareform(d.values / unit, checks=False)
    constant = _additive_constant(square) if add else 0.0
    if constant:
        square += constant
        np.fill_diagonal(square, 0)
    products = _inner_products(np.square(square, out=square))

    size = float(np.linalg.norm(products))
    if worth_truncating(n, k) and size:
        values, vectors = leading_eigenpairs(products.dot, n, k)
        spectrum = np.linalg.eigvalsh(products)[::-1] if eig else values
    else:
        spectrum, vectors = eigenpairs(products)
        values = spectrum[:k]
    kept = np.count_nonzero(values > noise_level(n) * size)
    if kept < k:
        warn(f"cmdscale: only {kept} of the first {k} eigenvalues are positive.")
    vectors = vectors[:, :kept]
    return Scaling(
        ac=float(constant * unit),
        _labels=d.labels,
        _points=vectors * (axis_signs(vectors) * np.sqrt(values[:kept]) * unit),
        _spectrum=spectrum * unit**2 if eig else None,
    )


def require_usable(d: Distances, name: str) -> None:
    """Refuse missing, infinite and negative distances, naming the first such pair."""
    if not (d.values.min() >= 0 and d.values.max() < np.inf):
        at = int(np.argmin((d.values >= 0) & (d.values < np.inf)))
        ends = np.cumsum(np.arange(d.size - 1, 0, -1))
        first = ends.searchsorted(at, "right")
        pair = f"{quoted(d.labels[first])} and {quoted(d.labels[at - ends[first]])}"
        raise InputError(
            f"{name} is {d.values[at]} between {pair}. Distances must be finite and not negative; "
            "drop one of the two rows, or correct it."
        )


def _inner_products(squares: Floats) -> Floats:
    """Double-centre a symmetric matrix in place, and multiply it by -1/2."""
    means = squares.mean(axis=1)
    squares -= means[:, None]
    squares -= means - means.mean()
    squares *= -0.5
    return squares


def _additive_constant(square: Floats) -> float:
    """The least c for which the inner products A + 2cB + c^2/2 have no negative eigenvalue.

    Each step raises c until the most negative direction is flat. That never overshoots, and it
    converges quadratically.
    """
    from scipy.linalg import eigh

    a, b, constant = _inner_products(square**2), _inner_products(square.copy()), 0.0
    while True:
        products = a + 2 * constant * b
        floor = noise_level(len(a)) * (np.linalg.norm(products) + constant**2)
        (least,), vectors = eigh(products, subset_by_index=(0, 0), overwrite_a=True)
        if least + constant**2 / 2 >= -floor:
            return constant
        direction = vectors[:, 0]
        slope, level = direction @ b @ direction, direction @ a @ direction
        constant = float(np.sqrt(4 * slope**2 - 2 * level) - 2 * slope)
