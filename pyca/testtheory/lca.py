"""Latent class analysis and latent rank analysis."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.results import Section
from pyca.testtheory.class_em import fit_binary_classes, fit_nominal_classes
from pyca.testtheory.confirmatory import given_chances
from pyca.testtheory.em import Answers, Posterior, Run, binary_log_chances, warn_if_unfinished
from pyca.testtheory.fit_indices import binary_item_fit, log_guard, nominal_fit, rated_fit
from pyca.testtheory.ordering import distinct_levels, rank_filter
from pyca.testtheory.placement import (
    MOST_CLASSES,
    LatentModel,
    class_labels,
    never_falls,
    profile_indices,
)
from pyca.testtheory.responses import Responses, as_responses

if TYPE_CHECKING:
    from pyca.testtheory.lra_polytomous import PolytomousLRA


class LCA(LatentModel):
    """Latent classes of students. What a response type lacks is None.

    Attributes
    ----------
    item_reference : DataFrame
        IRP: each class's chance of a right answer to each item.
    category_reference : DataFrame
        ICRP: each class's chance of each answer, a row for each item and category.
    item_fit : DataFrame
        Binary: the fit indices of each item.
    nominal_fit_indices : Series
        Rated: the fit to all the choices, where `fit_indices` concern right and wrong.

    See `LatentModel` for the students' memberships and the fit.
    """

    item_reference: pd.DataFrame | None = None
    category_reference: pd.DataFrame | None = None
    item_fit: pd.DataFrame | None = None
    nominal_fit_indices: pd.Series | None = None

    guide: ClassVar = (
        "Students who answer alike form classes. An item's reference profile gives each class's "
        "chances on it, and the test reference profile each class's expected score. A student's "
        "memberships say how surely they belong to each. Compare models by BIC: lower is better."
    )

    @cached_property
    def test_reference(self) -> pd.Series | None:
        """TRP: each class's expected score, with the items' weights."""
        if self.item_reference is None:
            return None
        scores = self.responses.weights[:, None] * self.item_reference.to_numpy()
        return pd.Series(scores.sum(axis=0), self.membership.columns)

    def sections(self) -> Sequence[Section]:
        return self._summary("Latent class analysis", *self._profiles())

    def _profiles(self) -> list[Section]:
        tables = {
            "Item reference profiles": self.item_reference,
            "Item category reference profiles": self.category_reference,
            "Test reference profile": self.test_reference,
        }
        return [(caption, table) for caption, table in tables.items() if table is not None]

    def _plot_kinds(self) -> dict[str, str]:
        kinds = {}
        if self.item_reference is not None:
            kinds = {"IRP": "latent:item_profiles", "TRP": "latent:test_profile"}
        if self.category_reference is not None:
            kinds["ICRP"] = "latent:category_profiles"
        return kinds | super()._plot_kinds()

    def _log_chances(self) -> Floats:
        sizes, guard = self.responses.n_categories, log_guard(len(self.responses.items))
        if self.category_reference is None:
            return binary_log_chances(np.asarray(self.item_reference), guard)
        chances = np.zeros((len(sizes), sizes.max(), self.membership.shape[1]))
        chances[np.arange(sizes.max()) < sizes[:, None]] = self.category_reference
        return np.log(chances + guard)


class LRA(LCA):
    """Ordered latent ranks of students, from binary answers.

    Attributes
    ----------
    method : {"isotonic", "GTM", "SOM"}
    seed : int or None
        The seed of SOM estimation.

    See `LCA` for the rest.
    """

    item_reference: pd.DataFrame
    method: str
    seed: int | None = None

    guide: ClassVar = (
        "Students are placed on ordered ranks. An item's reference profile gives each rank's "
        "chance of a right answer; Beta is the rank nearest to an even chance, and Alpha the rank "
        "after which it rises most. Rank-up odds near 1 mean that the next rank is almost as "
        "likely as the student's own. Compare models by BIC: lower is better."
    )

    @cached_property
    def item_indices(self) -> pd.DataFrame:
        """IRPIndex: where each item's profile rises, passes one half, and falls."""
        return profile_indices(self.item_reference)

    @property
    def weakly_aligned(self) -> bool:
        """WOAC: whether the test reference profile never falls."""
        return never_falls(self.test_reference)

    @property
    def strongly_aligned(self) -> bool:
        """SOAC: whether no item's profile falls."""
        return never_falls(self.item_reference)

    def sections(self) -> Sequence[Section]:
        indices = ("Item reference profile indices", self.item_indices)
        return self._summary(f"Latent rank analysis ({self.method})", *self._profiles(), indices)


