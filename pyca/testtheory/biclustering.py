"""Biclustering and Ranklustering: fields of items and classes or ranks of students."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import counted_from_one
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.results import Section
from pyca.testtheory.bicluster_em import (
    EPSILON,
    Layout,
    Sorting,
    correct_rates,
    expected_scores,
    fit_binary_biclusters,
    fit_categorical_biclusters,
    spread,
)
from pyca.testtheory.confirmatory import given_memberships
from pyca.testtheory.em import Answers, Run, binary_log_chances, warn_if_unfinished
from pyca.testtheory.fit_indices import (
    binary_fit,
    category_counts,
    log_guard,
    nominal_fit,
    rated_fit,
    saturated_fit,
)
from pyca.testtheory.ordering import ORDER_SLACK, distinct_levels, rank_filter
from pyca.testtheory.placement import (
    MOST_CLASSES,
    TIE,
    LatentModel,
    class_labels,
    first_largest,
    likeliest,
    never_falls,
    profile_indices,
    sizes,
)
from pyca.testtheory.responses import Responses, as_responses


class Biclustering(LatentModel):
    """Fields of items and classes or ranks of students. What a response type lacks is None.

    Attributes
    ----------
    field_reference : DataFrame
        FRP: each class's chance of a right answer in each field, or, with a row for each field
        and category, of each answer.
    field_membership : DataFrame
        Each item's probability of each field.
    field_scores : DataFrame
        One value for each field and class: the chance of a right answer (binary, and rated's
        ``FieldFRP``) or the expected answer, counted from 1 (ordinal).
    test_reference : Series
        TRP: each class's expected score.
    item_reference : DataFrame
        Rated: each class's share of right answers to each item, exametrika's ``quasiFRP``.
    weighted_scores, observed_scores : DataFrame
        Ordinal: exametrika's ``BFRP``, two means of the answers in each field and class.
    nominal_fit_indices : Series
        Rated: the fit to all the choices, where `fit_indices` concern right and wrong.
    estimation : {"isotonic", "GTM", None}
        What ordered the ranks.

    See `LatentModel` for the students' memberships and the fit.
    """

    field_reference: pd.DataFrame
    field_membership: pd.DataFrame
    field_scores: pd.DataFrame | None = None
    test_reference: pd.Series | None = None
    item_reference: pd.DataFrame | None = None
    weighted_scores: pd.DataFrame | None = None
    observed_scores: pd.DataFrame | None = None
    nominal_fit_indices: pd.Series | None = None
    estimation: str | None = None
    _smoother: Floats | None = None

    guide: ClassVar = (
        "Items with alike answers form fields, and students form classes, or ranks if these are "
        "ordered. The array plot shows the answers before and after sorting. A field's reference "
        "profile gives each class's chances on its items. A student's rank-up odds near 1 mean "
        "that the next rank is almost as likely. Compare models by BIC: lower is better."
    )

    @cached_property
    def item_field(self) -> pd.Series:
        """Each item's likeliest field."""
        return likeliest(self.field_membership)

    @cached_property
    def field_sizes(self) -> pd.Series:
        """Items in each field: exametrika's LFD."""
        return sizes(self.item_field, self.field_membership.columns)

    @cached_property
    def smoothed_membership(self) -> pd.DataFrame:
        """The memberships after the filter of GTM estimation; otherwise `membership`."""
        if self._smoother is None:
            return self.membership
        return (self.membership @ self._smoother).set_axis(self.membership.columns, axis=1)

    @cached_property
    def field_indices(self) -> pd.DataFrame | None:
        """FRPIndex: where each field's scores rise, pass the middle of their scale, and fall."""
        if self.field_scores is None:
            return None
        if self.responses.response_type != "ordinal":
            return profile_indices(self.field_scores.dropna())
        shares = (self.field_scores - 1) / (len(self.responses.scale()) - 1)
        return profile_indices(shares, ORDER_SLACK if self.estimation == "isotonic" else TIE)

    @property
    def weakly_aligned(self) -> bool | None:
        """WOAC: whether the test reference profile never falls."""
        return None if self.test_reference is None else never_falls(self.test_reference)

    @property
    def strongly_aligned(self) -> bool | None:
        """SOAC: whether no field's profile falls either."""
        if self.field_indices is None:
            return None
        return self.weakly_aligned and not self.field_indices["C"].any()

    def field_analysis(self) -> pd.DataFrame:
        """The items by field, easiest first, with their memberships: ``FieldAnalysis``."""
        table = self.field_membership.add_prefix("membership_").rename_axis(columns=None)
        table.insert(0, "field", self.item_field)
        if self.responses.key is not None:
            table.insert(0, "correct_rate", correct_rates(self.responses))
            table = table.sort_values("correct_rate", ascending=False, kind="stable")
        return table.sort_values("field", kind="stable")

    def tables(self) -> dict[str, pd.DataFrame]:
        repeated = {"field_membership", "item_field"}
        if self._smoother is None:
            repeated.add("smoothed_membership")
        if self.responses.response_type == "binary":
            repeated.add("field_scores")
        others = {name: table for name, table in super().tables().items() if name not in repeated}
        return {"items": self.field_analysis(), **others}

    def sections(self) -> Sequence[Section]:
        name = "Ranklustering" if self.ranked else "Biclustering"
        parts: list[Section] = [("Field reference profiles", self.field_reference)]
        if self.ranked and self.field_indices is not None:
            parts.append(("Field reference profile indices", self.field_indices))
        if self.test_reference is not None:
            parts.append(("Test reference profile", self.test_reference))
            held = "Strong" if self.strongly_aligned else "Weak" if self.weakly_aligned else "No"
            parts.append(f"{held} ordinal alignment.")
        parts.append(("Latent field distribution", self.field_sizes))
        return self._summary(f"{name} ({self.estimation})" if self.estimation else name, *parts)

    def _plot_kinds(self) -> dict[str, str]:
        kinds = {"Array": "latent:array"}
        if self.field_scores is not None:
            vectors = "RRV" if self.ranked else "CRV"
            kinds |= {"FRP": "latent:field_profiles", vectors: "latent:class_vectors"}
            kinds |= {"TRP": "latent:test_profile", "ScoreField": "latent:score_map"}
        if self.responses.response_type != "binary":
            kinds["FCRP"] = "latent:field_categories"
        if self.responses.response_type == "ordinal":
            kinds["FCBR"] = "latent:field_boundaries"
        return kinds | super()._plot_kinds()

    def _log_chances(self) -> Floats:
        fields, chances = self.field_membership.to_numpy(), self.field_reference.to_numpy()
        if self.responses.response_type == "binary":
            return spread(fields, binary_log_chances(chances, EPSILON))
        table = chances.reshape(fields.shape[1], -1, chances.shape[1])
        return spread(fields, np.log(table + log_guard(len(fields))))


