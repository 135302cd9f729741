"""The cohort: who took part, what each recorded, and the numbers that describe it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from inktrace.cohort.contents import Contents, Held, Measure, Source
from inktrace.cohort.measures import StrokeValues, natural_key, recording_values, summarise_strokes
from inktrace.compute import Runner
from inktrace.errors import InktraceError, listing
from inktrace.recording import LengthUnit, Recording, content_digest

T = TypeVar("T")
DEMOGRAPHICS = ("age", "sex", "education", "work")
_IN_PROCESS = Runner(jobs=1)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Participants and their records. A record is one recording, or one row or block of a table.

    `people` is indexed by participant (text), in the order of the source. Its `label` is 1 for a
    patient and 0 for a control, and is absent from an unlabelled cohort. It may also hold `age` and
    `education` (years), `sex` ("F", "M"), `work`, `site` and any other column of the label sheet.

    `records` is indexed by record number, with the text columns `participant`, `task`, `visit`,
    `repeat` and `source`. A task that someone did not do has no record. `notes` say what the loader
    left out or assumed, and `settings` are the options it was given.
    """

    people: pd.DataFrame
    records: pd.DataFrame
    contents: Contents
    length_unit: LengthUnit = "device"
    name: str = "cohort"
    class_names: tuple[str, str] = ("control", "patient")
    simulated: bool = False
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_sources(
        cls, people: pd.DataFrame, records: pd.DataFrame, sources: Sequence[Source], **about: Any
    ) -> Cohort:
        """A cohort whose recordings are read when needed: one source for each row of `records`."""
        return cls(_tidy_people(people), _tidy_records(records), Contents(sources=list(sources)), **about)

    @classmethod
    def from_recordings(
        cls, people: pd.DataFrame, recordings: Iterable[tuple[str, str, Recording]], **about: Any
    ) -> Cohort:
        """A cohort of `(participant, task, recording)` triples held in memory."""
        triples = list(recordings)
        units = {recording.length_unit for _, _, recording in triples}
        if len(units) != 1:
            raise InktraceError("A cohort needs recordings, all in millimetres or all in device units.")
        records = pd.DataFrame(
            [(who, task, recording.source) for who, task, recording in triples],
            columns=["participant", "task", "source"],
        )
        sources = [Held(recording) for _, _, recording in triples]
        return cls.from_sources(people, records, sources, length_unit=units.pop(), **about)

    @classmethod
    def from_features(
        cls, people: pd.DataFrame, records: pd.DataFrame, features: pd.DataFrame, **about: Any
    ) -> Cohort:
        """A cohort from a table: one row of `features` for each row of `records`."""
        contents = Contents(features=features.reset_index(drop=True).astype(float))
        return cls(_tidy_people(people), _tidy_records(records), contents, **about)

    @classmethod
    def from_strokes(
        cls, people: pd.DataFrame, records: pd.DataFrame, strokes: pd.DataFrame, **about: Any
    ) -> Cohort:
        """A cohort from strokes in time order, each indexed by the position of its row in `records`."""
        contents = Contents(strokes=strokes.astype(float).sort_index(kind="stable"))
        return cls(_tidy_people(people), _tidy_records(records), contents, **about)

    def __len__(self) -> int:
        return len(self.people)

    @property
    def kind(self) -> Literal["recordings", "strokes", "features"]:
        if self.contents.sources is not None:
            return "recordings"
        return "strokes" if self.contents.strokes is not None else "features"

    @property
    def participants(self) -> list[str]:
        return self.people.index.tolist()

    @property
    def labelled(self) -> bool:
        return "label" in self.people

    @property
    def labels(self) -> NDArray[np.int64]:
        """1 for a patient and 0 for a control, in the order of `people`."""
        if not self.labelled:
            raise InktraceError(
                f"{self.name}: has no diagnoses. Add participants.csv with the columns participant and "
                "label, or name a sheet with --labels."
            )
        return self.people["label"].to_numpy(np.int64)

    @cached_property
    def tasks(self) -> list[str]:
        return sorted(self.records["task"].unique(), key=natural_key)

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """For each record, the position of its participant in `people`."""
        return self.people.index.get_indexer(self.records["participant"])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {who: place for place, who in enumerate(self.participants)}

    def subset(self, participants: Iterable[str]) -> Cohort:
        """These people, in this order, with everything that they recorded."""
        wanted = list(participants)
        if unknown := [who for who in wanted if who not in self._places]:
            raise InktraceError(listing(f"{self.name} has no such participant:", unknown))
        places = [self._places[who] for who in wanted]
        ranks = np.full(len(self), -1)
        ranks[places] = np.arange(len(places))
        owners = ranks[self.owners]
        order = np.argsort(owners, kind="stable")[np.count_nonzero(owners < 0) :]
        part = replace(self, people=self.people.take(places), records=self.records.take(order))
        vars(part)["owners"] = owners[order]
        return part

    def keep_records(self, keep: Any) -> Cohort:
        """The same people with only the records where the mask is true."""
        return replace(self, records=self.records[np.asarray(keep, dtype=bool)])

    def only(self, tasks: Iterable[str]) -> Cohort:
        """The same people with only these tasks."""
        wanted = list(tasks)
        if unknown := [task for task in wanted if task not in self.tasks]:
            raise InktraceError(
                listing(f"{self.name} has no such task:", unknown, f"Its tasks: {', '.join(self.tasks)}.")
            )
        return self.keep_records(self.records["task"].isin(wanted))

    def unlabelled(self) -> Cohort:
        """The cohort as a method sees it when predicting."""
        return replace(self, people=self.people.drop(columns="label", errors="ignore"))

    def recording(self, record: int) -> Recording:
        return self._sources()[record]()

    def measure(self, measures: Iterable[Measure], runner: Runner = _IN_PROCESS) -> None:
        """Work out several measures in one pass over the recordings. A table has nothing to measure."""
        if self.kind == "recordings":
            self.contents.measure(self.records.index.tolist(), measures, runner)

    def measured(self, measure: Callable[[Recording], T]) -> list[T]:
        """A measure's value for each record, worked out once for all subsets of this cohort."""
        self._sources()
        self.measure([measure])
        values = self.contents.values[measure]
        return [values[record] for record in self.records.index.tolist()]

    def features(self) -> pd.DataFrame:
        """One row of numbers for each record. What was not recorded is NaN."""
        return self.memo("features", self._features)

    def strokes(self, segmentation: str = "velocity") -> pd.DataFrame:
        """One row for each stroke, in time order, indexed by record number in the order of `records`."""
        return self.memo(("strokes", segmentation), lambda: self._strokes(segmentation))

    def memo(self, key: Hashable, build: Callable[[], T]) -> T:
        """Build a value once for exactly these people, so that methods in one fold can share a fit."""
        if key not in self._memo:
            self._memo[key] = build()
        return self._memo[key]

    def digest(self, personal: bool = True) -> str:
        """A hash of the people, their labels and their data, and if `personal` of all else known of them."""
        digest = hashlib.sha256(
            (self.people if personal else self.people.filter(["label"])).to_csv().encode()
        )
        digest.update(self.records.drop(columns="source").to_csv(index=False).encode())
        if self.kind == "recordings":
            digest.update("".join(self.measured(content_digest)).encode())
        else:
            table = self.strokes() if self.kind == "strokes" else self.features()
            digest.update("\n".join(table.columns).encode())
            digest.update(self.records.index.get_indexer(table.index).tobytes())
            digest.update(table.to_numpy().tobytes())
        return digest.hexdigest()

    def __getstate__(self) -> Mapping[str, Any]:
        return {**self.__dict__, "_memo": {}}

    def _sources(self) -> Sequence[Source]:
        if self.contents.sources is None:
            raise InktraceError(f"{self.name} is a table of features, and this needs the pen recordings.")
        return self.contents.sources

    def _features(self) -> pd.DataFrame:
        if self.contents.features is not None:
            return self.contents.features.loc[self.records.index]
        if self.contents.strokes is not None:
            if "summary" not in self.contents.cache:
                self.contents.cache["summary"] = summarise_strokes(self.contents.strokes)
            return self.contents.cache["summary"].reindex(self.records.index)
        from inktrace.extraction import RECORDING_FEATURES

        values = np.array(self.measured(recording_values)).reshape(-1, len(RECORDING_FEATURES))
        return pd.DataFrame(values, self.records.index, list(RECORDING_FEATURES), copy=False)

    def _strokes(self, segmentation: str) -> pd.DataFrame:
        if self.contents.strokes is not None:
            return self.contents.strokes.loc[self.records.index]
        if self.contents.features is not None:
            raise InktraceError(
                f"{self.name} has one row for each task, and this needs sequences of strokes. "
                "Give it recordings or a stroke table."
            )
        from inktrace.extraction import STROKE_FEATURES

        blocks = self.measured(StrokeValues(segmentation))
        values = np.concatenate([np.empty((0, len(STROKE_FEATURES))), *blocks])
        index = self.records.index.repeat([len(block) for block in blocks])
        return pd.DataFrame(values, index, list(STROKE_FEATURES), copy=False)


def _tidy_people(people: pd.DataFrame) -> pd.DataFrame:
    people = people.set_index("participant") if "participant" in people else people
    return people.set_axis(pd.Index(people.index.astype(str), name="participant"))


def _tidy_records(records: pd.DataFrame) -> pd.DataFrame:
    columns = ["participant", "task", "visit", "repeat", "source"]
    tidy = records.reindex(columns=columns, fill_value="").astype(str)
    return tidy.reset_index(drop=True).rename_axis("record")
