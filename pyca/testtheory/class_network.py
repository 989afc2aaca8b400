"""The bicluster network model: a network of the classes, whose edges lie in fields."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError, quoted
from pyca.core.options import whole_number
from pyca.core.results import Section
from pyca.testtheory.bicluster_em import EPSILON, Layout, fit_binary_biclusters, spread
from pyca.testtheory.biclustering import Biclustering
from pyca.testtheory.conditional import Prior
from pyca.testtheory.em import Answers, binary_log_chances, softmax
from pyca.testtheory.field_network import MOST_CYCLES, given_fields, network_fields
from pyca.testtheory.fit_indices import binary_fit, saturated_fit
from pyca.testtheory.graph_input import Graph, Nodes, edge_table, read_graphs, require_acyclic
from pyca.testtheory.placement import MOST_CLASSES, Placement, first_largest
from pyca.testtheory.responses import Responses, as_responses

_GUARD = 1e-10


class BINET(Biclustering):
    """Classes of students joined by edges, each of which says in which field the child is ahead.

    Attributes
    ----------
    item_reference : DataFrame
        Each class's chance on each item: one rate for a whole field, but one for each item where an
        edge in that field enters the class. It holds exametrika's ``PSRP``.
    edge_rates : DataFrame
        For each edge, the parent's and the child's rate on each item of its field: ``LDPSR``.
    fit_indices, saturated_fit_indices : Series
        Against students grouped by score (``MG_FitIndices``) or by pattern (``SM_FitIndices``).

    See `Biclustering` for the other fields.
    """

    item_reference: pd.DataFrame
    edge_rates: pd.DataFrame
    saturated_fit_indices: pd.Series
    _graphs: Bools
    _start: Floats

    guide: ClassVar = (
        "Students are placed in classes, from the first, which masters nothing, to the last, which "
        "masters everything. An arrow is a step in learning, labelled with the field in which it "
        "is taken. A student's next stage is the likeliest class one step on, with the fields to "
        "study; odds near 1 mean that the step is almost made."
    )

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The graph as rows of from, to and field."""
        return edge_table(self._graphs, self.membership.columns, "field")

    @cached_property
    def next_stage(self) -> pd.DataFrame:
        """Each student's likeliest next class, its odds and the fields to study: ``NextStage``."""
        membership, own = self.membership.to_numpy(), self.student_class.to_numpy() - 1
        following = np.full(len(own), -1)
        for parent in range(membership.shape[1]):
            if len(children := np.nonzero(self._graphs[:, parent])[1]):
                members = own == parent
                following[members] = children[membership[members][:, children].argmax(axis=1)]
        rows, last = np.arange(len(own)), following < 0
        chance = np.where(last, np.nan, membership[rows, following])
        table = {
            "next_class": pd.arrays.IntegerArray(following + 1, last),
            "membership": chance,
            "odds": chance / membership[rows, own],
        }
        passed = self._graphs.cumsum(axis=0)
        for nth in range(1, passed.max() + 1):
            field = (passed == nth).argmax(axis=0)[own, following] + 1
            absent = last | (passed[-1, own, following] < nth)
            table[f"field_{nth}"] = pd.arrays.IntegerArray(field, absent)
        return pd.DataFrame(table, self.membership.index)

    def predict(self, newdata: Any) -> Placement:
        """Place new students by their answers to the same items, some of which may be missing."""
        new = self.responses.recode(newdata)
        answers = Answers(new.codes, 2)
        logs = spread(self.field_membership.to_numpy(), binary_log_chances(self._start, EPSILON))
        first = first_largest(answers.scores(logs))
        chances = _membership(answers, self.item_reference.to_numpy(), first)
        membership = pd.DataFrame(chances, new.students, self.membership.columns)
        return Placement(membership=membership, ranked=False)

    def sections(self) -> Sequence[Section]:
        return [
            *self._summary(
                "Bicluster network model",
                ("Local dependence passing student rates", self.edge_rates),
                ("Marginal field reference profiles", self.field_reference),
            ),
            ("Fit against the saturated model", self.saturated_fit_indices.to_frame("value")),
        ]

    def _plot_kinds(self) -> dict[str, str]:
        own = {"graph": "networks:class_graph", "LDPSR": "networks:edge_rates"}
        return own | super()._plot_kinds()


