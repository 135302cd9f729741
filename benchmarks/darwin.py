"""`inktrace evaluate darwin.csv`, with audit and report, beside one forest on as many splits."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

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
    """Both start from a new process, by turns, and the medians count."""
    path, runs = real_data("darwin.csv"), 1 if quick else 5

    def seconds(*arguments: object) -> float:
        command = [sys.executable, *map(str, arguments)]
        return best_of(1, lambda: subprocess.run(command, check=True, capture_output=True))

    with tempfile.TemporaryDirectory() as scratch:
        peak_mb = cost_of("evaluate", path, "--out", Path(scratch, "watched")).peak_mb
        outs = (Path(scratch, str(run)) for run in range(runs))
        pairs = [
            (seconds("-m", "inktrace", "evaluate", path, "--out", o), seconds("-c", SCRIPT, path))
            for o in outs
        ]
    ours, theirs = map(median, zip(*pairs, strict=True))
    baseline = "one random forest, `cross_validate` on both cores"
    return [Row("`evaluate darwin.csv`", ours, baseline, theirs, 2, peak_mb)]