def lca(
    responses: Any,
    *,
    ncls: int = 2,
    maxiter: int = 1000,
    conf: Any = None,
    beta1: float = 1,
    beta2: float = 1,
    alpha: float = 1,
) -> LCA:
    """Sort students into unordered classes, each equally likely beforehand.

    R's ``exametrika::LCA``. Unlike in R, a missing answer is neither right nor wrong, and the
    chances on a test of under 12 items are not held away from 0 and 1.

    Parameters
    ----------
    responses : Responses or table
        Any type; see `data_format`. The order of ordinal categories is not used.
    ncls : int
        The number of classes, 2 to 20.
    maxiter : int
    conf : table, optional
        For binary data, chances to hold fixed: items x classes, with NaN for those to estimate.
        A DataFrame needs rows only for the items that it fixes.
    beta1, beta2 : float
        The beta prior on the chance of a right answer, for binary data.
    alpha : float
        The Dirichlet prior on the chances of the categories, for other data.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 5. Springer.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.lca(pyca.datasets.load("lsat6"), ncls=2)
    >>> fit.predict([[1, 1, 1, 1, 1], [0, 0, None, 0, 1]]).student_class.tolist()
    [2, 1]
    """
    data = as_responses(responses, "lca")
    ncls = whole_number("ncls", ncls, 2, MOST_CLASSES)
    if data.response_type == "binary":
        options = _binary_options(data, ncls, conf, beta1, beta2)
        run = fit_binary_classes(data, ncls, maxiter=maxiter, **options)
        return LCA(**_binary_fields(data, run, ncls, ranked=False))
    _require_no_conf(conf, data)
    alpha = real_number("alpha", alpha, 0, strict=True)
    run = fit_nominal_classes(data, ncls, maxiter=maxiter, alpha=alpha)
    return LCA(**_categorical_fields(data, run))


def lra(
    responses: Any,
    *,
    nrank: int = 2,
    method: Literal["isotonic", "GTM", "SOM"] = "isotonic",
    mic: bool = False,
    maxiter: int | None = None,
    conf: Any = None,
    beta1: float = 1,
    beta2: float = 1,
    bic_check: bool = False,
    seed: int | None = None,
    alpha: float = 1,
    trapezoidal: float = 0,
    eps: float = 1e-4,
    min_freq_ratio: float = 0,
) -> "LRA | PolytomousLRA":
    """Place students on ordered ranks.

    R's ``exametrika::LRA``, with the same departures as `lca`. Nominal data have no ranks, and are
    refused where R falls back on LCA.

    Parameters
    ----------
    responses : Responses or table
        Binary, ordinal or rated; see `data_format`.
    nrank : int
        The number of ranks, 2 to 20.
    method : {"isotonic", "GTM", "SOM"}
        Constrain the profiles to rise, smooth the memberships (Shojima's book, and exametrika
        before 2.0), or, for binary data, train a self-organising map.
    mic : bool
        Sort the profiles after each cycle. Isotonic estimation needs no sorting.
    maxiter : int, optional
        By default 1000 for binary data and 100 for the others.
    conf, beta1, beta2
        For binary data, as in `lca`.
    bic_check, seed
        For SOM: train until BIC settles; the seed of the order in which students are shown.
    alpha : float
        For ordinal data, the Dirichlet prior on the chances of the categories.
    trapezoidal : float
        For ordinal and rated data, the prior share of each of the two end ranks; 0 is uniform.
    eps : float
        For ordinal and rated data, the relative change in the likelihood at which to stop.
    min_freq_ratio : float
        For rated data, the share of students below which an item's categories are merged.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 6. Springer.

    Examples
    --------
    >>> import pyca
    >>> pyca.lra(pyca.datasets.load("lsat6"), nrank=3, method="GTM").weakly_aligned
    True
    """
    data = as_responses(responses, "lra")
    if data.response_type == "nominal":
        raise InputError("Nominal categories give ranks no order; use pyca.lca, or give a key.")
    nrank = whole_number("nrank", nrank, 2, MOST_CLASSES)
    one_of("method", method, ("isotonic", "GTM", "SOM"))
    if data.response_type != "binary":
        from pyca.testtheory.lra_polytomous import lra_polytomous

        _require_no_conf(conf, data)
        return lra_polytomous(
            data,
            nrank=nrank,
            method=method,
            mic=mic,
            maxiter=maxiter,
            alpha=alpha,
            trapezoidal=trapezoidal,
            eps=eps,
            min_freq_ratio=min_freq_ratio,
        )
    maxiter = 1000 if maxiter is None else maxiter
    options = _binary_options(data, nrank, conf, beta1, beta2)
    parameters: Any = nrank
    if method == "SOM":
        run, seed = _self_organised(data, nrank, mic, maxiter, bic_check, seed, options["fixed"])
    elif method == "GTM":
        smoother, seed = rank_filter(nrank), None
        run = fit_binary_classes(
            data, nrank, maxiter=maxiter, smoother=smoother, mic=mic, **options
        )
        parameters = smoother.trace()
    else:
        run, seed = fit_binary_classes(data, nrank, maxiter=maxiter, monotone=True, **options), None
        parameters = distinct_levels(run.parameters)
    return LRA(**_binary_fields(data, run, parameters, ranked=True), method=method, seed=seed)


