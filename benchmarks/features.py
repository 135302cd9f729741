"""Reading plus recording-level features, beside handwriting-features, on one core each."""

from __future__ import annotations

import tempfile
from pathlib import Path

from common import Row, best_of, real_data
from peer import peer_features, tidy_copy
from threadpoolctl import threadpool_limits

from inktrace.extraction import recording_values
from inktrace.io import read


def run(quick: bool = False) -> list[Row]:
    rows = []
    for name, folder, every in (("short PaHaW", "pahaw-examples", 1), ("long dysgraphia", "dysgraphia", 4)):
        originals = sorted(real_data(folder).rglob("*.svc"))[:: every * (8 if quick else 1)]
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            copies = [tidy_copy(path, Path(scratch)) for path in originals]
            peer_features(copies[0])
            ours = best_of(5, lambda paths=originals: [recording_values(read(path)) for path in paths])
            peers = best_of(2, lambda paths=copies: [peer_features(path) for path in paths])
        job = f"Read and featurise {len(originals)} {name} files"
        rows.append(Row(job, ours, "handwriting-features", peers, target_ratio=50))
    return rows
