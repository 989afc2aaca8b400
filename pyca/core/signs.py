"""The rule that fixes the sign of an axis."""

import numpy as np

from pyca.core.arrays import Floats


def axis_signs(coordinates: Floats) -> Floats:
    """For each column, the sign that puts its most extreme point on the positive side.

    Of points equally extreme to six digits the first decides, so rounding cannot turn an axis.
    """
    size = np.abs(coordinates)
    first = (size >= np.maximum.reduce(size) * (1 - 1e-6)).argmax(0)
    signs: Floats = np.copysign(1.0, coordinates.take(first, 0).diagonal())
    return signs