def _binary_options(
    responses: Responses, n_classes: int, conf: Any, beta1: float, beta2: float
) -> dict[str, Any]:
    return {
        "fixed": given_chances(conf, responses, n_classes),
        "beta1": real_number("beta1", beta1, 0, strict=True),
        "beta2": real_number("beta2", beta2, 0, strict=True),
    }


def _require_no_conf(conf: Any, responses: Responses) -> None:
    if conf is not None:
        raise InputError(f"conf is for binary responses; these are {responses.response_type}.")


def _self_organised(
    responses: Responses,
    n_ranks: int,
    mic: bool,
    maxiter: int,
    bic_check: bool,
    seed: int | None,
    fixed: Floats | None,
) -> tuple[Run[Floats, Posterior], int | None]:
    from pyca.testtheory.som import self_organise

    chance, cycles, converged, seed = self_organise(
        responses, n_ranks, mic=mic, maxiter=maxiter, bic_check=bic_check, seed=seed, fixed=fixed
    )
    logs = binary_log_chances(chance, log_guard(len(chance)))
    last = Answers(responses.codes, 2).posterior(logs)
    return Run(chance, last, last.loglik, cycles, "converged" if converged else "maxiter"), seed


def _common_fields(
    responses: Responses, run: Run[Floats, Posterior], ranked: bool
) -> dict[str, Any]:
    warn_if_unfinished(run.stop, run.cycles)
    labels = class_labels(run.parameters.shape[-1], ranked)
    return {
        "membership": pd.DataFrame(run.state.membership, responses.students, labels),
        "ranked": ranked,
        "cycles": run.cycles,
        "stop": run.stop,
        "_responses": responses,
    }


def _binary_fields(
    responses: Responses, run: Run[Floats, Posterior], parameters: Any, *, ranked: bool
) -> dict[str, Any]:
    fields, chance = _common_fields(responses, run, ranked), run.parameters
    logliks = run.state.counts * binary_log_chances(chance, log_guard(len(chance)))
    item_fit, fit_indices = binary_item_fit(responses, logliks.sum(axis=(1, 2)), parameters)
    profiles = pd.DataFrame(chance, responses.items, fields["membership"].columns)
    return fields | {"item_reference": profiles, "item_fit": item_fit, "fit_indices": fit_indices}


def _categorical_fields(responses: Responses, run: Run[Floats, Posterior]) -> dict[str, Any]:
    fields, chances = _common_fields(responses, run, False), run.parameters
    labels, sizes, key = fields["membership"].columns, responses.n_categories, responses.key
    categories = [label for own in responses.categories for label in own]
    rows = pd.MultiIndex.from_arrays(
        [responses.items.repeat(sizes).to_flat_index(), categories], names=["item", "category"]
    )
    existing = chances[np.arange(sizes.max()) < sizes[:, None]]
    fields["category_reference"] = pd.DataFrame(existing, rows, labels)
    indices = nominal_fit(responses, run.criterion, existing.size - len(sizes) * len(labels))
    if key is None:
        return fields | {"fit_indices": indices}
    right = chances[np.arange(len(key)), key] * (key >= 0)[:, None]
    return fields | {
        "item_reference": pd.DataFrame(right, responses.items, labels),
        "fit_indices": rated_fit(responses, run.state.membership, right),
        "nominal_fit_indices": indices,
    }
