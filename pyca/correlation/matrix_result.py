"""A matrix of correlations, and what follows from it."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.errors import InputError, quoted
from pyca.core.results import Result, Section
from pyca.correlation.definite import nearest_correlations
from pyca.correlation.estimate import labelled_cuts
from pyca.correlation.tables import normal_cuts

_KINDS = np.array(["Pearson", "Polyserial", "Polychoric"], object)


class CorrelationMatrix(Result):
    """Polychoric, polyserial and Pearson correlations. Each table has a row and column a variable.

    Attributes
    ----------
    correlations, std_errors, n : DataFrame
        Each pair's estimate, its standard error and its (weighted) number of rows.
    tests : DataFrame
        The p-value of each pair's test of bivariate normality.
    type, boundary : DataFrame
        The kind of each correlation, and whether it is held at `maxcor`.
    thresholds : Series
        The thresholds from all of each ordinal variable's answers.
    n_dropped : int
        The incomplete rows that ``use="complete.obs"`` left out.
    positive_definite, adjusted : bool
        Whether `correlations` is positive definite, and whether it was adjusted to be.
    """

    method: str
    use: str
    n_dropped: int
    positive_definite: bool
    adjusted: bool
    _values: Floats
    _boundary: Bools
    _names: pd.Index
    _margins: Mapping[Any, tuple[pd.Index, Floats]]

    plots: ClassVar = {"heatmap": "correlation:heat_map"}
    guide = (
        "An ordinal variable is read as a normal variable cut at thresholds; its correlations are "
        "those before the cutting, which Pearson's on the codes understate. Pairs are estimated "
        "one by one, so the matrix may not be positive definite, as factor analysis requires."
    )

    @property
    def correlations(self) -> pd.DataFrame:
        return self._square(self._values[1])

    @property
    def std_errors(self) -> pd.DataFrame:
        return self._square(self._values[2])

    @property
    def n(self) -> pd.DataFrame:
        counts = self._values[0]
        whole = not (counts % 1).any() and counts.max() < 2**53
        return self._square(counts.astype(np.int64) if whole else counts)

    @property
    def tests(self) -> pd.DataFrame:
        return self._square(self._values[3])

    @property
    def type(self) -> pd.DataFrame:
        ordinal = np.array([name in self._margins for name in self._names], int)
        return self._square(_KINDS[ordinal[:, None] + ordinal], "")

    @property
    def boundary(self) -> pd.DataFrame:
        return self._square(self._boundary, False)

    @property
    def thresholds(self) -> pd.Series:
        places, values = [], []
        for name, (levels, margins) in self._margins.items():
            cuts = labelled_cuts(normal_cuts(margins)[1:-1], levels)
            places += [(name, between) for between in cuts.index]
            values += cuts.tolist()
        index = pd.MultiIndex.from_tuples(places, names=["variable", "between"])
        return pd.Series(values, index, float, "threshold")

    def nearest_positive_definite(self) -> Self:
        """This result with the nearest positive-definite correlations, as by ``Matrix::nearPD``.

        Standard errors and tests remain those of the pairwise estimates.
        """
        if self.positive_definite:
            return self
        values = self._values.copy()
        values[1] = nearest_correlations(self._complete("The nearest positive-definite matrix"))
        return dataclasses.replace(self, _values=values, positive_definite=True, adjusted=True)

    def partial_correlations(self) -> pd.DataFrame:
        """The correlation of each pair, with all the other variables held constant."""
        matrix = self._complete("A partial correlation")
        if self.adjusted or not self.positive_definite:
            raise InputError(
                "Partial correlations need estimates that are positive definite, and these are "
                "not; an adjusted matrix is all but singular. Drop a variable, or use pyca.glasso."
            )
        return self._square(partial_from_precision(np.linalg.inv(matrix)))

    def ordinal_alpha(self) -> float:
        """Cronbach's alpha of the latent variables (Zumbo, Gadermann and Zeisser, 2007).

        Reverse any negatively keyed items first.
        """
        count, total = len(self._names), self._complete("Ordinal alpha").sum()
        return float(count / (count - 1) * (1 - count / total))

    def tables(self) -> dict[str, pd.DataFrame]:
        first, second = np.triu_indices(len(self._names), 1)
        squares = {
            "type": self.type,
            "rho": self.correlations,
            "std_error": self.std_errors,
            "n": self.n,
            "p_value": self.tests,
            "boundary": self.boundary,
        }
        pairs = {"first": list(self._names[first]), "second": list(self._names[second])}
        pairs |= {name: square.to_numpy()[first, second] for name, square in squares.items()}
        return {
            "correlations": self.correlations,
            "pairs": pd.DataFrame(pairs),
            "thresholds": self.thresholds.reset_index(),
        }

    def sections(self) -> list[Section]:
        mixed = len(self._margins) < len(self._names)
        low, high = self._values[0].min(), self._values[0].max()
        count = f"n = {high:,.10g}" if low == high else f"n = {low:,.10g} to {high:,.10g} a pair"
        parts: list[Section] = [
            f"{'Mixed' if mixed else 'Polychoric'} correlations, {self.method} estimates",
            count + (f"; {self.n_dropped:,} incomplete rows left out" if self.n_dropped else ""),
        ]
        if self.adjusted:
            parts.append("The matrix was adjusted to the nearest positive-definite one.")
        elif not self.positive_definite:
            parts.append("The matrix is not positive definite.")
        if np.triu(self._boundary, 1).any():
            parts.append(f"On the boundary: {named_pairs(self._names, self._boundary)}.")
        parts.append(("Correlations", self.correlations))
        parts += [("Type of correlation", self.type)] if mixed else []
        parts.append(("Standard errors", self.std_errors))
        if not np.isnan(self._values[3]).all():
            parts.append(("P-values of the tests of bivariate normality", self.tests))
        return parts

    def _square(self, values: Any, diagonal: Any = None) -> pd.DataFrame:
        values = values.copy()
        if diagonal is not None:
            np.fill_diagonal(values, diagonal)
        return pd.DataFrame(values, self._names, self._names, copy=False)

    def _complete(self, purpose: str) -> Floats:
        if (missing := np.isnan(self._values[1])).any():
            raise InputError(
                f"{purpose} needs every correlation, and these are missing: "
                f"{named_pairs(self._names, missing)}. Drop one variable of each pair."
            )
        return np.asarray(self._values[1])


def partial_from_precision(precision: Any) -> Floats:
    """Partial correlations from an inverse covariance matrix."""
    scale = np.sqrt(precision.diagonal())
    partial = 0.0 - (precision + precision.T) / (2 * np.outer(scale, scale))
    np.fill_diagonal(partial, 1)
    return np.asarray(partial)


def named_pairs(names: pd.Index, chosen: Bools, most: int = 6) -> str:
    """The pairs marked in a square matrix, for a message."""
    pairs = np.argwhere(np.triu(chosen, 1))
    shown = ", ".join(f"{quoted(names[i])} with {quoted(names[j])}" for i, j in pairs[:most])
    return shown if len(pairs) <= most else f"{shown} and {len(pairs) - most:,} more"
