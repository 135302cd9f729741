"""Reading plus recording-level features, beside handwriting-features, on one core each."""

from __future__ import annotations

import logging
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
            pairs = [(path, tidy_copy(path, Path(scratch))) for path in originals]
            usable = [(path, copy) for path, copy in pairs if _peer_takes(copy)]
            ours = best_of(5, lambda usable=usable: [recording_values(read(path)) for path, _ in usable])
            peers = best_of(1, lambda usable=usable: [peer_features(copy) for _, copy in usable])
        job = f"Read and featurise {len(usable)} {name} files"
        rows.append(Row(job, ours, "handwriting-features", peers, target_ratio=50))
    return rows


def _peer_takes(path: Path) -> bool:
    try:
        peer_features(path)
    except Exception as error:
        logging.getLogger(__name__).warning("The peer fails on %s: %s", path.name, error)
        return False
    return True
