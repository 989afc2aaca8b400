"""exametrika's own sample data against its recorded answers."""

import json

import numpy as np
import pandas as pd
import pytest

import pyca
import rbridge
from rbridge import comparisons

FIELDS = {"nfld": 5, "ncls": 6}
CALLS = {
    "biclustering_B": ("biclustering", FIELDS),
    "biclustering_B_mic": ("biclustering", FIELDS | {"mic": True}),
    "ranklustering_default": ("biclustering", FIELDS | {"method": "R"}),
    "ranklustering_gtm": ("biclustering", FIELDS | {"method": "R", "estimation": "GTM"}),
    "ranklustering_gtm_mic": (
        "biclustering",
        FIELDS | {"method": "R", "estimation": "GTM", "mic": True},
    ),
    "lca": ("lca", {"ncls": 5}),
    "lra_default": ("lra", {"nrank": 6}),
    "lra_gtm": ("lra", {"nrank": 6, "method": "GTM"}),
}
NAMES = {
    "log_lik": "loglik",
    "n_cycle": "cycles",
    "converge": "converged",
    "FRP": "field_reference",
    "IRP": "item_reference",
    "TRP": "test_reference",
    "LFD": "field_sizes",
    "LCD": "class_sizes",
    "CMD": "membership_sizes",
    "FieldEstimated": "item_field",
    "ClassEstimated": "student_class",
    "FieldMembership": "field_membership",
    "SOACflg": "strongly_aligned",
    "WOACflg": "weakly_aligned",
}


@pytest.mark.parametrize("case", CALLS)
def test_sample_data_give_exametrikas_answers(shared, case):
    folder = shared / "data" / "exametrika"
    expected = json.loads((folder / "expected.json").read_text())["cases"][case]
    function, options = CALLS[case]
    fit = getattr(pyca, function)(pd.read_csv(folder / f"{expected['data']}.csv"), **options)
    assert fit.fit_indices.to_dict() == pytest.approx(expected["TestFitIndices"], rel=0, abs=1e-8)
    for theirs in NAMES.keys() & expected.keys():
        ours = np.asarray(getattr(fit, NAMES[theirs]), float)
        np.testing.assert_allclose(ours, expected[theirs], rtol=0, atol=1e-8, err_msg=theirs)
    assert (fit.stop == "likelihood fell") == (function == "biclustering")


@pytest.mark.live
@pytest.mark.parametrize(
    ("model", "name", "response_type", "options"),
    [
        ("biclustering", "J35S500", "ordinal", {"nfld": 5, "ncls": 5}),
        ("biclustering", "J35S500", "ordinal", {"nfld": 5, "ncls": 5, "method": "R"}),
        ("biclustering", "J35S500", "ordinal", FIELDS | {"method": "R", "estimation": "GTM"}),
        ("biclustering", "J20S600", "nominal", {"nfld": 4, "ncls": 5}),
        ("biclustering", "J21S300", "rated", {"nfld": 3, "ncls": 5}),
        ("lca", "J20S600", "nominal", {"ncls": 4}),
        ("lca", "J15S3810", "ordinal", {"ncls": 3}),
        ("lca", "J21S300", "rated", {"ncls": 3}),
        ("lra", "J12S5000", "binary", {"nrank": 5}),
    ],
)
def test_other_sample_data_agree_with_r(shared, r_session, model, name, response_type, options):
    if r_session.describe(["exametrika"])["packages"]["exametrika"] is None:
        pytest.skip("needs exametrika")
    folder = shared / "data" / "exametrika"
    answers = pd.read_csv(folder / f"{name}.csv", index_col=0)
    if response_type == "rated":
        options = options | {"key": pd.read_csv(folder / f"{name}_key.csv")["correct"].tolist()}
    inputs = {"responses": answers, "response_type": response_type, **options}
    outcome = rbridge.compare(comparisons.named(model), inputs, r_session)
    print(outcome, outcome.error)
    assert not outcome.verdict.failed, outcome
