import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyca
from rbridge.strategies.responses import simulate

ANSWERS = simulate(120, 12, fields=3).responses
EDGES = [("Item01", "Item02"), ("Item01", "Item03"), ("Item02", "Item03")]
CONF = [1, 2, 3] * 4
STEPS = [(1, 2, 1), (2, 3, 2), (2, 3, 3), (3, 4, 3)]


def fits(answers=ANSWERS):
    return [
        pyca.ldlra(answers, [EDGES, [], EDGES[:1]], ncls=3),
        pyca.ldb(answers, [(1, 2, 1), (2, 3, 2)], conf=CONF, ncls=3),
        pyca.binet(answers, STEPS, conf=CONF, ncls=4),
    ]


def test_every_form_of_a_graph_gives_the_same_network(tmp_path):
    expected = pyca.bnm(ANSWERS, EDGES)
    frame = pd.DataFrame(EDGES, columns=["From", "To"])
    frame.to_csv(tmp_path / "edges.csv", index=False)
    frame.to_csv(tmp_path / "bare.csv", index=False, header=False)
    matrix = expected.adjacency
    matrix.to_csv(tmp_path / "matrix.csv")
    forms = [
        frame,
        frame[["To", "From"]],
        frame.to_numpy(),
        *tmp_path.iterdir(),
        iter(EDGES),
        nx.DiGraph(EDGES),
        matrix.iloc[2::-1, :3],
        matrix.to_numpy(),
        matrix.to_numpy().tolist(),
        expected.edges,
    ]
    for form in forms:
        assert pyca.bnm(ANSWERS, form).adjacency.equals(matrix)


@pytest.mark.parametrize("header", ["From,To,Rank\n", ""])
@pytest.mark.parametrize("rows", ["1,2,1\n2,3,1\n3,4,2\n", "2,1,2\n", "1,2,2\n1,3,2\n2,4,1\n"])
def test_a_file_of_numbered_edges_loses_no_row_or_column(tmp_path, header, rows):
    (tmp_path / "edges.csv").write_text(header + rows)
    fit = pyca.ldb(ANSWERS, tmp_path / "edges.csv", conf=[1, 2, 3, 4] * 3)
    assert sorted(fit.edges.to_csv(header=False, index=False).split()) == sorted(rows.split())


