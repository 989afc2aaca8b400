"""The bivariate normal distribution, cut into a table."""

from collections.abc import Sequence

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.errors import InputError
from pyca.core.inputs import numeric_matrix
from pyca.core.memory import require_memory
from pyca.core.options import real_number


def bivariate_normal_cells(
    row_cuts: Sequence[float] | Floats,
    col_cuts: Sequence[float] | Floats,
    rho: float,
    *,
    log: bool = False,
) -> Floats:
    """The probability of each cell when a standard bivariate normal is cut at thresholds.

    R: ``mvtnorm::pmvnorm`` for each cell. The error is below 1e-14, and small cells also keep
    about ten significant digits, where R's become 0 or negative.

    Parameters
    ----------
    row_cuts, col_cuts : vector
        Finite thresholds, in increasing order.
    rho : float
        The correlation, strictly between -1 and 1.
    log : bool
        Return logarithms, which hold probabilities too small for a float.

    References
    ----------
    Plackett (1954), A reduction formula for normal multivariate integrals. Biometrika 41, 351-360.

    Examples
    --------
    >>> import pyca
    >>> pyca.bivariate_normal_cells([0], [0], 0.5).round(4)
    array([[0.3333, 0.1667],
           [0.1667, 0.3333]])
    """
    from pyca.correlation.kernels import log_cells

    rows, columns = _enclosed(row_cuts, "row_cuts"), _enclosed(col_cuts, "col_cuts")
    require_memory(32 * len(rows) * len(columns), "This table", "Use fewer cuts.")
    wanted = np.ones((len(rows) - 1, len(columns) - 1))
    logs = log_cells(rows, columns, real_number("rho", rho, -1, 1, strict=True), wanted)
    return logs if log else np.exp(logs)


def _enclosed(cuts: Sequence[float] | Floats, name: str) -> Floats:
    values = numeric_matrix(np.reshape(cuts, (-1, 1)), name).values[:, 0]
    if (np.diff(values) < 0).any() or np.abs(values).max() > 25:
        raise InputError(f"{name} must be in increasing order, and between -25 and 25.")
    return np.concatenate([[-np.inf], values, [np.inf]])
