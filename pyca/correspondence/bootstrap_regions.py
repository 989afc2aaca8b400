"""Regions in a plane. `offsets` is points x replicates x 2, with NaN for an absent point."""

from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats, Ints

_FLAT = 1e-12  # of the larger variance; also the square of a spread that is all rounding error


class Shapes(NamedTuple):
    """The second moments of each point's offsets, along their own principal directions."""

    major: Floats
    minor: Floats
    angle: Floats  # of the major direction, from -pi/2 to pi/2
    counts: Ints

    def squared_distances(self, offsets: Floats) -> Floats:
        """Mahalanobis distances, squared. A flat shape is given a trace of width."""
        x, y = offsets[..., 0], offsets[..., 1]
        cos, sin = np.cos(self.angle)[:, None], np.sin(self.angle)[:, None]
        major = np.maximum(self.major, _FLAT**2)[:, None]
        minor = np.maximum(self.minor[:, None], _FLAT * major)
        distances: Floats = (x * cos + y * sin) ** 2 / major + (y * cos - x * sin) ** 2 / minor
        return distances


def shapes(offsets: Floats, lost: int = 0) -> Shapes:
    """The moments about zero, with `lost` degrees of freedom."""
    absent = np.isnan(offsets[..., 0])
    counts = absent.shape[1] - absent.sum(axis=1)
    x, y = np.where(absent, 0, offsets[..., 0]), np.where(absent, 0, offsets[..., 1])
    divisor = np.where(counts > 2, counts - lost, np.nan)
    xx, xy, yy = (np.einsum("ij,ij->i", a, b) / divisor for a, b in ((x, x), (x, y), (y, y)))
    middle, half_gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    minor = np.where(middle - half_gap > _FLAT * middle, middle - half_gap, 0 * middle)
    return Shapes(middle + half_gap, minor, np.arctan2(2 * xy, xx - yy) / 2, counts)


def holding(level: float, distances: Floats, counts: Ints) -> Floats:
    """The distance within which a further replicate falls with probability at least `level`.

    With too few replicates for that, it is the largest of them.
    """
    ranks = np.minimum(np.ceil(level * (counts + 1) - 1e-9).astype(np.int64), counts)
    return np.asarray(np.sort(distances, axis=1)[np.arange(len(counts)), ranks - 1])


def hull(points: Floats) -> Floats:
    """The corners of the convex hull, anticlockwise; of points on a line, its two ends."""
    from scipy.spatial import ConvexHull, QhullError

    if not len(points):
        return points
    try:
        return np.asarray(points[ConvexHull(points).vertices])
    except QhullError:
        return np.unique(points, axis=0)[[0, -1]]
