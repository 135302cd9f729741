"""Scoring one 25-task participant with a `default` model, beside handwriting-features on the same files."""

from __future__ import annotations

import io
import logging
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import cycle
from pathlib import Path

import numpy as np
from common import Row, best_of, real_data
from peer import peer_features, tidy_copy

import inktrace
from inktrace.recording import Recording
from inktrace.simulation import simulate_participants

TASKS, RATE_HZ, UNITS_PER_MM, PRESSURE_LEVELS = 25, 133, 200, 2047


def write_svc(path: Path, recording: Recording) -> Path:
    """The one format that both tools read."""
    assert recording.pressure is not None and recording.azimuth is not None and recording.altitude is not None
    levels = recording.pressure * PRESSURE_LEVELS
    angles = 10 * np.degrees([recording.azimuth, recording.altitude])
    place = UNITS_PER_MM * (np.array([recording.x, recording.y]) + 100)
    rows = np.vstack([place, 1000 * recording.t, recording.pen_down, angles, np.ceil(levels)]).T
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, rows.round(), "%d", header=str(len(rows)), comments="")
    return path


def run(quick: bool = False) -> list[Row]:
    logging.disable(logging.INFO)
    try:
        with redirect_stdout(io.StringIO()):  # The peer prints a line for every file.
            return _measure(quick)
    finally:
        logging.disable(logging.NOTSET)


def _measure(quick: bool) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        *training, scored = simulate_participants(13 if quick else 61, tasks=3 * TASKS, rate_hz=RATE_HZ)
        written = (
            write_svc(folder / "simulated" / f"{task}.svc", each) for task, each in scored.recordings()
        )
        tasks = [path.stem for path in _first_that_peer_takes(written)]
        for person in training:
            for task in tasks:
                write_svc(folder / "cohort" / person.name / f"{task}.svc", person.recording(task))
        labels = "".join(f"{person.name},{person.label}\n" for person in training)
        (folder / "cohort/participants.csv").write_text("participant,label\n" + labels)
        inktrace.train(folder / "cohort", folder / "model", folds=2, repeats=1)

        # Real files under the model's task names: the score means nothing, but the work is real.
        # The peer takes fewer than 25 of them, so some appear twice.
        (folder / "real").mkdir()
        copies = (tidy_copy(path, folder) for path in sorted(real_data("pahaw-examples").rglob("*.svc")))
        for task, path in zip(tasks, cycle(_first_that_peer_takes(copies))):
            shutil.copy(path, folder / "real" / f"{task}.svc")

        model, runs = inktrace.load_model(folder / "model"), 1 if quick else 5
        rows = [_beside_peer(model, folder / kind, runs) for kind in ("simulated", "real")]
        rows.append(Row("Open a 25-task model", best_of(runs, lambda: inktrace.load_model(folder / "model"))))
        for ending, result in (("csv", "score"), ("html", "report")):
            command = [
                sys.executable,
                "-m",
                "inktrace",
                "predict",
                "model",
                "simulated",
                "--out",
                f"out.{ending}",
            ]
            seconds = best_of(
                runs, lambda c=command: subprocess.run(c, cwd=folder, check=True, capture_output=True)
            )
            rows.append(Row(f"`inktrace predict` from a cold start to a {result}, 25 tasks", seconds))
        return rows


def _first_that_peer_takes(paths: Iterator[Path]) -> list[Path]:
    """The peer fails on very short lines and without movement in the air. Neither tool gets those."""
    kept: list[Path] = []
    while len(kept) < TASKS and (path := next(paths, None)):
        try:
            peer_features(path)
            kept.append(path)
        except Exception:
            path.unlink()
    return kept


def _beside_peer(model: inktrace.model.Model, person: Path, runs: int) -> Row:
    files = sorted(person.glob("*.svc"))
    assert len(inktrace.predict(model, person).scores.cohort.records) == len(files) == TASKS
    return Row(
        f"Read and score 25 {person.name} recordings, model loaded",
        best_of(4 * runs, lambda: inktrace.predict(model, person, jobs=1)),
        "handwriting-features, reading and features only",
        best_of(min(runs, 2), lambda: [peer_features(path) for path in files]),
        target_ratio=10,
    )
