"""Recovering whose block is whose, from how alike one person's tasks are. No label enters here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inktrace.audit.lattice import GAP, Flags, Ints, settle, sweep
from inktrace.recording import Floats

CHANNELS = 16
FRESH_STARTS = 2
MAX_REFINEMENTS = 6
_FIRST_GUESS = 0.4
_RIDGE = 0.03
_PRIOR_PEOPLE = 40


@dataclass(frozen=True)
class Stretch:
    """Table rows that moved up together, and for each task how many of them come before the padding."""

    rows: Ints
    counts: Ints


@dataclass(frozen=True)
class _Traits:
    """Blocks as independent channels `[row, task, channel]`, and how each task reflects a person's traits."""

    values: Floats
    loading: Floats
    noise: Floats


def align(scores: Floats, known: Flags, stretches: Sequence[Stretch]) -> tuple[Ints, Floats]:
    """For each `[person, task]`, the row that now holds their block (or GAP), and the probability of that.

    `scores` is `[row, task, feature]`, standard normal and zero where unknown. Tasks are added one by one,
    fewest missing first. The model is learned from that arrangement, and the two are refined in turn.
    """
    total = np.tensordot(scores, scores, ((0, 1), (0, 1))) / known.sum()
    traits = _first_guess(scores, total)
    source = np.full(known.shape, GAP)
    placings = [source[stretch.rows] for stretch in stretches]
    sure = np.ones(known.shape)
    for turn in range(FRESH_STARTS + MAX_REFINEMENTS):
        before = source
        for stretch, placed in zip(stretches, placings, strict=True):
            if turn < FRESH_STARTS:
                placed[:] = GAP
            order = np.argsort(-stretch.counts, kind="stable")
            part = traits.values[stretch.rows], known[stretch.rows], stretch.counts
            sweep(*part, traits.loading, traits.noise, order, placed)
        source = _sources(stretches, placings, known.shape)
        if turn >= FRESH_STARTS and np.mean(source != before) < 0.005:
            break
        traits = _learn(scores, total, known, source)
    for stretch, placed in zip(stretches, placings, strict=True):
        part = traits.values[stretch.rows], known[stretch.rows], stretch.counts
        sure[stretch.rows] = settle(*part, traits.loading, traits.noise, placed)
    return _sources(stretches, placings, known.shape), sure


def arranged(blocks: np.ndarray, source: Ints) -> np.ndarray:
    """Blocks `[row, task, ...]` handed to their people, with zeros in the gaps."""
    moved = blocks[source, np.arange(source.shape[1])]
    moved[source == GAP] = 0
    return moved


def coherence(scores: Floats) -> Floats:
    """For each feature, the correlation between two tasks of one row, pooled over all pairs of tasks."""
    squares = scores**2
    others = (scores != 0).sum(axis=1) - 1
    own = squares.sum(axis=1)
    shared = (scores.sum(axis=1) ** 2 - own).sum(axis=0)
    return shared / np.maximum((others * own).sum(axis=0), 1e-12)


def _sources(stretches: Sequence[Stretch], placings: Sequence[Ints], shape: tuple[int, ...]) -> Ints:
    source = np.empty(shape, np.int64)
    for stretch, placed in zip(stretches, placings, strict=True):
        source[stretch.rows] = np.where(placed == GAP, GAP, stretch.rows[placed])
    return source


def _whitener(total: Floats, ridge: float) -> Floats:
    spread, axes = np.linalg.eigh(total)
    return (axes / np.sqrt(spread + ridge))[:, ::-1]


def _first_guess(scores: Floats, total: Floats) -> _Traits:
    values = scores @ _whitener(total, 0.5)[:, :CHANNELS]
    spread = np.tile((values**2).mean(axis=(0, 1)), (scores.shape[1], 1))
    return _Traits(values, np.sqrt(_FIRST_GUESS) * spread, 1 - _FIRST_GUESS * spread**2)


def _learn(scores: Floats, total: Floats, known: Flags, source: Ints) -> _Traits:
    """The mixtures of features that best tell people apart, then a one-factor model of each over the tasks."""
    present = arranged(known, source)
    sums, count = arranged(scores, source).sum(axis=1), present.sum(axis=1)
    between = (sums.T @ sums - total * count.sum()) / max((count * (count - 1)).sum(), 1)
    whitener = _whitener(total, _RIDGE + len(total) / count.sum())
    shared, axes = np.linalg.eigh(whitener.T @ between @ whitener)
    axes = (whitener @ axes)[:, ::-1][:, :CHANNELS]
    spread = np.maximum(np.einsum("fc,fg,gc->c", axes, total, axes), 1e-3)
    shared = np.clip(shared[::-1][:CHANNELS] / spread, 1e-3, 0.97)
    values = scores @ (axes / np.sqrt(spread))
    own = arranged(values, source)
    precision = 1 + (count[:, None] - 1).clip(0) * shared / (1 - shared)
    expected = (own.sum(axis=1, keepdims=True) - own) * (np.sqrt(shared) / (1 - shared) / precision)[:, None]
    weight = present.sum(axis=0)[:, None] + _PRIOR_PEOPLE
    explained = present.T @ (1 - 1 / precision)
    loading = (np.einsum("ptc,ptc->tc", own, expected) + _PRIOR_PEOPLE * np.sqrt(shared)) / (
        explained + _PRIOR_PEOPLE
    )
    variance = (np.einsum("ptc,ptc->tc", own, own) + _PRIOR_PEOPLE) / weight
    return _Traits(values, loading, np.maximum(variance - loading**2, 0.5 * (1 - shared)))
