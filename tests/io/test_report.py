import csv
import re
import shutil
import stat
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from matplotlib import pyplot

import pyca
from pyca.cli import main
from pyca.io import atomic_write, inline_svg
from pyca.io.writing import write_files

CAITH = pyca.datasets.load("caith")
LABELS = ["<img src=x onerror=alert(1)>", "$5 to $10", "=1+1", "{=A1} & </svg>"]
ODD = pyca.corresp(CAITH.set_axis(LABELS))


def test_a_report_is_whole_and_its_labels_stay_text(tmp_path):
    pyca.write_report(ODD, tmp_path / "page.html", title="<b>Eyes</b>", code="a < b")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<img" not in page
    assert "<b>Eyes" not in page
    assert page.count("<svg") == page.count("</svg>") > 2
    assert not re.findall(r'(?:src|href)="(?!#|data:)', page)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    for text in ("$5 to $10</text>", "0.4464", "How to read", "numpy ", "a &lt; b"):
        assert text in page
    assert pyplot.get_fignums() == []


def test_a_plot_that_does_not_suit_the_fit_is_named(tmp_path):
    pyca.write_report(pyca.corresp(CAITH), tmp_path / "page.html", plots={"ternary": {}})
    assert "Not drawn: <b>ternary" in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(pyca.InputError, match="'pie'"):
        pyca.write_report(ODD, tmp_path / "page.html", plots={"pie": {}})


def test_a_report_of_many_rows_stays_small_and_gives_the_seed(tmp_path):
    rows = pd.concat([pyca.datasets.load("faithful")] * 100, ignore_index=True)
    pyca.write_report(pyca.kmeans(rows, 2, seed=77), tmp_path / "page.html", plots={"clusters": {}})
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert len(page) < 500_000
    assert "start of a table of 27,200" in page
    assert "Seed: 77" in page


def test_hover_targets_lie_on_their_points():
    from pyca.plots.canvas import describe_points

    figure = pyplot.figure(figsize=(2, 2))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, 4), ylim=(0, 4))
    describe_points(ax, [(1, 1), (1, 1), (9, 9)], ["a", "b", "outside"])
    (circle,) = ElementTree.fromstring(inline_svg(figure)).iter("circle")
    pyplot.close(figure)
    assert (circle.get("cx"), circle.get("cy"), circle[0].text) == ("36.0", "108.0", "a\n\nb")


def test_labels_stay_text_in_spreadsheets(tmp_path):
    pyca.write_tables(ODD, tmp_path / "book.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx")["rows"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(x, "s") for x in LABELS]
    assert sheet["B2"].value == pytest.approx(ODD.tables()["rows"].iat[0, 0], 1e-15)
    pyca.write_tables(ODD, tmp_path / "folder")
    rows = list(csv.reader((tmp_path / "folder" / "rows.csv").read_text().splitlines()))
    assert [row[0] for row in rows[1:]] == [*LABELS[:2], "'=1+1", LABELS[3]]
    assert [float(cell) for cell in rows[1][1:]] == ODD.tables()["rows"].iloc[0].tolist()


def test_a_failed_write_changes_nothing(tmp_path):
    (old := tmp_path / "old.txt").write_text("old")
    with pytest.raises(pyca.InputError, match="Cannot write"):
        write_files({old: "new", old / "below.txt": "new"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "private.txt").touch(0o600)
    atomic_write(path, "é")
    assert path.read_bytes() == "é".encode()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.slow
def test_a_report_in_a_browser(tmp_path):
    from selenium import webdriver

    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    pyca.write_report(ODD, tmp_path / "page.html")
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.set_window_size(1200, 900)
        browser.get((tmp_path / "page.html").as_uri())
        details = browser.find_element("id", "details")
        assert not details.is_displayed()
        point = browser.find_element("css selector", ".point[aria-label^='<img']")
        webdriver.ActionChains(browser).move_to_element(point).perform()
        assert details.text.startswith(LABELS[0])
        assert "cos" in details.text
        assert browser.find_elements("tag name", "img") == []
        browser.find_element("tag name", "summary").click()
        assert browser.find_element("css selector", "details table").is_displayed()
        browser.set_window_size(500, 800)
        assert browser.execute_script("return document.body.scrollWidth <= innerWidth")
        assert browser.get_log("browser") == []


def test_a_quadratic_plot_of_many_rows_is_drawn_only_when_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr("pyca.cluster.partition._SILHOUETTE_ROWS", 100)
    data, page = pyca.datasets.load("faithful"), tmp_path / "fit.html"
    data.to_csv(tmp_path / "data.csv", index=False)
    fit, left_out = pyca.kmeans(data, 2, seed=1), "Not drawn: <b>silhouette</b>"
    pyca.write_report(fit, page)
    assert left_out in page.read_text("utf-8")
    main(["kmeans", str(tmp_path / "data.csv"), "--centers", "2", "--report", str(page)])
    assert left_out in page.read_text("utf-8")
    pyca.write_report(fit, page, plots={"silhouette": {}})
    assert "<b>silhouette.</b>" in page.read_text("utf-8")


def test_dates_as_labels_are_written_as_dates(tmp_path):
    table = pyca.datasets.load("caith").set_axis(pd.date_range("2020-01-01", periods=4))
    pyca.write_tables(pyca.corresp(table), tmp_path / "rows.csv", table="rows")
    assert (tmp_path / "rows.csv").read_text().splitlines()[1].startswith("2020-01-01,")
