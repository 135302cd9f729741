"""Simulated participants. Each depends on the seed and on their own number, and on nobody else."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from inktrace.errors import UsageError
from inktrace.recording import Recording
from inktrace.simulation.tasks import plan_of, task_names
from inktrace.simulation.writer import Writer

RATE_HZ = 200.0
MOST_PARTICIPANTS = 1_000_000
LARGEST_EFFECT = 5.0
_LABELS, _DEMOGRAPHICS, _CONSTITUTION, _TASK = range(4)


@dataclass(frozen=True)
class SimulatedParticipant:
    """A few numbers from which any of a person's recordings can be made again.

    `label` is 1 for a patient. It acts only through `severity`, which is 0 for a control.
    """

    number: int
    label: int
    severity: float
    seed: int
    tasks: tuple[str, ...]
    rate_hz: float

    @property
    def name(self) -> str:
        return f"P{self.number + 1:04}"

    def row(self) -> dict[str, str | int]:
        """The line of participants.csv. The demographics affect nothing and are drawn without the label."""
        rng = self._rng(_DEMOGRAPHICS)
        return {
            "participant": self.name,
            "label": self.label,
            "age": round(np.clip(rng.normal(71, 7), 50, 92)),
            "sex": "F" if rng.random() < 0.55 else "M",
            "education": round(np.clip(rng.normal(12, 3.5), 5, 21)),
            "work": "manual" if rng.random() < 0.45 else "intellectual",
        }

    def recording(self, task: str) -> Recording:
        constitution = Writer.constitution(self.severity, self._rng(_CONSTITUTION))
        rng = self._rng(_TASK, zlib.crc32(task.encode()))
        writer = Writer.at_a_task(constitution, rng)
        return writer.write(plan_of(task), self.rate_hz, rng, source=f"{self.name}/{task}.csv")

    def recordings(self) -> Iterator[tuple[str, Recording]]:
        """`(task, recording)` for each task, made as they are asked for."""
        return ((task, self.recording(task)) for task in self.tasks)

    def _rng(self, purpose: int, detail: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose, self.number, detail])


def simulate_participants(
    participants: int = 60,
    effect: float = 1.0,
    seed: int = 0,
    tasks: int | Sequence[str] | None = None,
    rate_hz: float = RATE_HZ,
) -> Iterator[SimulatedParticipant]:
    """Yield participants one by one. Of each two in a row, a coin makes one the patient.

    `effect` scales every difference between patients and controls: at 0 the label changes no sample.
    `tasks` is a number of short tasks, or names; the default is `DEFAULT_TASKS`.
    """
    if not 2 <= participants <= MOST_PARTICIPANTS:
        raise UsageError(f"--participants must be from 2 to {MOST_PARTICIPANTS:,}, not {participants}.")
    if not 0 <= effect <= LARGEST_EFFECT:
        raise UsageError(f"--effect must be from 0 (none) to {LARGEST_EFFECT:g}, not {effect}.")
    if not 20 <= rate_hz <= 1000:
        raise UsageError(f"--rate must be from 20 to 1000 Hz, not {rate_hz}.")
    if seed < 0:
        raise UsageError(f"--seed must be 0 or more, not {seed}.")
    names = task_names(tasks)

    def participant(number: int) -> SimulatedParticipant:
        rng = np.random.default_rng([seed, _LABELS, number // 2, 0])
        label = int(rng.integers(2) == number % 2)
        return SimulatedParticipant(
            number, label, effect * label * rng.uniform(0.6, 1.4), seed, names, rate_hz
        )

    return map(participant, range(participants))
