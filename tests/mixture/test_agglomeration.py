import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward

import pyca
from rbridge.strategies.observations import simulate


def test_equal_spheres_give_wards_tree():
    x = simulate("continuous", 200, 3)
    tree = pyca.hc(x, model_name="EII")
    for k in (2, 7, 50):
        assert pyca.adjusted_rand_index(tree.hclass(k), fcluster(ward(x), k, "maxclust")) == 1


def test_clusters_are_numbered_by_first_appearance():
    tree = pyca.hc([9, 1, 9.5, 1.1, 5], model_name="EII")
    assert tree.pairs.to_numpy()[:2].tolist() == [[2, 4], [1, 3]]
    assert tree.hclass(3).tolist() == [1, 2, 1, 2, 3]
    assert "5 rows" in str(tree)
    with pytest.raises(pyca.InputError, match="from 1 to 5"):
        tree.hclass(6)


def test_the_tree_starts_mclust_in_either_layout():
    x = simulate("clustered", 60, 3)
    tree, default = pyca.hc(x, use="SVD"), pyca.mclust(x, G=4).bic_table
    for pairs in (tree, tree.pairs, tree.pairs.to_numpy().T):
        assert pyca.mclust(x, G=4, hc_pairs=pairs).bic_table.equals(default)


def test_repeated_rows_merge_first():
    x = simulate("binary", 1000, 3)
    assert pyca.adjusted_rand_index(pyca.hc(x).hclass(8), x @ [1, 2, 4]) == 1


@pytest.mark.parametrize("data", [np.ones((5, 2)), [[1e200, 0], [0, 1], [1, 1]]])
def test_data_that_cannot_be_scaled_are_refused(data):
    with pytest.raises(pyca.InputError, match=r"the same|units"):
        pyca.hc(data, use="SVD")


@pytest.mark.live
@pytest.mark.parametrize(("name", "moves"), [("faithful", True), ("diabetes", False)])
def test_tied_merges_make_rs_own_table_unstable(r_session, name, moves):
    from rbridge.codec import encode
    from rbridge.comparisons.mixture import MCLUST
    from rbridge.verdicts import noisy_reruns

    data = pyca.datasets.load(name).select_dtypes("number").astype(float)
    inputs = encode({"data": data, "model_names": "EII"})
    answer = r_session.ask(MCLUST.r, inputs, MCLUST.packages)
    assert any(noisy_reruns(MCLUST, inputs, answer, r_session)) == moves
