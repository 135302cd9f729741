"""The manual's examples run, its links lead somewhere, and the tutorial and the notebook say what happens."""

import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

import inktrace
from inktrace.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
RELEASED = sorted(ROOT.glob("tests/released/manual/*.txt"))
"""The examples of the manual of 0.1.0, which must keep running."""


def blocks(page, languages="sh|python"):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def with_distinct_examples(pages):
    return list({tuple(blocks(page)): page for page in pages if blocks(page) and page != TUTORIAL}.values())


def run_commands(code, cli):
    """Returns what inktrace printed."""
    printed = ""
    for line in code.replace("\\\n", "").splitlines():
        if line.startswith("inktrace "):
            done = cli(*shlex.split(line, comments=True)[1:])
            assert done.status == 0, (line, done.err)
            printed += done.out
        else:
            subprocess.run(line, shell=True, check=True)
    return printed


@pytest.mark.parametrize("page", with_distinct_examples([*RELEASED, *PAGES]), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    """The `sh` and `python` blocks of a page run in order, beside a small simulated `cohort/`."""
    monkeypatch.chdir(tmp_path)
    inktrace.simulate("cohort", 20, 2.0)
    names = {"__name__": __name__}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        else:
            run_commands(code, cli)


def test_commands_that_are_only_shown_have_those_options():
    shown = "\n".join(code for page in PAGES for _, code in blocks(page, "console")).replace("\\\n", "")
    lines = re.findall(r"^\w*\$ +inktrace (.*)", shown, re.MULTILINE)
    assert lines
    for line in lines:
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    """On a Git host. `make docs` checks the site's."""
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.fixture
def one_core(monkeypatch):
    """Starting workers would cost more than these small studies do."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.mark.usefixtures("one_core")
def test_the_tutorial_says_what_happens(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = ""
    for language, code in blocks(TUTORIAL, "sh|text|csv"):
        if language == "sh":
            assert re.fullmatch(r'(inktrace [\w ./,"-]+\n)+', code), "every shell must read it alike"
            printed += run_commands(code, cli)
            continue
        files = [
            path for path in (Path("study/participants.csv"), Path("results/methods.txt")) if path.exists()
        ]
        seen = " ".join(" ".join([printed, *(path.read_text("utf-8") for path in files)]).split())
        for quoted in re.split(r"\n|\.\.\.", code):
            assert " ".join(quoted.split()) in seen

    text = TUTORIAL.read_text("utf-8")
    named = re.findall(r"`((?:study|results|description|new)/\S+|\S+\.html)`", text)
    assert len(named) > 15
    assert [name for name in named if not Path(name).exists()] == []

    results = pd.read_json("results/results.json", typ="series")
    failed = {check["name"] for check in results["verdict"]["checks"] if check["status"] != "passed"}
    assert failed == {"age", "demographics only", "real data"} and "Three checks fail" in text
    assert "Fails because of 'age'" in seen
    ages = pd.read_csv("study/participants.csv").groupby("label")["age"].mean()
    assert round(ages["AD"] - ages["HC"]) == 8
    pairs = pd.read_csv("results/tables/pairs.csv").set_index(["Class", "Against"])["AUC"]
    assert pairs["HC", "AD"] > pairs["HC", "MCI"] + 0.15
    adjusted = pd.read_csv("results/tables/added-value.csv")["Adjusted AUC"].item()
    assert adjusted < pd.read_csv("results/tables/results.csv")["AUC"][0]


@pytest.mark.usefixtures("one_core")
def test_the_notebook_says_what_happens(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "clear its outputs before committing it"
    claims = """
assert [check.name for check in audit.checks if check.status == "failed"] == ["age"]
assert added.p_value < 0.05 and results.verdict.tone == "careful"
assert misleading.added_value.figures.p_value > 0.05 and misleading.verdict.tone == "bad"
"""
    notebook.cells.append(nbformat.v4.new_code_cell(claims))
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["notebook-output"]
