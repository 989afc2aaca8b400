import pickle

import numpy as np
import pandas as pd
import pytest

import pyca
from rbridge.strategies.responses import simulate


@pytest.fixture
def binary():
    return simulate(30, 5, separation=1).responses


@pytest.fixture
def graded():
    return simulate(60, 5, "ordinal", separation=1).responses


def test_every_spelling_of_binary_answers_gives_the_same_codes(binary):
    expected = binary.to_numpy()
    for data in (binary, expected, expected.tolist(), binary == 1, binary.astype("Int64")):
        responses = pyca.data_format(data)
        assert responses.response_type == "binary"
        np.testing.assert_array_equal(responses.codes, expected)


def test_missing_answers_come_from_nan_codes_and_the_mask(binary):
    data, mask = binary.astype(float), np.ones(binary.shape)
    data.iloc[0, 0], data.iloc[1, 1], data.iloc[2, 2], mask[3, 3] = np.nan, 99, -1, 0
    before = data.copy()
    responses = pyca.data_format(data, na=[99, -1], z=mask)
    assert np.argwhere(~responses.observed()).tolist() == [[0, 0], [1, 1], [2, 2], [3, 3]]
    assert not responses.correct()[~responses.observed()].any()
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize("names", [[f"学生{n}" for n in range(30)], list(range(130, 100, -1))])
def test_a_first_column_of_names_is_recognised(binary, names):
    binary.insert(0, "who", names)
    responses = pyca.data_format(binary)
    assert responses.students.tolist() == names
    assert len(responses.items) == 5


def test_names_may_be_in_any_column(binary):
    responses = pyca.data_format(binary.assign(number=np.arange(30) * 7), id="number")
    assert responses.students[:2].tolist() == [0, 7]


def test_categories_from_zero_code_as_those_from_one(graded):
    from_one, from_zero = (pyca.data_format(graded - by, response_type="ordinal") for by in (0, 1))
    np.testing.assert_array_equal(from_one.codes, from_zero.codes)
    assert from_zero.categories[0].tolist() == [0, 1, 2, 3]


def test_a_declared_order_is_used_and_makes_the_type_ordinal(graded):
    order = ["never", "seldom", "often", "always"]
    worded = graded.apply(lambda column: pd.Categorical.from_codes(column - 1, order, ordered=True))
    worded.loc[worded["Item01"] == "never", "Item01"] = "seldom"
    responses = pyca.data_format(worded)
    assert responses.response_type == "ordinal"
    assert responses.categories[0].tolist() == order[1:]
    assert responses.scale().tolist() == order
    np.testing.assert_array_equal(
        responses.on_one_scale().codes, worded.apply(lambda c: c.cat.codes)
    )


def test_a_key_goes_by_label_or_position(graded):
    letters = graded.map(" abcd".__getitem__)
    key = pd.Series(list("abcda"), letters.columns)
    for given in (key[::-1], key.to_dict(), key.tolist()):
        responses = pyca.data_format(letters, key=given)
        assert responses.response_type == "rated"
        np.testing.assert_array_equal(responses.scored().codes, letters == key)


def test_a_key_that_nobody_chose_scores_everyone_wrong(graded):
    with pytest.warns(pyca.PycaWarning, match="Nobody gave the keyed answer to item 'Item01'"):
        responses = pyca.data_format(graded.mask(graded == 4), key=[4, 1, 1, 1, 1])
    assert not responses.correct()[:, 0].any()


def test_constant_items_and_silent_students_are_reported(binary):
    with pytest.warns(pyca.PycaWarning, match="item 'easy', 'unused'"):
        responses = pyca.data_format(binary.assign(easy=1, unused=np.nan), w=range(1, 8))
    assert responses.dropped.tolist() == ["easy", "unused"]
    assert responses.weights.tolist() == [1, 2, 3, 4, 5]
    with pytest.warns(pyca.PycaWarning, match="Student 4 answered no item"):
        pyca.data_format(binary.drop(4).reindex(binary.index))


def test_long_and_wide_tables_agree(graded):
    wide = graded.mask(np.eye(60, 5, dtype=bool)).rename_axis("who")
    rows = wide.reset_index().melt("who").dropna().sample(frac=1, random_state=0)
    rows["points"] = rows["variable"].str[-1].astype(int)
    columns = {"student": "who", "item": "variable", "response": "value"}
    long = pyca.long_data_format(rows, **columns, w="points", response_type="nominal")
    np.testing.assert_array_equal(long.codes, pyca.data_format(wide, response_type="nominal").codes)
    assert long.weights.tolist() == [1, 2, 3, 4, 5]
    with pytest.raises(pyca.InputError, match="several answers to item"):
        pyca.long_data_format(pd.concat([rows, rows[:1]]), **columns)
    with pytest.raises(pyca.InputError, match="several weights"):
        pyca.long_data_format(rows, **columns, w="who")


def test_responses_print_and_pickle(binary):
    responses = pickle.loads(pickle.dumps(pyca.data_format(binary)))
    assert "Binary responses of 30 students to 5 items" in str(responses)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x[:9], {}, "9 students; at least 10"),
        (lambda x: x + 1, {}, "response_type='ordinal' or 'nominal'"),
        (lambda x: x + 1, {"response_type": "binary"}, "'Item01' has the answer 2"),
        (lambda x: x.mask(np.eye(30, 5, dtype=bool), -1), {}, "na=-1"),
        (lambda x: x.map("ab".__getitem__), {"response_type": "ordinal"}, "have no order"),
        (lambda x: x.mask(x == 0, np.inf), {"response_type": "ordinal"}, "infinite"),
        (lambda x: x, {"response_type": "rated"}, "take a key"),
        (lambda x: x, {"response_type": "nominal", "key": [1] * 5}, "take a key"),
        (lambda x: x, {"response_type": "likert"}, "response_type must be one of"),
        (lambda x: x, {"key": [1, 1]}, "2 answers for 5 items"),
        (lambda x: x, {"key": {"Item01": 1}}, "key lacks item 'Item02'"),
        (lambda x: x, {"key": list("11111")}, "No answer matches the key"),
        (lambda x: x, {"id": "name"}, "id must name one of the columns"),
        (lambda x: x, {"id": "Item01"}, "Students must have distinct names"),
        (lambda x: x, {"z": np.ones((2, 2))}, r"shape \(30, 5\)"),
        (lambda x: x, {"w": [1, 1, 1, 1, -1]}, "negative"),
        (lambda x: x * 0, {}, "nothing to analyse"),
        (lambda x: x.set_axis(list("aabcd"), axis=1), {}, "repeated 'a'"),
        (lambda x: np.random.default_rng(0).random((200, 2)), {}, "200 different answers"),
    ],
)
def test_bad_input_names_its_cause(binary, change, options, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.data_format(change(binary), **options)


@pytest.mark.parametrize("model", ["lca", "lra", "biclustering", "grid_search"])
def test_no_model_guesses_an_ambiguous_type(graded, model):
    with pytest.raises(pyca.InputError, match="response_type="):
        getattr(pyca, model)(graded)
