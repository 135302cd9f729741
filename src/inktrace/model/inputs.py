"""What a model was trained on, and whether new data is of the same kind."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np
from pydantic import BaseModel

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Contents
from inktrace.devices.capture import Capture, capture_of
from inktrace.errors import InktraceError, some_of
from inktrace.model.pictures import UNCHECKED, forms_of, in_known_forms, without_blanks
from inktrace.recording import LengthUnit

_READING = ("swap_xy", "flip_y", "mm_per_unit")
_KINDS = {"recordings": "pen recordings", "strokes": "a table of strokes", "features": "a table of features"}
_UNITS = {"mm": "millimetres", "device": "device units"}


class Device(BaseModel):
    """The usual recording of a set. `peak_pressure` is None where most have no pressure."""

    rate_hz: float
    peak_pressure: float | None
    angles: bool
    hover: bool

    @classmethod
    def usual(cls, captures: list[Capture]) -> Device:
        _, _, rates, peaks, angles, hover, *_ = np.array(captures, float).T
        pressed = peaks[peaks > 0] if np.isnan(peaks).mean() < 0.5 else []
        return cls(
            rate_hz=round(np.nanmedian(rates), 1),
            peak_pressure=float(f"{np.median(pressed):.3g}") if len(pressed) else None,
            angles=angles.mean() > 0.5,
            hover=hover.mean() > 0.5,
        )

    def __str__(self) -> str:
        pressure = f"pressure peaking near {self.peak_pressure:g}" if self.peak_pressure else "no pressure"
        extras = [name for name, has in (("pen angles", self.angles), ("hover", self.hover)) if has]
        return ", ".join([f"{self.rate_hz:.0f} Hz", pressure, *extras])


class Inputs(BaseModel):
    """The data that a model takes.

    `columns` are a table's features and `headers` its names for them, one for each task in a wide table.
    `missing_zeros` are the features in which the audit took a zero for a gap, and `missing_codes` the
    numbers that stood for one. `forms` has the tasks that were learned from pictures, and
    `added_features` the families of features that were asked for.
    """

    kind: Literal["recordings", "strokes", "features"]
    length_unit: LengthUnit
    tasks: list[str]
    usual_task_count: int
    device: Device | None
    reading: dict[str, Any]
    columns: list[str]
    headers: list[str]
    missing_zeros: list[str]
    missing_codes: dict[str, list[float]]
    ages: tuple[int, int] | None
    forms: dict[str, list[str]] = {}
    added_features: list[Literal["lognormal"]] = []

    @classmethod
    def of(cls, cohort: Cohort, as_given: Cohort) -> Inputs:
        from inktrace.audit.missing_codes import missing_codes

        zeros = []
        if cohort.kind == "features":
            had, has = ((each.feature_values() == 0).any() for each in (as_given, cohort))
            zeros = list(had.index[had & ~has.reindex(had.index, fill_value=True)])
        ages = cohort.samples["age"].dropna() if "age" in cohort.samples else []
        pen = cohort.without_pictures()
        return cls(
            forms=forms_of(cohort),
            added_features=cast(Any, cohort.contents.added),
            kind=cohort.kind,
            length_unit=cohort.length_unit,
            tasks=cohort.tasks,
            usual_task_count=int(cohort.records.groupby(cohort.sample_of)["task"].nunique().median()),
            device=Device.usual(pen.measured(capture_of)) if pen.kind == "recordings" and pen.tasks else None,
            reading=_reading(cohort),
            columns=_columns(cohort),
            headers=list(cohort.feature_choice.used) if cohort.feature_choice else [],
            missing_zeros=zeros,
            missing_codes=missing_codes(as_given),
            # Rounded outward, so that nobody's own age is stored.
            ages=(min(ages) // 5 * 5, max(ages) // 5 * 5 + 5) if len(ages) else None,
        )

    def narrow(self, cohort: Cohort) -> tuple[Cohort, list[str]]:
        """The records of the model's tasks, and notes. Reads no recording; refuses data of another kind."""
        if cohort.kind != self.kind:
            raise InktraceError(
                f"{cohort.name}: holds {_KINDS[cohort.kind]}, and the model was trained on "
                f"{_KINDS[self.kind]}. Features are comparable only when computed in the same way: "
                "give it data like its own, or train a model on data like this."
            )
        by_pen = cohort.record_noun != "picture" and (self.device is not None or not self.forms)
        if by_pen and self.device is None and cohort.length_unit != self.length_unit:
            raise InktraceError(
                f"{cohort.name}: is in {_UNITS[cohort.length_unit]}, and the model was trained on "
                f"{_UNITS[self.length_unit]}. Give the size of a device unit with --mm-per-unit"
                + (" and train again." if self.length_unit == "device" else ".")
            )
        cohort = self._respelled(cohort.with_families(self.added_features) if by_pen else cohort)
        if lacking := self.lacking(cohort):
            raise InktraceError(
                f"{cohort.name}: lacks columns that the model was trained on: {some_of(lacking)}. Add them."
            )
        own = {task.casefold(): task for task in self.tasks}
        if renamed := {
            t: own[t.casefold()] for t in cohort.tasks if t not in self.tasks and t.casefold() in own
        }:
            cohort = replace(cohort, records=cohort.records.replace({"task": renamed}))
        unknown = [task for task in cohort.tasks if task not in self.tasks]
        if unknown == cohort.tasks:
            raise InktraceError(
                f"{cohort.name}: has none of the model's tasks. It has {some_of(unknown)}; the model knows "
                f"{some_of(self.tasks)}. Name each file after its task, or describe the names with --pattern."
            )
        notes = (
            [f"Not scored, as the model does not know these tasks: {some_of(unknown)}."] if unknown else []
        )
        if by_pen and self.kind == "recordings" and _reading(cohort) != self.reading:
            notes.append(
                f"The training files were read with {_stated(self.reading)}, and these with "
                f"{_stated(_reading(cohort))}. Files from the same tablet need the same options."
            )
        if by_pen and self.length_unit == "device":
            notes.append(
                "Lengths are in device units, so another tablet than the training's needs calibrating."
            )
        cohort = cohort.keep_records(~cohort.records["task"].isin(unknown)) if unknown else cohort
        cohort, of_forms = in_known_forms(cohort, self.forms)
        return cohort, notes + of_forms

    def lacking(self, cohort: Cohort) -> list[str]:
        """The model's columns that a table does not have."""
        present = set(map(str.casefold, _columns(cohort)))
        return [name for name in self.columns if name.casefold() not in present]

    def usable(self, cohort: Cohort) -> tuple[Cohort, list[str]]:
        """The records that hold a pen's writing, prepared as those of the training were, and notes."""
        if cohort.pictures.any():
            cohort, notes = without_blanks(cohort)
            pen, more = self.usable(pen) if (pen := cohort.without_pictures()).tasks else (pen, [])
            kept = cohort.pictures | cohort.records.index.isin(pen.records.index)
            return cohort.keep_records(kept), [*notes, *more, UNCHECKED]
        if self.device is None:
            return self._usable_rows(cohort), []
        captures = cohort.measured(capture_of)
        kept = np.array([capture.pen and capture.written for capture in captures])
        cause = "drawn with a mouse or a finger, not a pen"
        if not all(capture.written for capture in captures):
            cause = "empty" if all(capture.pen for capture in captures) else f"empty or {cause}"
        if not kept.any():
            raise InktraceError(
                f"{cohort.name}: cannot be scored, as every recording is {cause}. Record again."
            )
        if kept.all():
            return cohort, []
        left = ["/".join(row) for row in cohort.records.loc[~kept, ["participant", "task"]].to_numpy()]
        return cohort.keep_records(kept), [f"Not scored, being {cause}: {some_of(left)}."]

    def doubts(self, tasks_done: int, age: float) -> list[str]:
        """Why one person's data, though of the right kind, is not enough like the training data."""
        doubts = []
        if 2 * tasks_done < self.usual_task_count:
            doubts.append(f"only {tasks_done} of the model's {len(self.tasks)} tasks can be scored")
        if self.ages and (age < self.ages[0] - 10 or age > self.ages[1] + 10):
            doubts.append(f"the model learned from people aged {self.ages[0]} to {self.ages[1]}")
        return doubts

    def _respelled(self, cohort: Cohort) -> Cohort:
        """A table whose columns have the letter case of the model's."""
        present = _columns(cohort)
        own = {name.casefold(): name for name in self.columns if name not in present}
        if not (renamed := {name: own[name.casefold()] for name in present if name.casefold() in own}):
            return cohort
        held = cohort.contents
        if held.strokes is not None:
            return replace(cohort, contents=Contents(strokes=held.strokes.rename(columns=renamed)))
        return cohort.with_feature_values(cohort.feature_values().rename(columns=renamed))

    def _usable_rows(self, cohort: Cohort) -> Cohort:
        from inktrace.audit.missing_codes import without_missing_codes

        cohort = without_missing_codes(cohort, self.missing_codes)
        features = cohort.feature_values()
        own = features[self.columns] if self.kind == "features" else features
        filled = own.fillna(0).to_numpy().any(axis=1)
        if not filled.any():
            raise InktraceError(f"{cohort.name}: every value is empty or zero, so nothing can be scored.")
        if self.missing_zeros:
            features = features.mask((features == 0) & features.columns.isin(self.missing_zeros))
            cohort = cohort.with_feature_values(features)
        return cohort.keep_records(filled)


def _reading(cohort: Cohort) -> dict[str, Any]:
    return {name: cohort.settings[name] for name in _READING if name in cohort.settings}


def _stated(reading: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in reading.items()) or "no options"


def _columns(cohort: Cohort) -> list[str]:
    table = cohort.contents.strokes if cohort.kind == "strokes" else cohort.contents.features
    return [] if table is None else list(table.columns)
