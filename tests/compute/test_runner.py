import logging
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inktrace.compute import Runner, capacity, local, worker
from inktrace.compute.work import WorkQueue, pack, unpack
from inktrace.errors import InktraceError, UsageError


def in_order(run, function, shared, items, **options):
    results = list(run.map(function, shared, items, "Testing", **options))
    assert sorted(position for position, _ in results) == list(range(len(items)))
    return [result for _, result in sorted(results, key=lambda pair: pair[0])]


@pytest.fixture
def two_cores(monkeypatch):
    while worker.idle:
        worker.idle.popitem()[0].stop()
    monkeypatch.setattr(capacity, "cores", lambda: 2)
    monkeypatch.setattr(capacity, "memory_bytes", lambda: 2_100_000_000)


@pytest.mark.parametrize("jobs", [None, 1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 500])
def test_every_item_is_answered_once(jobs, count):
    assert in_order(Runner(jobs), lambda base, n: base + n * n, 7, range(count)) == [
        7 + n * n for n in range(count)
    ]


def test_jobs_counts_this_process_and_workers_are_used_again():
    first, second = (set(in_order(Runner(2), lambda *_: os.getpid(), None, range(9))) for _ in range(2))
    assert first == second
    assert len(first) == 2
    assert os.getpid() in first


def test_gpu_items_stay_in_this_process():
    assert set(in_order(Runner(2), lambda *_: os.getpid(), None, range(4), gpu=True)) == {os.getpid()}


def test_threads_share_the_data_and_begin_after_one_item_has_run_alone():
    meeting = threading.Barrier(2, timeout=60)

    def work(begun, number):
        begun.append(number)
        if number == 4:
            time.sleep(0.05)
            return list(begun)
        meeting.wait()
        return threading.get_ident()

    *others, first = in_order(Runner(2), work, begun := [], range(5), threads=True)
    assert (first, sorted(begun), len(set(others))) == ([4], [0, 1, 2, 3, 4], 2)


def test_an_error_in_a_thread_reaches_the_caller_and_ends_the_work():
    def work(begun, number):
        begun.append(number)
        time.sleep(0.01)
        if number == 1:
            raise InktraceError("no good")

    with pytest.raises(InktraceError, match="no good"):
        in_order(Runner(2), work, begun := [], range(5000), threads=True)
    assert len(begun) < 5000


def test_a_worker_that_was_started_early_is_prepared_and_takes_short_work(two_cores, tmp_path, until):
    Runner().start(lambda: (tmp_path / str(os.getpid())).touch())
    until(lambda: worker.idle and list(tmp_path.iterdir()))
    used = set(in_order(Runner(), lambda *_: time.sleep(0.02) or os.getpid(), None, range(50)))
    assert used == {os.getpid(), *(int(path.name) for path in tmp_path.iterdir())}


def test_short_work_starts_no_worker(two_cores, monkeypatch):
    started = []
    monkeypatch.setattr(worker.Worker, "acquire", lambda: started.append(1))
    assert in_order(Runner(), lambda _, n: time.sleep(0.01) or n, None, range(20)) == list(range(20))
    assert not started


@pytest.mark.parametrize("slow", [0, 5])
def test_a_worker_joins_while_a_long_item_still_runs(two_cores, tmp_path, slow):
    def meet(folder, number):
        (folder / str(number)).touch()
        while number == slow and not (folder / str(slow + 1)).exists() and time.time() < deadline:
            time.sleep(0.01)
        return os.getpid()

    deadline = time.time() + 60
    assert len(set(in_order(Runner(), meet, tmp_path, range(slow + 2)))) == 2


def test_data_too_large_to_copy_keeps_the_work_in_this_process(two_cores, monkeypatch):
    monkeypatch.setattr(local, "_Pool", None)
    assert (capacity.processes(10**6), capacity.processes(10**7)) == (2, 1)
    assert in_order(Runner(), lambda _, n: n, np.zeros(10**7, np.uint8), range(3)) == [0, 1, 2]


def test_shared_data_is_opened_once_in_a_worker():
    class Ticket:
        def __reduce__(self):
            return os.urandom, (8,)

    home = os.getpid()

    def look(ticket, _):
        time.sleep(0.3 if os.getpid() == home else 0)
        return None if os.getpid() == home else ticket

    tickets = [ticket for ticket in in_order(Runner(2), look, Ticket(), range(200)) if ticket]
    assert len(tickets) > 1
    assert len(set(tickets)) == 1


def test_large_arrays_are_packed_without_a_copy_and_arrive_whole():
    large = np.arange(1e6).reshape(1000, -1)
    parts = pack({"large": large, "turned": large.T, "small": np.arange(3)})
    assert len(parts[0]) < 1000
    assert np.shares_memory(np.frombuffer(parts[1]), large)
    assert np.array_equal(unpack(parts)["turned"], large.T)
    results = in_order(Runner(2), lambda shared, item: shared + item, large, [large, 2 * large])
    assert np.array_equal(results, [2 * large, 3 * large])


def test_a_users_error_in_a_worker_comes_without_a_traceback_and_a_bug_with_one():
    home = os.getpid()

    def fail(error, _):
        if os.getpid() != home:
            raise error

    with pytest.raises(UsageError, match=r"^a\.csv: mend it\.$") as caught:
        in_order(Runner(2), fail, UsageError("a.csv: mend it."), range(2))
    assert not hasattr(caught.value, "__notes__")
    with pytest.raises(KeyError) as caught:
        in_order(Runner(2), fail, KeyError("bug"), range(2))
    assert "in fail" in caught.value.__notes__[0]


def test_what_a_worker_logs_or_prints_does_no_harm(caplog, capfd):
    def chat(_, number):
        logging.getLogger("inktrace").warning("item %d at 100%%", number)
        print("noise", flush=True)
        return number

    assert in_order(Runner(2), chat, None, range(2)) == [0, 1]
    assert sorted(caplog.messages) == ["item 0 at 100%", "item 1 at 100%"]


def test_the_work_of_a_killed_worker_is_taken_over(caplog):
    home = os.getpid()
    results = in_order(Runner(2), lambda _, n: n if os.getpid() == home else os._exit(9), None, range(6))
    assert results == list(range(6))
    assert "A worker process ended" in caplog.text


def test_work_that_cannot_travel_runs_here(caplog):
    assert in_order(Runner(2), lambda _, n: n, threading.Lock(), range(3)) == [0, 1, 2]
    assert "Running on one core" in caplog.text


def test_an_idle_worker_follows_the_folder_and_the_environment(tmp_path, monkeypatch):
    in_order(Runner(2), lambda *_: None, None, range(2))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("INKTRACE_CACHE", "elsewhere")
    seen = in_order(
        Runner(2), lambda *_: (os.path.realpath("."), os.environ["INKTRACE_CACHE"]), None, range(2)
    )
    assert seen == [(str(tmp_path.resolve()), "elsewhere")] * 2


def test_libraries_loaded_before_or_during_work_use_one_thread_and_get_theirs_back():
    script = """
import numpy, threadpoolctl
from inktrace.compute import Runner
def threads(*_):
    import scipy.linalg, torch
    return {torch.get_num_threads(), *(it["num_threads"] for it in threadpoolctl.threadpool_info())}
print([found for _, found in Runner(1).map(threads, None, [0], "")], threads())
print([found for _, found in Runner(1).map(threads, None, [0], "")], threads())
"""
    if psutil.cpu_count() < 2:
        pytest.skip("needs two cores")
    env = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    done = subprocess.run(
        [sys.executable, "-c", script], env=env | {"OMP_NUM_THREADS": "2"}, capture_output=True, text=True
    )
    assert done.stdout == "[{1}] {2}\n" * 2, done.stderr


needs_groups = pytest.mark.skipif(
    os.name == "nt", reason="Windows cannot send Ctrl-C to one group of processes"
)


