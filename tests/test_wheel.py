"""The wheel, outside the checkout and without its extras."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest

from inktrace.errors import InktraceError
from inktrace.model.names import class_of
from inktrace.registry import METHODS

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
NEED_AN_EXTRA = {
    **{f"train c --out m --method {name}": extra for name, (*_, extra) in METHODS.items() if extra},
    "evaluate c --out o --method gru": "deep",
    "plan c --out o --method gru": "deep",
    "study strokes c --out o": "deep",
    "study spiral c --out o": "deep",
    "serve c": "station",
    "check s3://bucket/c": "cluster",
    "features c --out s3://bucket/f.csv": "cluster",
    "evaluate c --out o --scheduler tcp://127.0.0.1:1": "cluster",
}
SCRIPT = """
import contextlib, importlib, io, json, pkgutil, sys
from importlib.machinery import PathFinder
hidden, methods, commands = json.loads(sys.argv[1])
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *where: None if name in hidden else find(name, *where)
import inktrace
from inktrace.cli.app import main

for package in ("inktrace.workflows", "inktrace.report"):
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")
[getattr(inktrace, name) for name in inktrace.__all__], [*map(inktrace.method, methods)]
inktrace.simulate("c", 12, tasks=["spiral"], jobs=1)
said = {"file": inktrace.__file__}
for command in commands:
    with contextlib.redirect_stderr(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main(command.split())
    said[command] = text.getvalue()
print(json.dumps(said))
"""


def names_in(*groups):
    return {re.match(r"[\w-]+", line)[0].replace("-", "_") for group in groups for line in group}


CORE = names_in(PROJECT["dependencies"])
EXTRAS = names_in(*map(PROJECT["optional-dependencies"].get, ("deep", "station", "cluster", "bench")))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


def test_it_holds_every_file_of_the_package(installed):
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert [path for path in files if not (installed / path.relative_to(ROOT / "src")).is_file()] == []


def test_it_asks_for_every_library_that_it_imports():
    graph = grimp.build_graph("inktrace", include_external_packages=True, cache_dir=None)
    imported = {name.partition(".")[0] for name in graph.modules} - {"inktrace", *sys.stdlib_module_names}
    homes = packages_distributions()
    stray = [
        name for name in imported if not names_in(map(str.lower, homes.get(name, [name]))) & (CORE | EXTRAS)
    ]
    assert len(imported) > 30 and stray == []


def test_without_extras_each_command_loads_or_names_the_extra_that_it_needs(installed, tmp_path):
    methods = [name for name, (*_, extra) in METHODS.items() if not extra]
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, json.dumps([sorted(EXTRAS), methods, list(NEED_AN_EXTRA)])],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    said = json.loads(done.stdout)
    assert Path(said.pop("file")).is_relative_to(installed)
    remedies = {line: re.findall(r'python -m pip install "\.\[(\w+)\]"', text) for line, text in said.items()}
    assert remedies == {line: [extra] for line, extra in NEED_AN_EXTRA.items()}


@pytest.mark.parametrize("part", ["spiral", "fusion", "attention", "recurrent"])
def test_a_stored_network_names_its_extra_when_the_model_is_opened(part, monkeypatch):
    monkeypatch.setattr("inktrace.errors.find_spec", lambda name: None)
    with pytest.raises(InktraceError, match="This model needs the 'deep' extra"):
        class_of(part)
