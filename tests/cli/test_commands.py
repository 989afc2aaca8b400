import html
import inspect
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyca
from pyca.cli import METHODS, arguments, main

load = pyca.datasets.load


@pytest.fixture(autouse=True)
def sample_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in pyca.datasets.names():
        (tmp_path / f"{name}.csv").symlink_to(Path(pyca.datasets.__file__).parent / f"{name}.csv")


@pytest.fixture
def run(capsys):
    def run(line):
        main(shlex.split(line))
        return capsys.readouterr()

    return run


@pytest.fixture
def result(run):
    return lambda line: json.loads(run(f"{line} --json").out)


@pytest.mark.parametrize("name", METHODS)
def test_the_example_in_each_help(run, result, capsys, name):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    example = capsys.readouterr().out.splitlines()[-1].strip().removeprefix("pyca ")
    assert name.replace("_", "-") in run("--help").out
    assert len(run(f"{example} --out tables").out.splitlines()) > 1
    assert list(Path("tables").glob("*.csv"))
    assert result(example)


def test_every_analysis_has_a_command():
    follow_ups = {step.function for method in METHODS.values() for step in method.then}
    steps_of_others = {"as_dist", "cophenetic", "data_format", "hc", "long_data_format"}
    analyses = {
        name
        for name in pyca.__all__
        if inspect.isfunction(function := getattr(pyca, name))
        and inspect.isclass(returns := inspect.signature(function).return_annotation)
        and issubclass(returns, pyca.Result)
    }
    assert analyses - set(METHODS) - follow_ups - steps_of_others == set()


def test_json_has_the_python_fields(result):
    assert result("ca caith.csv --nf 3") == pyca.corresp(load("caith"), nf=3).to_dict()


def test_the_clustering_chapter(result):
    def table(line):
        return result(f"{line} --against Species")["against"]["data"]

    assert table("hclust iris.csv --method ward.D2 --k 3") == [[50, 0, 0], [0, 49, 15], [0, 1, 35]]
    on_distances = "iris.csv --centers 3 --distance euclidean"
    assert table(f"kmeans {on_distances} --seed 20") == [[50, 0, 0], [0, 49, 13], [0, 1, 37]]
    assert table(f"cmeans {on_distances} --seed 1667") == [[50, 0, 0], [0, 48, 13], [0, 2, 37]]


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("mca survey29.csv --describe 2 --typology", {"describe", "typology"}),
        ("hclust usarrests.csv --h 100 --silhouette", {"cluster", "silhouette"}),
        ("hclust usarrests.csv --k 2:4", {"cluster"}),
        ("cmeans faithful.csv --centers 2 --validity --silhouette", {"validity", "silhouette"}),
        ("biclustering survey29.csv --key 1,2,3,1 --distractors", {"distractors"}),
    ],
)
def test_further_analyses(run, result, line, keys):
    assert keys <= set(result(line))
    run(f"{line} --out book.xlsx")
    sheets = list(pd.read_excel("book.xlsx", sheet_name=None, engine="calamine"))
    assert all(any(sheet.startswith(key) for sheet in sheets) for key in keys)


def test_a_seed_alone_asks_for_no_bootstrap(result):
    assert "bootstrap" not in result("corresp caith.csv --seed 1")


def test_flipping_an_axis(result):
    plain, turned = (result(f"corresp caith.csv {words}") for words in ("", "--flip 2"))
    expected = np.multiply(plain["rows"]["principal"]["data"], [1, -1])
    assert np.array_equal(turned["rows"]["principal"]["data"], expected)


def test_lists_ranges_and_none():
    found = arguments("mclust", "faithful.csv", ["--G", "1:3,5", "--model-names", "EII,VVV"])
    assert (found["G"], found["model_names"]) == ([1, 2, 3, 5], ["EII", "VVV"])
    assert list(found) == ["data", "G", "model_names"]
    assert arguments("corresp", "caith.csv", ["--nf", "all"])["nf"] is None


