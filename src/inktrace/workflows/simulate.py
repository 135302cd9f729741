"""Simulated cohorts, in memory or as a folder in the plain layout."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from inktrace.cohort import Cohort
from inktrace.compute import Runner
from inktrace.errors import InktraceError
from inktrace.files import PathLike, locate, write_atomically
from inktrace.io.writing import plain_recording, write_table
from inktrace.simulation import SimulatedParticipant, simulate_participants
from inktrace.simulation.participants import RATE_HZ


def simulated_cohort(
    participants: int = 60,
    effect: float = 1.0,
    seed: int = 0,
    tasks: int | Sequence[str] | None = None,
    rate_hz: float = RATE_HZ,
) -> Cohort:
    """The cohort that `simulate` would write, held in memory."""
    people = list(simulate_participants(participants, effect, seed, tasks, rate_hz))
    return Cohort.from_recordings(
        pd.DataFrame([person.row() for person in people]),
        ((person.name, task, recording) for person in people for task, recording in person.recordings()),
        name="simulated cohort",
        simulated=True,
    )


def simulate(
    folder: PathLike,
    participants: int = 60,
    effect: float = 1.0,
    seed: int = 0,
    tasks: int | Sequence[str] | None = None,
    rate_hz: float = RATE_HZ,
    *,
    jobs: int | None = None,
    progress: bool = False,
) -> Path:
    """Write a simulated cohort in the plain layout, one recording at a time, and return its folder.

    The folder must be new or empty, or hold this very simulation: then it is written again, which
    completes an interrupted run. Nothing else is ever overwritten, and nothing is deleted.
    """
    people = list(simulate_participants(participants, effect, seed, tasks, rate_hz))
    target = locate(folder)
    settings = (
        "# Made by inktrace simulate. No real person wrote any of this.\n"
        f"# participants {participants}, effect {float(effect)}, seed {seed}, rate {float(rate_hz)} Hz, "
        f"tasks {','.join(people[0].tasks)}\n"
        "simulated = true\n"
    )
    _claim(target, settings)
    runner = Runner(jobs, progress=progress)
    for _ in runner.map(_write_participant, target, people, "Simulating participants"):
        pass
    write_table(target / "participants.csv", pd.DataFrame([person.row() for person in people]))
    return target


def _claim(target: Path, settings: str) -> None:
    """Mark the folder as simulated before any recording is in it."""
    marker = target / "cohort.toml"
    if target.is_file():
        raise InktraceError(f"{target}: is a file. Name a new or empty folder for the simulated cohort.")
    in_use = target.is_dir() and any(not entry.name.startswith(".") for entry in target.iterdir())
    if in_use and not (marker.is_file() and marker.read_bytes() == settings.encode()):
        raise InktraceError(
            f"{target}: already holds other files, which are left alone. Name a new or empty folder."
        )
    write_atomically(marker, settings)


def _write_participant(target: Path, person: SimulatedParticipant) -> None:
    for task, recording in person.recordings():
        write_atomically(target / person.name / f"{task}.csv", plain_recording(recording))
