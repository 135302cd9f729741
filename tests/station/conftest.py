import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest
from starlette.testclient import TestClient
from station_desk import LAPTOP, Desk
from station_rig import Examiner, Station

from inktrace.station.app import create_app
from inktrace.station.setup import open_folder

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class Running:
    process: subprocess.Popen
    url: str

    @property
    def port(self):
        return int(self.url.split("/")[2].split(":")[1])

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def start_station():
    """Runs `inktrace serve` on loopback, in a process of its own."""
    started = []

    def start(*arguments, port=0):
        command = [sys.executable, "-m", "inktrace", "serve", *map(str, arguments), "--port", str(port)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        started.append(Running(process, process.stdout.readline().strip()))
        assert started[-1].url.startswith("http")
        return started[-1]

    yield start
    for running in started:
        if running.process.returncode is None:
            running.kill()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def examiner(root):
    with TestClient(create_app(open_folder(root, "darwin")), "http://127.0.0.1:8000") as client:
        yield Examiner(client)


@pytest.fixture
def station(root):
    """With the 25 tasks."""
    running = Station(root, "darwin")
    yield running
    running.stop()


@pytest.fixture
def tls(tmp_path):
    """The options that serve a tablet, here on loopback. The first station makes the two files."""
    certificate, key = tmp_path / "station.pem", tmp_path / "station.key"
    return ["--network", "127.0.0.1", "--certificate", certificate, "--key", key]


@pytest.fixture
def sit_down(browser):
    """Opens a calibrated page and enters a code. With `beside`, it is another tab of that desk's browser."""
    desks = []

    def sit(station, code="A1", viewport=LAPTOP, beside=None, calibrated=True):
        how = {"viewport": viewport, "has_touch": True, "ignore_https_errors": True}
        desks.append(desk := Desk(beside.page.context if beside else browser.new_context(**how), station.url))
        if calibrated and not beside:
            desk.calibrate()
        if code:
            desk.enter(code)
        return desk

    yield sit
    for desk in desks:
        desk.page.context.close()
    for desk in desks:
        assert desk.faults == []
        assert [url for url in desk.requests if not url.startswith((desk.origin, "data:", "blob:"))] == []


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield launched
        launched.close()