def test_words_that_name_rows_columns_and_files():
    assert arguments("mca", "farms.csv", ["--supplementary-rows", "1,20"])[
        "supplementary_rows"
    ] == [1, 20]
    found = arguments(
        "cmeans", "usarrests.csv", shlex.split("--centers 2 --weights Rape --columns 2:3")
    )
    assert list(found["x"].columns) == ["Murder", "Assault"]
    assert found["weights"].equals(load("usarrests")["Rape"])
    Path("start.csv").write_text("waiting,eruptions\n50,2\n80,4\n")
    assert arguments("kmeans", "faithful.csv", ["--centers", "start.csv"])["centers"].shape == (
        2,
        2,
    )


@pytest.mark.parametrize("key", ["key.csv", "plain.csv", "1,2,3,1"])
def test_a_key(key):
    Path("key.csv").write_text("item,correct\nadventure,1\nage,1\nrisk,2\ntoday,3\n")
    Path("plain.csv").write_text("correct\n1\n2\n3\n1\n")
    found = arguments("lra", "survey29.csv", ["--key", key])["responses"]
    assert np.array_equal(found.correct(), load("survey29") == [1, 2, 3, 1])


def test_a_long_list_from_a_file():
    Path("fields.csv").write_text("field\n1\n1\n2\n2\n2\n")
    assert arguments("biclustering", "lsat6.csv", ["--conf", "fields.csv"])["conf"] == [
        1,
        1,
        2,
        2,
        2,
    ]


def test_an_mca_in_chunks(result):
    line = "mca survey29.csv --columns risk,today --supplementary adventure --weights age"
    whole, pieces = result(line), result(f"{line} --chunks")
    assert pieces["singular_values"]["data"] == pytest.approx(whole["singular_values"]["data"])


def test_long_files(result):
    load("caith").reset_index().melt("eye", var_name="hair").to_csv("long.csv", index=False)
    found = result("corresp long.csv --rows eye --columns hair --counts value")
    assert found["chi_square"] == pytest.approx(1240.039)
    load("lsat6").reset_index(names="who").melt("who").to_csv("answers.csv", index=False)
    assert result("ctt answers.csv --long who,variable,value") == result("ctt lsat6.csv")


def test_two_columns_are_two_variables_unless_they_are_a_small_table(result):
    pair = load("lsat6")[["Q1", "Q2"]]
    pd.crosstab(pair["Q1"], pair["Q2"]).rename_axis(None).to_csv("table.csv")
    rho = pyca.polychor(pair["Q1"], pair["Q2"]).rho
    assert result("polychor lsat6.csv --columns Q1,Q2")["rho"] == rho
    assert result("polychor table.csv")["rho"] == rho


def test_spss_labels_are_categories_or_codes_as_the_method_needs():
    import pyreadstat

    labels = {"Q1": {0: "wrong", 1: "right"}}
    pyreadstat.write_sav(load("lsat6"), "test.sav", variable_value_labels=labels)
    assert set(arguments("mca", "test.sav")["data"]["Q1"]) == {"wrong", "right"}
    assert set(arguments("irt", "test.sav")["responses"]["Q1"]) == {0, 1}


def test_notes_go_to_stderr_in_the_shell_s_terms(run):
    Path("printed.csv").write_text(Path("caith.csv").read_text() + "Total,1455,286,2137,1391,118\n")
    printed = run("corresp printed.csv --json")
    assert printed.out == run("corresp caith.csv --json").out
    assert printed.err == (
        "pyca: note: Left out the row 'Total', a total. To analyse it, give --totals keep.\n"
    )


def test_negative_missing_codes():
    Path("coded.csv").write_text("a,b\n1,-9\n-8,3\n5,6\n")
    assert arguments("dist", "coded.csv", ["--na-values", "-9,-8"])["x"].count().tolist() == [2, 2]


