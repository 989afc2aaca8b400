"""The conjugate prior of Fraley and Raftery (2007), as extra rows of data.

mclust's counts and scale terms vary from model to model, and between its EM and its lone M step.
They are followed here, since the prior is a regulariser and R's answers depend on them.
"""

from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats
from pyca.mixture.models import Statistics, is_diagonal, letters


class Prior(NamedTuple):
    """The weight and place of the prior mean, and the scale matrix; None takes them from data."""

    shrinkage: float
    mean: Floats | None
    scale: Floats | None


class PriorRows:
    """A prior made ready for one model on one set of observations."""

    def __init__(self, prior: Prior, columns: Floats, model: str, groups: int, lone: bool) -> None:
        d, n = columns.shape
        self.model, self.lone = model, lone
        self.shrinkage = 0.0 if lone and model == "EEV" else prior.shrinkage
        self.mean = columns.mean(axis=1) if prior.mean is None else prior.mean
        self.extra = _added_count(model, d, groups, self.shrinkage > 0, lone)
        share, scale = groups ** (-2 / d) / max(n - 1, 1), prior.scale
        gaps = (columns - columns.mean(axis=1, keepdims=True)).T * np.sqrt(share)
        variances = np.square(gaps).sum(axis=0) if scale is None else scale.diagonal()
        if is_diagonal(model):
            spherical = letters(model)[1] == "I"
            root = np.full((1, d), np.sqrt(variances.mean() / (d if spherical else 1)))
        elif scale is None:
            root = np.asarray(np.linalg.qr(gaps, "r")) if n > d else np.diag(np.sqrt(variances))
            root *= np.copysign(1, root.diagonal())[:, None]
        else:
            root = np.linalg.cholesky(scale, upper=True)
        copies = {"EII": 0, "E": 1, "EEI": 1, "EEE": 1}.get(model, groups)
        self.roots = np.zeros((groups, *root.shape))
        self.roots[:copies] = root

    def pulls(self, counts: Floats, means: Floats) -> tuple[Floats, Floats]:
        """The shrunken means, and the row that each component adds to its scatter."""
        gaps, shares = self.mean - means, self.shrinkage / (self.shrinkage + counts)
        weights = counts * shares * (1 + shares if self.lone and self.model == "EII" else 1)
        shrunken = means if self.model == "EEI" else means + shares[:, None] * gaps
        return shrunken, np.sqrt(weights)[:, None] * gaps

    def added_to(self, statistics: Statistics) -> tuple[Statistics, float]:
        """The statistics with the prior's rows, and what it adds to the counts."""
        from pyca.mixture.covariance import add_rows

        counts, means, scatter = statistics
        shrunken, rows = self.pulls(counts[: len(means)], means)
        roots = scatter.copy()
        add_rows(roots, self.roots)
        add_rows(roots, rows[None] if self.model == "EEE" else rows[:, None])
        noise = float(counts[len(means) :].sum()) if self.model == "E" else 0.0
        return Statistics(counts, shrunken, roots), self.extra + noise


def _added_count(model: str, d: int, groups: int, shrinks: bool, lone: bool) -> float:
    dof, name = d + 2, model if model == "E" else letters(model)
    means = groups if shrinks else 0
    if lone and name in ("EEI", "EVI"):
        return dof + 2.0 + means
    return float(
        {
            "E": dof + 2 + (means if lone else groups),
            "EII": (dof + 2) / d + (means if lone else groups),
            "VII": (dof + 2) / d + (shrinks or (model == "V" and not lone)),
            "EEI": dof + 1 + shrinks,
            "VEI": (dof + 2 + shrinks) / d,
            "EVI": dof + 1 + shrinks,
            "VVI": dof + 2 + shrinks,
            "EEE": dof + d + 1 + means,
            "EEV": dof + d + 1 + shrinks,
            "VEV": 0,
            "VVV": dof + d + 1 + (shrinks or not lone),
        }[name]
    )
