"""Two ways to say how alike two people's scores are. Arrays are `[feature, task, participant]`.

SciPy's `cdist` takes one feature a call and works in double precision, which is over ten times as slow.
"""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import kernel
from inktrace.recording import Floats, Ints

_ANY_TASK_SHARE = 0.4
_SQUASH = 0.8
_PEOPLE_AT_ONCE, _TASKS_AT_ONCE = 16, 5


def linear(people: np.ndarray, others: np.ndarray) -> Floats:
    """The sum of the products of scores: the model behind it adds up many small effects."""
    own = people.reshape(-1, people.shape[2]).astype(float)
    return own.T @ (own if others is people else others.reshape(len(own), -1).astype(float))


class Profiles:
    """For each feature, a Laplace kernel on its course over the tasks, against these landmarks.

    Part of it compares the sorted courses, so that being slow on some task counts whichever it is. Scores
    are first squashed to about their ranks, so that one extreme task cannot make a person unlike everyone.
    """

    def __init__(self, landmarks: np.ndarray) -> None:
        self.courses = _courses(landmarks)
        self.shares = (1.0,) if len(self.courses) == 1 else (1 - _ANY_TASK_SHARE, _ANY_TASK_SHARE)
        self.scales = [_mean_distances(course) for course in self.courses]

    def of(self, people: np.ndarray, features: Ints) -> Floats:
        """`[person, landmark]`, summed over these features, which are the ones that `people` holds."""
        return self._summed(_courses(people), features, False)

    def of_landmarks(self) -> Floats:
        """As `of` the landmarks themselves, on all features, in half the time."""
        half = self._summed(self.courses, np.arange(len(self.courses[0])), True)
        return np.tril(half) + np.tril(half, -1).T

    def _summed(self, courses: list[np.ndarray], features: Ints, lower_half: bool) -> Floats:
        total = np.zeros((courses[0].shape[2], self.courses[0].shape[2]))
        for own, theirs, scales, share in zip(courses, self.courses, self.scales, self.shares, strict=True):
            _add_laplace(own, theirs, features, scales, share, lower_half, total)
        return total


def _courses(scores: np.ndarray) -> list[np.ndarray]:
    by_task = np.tanh(np.multiply(_SQUASH, scores, dtype=np.float32, order="C"))
    if scores.shape[1] == 1:
        return [by_task]
    _sort_tasks(ordered := by_task.copy())
    return [by_task, ordered]


def _mean_distances(courses: np.ndarray) -> np.ndarray:
    """Each feature's mean city-block distance between two people, were their scores normal."""
    spreads = np.empty(courses.shape[:2])
    _set_spreads(courses, spreads)
    return np.maximum(2 / np.sqrt(np.pi) * spreads.sum(axis=1), 1e-6).astype(np.float32)


@kernel("f4[:,:,:], f8[:,:]", nogil=True, fastmath={"reassoc", "nsz"})
def _set_spreads(courses: np.ndarray, spreads: Floats) -> None:
    """The standard deviation over people, in one pass."""
    features, tasks, people = courses.shape
    for feature in range(features):
        for task in range(tasks):
            values, total, squares = courses[feature, task], 0.0, 0.0
            for n in range(people):
                value = np.float64(values[n] - values[0])
                total, squares = total + value, squares + value * value
            spreads[feature, task] = np.sqrt(max(squares / people - (total / people) ** 2, 0.0))


@kernel("f4[:,:,:]", nogil=True, fastmath={"nnan", "nsz"})
def _sort_tasks(courses: np.ndarray) -> None:
    """Batcher's network, which sorts everyone's tasks at once. `np.sort` takes three times as long."""
    features, tasks, people = courses.shape
    for feature in range(features):
        run = 1
        while run < tasks:
            gap = run
            while gap:
                for start in range(gap % run, tasks - gap, 2 * gap):
                    for task in range(start, min(start + gap, tasks - gap)):
                        if task ^ (task + gap) < 2 * run:
                            low, high = courses[feature, task], courses[feature, task + gap]
                            for n in range(people):
                                low[n], high[n] = min(low[n], high[n]), max(low[n], high[n])
                gap //= 2
            run *= 2


@kernel(
    "f4[:,:,:], f4[:,:,:], i8[:], f4[:], f8, b1, f8[:,:]",
    allocates=True,
    nogil=True,
    fastmath={"contract", "nnan", "nsz"},
)
def _add_laplace(
    people: np.ndarray,
    others: np.ndarray,
    features: Ints,
    scales: np.ndarray,
    share: float,
    lower_half: bool,
    total: Floats,
) -> None:
    """Add `share * exp(-distance / scale)`. The blocks keep the sums in the processor's first cache."""
    tasks, one = people.shape[1], np.float32(1)
    blocked = tasks - tasks % _TASKS_AT_ONCE
    sums = np.zeros((_PEOPLE_AT_ONCE, others.shape[2]), np.float32)
    for place in range(len(features)):
        own, theirs, step = (
            people[place],
            others[features[place]],
            np.float32(-1 / 16) / scales[features[place]],
        )
        for first in range(0, len(total), _PEOPLE_AT_ONCE):
            count = min(_PEOPLE_AT_ONCE, len(total) - first)
            width = first + count if lower_half else others.shape[2]
            for task in range(0, blocked, _TASKS_AT_ONCE):
                mine, block = own[task:, first:], theirs[task:]
                for row in range(count):
                    for other in range(width):
                        distance = sums[row, other]
                        for k in range(_TASKS_AT_ONCE):
                            distance += abs(mine[k, row] - block[k, other])
                        sums[row, other] = distance
            for task in range(blocked, tasks):
                for row in range(count):
                    value, values = own[task, first + row], theirs[task]
                    for other in range(width):
                        sums[row, other] += abs(value - values[other])
            for row in range(count):
                out = total[first + row]
                for other in range(width):
                    # Numba's exp takes one value at a time. This series, to the 16th power, is within 2e-6.
                    x, power = max(sums[row, other] * step, -one), one
                    for k in range(5, 0, -1):
                        power = one + power * (x * np.float32(1 / k))
                    for _ in range(4):
                        power *= power
                    out[other] += share * power
                    sums[row, other] = 0
