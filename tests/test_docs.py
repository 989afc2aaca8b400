"""Every example in the manual and in the docstrings runs."""

import doctest
import pkgutil
import re
import runpy
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from matplotlib import pyplot

import pyca
import pyca.cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block that needs R, or takes long, follows the line <!-- live --> or <!-- slow -->.
BLOCK = re.compile(r"^(?:<!-- (live|slow) -->\n)?```(\w*)\n(.*?)^```", re.M | re.S)
MODULES = [
    module.name
    for module in pkgutil.walk_packages(pyca.__path__, "pyca.")
    if ">>>" in Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8")
]


def examples(page):
    """Each Python block and pyca command, as (mark, line, language, text)."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        mark, language, code = block.groups()
        line = text.count("\n", 0, block.start(3))
        if language == "python":
            yield mark, line, language, code
        elif language in ("sh", "bash", "shell", "console", ""):
            for command in re.findall(r"^(?:\$ )?pyca (.*)", code.replace("\\\n", " "), re.M):
                yield mark, line, "pyca", command


def runs():
    """Each page's unmarked examples, and again with those of each mark that it uses."""
    for page in PAGES:
        for mark in sorted({example[0] or "" for example in examples(page)}):
            marks = [getattr(pytest.mark, mark)] if mark else []
            yield pytest.param(page, mark, id=f"{page.name} {mark}".strip(), marks=marks)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore::pyca.PycaWarning")
@pytest.mark.parametrize(("page", "wanted"), list(runs()))
def test_the_examples_of_a_page(page, wanted, capsys):
    names = {"__name__": "__main__"}
    for mark, line, language, text in examples(page):
        if mark not in (None, wanted):
            continue
        if language == "python":
            exec(compile("\n" * line + text, str(page), "exec"), names)
            pyplot.close("all")
            continue
        command, _, target = text.partition(" > ")
        capsys.readouterr()
        try:
            pyca.cli.main(shlex.split(command, comments=True))
        except SystemExit as stop:
            assert not stop.code, f"pyca {text}\n{capsys.readouterr().err}"
        printed = capsys.readouterr().out
        assert printed.strip()
        if target:
            Path(shlex.split(target, comments=True)[0]).write_text(printed, encoding="utf-8")


@pytest.mark.filterwarnings("ignore::pyca.PycaWarning")
@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_docstrings(name):
    outcome = doctest.testmod(import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    current = generator["PAGE"].read_text(encoding="utf-8") == generator["render"]()
    assert current, "Run: python docs/make_api.py"
