"""Two ways to say how alike two people's scores are. Arrays are `[feature, task, participant]`."""

from __future__ import annotations

import numpy as np
from numba import njit

from inktrace.recording import Floats

_ANY_TASK_SHARE = 0.4
_SQUASH = 0.8


def linear(people: np.ndarray, others: np.ndarray) -> Floats:
    """The mean product of scores: the model behind it adds up many small effects."""
    columns = people.shape[0] * people.shape[1]
    return people.reshape(columns, -1).T.astype(float) @ others.reshape(columns, -1).astype(float) / columns


def profile(people: np.ndarray, others: np.ndarray) -> Floats:
    """For each feature, a Laplace kernel on its course over the tasks; averaged over features.

    Part of it compares the sorted courses, so that being slow on some task counts whichever it is. Scores
    are first squashed to about their ranks, so that one extreme task cannot make a person unlike everyone.
    """
    people, others = np.tanh(_SQUASH * people), np.tanh(_SQUASH * others)
    by_task = _laplace(people, others)
    if people.shape[1] == 1:
        return by_task
    return (1 - _ANY_TASK_SHARE) * by_task + _ANY_TASK_SHARE * _laplace(
        np.sort(people, axis=1), np.sort(others, axis=1)
    )


def _laplace(people: np.ndarray, others: np.ndarray) -> Floats:
    total = np.zeros((people.shape[2], others.shape[2]))
    distances = np.empty(total.shape, np.float32)
    for own, theirs in zip(people, others, strict=True):
        _scaled_distances(own, theirs, distances)
        total += np.exp(distances, out=distances)
    return total / len(people)


@njit(cache=True, fastmath={"contract"})
def _scaled_distances(people: np.ndarray, others: np.ndarray, out: np.ndarray) -> None:
    """Minus the city-block distance, in units of its mean among `others`, were their scores normal."""
    scale = np.float32(0.0)
    for task in others:
        scale += np.float32(2 / np.sqrt(np.pi) * task.std())
    scale = np.float32(-1) / max(scale, np.float32(1e-6))
    for person in range(people.shape[1]):
        row = out[person]
        row[:] = 0
        for task in range(len(people)):
            own, theirs = people[task, person], others[task]
            for other in range(len(row)):
                row[other] += abs(own - theirs[other]) * scale