@pytest.mark.parametrize(
    "stop", [pytest.param(signal.SIGINT, marks=needs_groups), None], ids=["ctrl-c", "kill"]
)
def test_stopping_the_parent_leaves_no_worker_and_no_traceback(stop, tmp_path, until):
    script = f"""
import os, pathlib, signal, time
from inktrace.compute import Runner
signal.signal(signal.SIGINT, signal.default_int_handler)
def linger(*_):
    pathlib.Path({str(tmp_path)!r}, str(os.getpid())).touch()
    time.sleep(600)
try:
    list(Runner(2).map(linger, None, range(4), ""))
except KeyboardInterrupt:
    pass
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, start_new_session=True
    ) as parent:
        until(lambda: len(list(tmp_path.iterdir())) == 2)
        children = psutil.Process(parent.pid).children()
        os.killpg(parent.pid, stop) if stop else parent.kill()
        errors = parent.communicate(timeout=60)[1]
    assert errors == b"" if stop == signal.SIGINT else b"Traceback" not in errors

    def gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(gone, children)))


@needs_groups
def test_ctrl_c_while_a_worker_starts_prints_nothing(tmp_path, until):
    (tmp_path / "sitecustomize.py").write_text(f"""
import pathlib, sys, time
if "--pipe" in sys.orig_argv:
    pathlib.Path({str(tmp_path)!r}, "starting").touch()
    time.sleep(600)
""")
    script = """
import signal, time
from inktrace.compute import Runner
signal.signal(signal.SIGINT, signal.default_int_handler)
def linger(*_):
    try:
        time.sleep(600)
    finally:
        time.sleep(0.3)
try:
    list(Runner(2).map(linger, None, range(4), ""))
except KeyboardInterrupt:
    pass
"""
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, start_new_session=True, env=env
    ) as parent:
        until((tmp_path / "starting").exists)
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.communicate(timeout=60)[1] == b""


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text("""
import os
from inktrace.compute import Runner
print(len({pid for _, pid in Runner(2).map(lambda *_: os.getpid(), None, range(2), "")}))
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("2\n", "")


def test_a_worker_killed_while_it_sends_a_result_is_replaced(two_cores, caplog):
    home = os.getpid()

    def die_halfway(_, number):
        if os.getpid() != home:
            from multiprocessing import connection

            connection.Connection._send = lambda pipe, data: (os.write(pipe.fileno(), data[:10]), os._exit(9))
            if os.name == "nt":  # Its pipes carry whole messages, so none can be cut.
                connection.PipeConnection._send_bytes = lambda *_: os._exit(9)
        return number

    assert in_order(Runner(2), die_halfway, None, range(4)) == [0, 1, 2, 3]
    assert "A worker process ended" in caplog.text


def test_a_worker_that_grows_keeps_its_job(two_cores, caplog):
    home = os.getpid()

    def grow(kept, _):
        if os.getpid() != home and not kept:
            kept.append(np.ones(50_000_000))
            time.sleep(1.1)  # loky looks at a worker's memory once a second.
        return os.getpid()

    first, second = (set(in_order(Runner(2), grow, kept, range(2))) for kept in ([], [0]))
    assert first == second
    assert not caplog.messages


def test_memory_is_known_without_sysconf(monkeypatch):
    expected = capacity.memory_bytes.__wrapped__()
    monkeypatch.delattr(os, "sysconf", raising=False)
    assert capacity.memory_bytes.__wrapped__() == expected <= psutil.virtual_memory().total


def test_a_worker_that_cannot_start_costs_no_result(two_cores, monkeypatch, caplog):
    monkeypatch.setattr(local.Worker, "acquire", lambda: open("/no/such/python"))  # noqa: PTH123, SIM115
    assert in_order(Runner(2), lambda _, n: n, None, range(3)) == [0, 1, 2]
    assert "cannot take this work" in caplog.text


@given(st.integers(0, 300), st.integers(1, 8), st.floats(1e-6, 10), st.lists(st.booleans()))
def test_a_queue_gives_out_each_item_once_whatever_is_put_back(count, workers, pace_s, returns):
    todo, dealt = WorkQueue(range(count), workers), []
    todo.timed(pace_s)
    while batch := todo.take():
        if returns and returns.pop():
            todo.put_back(batch)
        else:
            dealt += batch
    assert dealt == list(enumerate(range(count)))


@pytest.mark.parametrize("jobs", [0, -1, 10_000])
def test_jobs_has_limits(jobs):
    with pytest.raises(InktraceError, match="`jobs` must be from 1 to 256"):
        Runner(jobs)
