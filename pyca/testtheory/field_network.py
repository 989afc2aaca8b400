"""Local dependence biclustering: a Bayesian network of the fields within each rank."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError, listed
from pyca.core.inputs import counted_from_one
from pyca.core.options import whole_number
from pyca.core.results import Section
from pyca.testtheory.bicluster_em import Layout, fit_binary_biclusters
from pyca.testtheory.biclustering import Biclustering
from pyca.testtheory.conditional import FLAT, Prior
from pyca.testtheory.confirmatory import given_memberships
from pyca.testtheory.em import Run, softmax, warn_if_unfinished
from pyca.testtheory.fit_indices import binary_fit, log_guard
from pyca.testtheory.graph_input import Graph, Nodes, edge_table, read_graphs
from pyca.testtheory.ordering import rank_filter
from pyca.testtheory.placement import MOST_CLASSES, Placement, class_labels
from pyca.testtheory.responses import Responses, as_responses

MOST_CYCLES = 1000


class LDB(Biclustering):
    """Ranks of students and given fields of items, with a network of the fields in each rank.

    Attributes
    ----------
    conditional_rates : DataFrame
        In each rank, each field's correct response rate for each number of correct answers in its
        parent fields: exametrika's ``IRP`` and ``CCRR_table``.

    `field_reference` averages those rates over each rank's students. See `Biclustering` for the
    other fields.
    """

    conditional_rates: pd.DataFrame
    _graphs: Bools
    _rates: Floats

    guide: ClassVar = (
        "Students are placed in ranks, and within a rank the chance of a correct answer in a field "
        "depends on the number of correct answers in its parent fields. A steep line in the "
        "FieldPIRP plot marks a field that builds on its parents. Of two sets of graphs, prefer "
        "the one with the lower BIC."
    )

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The graphs as rows of from, to and rank."""
        return edge_table(self._graphs, self.field_reference.index, "rank")

    def predict(self, newdata: Any) -> Placement:
        """Place new students by their answers to the same items, some of which may be missing."""
        new = self.responses.recode(newdata)
        scores = _FieldScores(new, self.field_membership.to_numpy(), self._graphs)
        chances = _membership(scores.log_likelihoods(self._rates))
        membership = pd.DataFrame(chances, new.students, self.membership.columns)
        return Placement(membership=membership, ranked=True)

    def sections(self) -> Sequence[Section]:
        return self._summary(
            "Local dependence biclustering",
            ("Edges between fields", self.edges),
            ("Conditional correct response rates", self.conditional_rates),
            ("Marginal field reference profiles", self.field_reference),
            ("Test reference profile", self.field_sizes @ self.field_reference),
        )

    def _plot_kinds(self) -> dict[str, str]:
        own = {"graph": "networks:field_graphs", "FieldPIRP": "networks:field_rates"}
        return own | super()._plot_kinds()


def ldb(
    responses: Any,
    graph: Graph,
    *,
    conf: Sequence[int],
    ncls: int = 2,
    beta1: float = 1,
    beta2: float = 1,
) -> LDB:
    """Place students in ranks, and fit a given network of the fields within each rank.

    R's ``exametrika::LDB``; the ranks start from confirmatory Ranklustering by GTM. Unlike in R,
    a missing answer is neither right nor wrong, a cycle is an error, and a rate that no answer
    informs is no parameter, whatever the prior.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary answers, a row a student.
    graph : edge list, list of graphs, mapping or path
        Rows of (from field, to field, rank), or for each rank a graph as `bnm` takes it.
    conf : sequence, Series or 0/1 table
        Each item's field, counted from 1.
    ncls : int
        The number of ranks, from 2 to 20.
    beta1, beta2 : float
        The beta prior of each rate, for right and wrong answers; at least 1.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 10. Springer.

    Examples
    --------
    >>> import pyca
    >>> lsat = pyca.datasets.load("lsat6")
    >>> pyca.ldb(lsat, [(1, 2, 2)], conf=[1, 2, 2, 2, 1], ncls=2).field_reference.shape
    (2, 2)
    """
    data, prior = as_responses(responses, "ldb", ("binary",)), Prior(beta1, beta2)
    fields, ncls = given_fields(conf, data), whole_number("ncls", ncls, 2, MOST_CLASSES)
    nfld = fields.shape[1]
    graphs = read_graphs(graph, Nodes.numbered(nfld, "field"), Nodes.numbered(ncls, "rank"))
    smoother = rank_filter(ncls)
    layout = Layout(nfld, ncls, fields, smoother=smoother)
    run = fit_binary_biclusters(data, layout, maxiter=MOST_CYCLES)
    scores = _FieldScores(data, fields, graphs)
    weights = run.state.classes @ smoother
    right, wrong = scores.sums(weights, scores.right), scores.sums(weights, scores.wrong)
    rates = prior.mode(right, wrong)
    logliks = scores.log_likelihoods(rates)
    membership = _membership(logliks)
    answers = right + wrong
    mass = scores.sums(membership) * ((answers > 0) | ~np.isnan(rates))
    with np.errstate(invalid="ignore"):
        reference = (np.nansum(mass * rates, axis=2) / mass.sum(axis=2)).T
    rank, field, score = cells = np.nonzero(scores.sums(np.ones_like(weights)))
    table = {"rank": rank + 1, "field": field + 1, "parents_correct": score}
    parameters = int(np.isfinite(FLAT.mode(right, wrong)).sum())
    return LDB(
        **network_fields(data, run, membership, reference, ranked=True),
        fit_indices=binary_fit(data, np.sum(membership * logliks), parameters),
        conditional_rates=pd.DataFrame(table | {"answers": answers[cells], "rate": rates[cells]}),
        _graphs=graphs,
        _rates=rates,
    )