def test_every_form_of_several_graphs_gives_the_same_networks():
    expected = pyca.ldb(ANSWERS, [(1, 2, 1), (2, 3, 3)], conf=CONF, ncls=3).edges
    stack = np.zeros((3, 3, 3), int)
    stack[0, 0, 1] = stack[2, 1, 2] = 1
    forms = [
        expected,
        stack,
        [[(1, 2)], [], nx.DiGraph([(2, 3)])],
        {1: [("Field01", "Field02")], 3: [("2", "3")]},
    ]
    for form in forms:
        assert pyca.ldb(ANSWERS, form, conf=CONF, ncls=3).edges.equals(expected)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (
            [*EDGES[::2], ("Item03", "Item01")],
            "cycle: 'Item01' -> 'Item02' -> 'Item03' -> 'Item01'",
        ),
        ([("Item04", "Item04")], "cycle: 'Item04' -> 'Item04'"),
        ([("Item01", "Q9")], "unknown item: 'Q9'"),
        ([("Item01", None)], "unknown item: None"),
        (nx.Graph(EDGES), "undirected"),
        ([("Item01", "Item02", 1)], r"rows of \(from, to\)"),
        (np.full((12, 12), 0.5), "holds 0.5 at row 'Item01'"),
        (7, "got int"),
    ],
)
def test_a_bad_graph_is_named(graph, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.bnm(ANSWERS, graph)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.ldlra(ANSWERS, [("Item01", "Item02", 3)]), "unknown rank: 3"),
        (lambda: pyca.ldlra(ANSWERS, [EDGES], ncls=2), "must be 2, one for each rank"),
        (lambda: pyca.ldb(ANSWERS, [(1, 2, 2), (2, 1, 2)], conf=CONF), "rank 2 has a cycle"),
        (lambda: pyca.ldb(ANSWERS, [], conf=[1, 3] * 6), "no item in field 2"),
        (lambda: pyca.binet(ANSWERS, [(1, 2, 1), (2, 1, 2)], conf=CONF, ncls=4), "together"),
        (lambda: pyca.bnm(ANSWERS, EDGES, beta1=0.5), "beta1"),
        (lambda: pyca.bnm_ga(ANSWERS, rs=1), "room for a child"),
        (lambda: pyca.bnm_ga(ANSWERS.iloc[:, :2]), "3 items or more"),
        (lambda: pyca.bnm_pbil(ANSWERS, elitism=6), "elitism must be a whole number from 0 to 5"),
        (lambda: pyca.bnm_pbil(ANSWERS, population=2), "nobody"),
        (lambda: pyca.biclustering_irm(ANSWERS, gamma_c=0), "gamma_c"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()


def test_an_edge_to_a_constant_item_says_why_it_is_gone():
    with pytest.warns(pyca.PycaWarning), pytest.raises(pyca.InputError, match="do not vary"):
        pyca.bnm(ANSWERS.assign(Item02=1), EDGES)


def test_too_many_parents_are_refused():
    answers = simulate(30, 70).responses
    with pytest.raises(pyca.InputError, match="'Item70' has 69 parents"):
        pyca.bnm(answers, [(item, "Item70") for item in answers.columns[:-1]])


def test_edges_follow_labels_that_do_not_sort():
    answers = simulate(200, 15).responses.set_axis([f"Q{n}" for n in range(1, 16)], axis=1)
    fit = pyca.bnm(answers, [("Q2", "Q3")])
    assert_allclose(fit.params.loc["Q3"], answers.groupby("Q2")["Q3"].mean())


def test_a_missing_answer_counts_for_nothing():
    answers = simulate(200, 12, missing=0.3).responses
    fit = pyca.bnm(answers, [("Item01", "Item02")])
    assert_allclose(
        fit.params.loc["Item02"], answers["Item02"].groupby(answers["Item01"] == 1).mean()
    )
    assert fit.conditional_rates["answers"].sum() == answers.count().sum()


def test_predicting_the_fitted_students_gives_their_memberships():
    answers = simulate(120, 12, fields=3, missing=0.1).responses
    for fit in fits(answers):
        assert_allclose(fit.predict(answers[:7]).membership, fit.membership[:7], atol=1e-12)


def test_the_next_stage_follows_an_edge_and_names_its_fields():
    fit = fits()[2]
    stages = fit.next_stage.groupby(fit.student_class)[["next_class", "field_1", "field_2"]].first()
    assert stages.loc[2].tolist() == [3, 2, 3]
    assert stages.loc[3].tolist() == [4, 3, pd.NA]


def chain(students=1500):
    """Six items, each of which can be passed almost only after the one before."""
    draws = np.random.default_rng(0).random((6, students))
    columns = [draws[0] < 0.85]
    for draw in draws[1:]:
        columns.append(draw < np.where(columns[-1], 0.8, 0.05))
    return pd.DataFrame(dict(zip("FEDCBA", columns, strict=True))).astype(int)


@pytest.mark.parametrize("search", [pyca.bnm_ga, pyca.bnm_pbil])
def test_a_search_finds_a_planted_chain(search):
    fit = search(chain(), population=40, successive_limit=20, rm=0.02)
    assert fit.edges.to_numpy().tolist() == [list(pair) for pair in ("FE", "ED", "DC", "CB", "BA")]


@pytest.mark.parametrize("search", [pyca.bnm_ga, pyca.bnm_pbil, pyca.ldlra_pbil])
def test_a_drawn_seed_is_kept(search):
    first = search(ANSWERS, seed=None, max_generation=3)
    assert search(ANSWERS, seed=first.seed, max_generation=3).history.equals(first.history)


def test_results_print_pickle_and_export():
    searched = [search(ANSWERS, max_generation=2) for search in (pyca.bnm_ga, pyca.ldlra_pbil)]
    for fit in [*fits(), *searched, pyca.biclustering_irm(ANSWERS)]:
        copy = pickle.loads(pickle.dumps(fit))
        assert copy.summary() == fit.summary()
        assert copy.to_dict() == fit.to_dict()
        assert "fit_indices" in fit.tables()