def test_incomplete_rows(run):
    Path("gaps.csv").write_text("a,b\n1,2\n,3\n5,6\n7,9\n")
    printed = run("hclust gaps.csv --dropna")
    assert "3 rows" in printed.out
    assert "missing values: 2." in printed.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("kmean iris.csv", "Did you mean kmeans"),
        ("corresp", "FILE"),
        ("corresp absent.csv", "No such file"),
        ("corresp .", "directory"),
        ("corresp caith.csv --nf two", "whole number"),
        ("corresp caith.csv --nf 0", "at least 1"),
        ("corresp caith.csv --nff 2", "--nff"),
        ("corresp caith.csv --encoding klingon", "klingon"),
        ("corresp caith.csv --exclude grey", "no column 'grey'"),
        ("corresp caith.csv --plot map.gif", "'.png'"),
        ("corresp caith.csv --plot map.png --kind pie", "'scree'"),
        ("corresp caith.csv --plot map.png --plot-option colour=red", "no plot has|No plot has"),
        ("corresp caith.csv --out new.csv --table all", "'rows'"),
        ("corresp caith.csv --out tables.doc", "xlsx"),
        ("corresp caith.csv --out new.xlsx --plot caith.csv/map.png", "Cannot write"),
        ("kmeans iris.csv", "--centers"),
        ("kmeans iris.csv --centers 3", "--exclude Species"),
        ("kmeans faithful.csv --centers three", "--centers three"),
        ("kmeans faithful.csv --centers 2 --iter-max 0", "--iter-max must be"),
        ("hclust usarrests.csv --method ward", "'ward.D2'"),
        ("hclust usarrests.csv --silhouette", "--k"),
        ("polyserial iris.csv", "--x and --y"),
        ("biclustering survey29.csv", "--response-type"),
        ("bnm lsat6.csv --graph Q1:Q2,Q2:Q1", "cycle"),
        ("data rose", "'iris'"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(capsys, line, cause):
    before = set(Path().iterdir())
    with pytest.raises(SystemExit, match="2"):
        main(shlex.split(line))
    printed = capsys.readouterr()
    assert printed.out == ""
    assert re.fullmatch(f"pyca: error: .*({cause}).*\n", printed.err)
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize("line", ["corresp mine.csv --out ./mine.csv", "data iris mine.csv"])
def test_a_user_s_data_are_never_overwritten(line):
    Path("mine.csv").write_text(text := "g,a,b\nx,1,5\ny,4,2\n")
    with pytest.raises(SystemExit, match="2"):
        main(shlex.split(line))
    assert Path("mine.csv").read_text() == text


def test_plots_in_each_format(run):
    run("hclust usarrests.csv --k 3 --plot a.png --plot b.pdf --plot c.svg --kind heights")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert Path("b.pdf").read_bytes().startswith(b"%PDF")
    assert ">Alabama</text>" in Path("c.svg").read_text()


@pytest.mark.parametrize(
    "line",
    ["kmeans iris.csv --against Species --centers 5 --scale", "mca farms.csv --bootstrap 20"],
)
def test_a_report_s_command_and_code_repeat_a_run_without_a_seed(result, line):
    first = result(f"{line} --report page.html")
    shown = dict(re.findall(r'<pre id="(\w+)">(.*?)</pre>', Path("page.html").read_text(), re.S))
    command = html.unescape(shown["command"]).removeprefix("pyca ")
    assert result(command.replace("--report page.html", "")) == first
    exec(html.unescape(shown["code"]), names := {})
    last = "bootstrap" if "bootstrap" in first else "fit"
    assert names[last].to_dict().items() <= first.get(last, first).items()


def test_labels_cannot_drive_the_terminal(run):
    Path("odd.csv").write_text("g,a,b\n\x1b[2Jx,1,5\ny,4,2\n")
    assert "\x1b" not in run("corresp odd.csv").out


def test_a_small_analysis_from_a_pipe_loads_nothing_heavy():
    script = (
        "import sys, pyca.cli; pyca.cli.main(['corresp', '/dev/stdin']);"
        "print({'matplotlib', 'numba', 'scipy.stats', 'jinja2'} & set(sys.modules))"
    )
    table = Path("caith.csv").read_text().replace("blue", "青").encode()
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [sys.executable, "-c", script], input=table, capture_output=True, env=ascii_only
    )
    assert done.stderr == b""
    assert b"\\u9752" in done.stdout
    assert done.stdout.endswith(b"set()\n")
