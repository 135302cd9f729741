import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

import inktrace
from inktrace.cli.app import app, main
from inktrace.registry import METHODS

COMMANDS = [command.name for command in app.registered_commands]


def imported_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(done.stderr.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_a_function_of_its_name(cli, command):
    done = cli(command, "--help")
    assert (done.status, "Usage" in done.out) == (0, True)
    assert getattr(inktrace, command).__name__ == command


def test_the_help_names_every_method(cli):
    text = cli("evaluate", "--help").out
    assert [name for name in METHODS if name not in text] == []


def test_help_imports_nothing_heavy():
    assert not {"numpy", "pandas", "pydantic", "matplotlib"} & imported_by(
        "from inktrace.cli.app import main; main(['--help'])"
    )


def test_evaluating_without_networks_imports_no_pytorch(tmp_path):
    code = (
        f"import inktrace as i; i.evaluate(i.simulate(r'{tmp_path}/c', 12, tasks=2), r'{tmp_path}/o', "
        "methods=['default', 'signal', 'stacking'], repeats=1, jobs=1)"
    )
    assert not {"torch", "sklearn"} & imported_by(code)


def test_exit_statuses(cli, tmp_path):
    missing = cli("evaluate", tmp_path / "nowhere", "--out", tmp_path / "out")
    assert (missing.status, missing.out) == (1, "")
    assert "nowhere" in missing.err
    assert not (tmp_path / "out").exists()
    assert cli("evaluate", tmp_path, "--out", tmp_path, "--method", "magic").status == 2
    assert cli("evaluate", tmp_path).status == 2
    assert cli("study", "strokes", tmp_path, "--out", tmp_path, "--backbone", "x").status == 2
    assert cli("--version").out == f"inktrace {inktrace.__version__}\n"


def test_redirected_output_holds_any_name(tmp_path):
    (tmp_path / "t.csv").write_text("ID,task,speed,label\na,Dvořák,1,1\nb,Dvořák,2,0\n", "utf-8")
    command = [sys.executable, "-m", "inktrace", "init", tmp_path / "t.csv"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, "Dvořák" in done.stdout.decode()) == (0, True)


@pytest.mark.parametrize("words", [["--pattern", "'{participant}.svc'"], ["--pattern='{participant}.svc'"]])
def test_the_command_prompts_single_quotes_are_removed(words, monkeypatch):
    seen = []
    with monkeypatch.context() as patch:
        patch.setattr("inktrace.cli.app.app", lambda arguments, **_: seen.extend(arguments))
        patch.setattr("inktrace.cli.app.sys", Mock(platform="win32", argv=["inktrace", "O'Neill's", *words]))
        main()
    assert seen == ["O'Neill's", *(word.replace("'", "") for word in words)]
