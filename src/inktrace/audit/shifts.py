"""Tables whose rows moved up where a recording was missing: finding them, and testing the repair."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inktrace.audit.alignment import Stretch, align, arranged, coherence
from inktrace.audit.blocks import Grid, padding_in
from inktrace.audit.lattice import GAP, Flags, Ints
from inktrace.recording import Floats

CONTROLS = 20
MIN_Z = 4.0
MAX_FEATURES = 48
MIN_STRETCH = 5
_MAX_CELLS = 2e8


@dataclass(frozen=True)
class Evidence:
    """Coherence, the correlation between one row's tasks, on columns that the alignment did not see.

    The control is the same procedure on tables whose real blocks were shuffled, task by task.
    """

    before: float
    after: float
    control_before: float
    control_after: float
    z: float
    by_feature: pd.DataFrame

    @property
    def convincing(self) -> bool:
        return self.after > self.before and self.z >= MIN_Z


@dataclass(frozen=True)
class Realignment:
    """`moves` has a row for each real block, by record: its `task`, who it was `listed_under`, the
    `participant` it belongs to, and the `probability` of that."""

    moves: pd.DataFrame
    within: str
    evidence: Evidence

    @property
    def moved(self) -> pd.DataFrame:
        return self.moves[self.moves["listed_under"] != self.moves["participant"]]


@dataclass(frozen=True)
class Layout:
    """One account of how rows may have moved: `within` which stretches, and what is then padding."""

    within: str
    stretches: list[Stretch]
    padding: Flags


def layouts_of(grid: Grid, people: pd.DataFrame) -> list[Layout]:
    """The distinct accounts under which the table has any padding."""
    layouts: dict[bytes, Layout] = {}
    for within, groups in _groupings(grid, people):
        numbers = pd.factorize(groups)[0]
        padding = np.zeros(grid.twins.shape, bool)
        stretches = []
        for number in range(numbers.max() + 1):
            rows = np.flatnonzero(numbers == number)
            if len(rows) >= MIN_STRETCH:
                padding[rows] = padding_in(grid.twins[rows])
            stretches.append(Stretch(rows, len(rows) - padding[rows].sum(axis=0)))
        if padding.any():
            layouts.setdefault(numbers.tobytes(), Layout(within, stretches, padding))
    return list(layouts.values())


def _groupings(grid: Grid, people: pd.DataFrame) -> Iterator[tuple[str, Ints]]:
    label = people["label"].to_numpy(np.int64) if "label" in people else None
    if label is not None:
        yield "each class", label
    yield "the whole table", np.zeros(len(people), np.int64)
    if "site" in people:
        site = pd.factorize(people["site"])[0]
        yield "each site", site
        if label is not None:
            yield "each class of each site", 2 * site + label
    runs = [] if label is None else [np.cumsum(np.diff(label, prepend=label[0]) != 0)]
    copied = (grid.twins == np.roll(grid.twins, 1, axis=0)) & (grid.twins != GAP)
    for blank in (copied, grid.twins == GAP):
        # A stretch ends where the padding of most padded tasks stops at once.
        ends = (blank & ~np.roll(blank, -1, axis=0)).sum(axis=1)
        ends = ends >= max(2, ends.max() / 3)
        runs.append(np.cumsum(ends) - ends)
    for run in runs:
        if np.bincount(run).min() >= MIN_STRETCH:
            yield "each batch of rows", run


def too_large(layout: Layout) -> bool:
    """Whether one task's lattice of people by gaps would take gigabytes."""
    return any(
        len(s.rows) * (len(s.rows) - s.counts[s.counts > 0]).max(initial=0) > _MAX_CELLS / 8
        for s in layout.stretches
    )


def best_arrangement(
    scores: Floats, known: Flags, filled: Flags, layouts: list[Layout]
) -> tuple[Layout, Ints, Floats]:
    """The account that makes rows most coherent, with its arrangement and how sure each placing is."""
    found = [(layout, *align(scores, known, layout.stretches)) for layout in layouts]
    merits = np.array([coherence(arranged(scores, source)).mean() for _, source, _ in found])
    layout, source, sure = found[int(np.argmax(merits >= merits.max() - 1e-9))]
    return layout, np.where(arranged(filled, source), source, GAP), sure


def telling_features(scores: Floats) -> Ints:
    """The features that vary; of a very wide table, those that are most alike within a row."""
    varied = np.flatnonzero(scores.any(axis=(0, 1)))
    return np.sort(varied[np.argsort(-coherence(scores)[varied], kind="stable")[:MAX_FEATURES]])


def weigh(scores: Floats, known: Flags, layout: Layout, names: list[str], seed: int) -> Evidence | None:
    """Align on half of the columns and measure the other half, both ways round. None if nothing is gained."""
    halves = _halves(scores)
    before, after = coherence(scores), _held_out(scores, known, layout, halves)
    if after.mean() <= before.mean():
        return None
    random = np.random.default_rng(seed)
    controls = np.empty((CONTROLS, 2, len(names)))
    for control in controls:
        source = shuffled(known, layout.stretches, random)
        mixed = arranged(scores, source)
        control[:] = coherence(mixed), _held_out(mixed, known, layout, halves)
    gains = (controls[:, 1] - controls[:, 0]).mean(axis=1)
    z = ((after - before).mean() - max(gains.mean(), 0)) / max(gains.std(ddof=1), 1e-6)
    columns = ["before", "after", "control_before", "control_after"]
    table = pd.DataFrame(np.column_stack([before, after, *controls.mean(axis=0)]), names, columns)
    return Evidence(**table.mean().to_dict(), z=float(z), by_feature=table)


def shuffled(known: Flags, stretches: list[Stretch], random: np.random.Generator) -> Ints:
    """An arrangement in which each task's known blocks have changed places within their stretch."""
    source = np.tile(np.arange(len(known))[:, None], known.shape[1])
    for stretch in stretches:
        for task in range(known.shape[1]):
            rows = stretch.rows[known[stretch.rows, task]]
            source[rows, task] = random.permutation(rows)
    return source


def _held_out(scores: Floats, known: Flags, layout: Layout, half: Flags) -> Floats:
    after = np.empty(len(half))
    for used in (half, ~half):
        source, _ = align(np.ascontiguousarray(scores[..., used]), known, layout.stretches)
        after[~used] = coherence(arranged(scores[..., ~used], source))
    return after


def _halves(scores: Floats) -> Flags:
    """Two halves of the features, cut so that related ones, such as a total and its parts, stay together."""
    related = np.corrcoef(scores.reshape(-1, scores.shape[2]).T) ** 2 + 1e-9
    _, axes = np.linalg.eigh(np.diag(related.sum(axis=1)) - related)
    return axes[:, 1].argsort(kind="stable").argsort() < len(related) // 2
