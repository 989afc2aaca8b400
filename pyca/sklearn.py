"""scikit-learn estimators over pyca's functions.

They follow scikit-learn's conventions: its argument names, labels from 0, arrays as output. The
full pyca result is kept as ``result_``, and ``random_state=n`` is R's ``set.seed(n)``.
"""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    DensityMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

import pyca
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import as_frame

__all__ = ["CA", "MCA", "CMeans", "HierarchicalClustering", "KMeans", "Mclust"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    result_: Any

    def _fit_data(self, X: Any, min_rows: int = 1, **checks: Any) -> Any:
        """The checked numbers, with their column names so that `result_` has them."""
        values = validate_data(self, X, dtype=np.float64, ensure_min_samples=min_rows, **checks)
        if not isinstance(values, np.ndarray) or not hasattr(self, "feature_names_in_"):
            return values
        rows = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(values, rows, self.feature_names_in_, copy=False)

    def _new_data(self, X: Any, **checks: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False, **checks)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class _Axes(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    def _keep(self, result: Any) -> Self:
        self.result_ = result
        self.singular_values_ = result.singular_values.to_numpy()
        self.explained_inertia_ratio_ = result.percent.to_numpy() / 100
        self.components_ = result.columns.standard.to_numpy().T
        self._n_features_out = len(self.components_)
        return self


class CA(_Axes):
    """Correspondence analysis: `transform` gives the rows' principal coordinates.

    A row of zeros has no profile. With a warning, it is left out of the fit and placed at the
    origin, and a column of zeros is ignored.

    Parameters
    ----------
    n_components : int or None
        The axes to keep, or fewer if the rank is lower.

    Examples
    --------
    >>> import pyca.sklearn
    >>> pyca.sklearn.CA().fit_transform(pyca.datasets.load("caith")).shape
    (4, 2)
    """

    def __init__(self, n_components: int | None = 2) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of a table of counts, dense or sparse."""
        table = self._fit_data(X, 2, ensure_min_features=2, accept_sparse="csr")
        check_non_negative(table.to_numpy() if hasattr(table, "to_numpy") else table, "CA")
        self._n_rows, self._used = table.shape[0], np.asarray(table.sum(axis=0)).ravel() > 0
        return self._keep(pyca.corresp(table, nf=self.n_components, drop_empty=True))

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Find the axes, and place the same rows on them."""
        rows = self.fit(X).result_.rows
        return np.array(rows.principal) if len(rows) == self._n_rows else self.transform(X)

    def transform(self, X: Any) -> Floats:
        """Place rows of counts on the axes."""
        table = self._new_data(X, accept_sparse="csr")
        check_non_negative(table, "CA")
        table = table if self._used.all() else table[:, self._used]
        filled = np.asarray(table.sum(axis=1)).ravel() > 0
        coordinates = np.zeros((len(filled), self._n_features_out))
        if not filled.all():
            warn(f"Row {listed(np.flatnonzero(~filled))} has no counts; it is put at the origin.")
            table = table[filled]
        if filled.any():
            coordinates[filled] = self.result_.project_rows(table).principal
        return coordinates

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags


class MCA(_Axes):
    """Multiple correspondence analysis: `transform` gives the respondents' coordinates.

    Parameters
    ----------
    n_components : int or None
        The axes to keep, or fewer if there are fewer.
    method : {"indicator", "burt", "adjusted", "joint"}
        As in `pyca.mca`.
    missing : {"error", "category", "passive"}
        As in `pyca.mca`. With "passive", a category that the fit never saw counts as no answer,
        which suits cross-validation; otherwise it is an error.

    Examples
    --------
    >>> import pyca.sklearn
    >>> pyca.sklearn.MCA().fit(pyca.datasets.load("survey29")).singular_values_.round(2).tolist()
    [0.87, 0.73]
    """

    def __init__(
        self, n_components: int | None = 2, *, method: Any = "indicator", missing: Any = "error"
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.missing = missing

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of a table of categories."""
        if self.missing == "drop":
            raise InputError("A transformer keeps every row; use missing='passive' or 'category'.")
        answers = self._answers(X, reset=True, ensure_min_samples=2, ensure_min_features=2)
        return self._keep(
            pyca.mca(answers, nf=self.n_components, method=self.method, missing=self.missing)
        )

    def transform(self, X: Any) -> Floats:
        """Place respondents on the axes."""
        check_is_fitted(self)
        answers = self._answers(X, reset=False)
        if self.missing == "passive":
            levels = self.result_.categories.groupby("variable", sort=False)["level"].agg(list)
            answers = answers.where(answers.isin(levels.to_dict()))
        return np.array(self.result_.project_rows(answers).principal)

    def _answers(self, X: Any, **checks: Any) -> pd.DataFrame:
        if hasattr(X, "columns"):  # Each column keeps its own type.
            validate_data(self, X, skip_check_array=True, reset=checks["reset"])
        else:
            finite = self.missing == "error" or "allow-nan"
            X = validate_data(self, X, dtype=None, ensure_all_finite=finite, **checks)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return as_frame(X, "X").set_axis(names, axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        tags.input_tags.allow_nan = self.missing != "error"
        return tags


class _Centres(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, _Estimator):  # type: ignore[misc]
    def _keep(self, result: Any) -> Self:
        self.result_ = result
        self.labels_ = result.cluster.to_numpy() - 1
        self.cluster_centers_ = result.centers.to_numpy()
        self.n_iter_ = result.iter
        self._n_features_out = len(self.cluster_centers_)
        return self

    def predict(self, X: Any) -> Ints:
        """The nearest centre of each row, from 0."""
        rows = self._new_data(X)
        return np.asarray(self.result_.predict(rows) - 1)


class KMeans(_Centres):
    """k-means, with the clusters of R's ``kmeans``.

    Parameters
    ----------
    n_clusters, n_init, max_iter, algorithm, random_state
        `centers`, `nstart`, `iter_max`, `algorithm` and `seed` of `pyca.kmeans`.

    Examples
    --------
    >>> import pyca.sklearn
    >>> x = pyca.datasets.load("iris").iloc[:, :4]
    >>> round(pyca.sklearn.KMeans(3, random_state=1).fit(x).inertia_, 4)
    78.8514
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_init: int = 1,
        max_iter: int = 10,
        algorithm: Any = "Hartigan-Wong",
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.algorithm = algorithm
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters."""
        result = pyca.kmeans(
            self._fit_data(X, 2),
            self.n_clusters,
            nstart=self.n_init,
            iter_max=self.max_iter,
            algorithm=self.algorithm,
            seed=self._seed(),
        )
        self.inertia_ = result.tot_withinss
        return self._keep(result)

    def transform(self, X: Any) -> Floats:
        """The distance from each row to each centre."""
        return self._distances(X)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of squared distances to the nearest centres."""
        return -float((self._distances(X).min(axis=1) ** 2).sum())

    def _distances(self, X: Any) -> Floats:
        return np.asarray(cdist(self._new_data(X), self.cluster_centers_))


class CMeans(_Centres):
    """Fuzzy c-means, with the memberships of R's ``e1071::cmeans``.

    Parameters
    ----------
    n_clusters, m, max_iter, metric, random_state
        `centers`, `m`, `iter_max`, `dist` and `seed` of `pyca.cmeans`.

    Examples
    --------
    >>> import pyca.sklearn
    >>> x = pyca.datasets.load("iris").iloc[:, :4]
    >>> pyca.sklearn.CMeans(3, random_state=1).fit_transform(x).shape
    (150, 3)
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float = 2,
        max_iter: int = 100,
        metric: Any = "euclidean",
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.max_iter = max_iter
        self.metric = metric
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters."""
        result = pyca.cmeans(
            self._fit_data(X, 2),
            self.n_clusters,
            m=self.m,
            iter_max=self.max_iter,
            dist=self.metric,
            seed=self._seed(),
        )
        return self._keep(result)

    def predict_proba(self, X: Any) -> Floats:
        """Each row's membership in each cluster."""
        rows = self._new_data(X)
        return np.array(self.result_.predict_membership(rows))

    def transform(self, X: Any) -> Floats:
        """The memberships, as features for a later step."""
        return self.predict_proba(X)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the objective: the distances to the centres, weighted by memberships to the m."""
        metric = "sqeuclidean" if self.metric == "euclidean" else "cityblock"
        distances = cdist(self._new_data(X), self.cluster_centers_, metric)
        return -float((self.predict_proba(X) ** self.m * distances).sum())


class Mclust(DensityMixin, _Estimator):  # type: ignore[misc]
    """A Gaussian mixture chosen as by R's ``mclust::Mclust``.

    Parameters
    ----------
    n_components, model_names, criterion, prior, random_state, n_jobs
        `G`, `model_names`, `criterion`, `prior`, `seed` and `n_jobs` of `pyca.mclust`.

    Examples
    --------
    >>> import pyca.sklearn
    >>> mixture = pyca.sklearn.Mclust().fit(pyca.datasets.load("iris").iloc[:, :4])
    >>> mixture.model_name_, mixture.n_components_
    ('VEV', 2)
    """

    def __init__(
        self,
        n_components: Any = None,
        *,
        model_names: Any = None,
        criterion: Any = "BIC",
        prior: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.model_names = model_names
        self.criterion = criterion
        self.prior = prior
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the candidates and keep the best."""
        self.result_ = result = pyca.mclust(
            self._fit_data(X, 2),
            G=self.n_components,
            model_names=self.model_names,
            criterion=self.criterion,
            prior=self.prior,
            seed=self._seed(),
            n_jobs=self.n_jobs,
        )
        self.model_name_, self.n_components_ = result.model_name, result.G
        self.labels_ = result.classification.to_numpy() - 1
        self.weights_, self.means_ = result.pro.to_numpy(), result.mean.to_numpy().T
        self.covariances_ = result.covariances(np.arange(result.d))
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """Fit, and give each row's likeliest component, from 0."""
        return self.fit(X).predict(X)

    def predict(self, X: Any) -> Ints:
        """Each row's likeliest component, from 0."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: Any) -> Floats:
        """The probability that each row comes from each component."""
        rows = self._new_data(X)
        return np.array(self.result_.predict(rows).z)

    def score_samples(self, X: Any) -> Floats:
        """The log density at each row."""
        rows = self._new_data(X)
        return np.array(self.result_.density(rows, logarithm=True))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log density."""
        return float(self.score_samples(X).mean())


class HierarchicalClustering(ClusterMixin, _Estimator):  # type: ignore[misc]
    """The groups of R's ``cutree(hclust(dist(X, metric), linkage), n_clusters)``.

    Parameters
    ----------
    n_clusters : int or None
        The number of groups; None with `distance_threshold`.
    linkage : str
        `method` of `pyca.hclust`.
    metric : str
        `method` of `pyca.dist`, or "precomputed" for a square matrix of distances.
    distance_threshold : float, optional
        The height at which to cut the tree.

    Examples
    --------
    >>> import pyca.sklearn
    >>> pyca.sklearn.HierarchicalClustering(2).fit_predict([[0], [1], [9]]).tolist()
    [0, 0, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        linkage: Any = "complete",
        metric: Any = "euclidean",
        distance_threshold: float | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.distance_threshold = distance_threshold

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree and cut it."""
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise InputError("Give n_clusters or distance_threshold, and set the other to None.")
        data = self._fit_data(X, 2)
        if self.metric == "precomputed":
            data = pyca.as_dist(data)
        elif self.metric != "euclidean":
            data = pyca.dist(data, self.metric)
        self.result_ = pyca.hclust(data, self.linkage)
        groups = pyca.cutree(self.result_, self.n_clusters, h=self.distance_threshold)
        self.labels_ = groups.to_numpy() - 1
        self.n_clusters_ = int(groups.max())
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags
