"""Kernels give the same bits when just compiled as when loaded from the cache, as other workers do."""

import os
import subprocess
import sys
from importlib.util import find_spec

NETWORKS = ("rnn", "lstm", "gru") if find_spec("torch") else ()
SCRIPT = """
import hashlib, sys
import numpy as np
import inktrace
from inktrace.audit.planting import cohort_of, drop_and_pad, simulated_blocks
from inktrace.workflows.simulate import simulated_cohort

cohort = simulated_cohort(12, 2.0, 0, ["word", "spiral"])
found = {"features": cohort.feature_values(), "strokes": cohort.strokes()}
brief = {"hidden": 32, "max_epochs": 1, "epoch_windows": 128}
for name in ("default", "signal", "vote", *sys.argv[1:]):
    settings = brief if name in sys.argv else {}
    found[name] = inktrace.method(name, **settings).fit(cohort).predict_proba(cohort)
labels = np.repeat([1, 0], 30)
blocks = simulated_blocks(labels)
shifted, _ = drop_and_pad(blocks, np.random.default_rng(0).random(blocks.shape[:2]) < 0.05, groups=labels)
found["realign"] = inktrace.realign(cohort_of(shifted, labels)).realignment.moves["probability"]
for name, values in found.items():
    print(name, hashlib.sha256(np.asarray(values).tobytes()).hexdigest())
"""


def test_the_first_run_gives_the_results_of_later_ones(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", SCRIPT, *NETWORKS]
    first, later = (
        subprocess.check_output(command, env=environment, text=True).splitlines() for _ in range(2)
    )
    assert len(first) == 6 + len(NETWORKS)
    assert first == later
