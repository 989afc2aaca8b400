"""Model-based clustering: fit every candidate mixture, and choose one."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, warn
from pyca.core.memory import require_memory
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.random import RandomStream, SampleKind
from pyca.mixture import inputs
from pyca.mixture.models import Control, ModelName, is_diagonal, parameter_count
from pyca.mixture.result import Mclust, ranking

if TYPE_CHECKING:
    from pyca.mixture.em import Fit
    from pyca.mixture.search import Cell, Search

_DEFAULT = Control()


def mclust(
    data: Any,
    *,
    G: int | Sequence[int] | None = None,
    model_names: ModelName | Sequence[ModelName] | None = None,
    criterion: Literal["BIC", "ICL"] = "BIC",
    prior: bool = False,
    shrinkage: float = 0.01,
    prior_mean: Sequence[float] | None = None,
    prior_scale: float | Floats | None = None,
    noise: Sequence[int] | None = None,
    vinv: float | None = None,
    subset: Sequence[int] | None = None,
    hc_pairs: Any = None,
    z: Any = None,
    tol: float = _DEFAULT.tol,
    inner_tol: float = _DEFAULT.inner_tol,
    itmax: int = _DEFAULT.itmax,
    inner_itmax: int = _DEFAULT.inner_itmax,
    eps: float = _DEFAULT.eps,
    seed: int | None = None,
    sample_kind: SampleKind = "Rejection",
    n_jobs: int | None = None,
) -> Mclust:
    """Cluster with Gaussian mixtures and choose the best, as R's ``mclust::Mclust``.

    Incomplete rows and constant or collinear columns are refused, where R drops the first two
    and gives an unbounded likelihood for the third. Data in very small units keep the fits that
    R calls singular.

    Parameters
    ----------
    data : table
        Complete numeric observations, one a row. A vector is one column.
    G : int or sequence of int, optional
        The numbers of components to try. By default 1 to 9, and 0 too if there is noise.
    model_names : str or sequence of str, optional
        The covariance models to try. By default all 14; E and V for one column; the six
        spherical and diagonal ones if there are no more rows than columns.
    criterion : {"BIC", "ICL"}
        What chooses the model. ICL also penalises overlap between components.
    prior : bool
        Regularise with mclust's conjugate prior, which prevents most singular fits. VEE, EVE,
        VVE and EVV have none.
    shrinkage : float
        The weight of the prior mean, in observations.
    prior_mean : sequence of float, optional
        The prior mean. By default that of the data.
    prior_scale : float or matrix, optional
        The prior's scale. By default the data's covariance divided by ``G ** (2 / d)``.
    noise : sequence of int or of bool, optional
        Add a uniform noise component, and start it with these rows (positions from 0, or a mask).
    vinv : float, optional
        The density of the noise. By default one over the volume of a box around the data.
    subset : sequence of int or of bool, optional
        Find the start on these rows alone. By default on all, or above 2,000 on a random 2,000.
    hc_pairs : Agglomeration or matrix, optional
        The tree to start from: the result of `hc`, or R's two-row matrix.
    z : labels or matrix, optional
        Start from this partition or these membership probabilities, as R's ``me``. It fixes G.
    tol : float
        EM stops when the log-likelihood changes by this share.
    inner_tol : float
        The same for the M steps that iterate.
    itmax : int
        The most EM steps.
    inner_itmax : int
        The most rounds of one M step. R has no limit, and can stall on a shape with no optimum.
    eps : float
        A variance this small counts as singular.
    seed : int, optional
        Gives the random subset that R draws after ``set.seed(seed)``.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" is the sampler of R before 3.6.0.
    n_jobs : int, optional
        Processes for the search, through joblib. By default it uses threads.

    References
    ----------
    Scrucca, Fop, Murphy and Raftery (2016), mclust 5: clustering, classification and density
    estimation using Gaussian finite mixture models. The R Journal 8, 289-317.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.mclust(pyca.datasets.load("iris").iloc[:, :4])
    >>> fit.model_name, fit.G, round(fit.bic, 4)
    ('VEV', 2, -561.7285)
    """
    from pyca.mixture.em import Sample
    from pyca.mixture.search import Search, starting_subset

    one_of("criterion", criterion, ("BIC", "ICL"))
    matrix = inputs.observations(data)
    n, d = matrix.values.shape
    if not isinstance(prior, bool | np.bool_):
        raise InputError("prior must be True or False; see shrinkage, prior_mean and prior_scale.")
    models = inputs.candidate_models(model_names, n, d, prior)
    if not all(map(is_diagonal, models)):
        inputs.require_independent(matrix)
    control = Control(
        real_number("tol", tol, 0, 1, strict=True),
        real_number("inner_tol", inner_tol, 0, 1, strict=True),
        whole_number("itmax", itmax),
        whole_number("inner_itmax", inner_itmax),
        real_number("eps", eps, 0, 1),
    )
    if not prior and (shrinkage != 0.01 or prior_mean is not None or prior_scale is not None):
        raise InputError("shrinkage, prior_mean and prior_scale describe a prior. Add prior=True.")
    if noise is None and vinv is not None:
        raise InputError("vinv is the density of the noise. Say which rows start as noise too.")
    if hc_pairs is not None and z is not None:
        raise InputError("hc_pairs and z are both starts. Give only one.")
    conjugate = inputs.conjugate_prior(shrinkage, prior_mean, prior_scale, matrix.columns)
    log_noise = 0.0 if noise is None else _log_noise_density(matrix.values, vinv)
    sample = Sample.of(matrix.values, control, conjugate if prior else None, log_noise)

    stream = RandomStream(seed, sample_kind=sample_kind)
    noisy = None if noise is None else inputs.row_positions(noise, matrix.rows, "noise")
    chosen = None if subset is None else inputs.row_positions(subset, matrix.rows, "subset")
    if subset is None and hc_pairs is None and z is None:
        chosen = starting_subset(n, stream)
        seed = seed if chosen is None else stream.seed
    search = Search(sample, chosen, noisy)
    if not len(search.rows):
        raise InputError("noise holds every starting row. Leave some to start the components.")
    if hc_pairs is not None:
        search.pairs = inputs.merge_pairs(hc_pairs, len(search.rows))
    if z is not None:
        search.z = inputs.memberships(z, matrix.rows)
        if G is not None and np.ravel(G).tolist() != [len(search.z)]:
            raise InputError(f"z has {len(search.z)} groups, which fixes G. Leave G out.")
        G = len(search.z)
    sizes = inputs.candidate_sizes(G, n - (0 if noisy is None else len(noisy)), noise is not None)

    kept = sum(sizes) * sum(d if is_diagonal(model) else d * d for model in models)
    job = f"Fitting up to {max(sizes):,} components to {n:,} rows of {d:,} columns"
    require_memory(32 * (kept + sum(sizes) * len(search.rows) + n * max(sizes)), job, "Try fewer.")
    fits = search.run(sizes, models, n_jobs)
    return _chosen(search, fits, criterion, matrix.rows, matrix.columns, seed)


def _chosen(
    search: "Search",
    fits: "dict[Cell, Fit | str]",
    criterion: str,
    rows: pd.Index,
    variables: pd.Index,
    seed: int | None,
) -> Mclust:
    n, d, has_noise = len(rows), len(variables), search.noise is not None
    sizes = pd.Index(list(dict.fromkeys(groups for groups, _ in fits)), name="G")
    models = pd.Index(list(dict.fromkeys(model for _, model in fits)), name="model")
    bics, icls, reasons = [], [], []
    for (groups, model), fit in fits.items():
        failed = isinstance(fit, str)
        loglik, certainty = (math.nan, 0) if isinstance(fit, str) else (fit.loglik, fit.certainty)
        bics.append(2 * loglik - parameter_count(model, d, groups, has_noise) * math.log(n))
        icls.append(bics[-1] + 2 * certainty)
        reasons.append(fit if failed else None)
    bic_table, icl_table, reason_table = (
        pd.DataFrame(np.array(cells, kind).reshape(len(sizes), -1), sizes, models, kind)
        for cells, kind in ((bics, float), (icls, float), (reasons, object))
    )
    if not (ranked := ranking(bic_table if criterion == "BIC" else icl_table)):
        raise InputError(
            f"No model could be fitted: {Counter(reasons).most_common(1)[0][0]}. "
            "Try a smaller G, simpler model_names, or prior=True."
        )
    best, (groups, model) = fits[ranked[0]], search.alias(*ranked[0])
    assert not isinstance(best, str)
    if not best.converged:
        warn(f"EM reached itmax={best.iterations} before converging. Raise itmax.")
    components = pd.Index([*range(1, groups + 1), *[0] * has_noise], name="component")
    return Mclust(
        z=pd.DataFrame(search.sample.memberships(best.parameters).T, rows, components, copy=False),
        model_name=model,
        G=groups,
        n=n,
        d=d,
        df=parameter_count(model, d, groups, has_noise),
        loglik=best.loglik,
        bic=float(bic_table.at[ranked[0]]),
        icl=float(icl_table.at[ranked[0]]),
        criterion=criterion,
        bic_table=bic_table,
        icl_table=icl_table,
        reasons=reason_table,
        hypvol=float(np.exp(-search.sample.log_noise)) if has_noise else None,
        iterations=best.iterations,
        converged=best.converged,
        seed=seed,
        _variables=variables,
        _sample=search.sample,
        _fit=search.finished(model, best),
    )


def _log_noise_density(values: Floats, vinv: float | None) -> float:
    """From the smaller of two boxes around the data: along the variables or the principal axes."""
    if vinv is not None:
        return math.log(real_number("vinv", vinv, 0, strict=True))
    boxes = [np.ptp(values, axis=0)]
    centred = values - values.mean(axis=0)
    if np.linalg.matrix_rank(centred / boxes[0]) == values.shape[1] < len(values):
        boxes.append(np.ptp(centred @ np.linalg.svd(centred, full_matrices=False)[2].T, axis=0))
    return -float(min(np.log(sides).sum() for sides in boxes))
