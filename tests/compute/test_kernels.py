"""Kernels are compiled once, by whichever process comes first, and other cores help only on a first run."""

import json
import os
import subprocess
import sys

import psutil
import pytest

import inktrace
from inktrace.audit import audit
from inktrace.compute import Runner, precompile
from inktrace.methods.learners.forest import Forest

LOOPS = """
from inktrace.compute.kernels import inner, kernel

@inner
def doubled(value):
    return 2 * value

@kernel("f8")
def now(value):
    return doubled(value)

@kernel("const f8[:,:], i8")
def later(values, row):
    return doubled(values[row, 0])
"""
RUN = """
import json, sys, psutil, numpy as np, loops
from inktrace.compute import Runner

with Runner(int(sys.argv[1])).precompiling(["loops"]):
    assert loops.now(1.5) == 3
others = psutil.Process().children()
if "leave" not in sys.argv:
    psutil.wait_procs(others)
    assert loops.later(np.frombuffer(np.arange(4.0).tobytes()).reshape(2, 2), 1) == 4
loaded = [name for name in ("now", "later") if getattr(loops, name).stats.cache_hits]
print(json.dumps({"others": [each.pid for each in others], "loaded": loaded}))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "loops.py").write_text(LOOPS)
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def start(*arguments, first=""):
        command = [sys.executable, "-c", first + RUN, *map(str, arguments)]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)

    return start


def outcome(process):
    printed, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return json.loads(printed)


def test_another_process_compiles_ahead_on_the_first_run_alone(start):
    first, second = outcome(start(2)), outcome(start(2))
    assert len(first["others"]) == 1
    assert "later" in first["loaded"]
    assert second == {"others": [], "loaded": ["now", "later"]}


def test_of_two_processes_with_one_job_each_only_one_compiles_a_kernel(start):
    found = [outcome(process) for process in [start(1), start(1)]]
    assert [each["others"] for each in found] == [[], []]
    assert sorted(found[0]["loaded"] + found[1]["loaded"]) == ["later", "now"]


def test_no_process_outlives_the_run(start, tmp_path):
    (tmp_path / "loops.py").write_text(f"import sys, time\nif 'loops' in sys.argv: time.sleep(60)\n{LOOPS}")
    [other] = outcome(start(2, "leave"))["others"]
    assert not psutil.pid_exists(other)


def test_kernels_run_where_nothing_can_be_written(start):
    refusal = "import tempfile\ndef refuse(**_): raise PermissionError\ntempfile.TemporaryFile = refuse\n"
    assert outcome(start(2, first=refusal)) == {"others": [], "loaded": []}


def test_time_spent_compiling_is_not_taken_for_work(monkeypatch):
    ticks = iter([1.0, 2.0, 7.0, 8.0])
    monkeypatch.setattr(precompile, "perf_counter", lambda: next(ticks))
    monkeypatch.setattr(precompile, "_start", lambda: None)
    monkeypatch.setattr(precompile, "_compiling_s", 0.0)
    monkeypatch.setattr(precompile, "_cache_is_cold", False)
    before = precompile.clock()
    with precompile.compiling(), precompile.compiling():
        assert precompile.clock() - before == 1
    assert precompile.clock() - before == 2


def test_stated_signatures_are_those_in_use(tmp_path):
    """With a wrong one, the other processes would compile in vain."""
    cohort = inktrace.load_cohort(inktrace.simulate(tmp_path / "cohort", 24, jobs=1))
    audit(cohort, runner=Runner(1))
    inktrace.method("default").fit(cohort)
    Forest(2).fit(cohort.feature_values().to_numpy()[:20], [0, 1] * 10)
    assert len(precompile.KERNELS) > 40
    assert [
        each.__name__ for each, types in precompile.KERNELS.items() if types() not in each.signatures
    ] == []
