import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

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
