import os
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from inktrace.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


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
            opened.extractall(folder, filter="data")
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