def biclustering(
    responses: Any,
    *,
    nfld: int = 2,
    ncls: int = 2,
    method: Literal["B", "R"] | None = None,
    estimation: Literal["isotonic", "GTM"] = "isotonic",
    mic: bool = False,
    conf: Sequence[int] | None = None,
    conf_class: Sequence[int] | None = None,
    maxiter: int = 1000,
    beta1: float = 1,
    beta2: float = 1,
    alpha: float = 1,
) -> Biclustering:
    """Sort items into fields and students into classes ("B") or ordered ranks ("R").

    R's ``exametrika::Biclustering``, with its start, its order of updates and its rule of stopping
    as soon as the likelihood falls; `stop` on the result says when that happened. Unlike in R,
    missing answers count in no likelihood, a category that nobody chose on one item does not shift
    that item's others, an empty field does not end a nominal fit, and `maxiter` is exact.

    Parameters
    ----------
    responses : Responses or table
        Any type; see `data_format`.
    nfld, ncls : int
        The numbers of fields and of classes or ranks (2 to 20).
    method : {"B", "R"}, optional
        By default "B", but "R" for rated data, whose classes are sorted by score either way.
        Nominal data have no ranks.
    estimation : {"isotonic", "GTM"}
        How binary and ordinal ranks are ordered: by constraining the profiles to rise, or by
        smoothing the memberships as in Shojima's book and exametrika before 2.0.
    mic : bool
        Sort the profiles after each cycle. Isotonic estimation needs no sorting.
    conf, conf_class : sequence, Series or 0/1 table, optional
        Each item's field, or each student's class, counted from 1. They replace `nfld` or `ncls`.
    maxiter : int
    beta1, beta2 : float
        The beta prior on the chance of a right answer, for binary data.
    alpha : float
        The Dirichlet prior on the chances of the categories, for other data.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 7. Springer.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.biclustering(pyca.datasets.load("lsat6"), nfld=2, ncls=3, method="R")
    >>> fit.field_reference.shape, fit.strongly_aligned
    ((2, 3), True)
    """
    data = as_responses(responses, "biclustering").on_one_scale()
    kind = data.response_type
    one_of("estimation", estimation, ("isotonic", "GTM"))
    ranked = kind == "rated" if method is None else one_of("method", method, ("B", "R")) == "R"
    if kind == "nominal" and (ranked or mic):
        warn("Nominal categories give classes no order; fitting unordered classes.")
        ranked = False
    fields = None if conf is None else given_memberships(conf, data.items, "conf")
    classes = None
    if conf_class is not None:
        classes = given_memberships(conf_class, data.students, "conf_class")
        if not 2 <= (ncls := classes.shape[1]) <= MOST_CLASSES:
            raise InputError(f"conf_class must have from 2 to {MOST_CLASSES} classes; got {ncls}.")
    ncls = whole_number("ncls", ncls, 2, MOST_CLASSES)
    nfld = whole_number("nfld", nfld, 1, len(data.items)) if fields is None else fields.shape[1]
    ordering = estimation if ranked and kind != "rated" else None
    smoother = rank_filter(ncls) if ordering == "GTM" else None
    layout = Layout(nfld, ncls, fields, classes, smoother, ordering == "isotonic", mic)
    if kind == "binary":
        beta1 = real_number("beta1", beta1, 0, strict=True)
        beta2 = real_number("beta2", beta2, 0, strict=True)
        run = fit_binary_biclusters(data, layout, maxiter=maxiter, beta1=beta1, beta2=beta2)
    else:
        alpha = real_number("alpha", alpha, 0, strict=True)
        run = fit_categorical_biclusters(data, layout, maxiter=maxiter, alpha=alpha)
    fit = Biclustering(**bicluster_fields(data, run, layout, ranked), estimation=ordering)
    warn_if_unfinished(run.stop, run.cycles)
    if len(empty := np.flatnonzero(fit.field_sizes.to_numpy() == 0) + 1):
        warn(f"No item falls in field {listed(empty)} of {nfld}; consider fewer fields.")
    return fit


