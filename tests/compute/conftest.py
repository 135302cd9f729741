"""A real S3 server, Dask scheduler and Dask workers, all on loopback."""

import os
import socket
import subprocess
import sys
import time
import uuid
from importlib.util import find_spec

import pytest

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Processes:
    """Python modules run as programs, and stopped on leaving."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.started:
            process.kill()
            process.wait()

    def start(self, *command):
        if not find_spec(package := command[0].partition(".")[0]):
            pytest.skip(f"needs {package}")
        with (self.folder / f"{len(self.started)}.log").open("w") as log:
            arguments = [sys.executable, "-m", *map(str, command)]
            process = subprocess.Popen(arguments, stdout=log, stderr=log, cwd=self.folder)
        self.started.append(process)
        return process


class Cluster(Processes):
    def __enter__(self):
        port = free_port()
        self.address, self.workers = f"tcp://127.0.0.1:{port}", {}
        self.scheduler = self.start("dask", "scheduler", *LOOPBACK, "--port", port)
        wait_until(lambda: listening(port))
        return self

    def add_worker(self, *options):
        command = [
            "dask",
            "worker",
            self.address,
            *LOOPBACK,
            "--nthreads=1",
            "--no-nanny",
            "--memory-limit=0",
        ]
        worker = self.start(*command, "--local-directory", self.folder, *options)
        log = self.folder / f"{len(self.started) - 1}.log"
        wait_until(lambda: "Registered to" in log.read_text() or worker.poll() is not None)
        assert worker.poll() is None, log.read_text()
        self.workers[worker.pid] = worker
        return worker


@pytest.fixture
def until():
    return wait_until


@pytest.fixture
def closed_port():
    """Bound, so that nothing else takes it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="module")
def aws(tmp_path_factory):
    """Dummy AWS settings that lead to moto's server, and to nothing else."""
    folder, port = tmp_path_factory.mktemp("s3"), free_port()
    with pytest.MonkeyPatch.context() as patch, Processes(folder) as processes:
        for name in [
            name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")
        ]:
            patch.delenv(name)
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy-key-for-tests")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret-for-tests")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, str(folder / "absent"))
        processes.start("moto.server", "--host", "127.0.0.1", "--port", port)
        wait_until(lambda: listening(port))
        yield


@pytest.fixture
def bucket(aws):
    import s3fs

    name = f"study-{uuid.uuid4().hex[:8]}"
    s3fs.S3FileSystem(skip_instance_cache=True).mkdir(name)
    return f"s3://{name}"


@pytest.fixture(scope="module")
def two_workers(aws, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as started:
        yield started


@pytest.fixture
def cluster(two_workers):
    """Two live workers, whatever an earlier test did to them."""
    two_workers.workers = {pid: it for pid, it in two_workers.workers.items() if it.poll() is None}
    while len(two_workers.workers) < 2:
        two_workers.add_worker()
    return two_workers


@pytest.fixture
def bare_cluster(tmp_path):
    """A scheduler of this test's own, without workers."""
    with Cluster(tmp_path) as started:
        yield started
