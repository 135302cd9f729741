"""Finding recordings that are copies of each other, without comparing every pair.

The samples at which the pen turns back in x or in y stay the same under another clock, origin, scale or
axis order. Stretches of that rhythm are hashed, and only recordings that share a hash are compared.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from inktrace.compute.kernels import inner, kernel
from inktrace.recording import Floats, Ints, Recording

Fingerprint = NDArray[np.int64]
"""Rows of a hash and the samples from which and up to which it was taken."""

HASHES_KEPT = 24
MIN_SAMPLES = 16
_STRETCH_BITS = 60
_MIN_CORRELATION = 0.999
_MAX_RIVALS = 8


def fingerprint(recording: Recording) -> Fingerprint:
    """The hash of the whole, and the smallest hashes of stretches, which a partial copy would keep too."""
    kept = np.empty((HASHES_KEPT + 1, 3), np.int64)
    if len(recording) < MIN_SAMPLES:
        return kept[:0]
    return kept[: _hashes(recording.x, recording.y, np.empty((4, len(recording)), np.int64), kept)]


def copies_among(prints: Mapping[int, Fingerprint], read: Callable[[int], Recording]) -> list[list[int]]:
    """Groups of records that hold the same pen movement, in whole or in part."""
    rows = np.concatenate([np.empty((0, 3), np.int64), *prints.values()])
    records = np.repeat(list(prints), [len(found) for found in prints.values()])
    _, key, counts = np.unique(rows[:, 0], return_inverse=True, return_counts=True)
    buckets = defaultdict(list)
    for row in np.flatnonzero(counts[key] > 1):
        buckets[key[row]].append((int(records[row]), slice(*rows[row, 1:])))
    read = lru_cache(maxsize=2 * _MAX_RIVALS)(read)
    group_of: dict[int, list[int]] = {}
    for bucket in buckets.values():
        rivals: list[tuple[int, slice]] = []
        for record, span in bucket:
            group = group_of.setdefault(record, [record])
            for rival, rival_span in rivals:
                if group_of[rival] is group:
                    break
                if _same_movement(read(record), span, read(rival), rival_span):
                    group_of[rival].extend(group)
                    group_of.update(dict.fromkeys(group, group_of[rival]))
                    break
            else:
                rivals = [*rivals[1 - _MAX_RIVALS :], (record, span)]
    return sorted({id(group): sorted(group) for group in group_of.values() if len(group) > 1}.values())


def _same_movement(one: Recording, span: slice, other: Recording, other_span: slice) -> bool:
    steps = np.diff([one.x[span], one.y[span]]), np.diff([other.x[other_span], other.y[other_span]])
    if steps[0].shape != steps[1].shape:
        return False
    both = np.concatenate(steps)
    both -= both.mean(axis=1, keepdims=True)
    size = np.linalg.norm(both, axis=1)
    still = size <= 1e-6 * size.reshape(2, 2).max(axis=1).repeat(2)
    if (size.reshape(2, 2).max(axis=1) < 1e-9).any():
        return False
    alike = np.abs(both[:2] @ both[2:].T) > _MIN_CORRELATION * np.outer(size[:2], size[2:])
    alike |= np.outer(still[:2], still[2:])
    return bool(alike.diagonal().all() or alike[::-1].diagonal().all())


@kernel("const f8[:], const f8[:], i8[:,:], i8[:,:]")
def _hashes(x: Floats, y: Floats, work: Ints, kept: Fingerprint) -> int:
    turns, prefix, power, bits = work[0], work[1], work[2], work[3]
    count, x_heading, y_heading = 0, 0.0, 0.0
    for i in range(1, len(x)):
        dx, dy = x[i] - x[i - 1], y[i] - y[i - 1]
        turns[count] = i
        count += (dx * x_heading < 0) | (dy * y_heading < 0)
        x_heading = dx if dx else x_heading
        y_heading = dy if dy else y_heading
    # Polynomial prefix hashes give any stretch's hash in one step; a regular rhythm earns no bits.
    prefix[0], power[0], bits[0], gaps = 0, 1, 0, max(count - 1, 0)
    for i in range(gaps):
        gap = turns[i + 1] - turns[i]
        prefix[i + 1], power[i + 1] = prefix[i] * 1_000_003 + gap, power[i] * 1_000_003
        bits[i + 1] = bits[i] + (i > 0 and gap != turns[i] - turns[i - 1])
        while gap > 1:
            bits[i + 1] += 1
            gap >>= 1
    kept[0, 0] = _mixed(_mixed(prefix[gaps] + len(x)) + (turns[0] if count else 0))
    kept[0, 1], kept[0, 2], size, stop = 0, len(x), 1, 1
    for start in range(gaps):
        while stop <= gaps and bits[stop] - bits[start + 1] < _STRETCH_BITS:
            stop += 1
        if stop > gaps:
            break
        value = _mixed(prefix[stop] - prefix[start] * power[stop - start])
        if size > HASHES_KEPT and value >= kept[-1, 0]:
            continue
        size = min(size + 1, HASHES_KEPT + 1)
        place = size - 1
        while place > 1 and kept[place - 1, 0] > value:
            for column in range(3):
                kept[place, column] = kept[place - 1, column]
            place -= 1
        kept[place, 0], kept[place, 1], kept[place, 2] = value, turns[start], turns[stop]
    return size


@inner
def _mixed(value: int) -> int:
    value = (value ^ (value >> 31)) * 6364136223846793005
    return (value ^ (value >> 29)) * 2862933555777941757
