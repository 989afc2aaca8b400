"""What the results for one pair of variables share."""

import math
from itertools import pairwise

import pandas as pd
from scipy.special import ndtri

from pyca.core.arrays import Floats
from pyca.core.errors import warn
from pyca.core.options import real_number
from pyca.core.results import Result, Section
from pyca.correlation.tables import upper_tail


class LatentCorrelation(Result):
    """The correlation of two normal variables, of which at least one is seen in categories.

    Attributes
    ----------
    rho : float
        The estimate.
    var : ndarray
        The covariance of rho and, for joint maximum likelihood, the thresholds after it.
    n, n_missing : float, int
        The (weighted) number of complete pairs, and the rows left out as incomplete.
    chisq, df : float, int
        The likelihood-ratio test of bivariate normality.
    boundary : bool
        True if the estimate is held at `maxcor`; it then has no standard error.
    """

    rho: float
    var: Floats
    n: float
    n_missing: int
    loglik: float
    chisq: float
    df: int
    method: str
    boundary: bool
    converged: bool

    guide = (
        "Each ordinal variable is read as a normal variable cut at thresholds, and rho is the "
        "correlation before the cutting. A small p-value says that this model does not fit. An "
        "estimate on the boundary means that the data cannot tell rho from a perfect correlation."
    )

    @property
    def std_error(self) -> float:
        """The standard error of rho, from the observed information."""
        return math.sqrt(self.var[0, 0])

    @property
    def p_value(self) -> float:
        """The p-value of the test of bivariate normality; NaN if there is nothing to test."""
        return float(upper_tail(self.chisq, self.df))

    def confint(self, level: float = 0.95) -> tuple[float, float]:
        """A Wald interval for rho on Fisher's z scale, and so always within -1 to 1."""
        quantile = ndtri((1 + real_number("level", level, 0, 1, strict=True)) / 2)
        if math.isnan(self.std_error):
            return math.nan, math.nan
        z, reach = math.atanh(self.rho), quantile * self.std_error / (1 - self.rho**2)
        return math.tanh(z - reach), math.tanh(z + reach)

    def _estimate_table(self) -> pd.DataFrame:
        names = ("rho", "std_error", "lower", "upper", "n", "chisq", "df", "p_value", "boundary")
        values = {"lower": self.confint()[0], "upper": self.confint()[1]}
        return pd.DataFrame([{n: values[n] if n in values else getattr(self, n) for n in names}])

    def _threshold_table(self, cuts: pd.Series, start: int) -> pd.DataFrame:
        table = cuts.to_frame("threshold")
        if len(self.var) > 1:
            table["std_error"] = self.var.diagonal()[start : start + len(cuts)] ** 0.5
        return table

    def _heading(self, kind: str) -> list[Section]:
        lines: list[Section] = [f"{kind} correlation, {self.method} estimate"]
        line = f"rho = {self.rho:.4f}"
        if not math.isnan(self.std_error):
            low, high = self.confint()
            line += f" (standard error {self.std_error:.4f}; 95% interval {low:.4f} to {high:.4f})"
        lines.append(line + (", on the boundary" if self.boundary else ""))
        left_out = f"; {self.n_missing:,} incomplete rows left out" if self.n_missing else ""
        lines.append(f"n = {self.n:,.10g}{left_out}")
        if not math.isnan(self.p_value):
            lines.append(
                f"Test of bivariate normality: chi-square = {self.chisq:.4g}, df = {self.df}, "
                f"p = {self.p_value:.4g}"
            )
        return lines if self.converged else [*lines, "The search did not converge."]

    def _warn_if_irregular(self, advice: str = "") -> None:
        if self.boundary:
            warn(
                f"The estimate is on the boundary, {self.rho:g}: the data cannot tell it from a "
                f"perfect correlation, and it has no standard error.{advice}"
            )
        if not self.converged:
            warn("The search for the maximum likelihood did not converge.")


def labelled_cuts(cuts: Floats, levels: pd.Index) -> pd.Series:
    """Thresholds named after the two categories that each one separates."""
    names = [f"{low}|{high}" for low, high in pairwise(levels)]
    return pd.Series(cuts, names, name=levels.name)
