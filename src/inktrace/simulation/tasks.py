"""What a participant is asked to write or draw, as targets for the pen."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from inktrace.errors import UsageError
from inktrace.recording import Floats
from inktrace.simulation.lognormal import Points

Target = tuple[float, float, float]
"""x, y, and the degrees by which the pen turns anticlockwise on its way there."""

X_HEIGHT_MM = 4.0
MOST_TASKS = 1000

# Each letter leads on from the foot of the one before, at (0, 0). The unit is the height of an "n".
_BOWL = ((1.25, 0.95, -35), (0.55, -0.1, 150))
_ARCH = ((0.5, 1.1, 20), (0.45, -0.1, -25), (1.1, 1.1, -55))
_LETTERS: dict[str, tuple[Target, ...]] = {
    "a": (*_BOWL, (1.2, 1.05, 85), (1.45, -0.1, 60)),
    "d": (*_BOWL, (1.25, 2.3, 45), (1.5, -0.1, 35)),
    "e": ((0.7, 1.1, 115), (0.9, -0.1, 150)),
    "g": (*_BOWL, (1.2, 1.05, 85), (0.8, -1.5, -50), (1.4, 0.0, -100)),
    "h": ((0.75, 2.4, 70), (0.5, -0.1, 35), (1.15, 1.1, -55), (1.4, -0.1, 20)),
    "i": ((0.55, 1.1, 60), (0.75, -0.1, 55)),
    "l": ((0.75, 2.4, 70), (1.0, -0.1, 75)),
    "m": (*_ARCH, (1.1, -0.1, -25), (1.75, 1.1, -55), (2.0, -0.1, 20)),
    "n": (*_ARCH, (1.35, -0.1, 20)),
    "u": ((0.5, 1.1, 55), (0.75, -0.1, 65), (1.25, 1.1, 65), (1.5, -0.1, 55)),
    "y": ((0.5, 1.1, 55), (0.75, -0.1, 65), (1.25, 1.1, 65), (0.85, -1.5, -50), (1.45, 0.0, -100)),
}
_PHRASES = (
    "le le le le", "an edge", "mild", "a line", "l l l l l l", "image", "my leg", "idea", "n n n n",
    "a lane", "guide", "hum", "a hill", "lady", "mule", "an eye", "medal",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Plan:
    """Strokes in order: each ends at `target` (mm), turns by `turn` (radians) and is on paper or not.

    Script takes the writer's size and slant, while a drawing follows a printed guide.
    """

    start: complex
    target: Points
    turn: Floats
    on_paper: np.ndarray
    script: bool


def _plan(traces: Sequence[Sequence[Target]], scale: float = 1.0, script: bool = False) -> Plan:
    """The pen travels through the air to the first target of each trace."""
    x, y, turn = np.array([target for trace in traces for target in trace], float).T
    on_paper = np.concatenate([np.arange(len(trace)) > 0 for trace in traces])
    target = (x + 1j * y) * scale
    return Plan(target[0] - 6 + 4j, target, np.radians(np.where(on_paper, turn, -60)), on_paper, script)


def _script(text: str) -> Plan:
    traces, left = [], 0.0
    for word in text.split():
        trace = [(left, 0.1, 0.0)]
        for letter in word:
            trace += [(left + x, y, turn) for x, y, turn in _LETTERS[letter]]
            left = trace[-1][0]
        traces.append([*trace, (left + 0.5, 0.4, 60)])
        left += 1.5
    return _plan(traces, X_HEIGHT_MM, script=True)


def _lines(count: int, passes: int) -> Plan:
    return _plan([[(60.0 * (k % 2), -12.0 * line, 0) for k in range(passes + 1)] for line in range(count)])


def _round(radii: Floats, centre: float = 0.0) -> list[Target]:
    """Quarter turns about a centre on the x axis."""
    points = centre + radii * 1j ** np.arange(len(radii))
    return [(point.real, point.imag, 90) for point in points]


def _circles(diameters_mm: Sequence[float], laps: int) -> Plan:
    return _plan([_round(np.full(4 * laps + 1, d / 2), 60.0 * k) for k, d in enumerate(diameters_mm)])


_NAMED: dict[str, Callable[[], Plan]] = {
    "circles": lambda: _circles((50, 30), laps=2),
    "lines": lambda: _lines(3, passes=2),
    "loops": lambda: _script("llll lele"),
    "sentence": lambda: _script("a lady made a meal"),
    "spiral": lambda: _plan([_round(np.linspace(0, 45, 17))]),
    "word": lambda: _script("language"),
}
DEFAULT_TASKS = tuple(_NAMED)


@cache
def plan_of(task: str) -> Plan:
    """A named task, or one of the short tasks for any name that ends in a number."""
    if task in _NAMED:
        return _NAMED[task]()
    if not (numbered := re.fullmatch(r"[A-Za-z_-]*(\d{1,6})", task)):
        raise UsageError(
            f"There is no simulated task {task!r}. Give a number, or some of: {', '.join(_NAMED)}."
        )
    number = int(numbered[1])
    if number % 12 in (2, 3):
        return _lines(2, passes=4)
    if number % 12 in (4, 5):
        return _circles((60 if number % 2 == 0 else 30,), laps=4)
    return _script(_PHRASES[number % len(_PHRASES)])


def task_names(tasks: int | Sequence[str] | None) -> tuple[str, ...]:
    """The tasks meant by a count, by names, or by None."""
    if tasks is None:
        return DEFAULT_TASKS
    count = tasks if isinstance(tasks, int) else len(tasks)
    if not 1 <= count <= MOST_TASKS:
        raise UsageError(f"--tasks must give 1 to {MOST_TASKS} tasks, not {count}.")
    if isinstance(tasks, int):
        return tuple(f"task{number:02}" for number in range(1, tasks + 1))
    names = (tasks,) if isinstance(tasks, str) else tuple(dict.fromkeys(tasks))
    for name in names:
        plan_of(name)
    return names
