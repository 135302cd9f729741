"""What a cohort's records hold, shared by every subset of it, and the one pass that measures recordings."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort.measures import (
    ADDED_FAMILIES,
    OfPicture,
    StrokeValues,
    recording_values,
    summarise_strokes,
    version_for,
)
from inktrace.compute import Runner
from inktrace.devices.reduction import Reduction
from inktrace.errors import InktraceError, each_once, listing
from inktrace.io.pictures import Scan
from inktrace.recording import Flags, Ints, Recording

Source = Callable[[], Recording]
"""Gives one recording when called. It must pickle, since workers call it.

One whose `is_picture` is true gives a `Scan` instead. One with a `figure` has its features too.
"""

Measure = Callable[[Recording], Any]
"""A pure function of one recording: a module's function, or a frozen dataclass with `__call__`."""

RECORDS_PER_ITEM = 16


@dataclass(frozen=True, eq=False)
class Held:
    """The source of a recording that is already in memory."""

    recording: Recording

    def __call__(self) -> Recording:
        return self.recording


@dataclass(frozen=True, eq=False)
class Reduced:
    """The source of a recording as another device would have made it."""

    source: Source
    reduction: Reduction

    def __call__(self) -> Recording:
        return self.reduction(self.source())

    @property
    def figure(self) -> Any:
        return getattr(self.source, "figure", None)


