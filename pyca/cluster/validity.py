"""Validity measures of a fuzzy partition."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from pyca.cluster.cmeans import CMeans
from pyca.core.errors import InputError, warn
from pyca.core.options import one_of
from pyca.core.parallel import blocks, thread_map

_SINGULAR = 1e-12  # the least eigenvalue of a cluster's correlation matrix
_CELLS = 2**19


def fclust_index(
    fit: CMeans,
    index: Literal[
        "all",
        "gath.geva",
        "xie.beni",
        "fukuyama.sugeno",
        "partition.coefficient",
        "partition.entropy",
        "proportion.exponent",
        "separation.index",
    ] = "all",
) -> pd.Series:
    """Measures by which to compare fuzzy partitions of the same data; R's ``e1071::fclustIndex``.

    Parameters
    ----------
    fit : CMeans
        A fit with at least two clusters. It carries its data.
    index : str
        One measure, or "all". "separation.index" takes time quadratic in the rows.

    Returns
    -------
    Series
        Smaller is better: fuzzy hypervolume (fhv), Xie-Beni (xb), Fukuyama-Sugeno (fs), partition
        entropy (pe). Larger is better: average and overall partition density (apd, pd), partition
        coefficient (pc), proportion exponent (pre), separation index (si).

    Notes
    -----
    Three measures follow their definitions where R does not. R puts the mean error for the summed
    error in xb and fs, squares the memberships in fs whatever `m` is, and counts columns instead
    of clusters in pre, whose product also underflows.

    References
    ----------
    Xie and Beni (1991), A validity measure for fuzzy clustering. IEEE TPAMI 13, 841-847.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.cmeans(pyca.datasets.load("iris").iloc[:, :4], 3, seed=1)
    >>> pyca.fclust_index(fit)[["xb", "pc", "pe"]].round(3).tolist()
    [0.137, 0.783, 0.395]
    """
    if not isinstance(fit, CMeans):
        raise InputError(f"fit must be a result of pyca.cmeans; got {type(fit).__name__}.")
    if len(fit._centres) < 2:
        raise InputError("Validity measures need at least two clusters; the fit has one.")
    chosen = _MEASURES if one_of("index", index, ("all", *_MEASURES)) == "all" else [index]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = {name: x for key in chosen for name, x in _MEASURES[key](fit).items()}
    return pd.Series(values, name="index", dtype=float)


def _gath_geva(fit: CMeans) -> dict[str, float]:
    volumes, central = np.empty((2, len(fit._centres)))
    for cluster, (centre, shares) in enumerate(zip(fit._centres, fit._shares, strict=True)):
        offsets = fit._data.values - centre
        scatter = (offsets.T * shares) @ offsets / shares.sum()
        scales = np.sqrt(scatter.diagonal())
        spreads, directions = np.linalg.eigh(np.nan_to_num(scatter / np.outer(scales, scales)))
        if spreads[0] < _SINGULAR:
            warn(f"Cluster {cluster + 1} is flat in some direction, so fhv, apd and pd are NaN.")
            return dict.fromkeys(("fhv", "apd", "pd"), np.nan)
        volumes[cluster] = np.prod(np.sqrt(spreads) * scales)
        mahalanobis = np.square(offsets @ (directions / scales[:, None])) @ (1 / spreads)
        central[cluster] = shares[mahalanobis < 1].sum()
    volume = volumes.sum()
    return {"fhv": volume, "apd": np.mean(central / volumes), "pd": central.sum() / volume}


def _xie_beni(fit: CMeans) -> dict[str, float]:
    from scipy.spatial.distance import pdist

    return {"xb": fit.withinerror / pdist(fit._centres, "sqeuclidean").min()}


def _fukuyama_sugeno(fit: CMeans) -> dict[str, float]:
    apart = np.square(fit._centres - fit._centres.mean(axis=0)).sum(axis=1)
    return {"fs": len(fit._labels) * fit.withinerror - (fit._shares**fit.m).sum(axis=1) @ apart}


def _coefficient(fit: CMeans) -> dict[str, float]:
    return {"pc": np.square(fit._shares).sum() / len(fit._labels)}


def _entropy(fit: CMeans) -> dict[str, float]:
    shares = fit._shares[fit._shares > 0]
    return {"pe": -(shares * np.log(shares)).sum() / len(fit._labels)}


def _proportion_exponent(fit: CMeans) -> dict[str, float]:
    """Minus the log chance that memberships drawn evenly would all peak as high as these."""
    k, peaks = len(fit._centres), fit._shares.max(axis=0)
    # With over 18 shares expected above the peak, the chance is within exp(-18) of 1, and the
    # alternating sum would lose more than that to cancellation.
    peaks = peaks[k * (1 - peaks) ** (k - 1) < 18]
    chance, ways = np.zeros(len(peaks)), -1.0
    for above in range(1, min(k, 100) + 1):
        ways *= -(k - above + 1) / above
        chance += ways * np.maximum(1 - above * peaks, 0) ** (k - 1)
    return {"pre": -np.log(chance).sum()}


def _separation(fit: CMeans) -> dict[str, float]:
    """Dunn's index: the least distance between clusters over the greatest within one."""
    from scipy.spatial.distance import cdist

    x, ends = fit._data.values[fit._labels.argsort()], fit.size.to_numpy().cumsum()
    if fit.size.max() == len(x):
        return {"si": np.nan}

    def extremes(job: tuple[int, int, int]) -> tuple[float, float]:
        first, last, end = job
        squares = cdist(x[first:last], x[first:], "sqeuclidean")
        return squares[:, end - first :].min(initial=np.inf), squares[:, : end - first].max()

    jobs = [
        (start + first, start + last, end)
        for start, end in zip([0, *ends[:-1]], ends, strict=True)
        for first, last in blocks(end - start, max(1, _CELLS // len(x)))
    ]
    between, within = np.transpose(thread_map(extremes, jobs))
    return {"si": np.sqrt(between.min() / within.max())}


_MEASURES: dict[str, Callable[[CMeans], dict[str, float]]] = {
    "gath.geva": _gath_geva,
    "xie.beni": _xie_beni,
    "fukuyama.sugeno": _fukuyama_sugeno,
    "partition.coefficient": _coefficient,
    "partition.entropy": _entropy,
    "proportion.exponent": _proportion_exponent,
    "separation.index": _separation,
}
