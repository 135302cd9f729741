"""`inktrace evaluate darwin.csv`, with audit and report, beside one forest on as many splits."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from common import Row, best_of, real_data
from scaling import cost_of

SCRIPT = """
import sys
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate

table = pd.read_csv(sys.argv[1], index_col="ID")
labels = table.pop("class")
splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=0)
cross_validate(RandomForestClassifier(), table, labels, cv=splits, scoring="roc_auc", n_jobs=-1)
"""


def run(quick: bool = False) -> list[Row]:
    """Both start from a new process."""
    path, runs = real_data("darwin.csv"), 1 if quick else 4
    with tempfile.TemporaryDirectory() as scratch:
        costs = [cost_of("evaluate", path, "--out", Path(scratch, str(run))) for run in range(runs)]
    ours = min(costs, key=lambda cost: cost.seconds)
    theirs = best_of(runs, lambda: subprocess.run([sys.executable, "-c", SCRIPT, path], check=True))
    baseline = "one random forest, `cross_validate` on both cores"
    return [Row("`evaluate darwin.csv`", ours.seconds, baseline, theirs, 2, ours.peak_mb)]