@dataclass(eq=False)
class Contents:
    """`sources`, `strokes` or `features`, indexed by record. Beside either other, `features` replace theirs.

    `cache` is for values that depend on no label and on no choice of participants. `added` names the families
    of features that were asked for, which are measured whenever the usual ones are.
    """

    sources: Sequence[Source] | None = None
    features: pd.DataFrame | None = None
    strokes: pd.DataFrame | None = None
    values: dict[Measure, dict[int, Any]] = field(default_factory=dict)
    cache: dict[Hashable, Any] = field(default_factory=dict)
    added: tuple[str, ...] = ()

    @cached_property
    def pictures(self) -> Flags | None:
        """Which sources are pictures. None if none is."""
        flags = np.array([getattr(source, "is_picture", False) for source in self.sources or ()], bool)
        return flags if flags.any() else None

    @cached_property
    def figures(self) -> dict[int, Any]:
        """The clock or trail of each record that is one."""
        figures = (getattr(source, "figure", None) for source in self.sources or ())
        return {record: figure for record, figure in enumerate(figures) if figure}

    def measure(self, records: Sequence[int], measures: Iterable[Measure], runner: Runner) -> None:
        """Apply the measures not yet applied, reading each record once and keeping none.

        A measure that is not for a record's kind has the value None there.
        """
        assert self.sources is not None
        known = {measure: self.values.setdefault(measure, {}) for measure in measures}
        for family in self.added if recording_values in known else ():
            known[ADDED_FAMILIES[family]] = self.values.setdefault(ADDED_FAMILIES[family], {})
        for measure, values in known.items():
            if self.pictures is not None or isinstance(measure, OfPicture):
                kinds = (
                    np.zeros(len(records), bool) if self.pictures is None else self.pictures[list(records)]
                )
                unfit = [kind for kind in (False, True) if version_for(measure, kind) is None]
                values.update(dict.fromkeys(np.array(records, int)[np.isin(kinds, unfit)].tolist()))
        wanted = tuple(m for m, values in known.items() if not all(map(values.__contains__, records)))
        if not wanted:
            return
        todo = [(r, self.sources[r]) for r in records if any(r not in known[m] for m in wanted)]
        items = [todo[start : start + RECORDS_PER_ITEM] for start in range(0, len(todo), RECORDS_PER_ITEM)]
        faults: set[str] = set()
        for _, results in runner.map(_apply, wanted, items, "Measuring recordings"):
            for record, result in results:
                if isinstance(result, str):
                    faults.add(result)
                    continue
                for measure, value in zip(wanted, result, strict=True):
                    known[measure][record] = value
        if len(faults) == 1:
            raise InktraceError(faults.pop())
        if faults:
            what = "recordings" if self.pictures is None else "files"
            raise InktraceError(listing(f"{len(faults)} {what} cannot be used:", each_once(faults)))

    def reduced(self, reductions: Mapping[int, Reduction]) -> Contents:
        """With these records reduced. What was measured of the others is kept."""
        assert self.sources is not None
        sources = [
            Reduced(source, reductions[record]) if record in reductions else source
            for record, source in enumerate(self.sources)
        ]
        values = {
            measure: {record: value for record, value in known.items() if record not in reductions}
            for measure, known in self.values.items()
        }
        return replace(self, sources=sources, values=values, cache={})

    def features_of(self, records: Ints) -> pd.DataFrame:
        """One row for each of these records."""
        if self.features is not None:
            return self.features.loc[records]
        if self.strokes is not None:
            if "summary" not in self.cache:
                self.cache["summary"] = summarise_strokes(self.strokes)
            return self.cache["summary"].reindex(records)
        table = self._of_any_task(records)
        if not self.figures:
            return table
        from inktrace.extraction.figures import FIGURE_FEATURES

        own = [record for record in records.tolist() if record in self.figures]
        rows = [self.values[recording_values][record][-len(FIGURE_FEATURES) :] for record in own]
        added = pd.DataFrame(rows, own, list(FIGURE_FEATURES), float).reindex(records)
        kinds = tuple({figure.prefix for figure in self.figures.values()})
        return pd.concat([table, added.loc[:, added.columns.str.startswith(kinds)]], axis="columns")

    def _of_any_task(self, records: Ints) -> pd.DataFrame:
        if self.pictures is None or not (drawn := self.pictures[records]).any():
            from inktrace.extraction import RECORDING_FEATURES

            table = self._table(records, RECORDING_FEATURES)
            added = [pd.DataFrame(self._measured(records, ADDED_FAMILIES[f]), records) for f in self.added]
            return pd.concat([table, *added], axis="columns") if added else table
        from inktrace.images.shape import NAMES

        shapes = self._table(records[drawn], NAMES)
        return shapes if drawn.all() else pd.concat([self._of_any_task(records[~drawn]), shapes]).loc[records]

    def _table(self, records: Ints, names: Sequence[str]) -> pd.DataFrame:
        rows = self._measured(records, recording_values)
        rows = [row[: len(names)] for row in rows] if self.figures else rows
        values = np.concatenate([np.empty(0), *rows]).reshape(-1, len(names))
        return pd.DataFrame(values, records, list(names), copy=False)

    def strokes_of(self, records: Ints, segmentation: str) -> pd.DataFrame:
        """The strokes of these records, indexed by record."""
        if self.strokes is not None:
            return self.strokes.loc[records]
        from inktrace.extraction import STROKE_FEATURES

        records = records if self.pictures is None else records[~self.pictures[records]]
        blocks = self._measured(records, StrokeValues(segmentation))
        values = np.concatenate([np.empty((0, len(STROKE_FEATURES))), *blocks])
        index = records.repeat([len(block) for block in blocks])
        return pd.DataFrame(values, index, list(STROKE_FEATURES), copy=False)

    def _measured(self, records: Ints, measure: Measure) -> list[Any]:
        self.measure(wanted := records.tolist(), [measure], Runner(jobs=1))
        return [self.values[measure][record] for record in wanted]


def _apply(measures: Sequence[Measure], item: list[tuple[int, Source]]) -> list[tuple[int, list[Any] | str]]:
    results: list[tuple[int, list[Any] | str]] = []
    for record, source in item:
        try:
            recording = source()
            versions = (version_for(measure, isinstance(recording, Scan)) for measure in measures)
            values: list[Any] = [None if each is None else each(recording) for each in versions]
            if getattr(source, "figure", None) and recording_values in measures:
                place = measures.index(recording_values)
                values[place] = np.append(values[place], _figure_values(source, recording))
            results.append((record, values))
        except InktraceError as error:
            results.append((record, error.message))
    return results


def _figure_values(source: Any, record: Recording | Scan) -> list[float]:
    """A trail is measured as it was drawn, since a reduction may move the ink away from the circles."""
    from inktrace.extraction.figures import FIGURE_FEATURES

    if isinstance(record, Scan):
        from inktrace.images.ink import ink_of

        values = source.figure.of_lines(ink_of(record).lines)
    elif isinstance(source, Reduced) and source.figure.prefix == "trail_":
        return _figure_values(source.source, source.source())
    else:
        values = source.figure.of_recording(record)
    return [values.get(name, np.nan) for name in FIGURE_FEATURES]