def bicluster_fields(
    responses: Responses, run: Run[Floats, Sorting], layout: Layout, ranked: bool
) -> dict[str, Any]:
    """The fields of a `Biclustering` for the end of a run."""
    chances, sorting, kind = run.parameters, run.state, responses.response_type
    if kind == "rated":
        chances, sorting = _sorted_by_score(responses, chances, sorting)
    classes = class_labels(layout.n_classes, ranked)
    fields = counted_from_one(layout.n_fields, "field")
    rows = fields if kind == "binary" else pd.MultiIndex.from_product([fields, responses.scale()])
    measure = {"binary": _binary, "nominal": _nominal, "ordinal": _ordinal, "rated": _rated}[kind]
    measured = measure(responses, run._replace(parameters=chances, state=sorting), layout)
    labels = {"item_reference": responses.items}
    for name, values in measured.items():
        if name == "test_reference":
            measured[name] = pd.Series(values, classes)
        elif isinstance(values, np.ndarray):
            measured[name] = pd.DataFrame(values, labels.get(name, fields), classes)
    return measured | {
        "membership": pd.DataFrame(sorting.classes, responses.students, classes),
        "field_membership": pd.DataFrame(sorting.fields, responses.items, fields),
        "field_reference": pd.DataFrame(chances.reshape(len(rows), -1), rows, classes),
        "ranked": ranked,
        "cycles": run.cycles,
        "stop": run.stop,
        "_responses": responses,
        "_smoother": layout.smoother if layout.classes is None else None,
    }


