"""Spikes in a column's histogram, and whether chance or the column's resolution explains them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inktrace.audit.neighbours import poisson_tail
from inktrace.recording import Floats, Ints

_FEWEST_VALUES = 8
_NEARBY = 6
_SPIKE = 5
_TIED = 0.15
_RAREST = 1e-4
_FEWEST_COLUMNS = 5
_AT_THE_MEAN = 0.002


class Spike(NamedTuple):
    """Equal cells of one column, the chance of so many, and whether they are the others' mean or median."""

    rows: Ints
    column: int
    chance: float
    average: bool


def spikes_in(values: Floats, rows: Ints, counts_too: bool) -> Iterator[Spike]:
    """`counts_too` adds the ties at the middle of coarse columns, which prove nothing and are many."""
    if len(rows) < _FEWEST_VALUES:
        return
    block = values[rows]
    ordered = np.sort(block, axis=0)
    tied = ordered[1:] == ordered[:-1]
    columns = np.flatnonzero(tied.any(axis=0))
    ordered, known = ordered[:, columns], np.isfinite(block[:, columns]).sum(axis=0)
    # Filling with the mean or the median leaves it as it was, so only the nearest cells can be fills.
    mean = np.nansum(ordered, axis=0) / known
    centres = np.array([np.nan_to_num(np.abs(ordered - mean), nan=np.inf).argmin(axis=0), known // 2])
    centres = np.take_along_axis(ordered, centres, axis=0)
    spiked = ordered[_SPIKE - 1 :] == ordered[: 1 - _SPIKE]
    begins = np.diff(tied[:, columns], axis=0, prepend=False) & tied[:, columns]
    distinct = known - tied[:, columns].sum(axis=0)
    spiked = spiked.any(axis=0) & (begins.sum(axis=0) <= 1 + _TIED * distinct) & (distinct > 2 * _NEARBY)
    central = (ordered == centres[:, None]).sum(axis=1) > 1
    if not counts_too:
        balanced = np.abs(np.nansum(np.sign(ordered - centres[:, None]), axis=1)) <= 1
        off_grid = (ordered != ordered.round()).sum(axis=0) > len(rows) - known
        central &= balanced | (np.abs(centres - mean) * known <= 3 * np.nanstd(ordered, axis=0))
        central &= off_grid | (3 * distinct > known)
    for place in np.flatnonzero((spiked | central.any(axis=0)) & (known >= _FEWEST_VALUES)):
        levels, counts = np.unique(ordered[: known[place], place], return_counts=True)
        largest = np.flatnonzero((counts >= _SPIKE) & spiked[place])
        for level in {*np.searchsorted(levels, centres[central[:, place], place]), *largest}:
            if 0 < level < len(levels) - 1 and levels[level] != 0:
                chance, average = _judged(levels, counts, level)
                if average or chance < 1:
                    column = columns[place]
                    yield Spike(rows[block[:, column] == levels[level]], column, chance, average)


def _judged(levels: Floats, counts: Ints, level: int) -> tuple[float, bool]:
    """The chance of this many ties, from the resolution and ties nearby, and whether it is an average."""
    rest = np.arange(len(levels)) != level
    value, others, weights = float(levels[level]), levels[rest], counts[rest]
    near, below, above = (
        slice(max(level - _NEARBY, 0), level + _NEARBY),
        counts[:level].sum(),
        counts[level + 1 :].sum(),
    )
    gaps = np.diff(others[near])
    step = gaps[gaps > 1e-9 * gaps.max()].min()  # Sums of the same steps can differ in their last bits.
    places = next((places for places in range(15) if round(value, places) == value), 15)
    rounding = min(0.51 * 10.0**-places, step) + 1e-9 * abs(value)
    average = bool(abs(others @ weights / (below + above) - value) <= rounding or abs(below - above) <= 1)
    rate = max(step * (weights[near].sum() - 1) / gaps.sum(), np.sort(weights[near] - 1)[:-1].mean())
    whole, is_round = (others == others.round()).all(), float(f"{value:.2g}") == value
    # A round number among finer ones may be a true tie, such as a ratio of one or a limit that was set.
    if is_round and not whole and step < 0.2 * 10.0**-places and counts[level] >= _SPIKE:
        return 1.0, False
    if average and places and whole and weights.sum() >= _FEWEST_VALUES:
        rate = _RAREST
    elif rate > 1 or len(others) < _NEARBY:
        return 1.0, bool(average or abs(below - above) <= counts[level])
    elif not average:
        untied = (weights > 1).mean() <= _TIED and (weights >= _SPIKE).sum() <= 3
        untied &= counts[level] >= 3 * weights[weights < _SPIKE].max()
        central = min(below, above) > 0.05 * weights.sum()
        if counts[level] < _SPIKE or is_round or not (untied and central):
            return 1.0, False
    return float(poisson_tail(counts[level] - 1, max(rate, _RAREST))), average


def lone_averages(values: Floats, rows: Ints) -> Iterator[Spike]:
    """A record that is the mean or the median in most columns, although nobody else's equals it."""
    if len(rows) < 2 * _FEWEST_VALUES or values.shape[1] < _FEWEST_COLUMNS:
        return
    ordered = np.sort(values[rows], axis=0)
    columns = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) >= (1 - _TIED) * len(rows))
    if len(columns) < _FEWEST_COLUMNS:
        return
    block, middle = values[np.ix_(rows, columns)], (np.isfinite(ordered[:, columns]).sum(axis=0) - 1) // 2
    at_mean = np.abs(block - np.nanmean(block, axis=0)) <= _AT_THE_MEAN * np.nanstd(block, axis=0)
    for central in (at_mean, block == ordered[middle, columns]):
        for row in np.flatnonzero(central.mean(axis=1) >= 0.9):
            yield from (Spike(rows[[row]], column, 0.0, True) for column in columns[central[row]])
