"""Draws from a fitted mixture, the same as R's for the same seed."""

from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.random import RandomStream
from pyca.mixture.covariance import add_rows
from pyca.mixture.em import Fit, Sample
from pyca.mixture.models import is_diagonal, letters
from pyca.mixture.prior import PriorRows


class Simulator(NamedTuple):
    """Proportions, means, and for each component a matrix that colours standard normals."""

    pro: Floats
    means: Floats
    factors: Floats

    @classmethod
    def of(cls, sample: Sample, model: str, fit: Fit) -> "Simulator":
        """Any square root of a covariance serves; these have the signs and row order of R's."""
        pro, means, roots, axes = fit.parameters
        pro = pro.round(14)  # the draws go by the proportions' order, so equal ones must stay equal
        if is_diagonal(model):
            return cls(pro, means, roots)
        if model == "VEE":
            axes = np.linalg.svd(roots[0].T @ roots[0])[2]
        elif axes is None:
            scatter = _signed_scatter(sample, model, fit)
            if letters(model) in ("EEE", "VVV"):
                signs = np.sign(scatter.diagonal(0, 1, 2) * roots.diagonal(0, 1, 2))
                return cls(pro, means, signs[:, :, None] * roots)
            from scipy.linalg import svd

            matrices = scatter.mT @ scatter if model == "EVV" else scatter
            axes = np.array([svd(matrix, lapack_driver="gesvd")[2] for matrix in matrices])
        return cls(pro, means, np.linalg.norm(axes @ roots.mT, axis=2, keepdims=True) * axes)

    def draw(self, n: int, stream: RandomStream) -> tuple[Ints, Floats]:
        """Components counted from 0, and observations, one a column."""
        groups, d = self.means.shape
        components, columns = (
            stream.positions(groups, n, replace=True, prob=self.pro),
            np.empty((d, n)),
        )
        narrow = components.astype(np.min_scalar_type(groups))  # which NumPy sorts by counting
        order, normals = np.argsort(narrow, kind="stable"), stream.rnorm(n * d)
        sizes = np.bincount(components, minlength=groups)
        for mean, factor, size, end in zip(
            self.means, self.factors, sizes, sizes.cumsum(), strict=True
        ):
            block = normals[(end - size) * d : end * d].reshape(d, size)
            coloured = factor.T * block if len(factor) == 1 else factor.T @ block
            columns[:, order[end - size : end]] = coloured + mean[:, None]
        return components, columns


def _signed_scatter(sample: Sample, model: str, fit: Fit) -> Floats:
    """The roots of the last M step's scatter, built row by row: their signs depend on the order."""
    z, d = sample.memberships(fit.source), len(sample.columns)
    counts = z.sum(axis=1)
    means = z @ sample.columns.T / counts[:, None]
    roots, pulls = np.zeros((len(z), d, d)), np.zeros(means.shape)
    if sample.prior:
        prior = PriorRows(sample.prior, sample.columns, model, len(z), fit.lone)
        roots, pulls = prior.roots, prior.pulls(counts, means)[1]
    for k, weights in enumerate(z):
        rows = np.vstack([(sample.columns.T - means[k]) * np.sqrt(weights)[:, None], pulls[k]])
        add_rows(roots[0 if model == "EEE" else k :], np.ascontiguousarray(rows)[None])
    return roots[:1] if model == "EEE" else roots