def _binary(responses: Responses, run: Run[Floats, Sorting], layout: Layout) -> dict[str, Any]:
    chance, sorting = run.parameters, run.state
    loglik = np.vdot(spread(sorting.fields.T, sorting.counts), binary_log_chances(chance, EPSILON))
    return {
        "field_scores": chance,
        "test_reference": _total(sorting, chance),
        "fit_indices": binary_fit(responses, float(loglik), _parameters(chance[:, None], layout)),
    }


def _nominal(responses: Responses, run: Run[Floats, Sorting], layout: Layout) -> dict[str, Any]:
    chances, sorting = run.parameters, run.state
    loglik = Answers(responses.codes, chances.shape[1]).predictive_loglik(
        sorting.classes, spread(sorting.fields, chances), log_guard(len(responses.items))
    )
    return {"fit_indices": nominal_fit(responses, loglik, chances[:, 1:].size)}


def _ordinal(responses: Responses, run: Run[Floats, Sorting], layout: Layout) -> dict[str, Any]:
    """As in exametrika, the likelihood and the parameters counted are those of the last cycle."""
    chances, sorting = run.parameters, run.state
    boundaries = sorting.updated[:, :0:-1].cumsum(axis=1)
    placed = category_counts(responses.codes, first_largest(sorting.classes), layout.n_classes)
    weighted = _mean_answer(spread(sorting.fields.T, sorting.counts) * chances)
    return {
        "field_scores": expected_scores(chances),
        "weighted_scores": weighted,
        "observed_scores": _mean_answer(spread(_assigned(sorting).T, placed.astype(float))),
        "test_reference": weighted.sum(axis=0),
        "fit_indices": saturated_fit(responses, run.criterion, _parameters(boundaries, layout)),
    }


def _rated(responses: Responses, run: Run[Floats, Sorting], layout: Layout) -> dict[str, Any]:
    sorting, assigned = run.state, _assigned(run.state)
    placed = first_largest(sorting.classes)
    counts = category_counts(responses.scored().codes, placed, layout.n_classes)
    rates = counts[:, 1:].sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
    with np.errstate(invalid="ignore"):
        by_field = assigned.T @ rates / assigned.sum(axis=0)[:, None]
    return {
        "item_reference": rates,
        "field_scores": by_field,
        "test_reference": rates.sum(axis=0),
        "fit_indices": rated_fit(responses, sorting.classes, rates),
        "nominal_fit_indices": _nominal(responses, run, layout)["fit_indices"],
    }


def _sorted_by_score(
    responses: Responses, chances: Floats, sorting: Sorting
) -> tuple[Floats, Sorting]:
    classes, fields, counts, updated = sorting
    with np.errstate(invalid="ignore"):
        scores = responses.correct().sum(axis=1) @ classes / classes.sum(axis=0)
    order = scores.argsort(kind="stable")
    moved = Sorting(classes[:, order], fields, counts[:, :, order], updated[:, :, order])
    return chances[:, :, order], moved


def _parameters(free: Floats, layout: Layout) -> float:
    """How many of a table's free chances count as parameters."""
    if layout.monotone:
        return float(distinct_levels(free).sum())
    return free.size if layout.smoother is None else free[:, :, 0].size * layout.smoother.trace()


def _assigned(sorting: Sorting) -> Floats:
    return np.asarray(np.eye(sorting.fields.shape[1])[first_largest(sorting.fields)])


def _total(sorting: Sorting, chance: Floats) -> Floats:
    return np.asarray(chance[first_largest(sorting.fields)].sum(axis=0))


def _mean_answer(weights: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(expected_scores(weights) / weights.sum(axis=1))