def given_fields(conf: Any, responses: Responses) -> Floats:
    """Items x fields, 0 or 1, with an item in every field."""
    fields = given_memberships(conf, responses.items, "conf")
    if len(empty := np.flatnonzero(~fields.any(axis=0)) + 1):
        raise InputError(
            f"conf puts no item in field {listed(empty)}; number the fields from 1 without gaps."
        )
    return fields


def network_fields(
    responses: Responses, run: Run[Any, Any], membership: Floats, reference: Floats, *, ranked: bool
) -> dict[str, Any]:
    """The `Biclustering` fields, but for the fit, of a network model that started from `run`."""
    warn_if_unfinished(run.stop, run.cycles)
    classes = class_labels(membership.shape[1], ranked)
    profiles = pd.DataFrame(reference, counted_from_one(len(reference), "field"), classes)
    return {
        "membership": pd.DataFrame(membership, responses.students, classes),
        "field_membership": pd.DataFrame(run.state.fields, responses.items, profiles.index),
        "field_reference": profiles,
        "field_scores": profiles,
        "test_reference": pd.Series(run.state.fields.sum(axis=0) @ reference, classes),
        "ranked": ranked,
        "cycles": run.cycles,
        "stop": run.stop,
        "_responses": responses,
    }


class _FieldScores:
    """Students' right and wrong answers in each field (rows), and their sums by parents' score.

    Tables are ranks x fields x correct answers in the field's parents.
    """

    def __init__(self, responses: Responses, fields: Floats, graphs: Bools) -> None:
        self.right, self.wrong = (fields.T @ (responses.codes == code).T for code in (1, 0))
        self._graphs, self._guard = graphs, log_guard(len(fields))
        self._shape = (*graphs.shape[:2], int((fields.sum(axis=0) @ graphs).max()) + 1)

    def sums(self, weights: Floats, amounts: Floats | None = None) -> Floats:
        out = np.empty(self._shape)
        for rank, weight in enumerate(np.ascontiguousarray(weights.T)):
            for field, scores in enumerate(self._parent_scores(rank)):
                each = weight if amounts is None else weight * amounts[field]
                out[rank, field] = np.bincount(scores, each, out.shape[2])
        return out

    def log_likelihoods(self, rates: Floats) -> Floats:
        """Students by ranks. A parents' score that a rank never shows all but rules it out."""
        if_right, if_wrong = np.log(np.nan_to_num([rates, 1 - rates]) + self._guard)
        out = np.zeros((len(rates), self.right.shape[1]))
        for rank, total in enumerate(out):
            for field, scores in enumerate(self._parent_scores(rank)):
                total += self.right[field] * if_right[rank, field, scores]
                total += self.wrong[field] * if_wrong[rank, field, scores]
        return out.T

    def _parent_scores(self, rank: int) -> Ints:
        return np.asarray(self._graphs[rank].T.astype(float) @ self.right, np.int64)


def _membership(logliks: Floats) -> Floats:
    """exametrika keeps eight decimals, which decides ties and enters the likelihood."""
    return softmax(logliks).round(8)
