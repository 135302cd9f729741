"""The cohort: what each participant recorded, and the numbers that describe it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from inktrace.cohort.contents import Contents, Held, Measure, Source
from inktrace.cohort.measures import version_for
from inktrace.cohort.roles import PERSON, FeatureChoice
from inktrace.cohort.structure import Structure, tidy_people, tidy_records
from inktrace.cohort.targeting import with_given_labels
from inktrace.cohort.visits import SAMPLE_KEY, are_among, joined_samples, visits_of
from inktrace.compute import Runner
from inktrace.devices.reduction import Reduction
from inktrace.errors import InktraceError, some_of
from inktrace.io.pictures import Scan
from inktrace.recording import Flags, Ints, LengthUnit, Recording, content_digest

T = TypeVar("T")
_IN_PROCESS = Runner(jobs=1)


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(Structure):
    """Participants, their visits and their records.

    A record is one recording, one picture, or one row or block of a table. A sample is a participant at a
    visit: it is what gets one prediction.

    Attributes
    ----------
    people : pandas.DataFrame
        Indexed by participant (text), in the order of the source. `label` is the encoded target, and is
        absent from an unlabelled cohort. It may also hold `age` and `education` (years), `sex` ("F", "M"),
        `work`, `site` and any other column of the label sheet. What changes is as at the first visit.
    records : pandas.DataFrame
        Indexed by record number, with the text columns `participant`, `task`, `visit`, `repeat` and
        `source`. A task that someone did not do has no record.
    visits : pandas.DataFrame or None
        A row for each sample, by person and then by time: `participant`, `visit`, `in_order` (false where
        that person's order is unknown), perhaps `date`, and the columns of `people` that change between
        visits. None where no visit has a name. `samples` joins it to `people`.
    target : Target
        What `label` stands for.
    feature_choice : FeatureChoice or None
        For a table that was read from a file, which of its columns became features.
    reduction : Reduction
        What the audit did to every recording so that those of several devices compare. By default nothing.
    notes : tuple of str
        What the loader left out or assumed. `settings` are the options that it was given.
    """

    contents: Contents
    length_unit: LengthUnit = "device"
    feature_choice: FeatureChoice | None = None
    simulated: bool = False
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    reduction: Reduction = field(default_factory=Reduction)
    _keys: Ints | None = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def from_sources(
        cls, people: pd.DataFrame, records: pd.DataFrame, sources: Sequence[Source], **about: Any
    ) -> Cohort:
        """A cohort whose recordings are read when needed: one source for each row of `records`."""
        return cls._of(people, records, Contents(sources=list(sources)), about)

    @classmethod
    def from_recordings(
        cls, people: pd.DataFrame, recordings: Iterable[tuple[str, str, Recording]], **about: Any
    ) -> Cohort:
        """A cohort of recordings that are held in memory.

        Parameters
        ----------
        people : pandas.DataFrame
            `participant`, and perhaps `label`, `age` and any other column.
        recordings : iterable of (participant, task, Recording)
            Each recording, with whose it is and its task.
        **about
            Any other attribute of a cohort, such as `name` or `target`.

        Returns
        -------
        Cohort
        """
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
        """A cohort from a table of features.

        Parameters
        ----------
        people : pandas.DataFrame
            `participant`, and perhaps `label`, `age` and any other column.
        records : pandas.DataFrame
            `participant`, `task`, and perhaps `visit` and `repeat`.
        features : pandas.DataFrame
            One row for each row of `records`.
        **about
            Any other attribute of a cohort, such as `name` or `target`.

        Returns
        -------
        Cohort
        """
        values = _numbers(features).reset_index(drop=True)
        return cls._of(people, records, Contents(features=values), about)

    @classmethod
    def from_strokes(
        cls, people: pd.DataFrame, records: pd.DataFrame, strokes: pd.DataFrame, **about: Any
    ) -> Cohort:
        """As `from_features`, from strokes in time order, each indexed by its row's position in `records`."""
        return cls._of(people, records, Contents(strokes=_numbers(strokes).sort_index(kind="stable")), about)

    @classmethod
    def _of(
        cls, people: pd.DataFrame, records: pd.DataFrame, contents: Contents, about: dict[str, Any]
    ) -> Cohort:
        people, records = tidy_people(people), tidy_records(records)
        visits = about["visits"] if "visits" in about else visits_of(records, people.index)
        everyone, notes = len(people if visits is None else visits), list(about.get("notes", ()))
        people, visits, target = with_given_labels(
            people, visits, about.get("target"), about.get("name", "cohort"), notes
        )
        about |= {"visits": visits, "target": target, "notes": tuple(notes)}
        if len(people if visits is None else visits) < everyone:
            records = records[are_among(records, joined_samples(people, visits))]
        return cls(people, records, contents, **about)

    def __repr__(self) -> str:
        who = self.target.describe(self.people["label"]) if self.labelled else f"{len(self):,} people"
        visits = f" at {len(self.samples):,} visits" if self.has_follow_ups else ""
        records = (
            self.record_noun + "s" if self.kind == "recordings" else f"records in a table of {self.kind}"
        )
        return (
            f"<Cohort {self.name}{' (simulated)' * self.simulated}: {who}{visits}; "
            f"{len(self.records):,} {records}; tasks {some_of(self.tasks)}>"
        )

    @property
    def kind(self) -> Literal["recordings", "strokes", "features"]:
        """What its records are."""
        if self.contents.sources is not None:
            return "recordings"
        return "strokes" if self.contents.strokes is not None else "features"

    @cached_property
    def pictures(self) -> Flags:
        """Which records are pictures. A cohort that has any is of the kind "recordings", as it has files."""
        flags = self.contents.pictures
        return np.zeros(len(self.records), bool) if flags is None else flags[self.record_keys]

    @property
    def record_noun(self) -> str:
        """What users call one of its files."""
        return "recording" if not self.pictures.any() else "picture" if self.pictures.all() else "record"

    def without_pictures(self) -> Cohort:
        """The same people and samples with only their pen recordings."""
        return self.keep_records(~self.pictures) if self.pictures.any() else self

    @property
    def record_keys(self) -> Ints:
        """For each record, its number in `contents`, which is the same in every part of a cohort."""
        numbers = self.records.index.to_numpy()
        return numbers if self._keys is None else self._keys[numbers]

    def for_method(self, covariates: Sequence[str] = (), labelled: bool = True) -> Cohort:
        """What a method may see: the records, numbered from 0, these covariates and perhaps the target.

        Methods that ask for the same get the same object, and so share its `memo`.
        """

        def build() -> Cohort:
            shown = [*(["label"] if labelled else []), *covariates, PERSON]
            seen = replace(
                self,
                people=self.people.filter(shown),
                visits=None if self.visits is None else self.visits.filter([*SAMPLE_KEY, "in_order", *shown]),
                records=self.records.set_axis(pd.RangeIndex(len(self.records), name="record")),
                _keys=self.record_keys,
            )
            vars(seen)["owners"] = self.owners
            return seen

        return self.memo(("for a method", *covariates, labelled), build)

    def with_feature_values(self, values: pd.DataFrame) -> Cohort:
        """The same cohort with these features, one row for each record. Its recordings stay at hand."""
        return replace(self, contents=replace(self.contents, features=values.set_axis(self.record_keys)))

    def with_families(self, families: Sequence[str]) -> Cohort:
        """The same cohort with exactly these families of features, such as "lognormal", beside the usual."""
        if (added := tuple(sorted(set(families)))) == self.contents.added:
            return self
        if self.kind != "recordings" or self.record_noun == "picture":
            raise InktraceError(
                f"{self.name}: has no pen recordings, and --add-features needs them. Leave it out."
            )
        return replace(self, contents=replace(self.contents, added=added, cache={}))

    def reduced(self, reductions: Sequence[Reduction]) -> Cohort:
        """The same cohort, with each record's recording passed through its reduction when it is read."""
        changed = {key: each for key, each in zip(self.record_keys.tolist(), reductions, strict=True) if each}
        for picture in self.record_keys[self.pictures].tolist():
            changed.pop(picture, None)
        return replace(self, contents=self.contents.reduced(changed)) if changed else self

    def recording(self, record: int) -> Recording:
        """Read one recording.

        Parameters
        ----------
        record : int
            A number from the index of `records`.

        Returns
        -------
        Recording
        """
        if isinstance(found := self.read(record), Scan):
            raise InktraceError(f"{found.source}: is a picture, and this needs a pen recording.")
        return found

    def read(self, record: int) -> Recording | Scan:
        """As `recording`, for a record that may be a picture."""
        return self.source(record)()

    def source(self, record: int) -> Source:
        sources = self._sources()
        if record not in self.records.index:
            numbers = some_of([str(number) for number in self.records.index])
            raise InktraceError(f"{self.name} has no record {record}. Its records are numbered {numbers}.")
        return sources[record if self._keys is None else self._keys[record]]

    def measure(self, measures: Iterable[Measure], runner: Runner = _IN_PROCESS) -> None:
        """Work out several measures in one pass over the recordings. A table has nothing to measure."""
        if self.kind == "recordings":
            self.contents.measure(self.record_keys.tolist(), measures, runner)

    def measured(self, measure: Callable[[Recording], T]) -> list[T]:
        """A measure's value for each record, worked out once for all subsets of this cohort."""
        self._sources()
        if self.pictures.any() and version_for(measure, picture=True) is None:
            self._refuse_pictures()
        self.measure([measure])
        values = self.contents.values[measure]
        return [values[key] for key in self.record_keys.tolist()]

    def features(self) -> pd.DataFrame:
        """The features of each record, and whose they are.

        Returns
        -------
        pandas.DataFrame
            Indexed like `records`: `participant`, `task`, then `visit` and `repeat` where there are any,
            then the columns of `feature_values`.
        """
        whose = ["participant", "task", *(c for c in ("visit", "repeat") if (self.records[c] != "").any())]
        return pd.concat([self.records[whose], self.feature_values()], axis="columns")

    def feature_values(self) -> pd.DataFrame:
        """One row of numbers for each record, indexed like `records`. What was not recorded is NaN."""
        return self.memo(
            "features", lambda: self.contents.features_of(self.record_keys).set_axis(self.records.index)
        )

    def strokes(self, segmentation: str = "velocity") -> pd.DataFrame:
        """The features of each stroke.

        Parameters
        ----------
        segmentation : {"velocity", "speed", "pen"}
            Where the strokes of a recording end.

        Returns
        -------
        pandas.DataFrame
            A row for each stroke, in time order, indexed by record number in the order of `records`.
        """
        if self.kind == "features":
            raise InktraceError(
                f"{self.name} has one row for each task, and this needs sequences of strokes. "
                "Give it recordings or a stroke table."
            )
        if self.record_noun == "picture":
            self._refuse_pictures()

        def build() -> pd.DataFrame:
            table = self.contents.strokes_of(self.record_keys, segmentation)
            return table.set_axis(self.records.index[pd.Index(self.record_keys).get_indexer(table.index)])

        return self.memo(("strokes", segmentation), build)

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
        if self.visits is not None and (personal or self.labelled_by_visit):
            digest.update((self.visits if personal else self.visits["label"]).to_csv(index=False).encode())
        digest.update(self.records.drop(columns="source").to_csv(index=False).encode())
        if self.kind == "recordings":
            digest.update("".join(self.measured(content_digest)).encode())
            digest.update("".join(self.contents.added).encode())
            if figures := self.contents.figures:
                digest.update(repr([figures.get(key) for key in self.record_keys.tolist()]).encode())
        if self.kind != "recordings" or self.contents.features is not None:
            table = self.strokes() if self.kind == "strokes" else self.feature_values()
            digest.update("\n".join(table.columns).encode())
            digest.update(self.records.index.get_indexer(table.index).tobytes())
            digest.update(table.to_numpy().tobytes())
        return digest.hexdigest()

    def __getstate__(self) -> Mapping[str, Any]:
        return {**self.__dict__, "_memo": {}}

    def _refuse_pictures(self) -> None:
        tasks = some_of(self.keep_records(self.pictures).tasks)
        raise InktraceError(
            f"{self.name} has pictures ({tasks}), and this needs pen recordings. "
            "The methods default, spiral and fusion take pictures."
        )

    def _sources(self) -> Sequence[Source]:
        if self.contents.sources is None:
            raise InktraceError(f"{self.name} is a table of features, and this needs the pen recordings.")
        return self.contents.sources


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=["participant", "task", "visit", "repeat"], errors="ignore").astype(float)