def binet(
    responses: Any,
    graph: Graph,
    *,
    conf: Sequence[int],
    ncls: int,
    beta1: float = 1,
    beta2: float = 1,
) -> BINET:
    """Fit a given network of latent classes, in which each edge is a step within one field.

    R's ``exametrika::BINET``. The first class answers nothing correctly and the last everything.
    Unlike in R, a missing answer is neither right nor wrong.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary answers, a row a student.
    graph : edge list, list of graphs, mapping or path
        Rows of (from class, to class, field), or for each field a graph as `bnm` takes it.
    conf : sequence, Series or 0/1 table
        Each item's field, counted from 1.
    ncls : int
        The number of classes, from 2 to 20.
    beta1, beta2 : float
        The beta prior of each rate, for right and wrong answers; at least 1.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 11. Springer.

    Examples
    --------
    >>> import pyca
    >>> lsat = pyca.datasets.load("lsat6")
    >>> fit = pyca.binet(lsat, [(1, 2, 1), (2, 3, 2), (3, 4, 2)], conf=[1, 2, 2, 2, 1], ncls=4)
    >>> list(fit.next_stage)
    ['next_class', 'membership', 'odds', 'field_1']
    """
    data, prior = as_responses(responses, "binet", ("binary",)), Prior(beta1, beta2)
    fields, ncls = given_fields(conf, data), whole_number("ncls", ncls, 2, MOST_CLASSES)
    classes = Nodes.numbered(ncls, "class")
    graphs = read_graphs(graph, classes, Nodes.numbered(fields.shape[1], "field"))
    require_acyclic(np.any(graphs, axis=0), classes, "The graph of all fields together")
    layout = Layout(fields.shape[1], ncls, fields)
    run = fit_binary_biclusters(data, layout, maxiter=MOST_CYCLES, pinned=_pins(data, ncls))
    wrong, right = run.state.counts.swapaxes(0, 1)
    reference = prior.mode(fields.T @ right, fields.T @ wrong)
    reference[:, 0], reference[:, -1] = 0, 1
    own_rates, field = prior.mode(right, wrong), fields.argmax(axis=1)
    as_parent, as_child = own_rates.copy(), own_rates.copy()
    as_parent[:, 0], as_child[:, -1] = 0, 1
    entered = graphs.sum(axis=1) > 0
    rates = np.where(entered[field], as_child, reference[field])
    if np.isnan(rates).any():
        item, empty = np.argwhere(np.isnan(rates))[0]
        raise InputError(
            f"Nobody in class {empty + 1} answered item {quoted(data.items[item])}, so its rate is "
            "undefined. Use fewer classes, or a prior such as beta1=2, beta2=2."
        )
    answers = Answers(data.codes, 2)
    membership = _membership(answers, rates, first_largest(run.state.classes))
    loglik = float(np.vdot(answers.counts(membership), binary_log_chances(rates, _GUARD)))
    parameters = entered[field].sum() + (~entered).sum()
    locus, parent, child, item = np.nonzero(graphs[..., None] & (fields.T > 0)[:, None, None])
    table = {"field": locus + 1, "from": parent + 1, "to": child + 1, "item": data.items[item]}
    table |= {"from_rate": as_parent[item, parent], "to_rate": as_child[item, child]}
    return BINET(
        **network_fields(data, run, membership, reference, ranked=False),
        item_reference=pd.DataFrame(rates, data.items, classes.labels),
        edge_rates=pd.DataFrame(table),
        fit_indices=binary_fit(data, loglik, parameters),
        saturated_fit_indices=saturated_fit(data, loglik, parameters),
        _graphs=graphs,
        _start=run.parameters,
    )


def _pins(responses: Responses, n_classes: int) -> Floats:
    """The first class starts at 0 if anybody scored 0, and the last at 1 if anybody scored all."""
    correct, pins = responses.correct(), np.full(n_classes, np.nan)
    pins[0] = np.nan if correct.any(axis=1).all() else 0
    pins[-1] = 1 if correct.all(axis=1).any() else np.nan
    if not np.isnan(pins).any():
        raise InputError(
            "Both classes are taken by the students with no and with all answers correct; "
            "ncls must be at least 3."
        )
    return pins


def _membership(answers: Answers, rates: Floats, first: Ints) -> Floats:
    """An end class is open only to those whom the `first` sorting put there, with likelihood 1."""
    scores = answers.scores(binary_log_chances(rates, _GUARD))
    for end in (0, rates.shape[1] - 1):
        scores[:, end] = np.where(first == end, 0, -np.inf)
    return softmax(scores)
