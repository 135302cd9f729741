import os
import re
import tarfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

from inktrace.cli.app import main

OPTIONAL = {
    *("torch", "torchvision", "timm", "lightning", "safetensors", "dask", "distributed", "s3fs"),
    *("moto", "playwright", "kubernetes_validate", "grimp", "nbclient"),
}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def _skipped_without_its_extra(report, error):
    """Where an optional package is not installed, what needs it is skipped. `make test` installs them all."""
    needed = re.search(r"No module named '(\w+)|needs the '(deep|cluster)' extra", str(error))
    name = needed and (needed[1] or {"deep": "torch", "cluster": "distributed"}[needed[2]])
    if name in OPTIONAL and find_spec(name) is None:
        report.outcome, report.longrepr = "skipped", (report.nodeid.partition("::")[0], 0, f"needs {name}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    return _skipped_without_its_extra(report, report.longrepr) if report.failed else report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    return (
        _skipped_without_its_extra(report, call.excinfo.value) if report.failed and call.excinfo else report
    )


@pytest.fixture(scope="session")
def data():
    """The folder of real public data."""
    folder = os.environ.get("INKTRACE_DATA")
    if folder and Path(folder).is_dir():
        return Path(folder).resolve()
    if os.environ.get("CI") == "true":
        pytest.fail("CI needs the real data: set INKTRACE_DATA to its folder")
    pytest.skip("needs the real data: set INKTRACE_DATA to its folder")


@pytest.fixture(scope="session")
def unpacked(data, tmp_path_factory):
    """A folder that holds uci-spiral/, dysgraphia/ and pahaw-examples/. Tests must not change it."""
    folder = tmp_path_factory.mktemp("real")
    for archive in data.glob("*.tar.xz"):
        with tarfile.open(archive) as opened:
            opened.extraction_filter = getattr(tarfile, "data_filter", None)
            opened.extractall(folder)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _scratch_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INKTRACE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Finished(stop.value.code, *capsys.readouterr())

    return run
