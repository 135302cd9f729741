"""Reading new data as a model needs it: with its own columns, and with labels in its own terms."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from inktrace.cohort import Cohort, Target
from inktrace.cohort.classes import Wishes
from inktrace.cohort.labels import are_diagnoses
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.options import options_for
from inktrace.cohort.people import NO_LABELS
from inktrace.cohort.roles import WRITTEN
from inktrace.cohort.selection import all_samples, with_samples
from inktrace.cohort.targeting import target_column, with_target
from inktrace.cohort.visits import SAMPLE_KEY
from inktrace.errors import InktraceError, UsageError, some_of
from inktrace.files import PathLike
from inktrace.model import Model
from inktrace.model.inputs import Inputs
from inktrace.model.labels import encoded, written_labels

log = logging.getLogger("inktrace")
_SIDES = ("positive", "negative")


@dataclass(frozen=True)
class NewPeople:
    """Everyone who has data, whether labelled or not.

    `written` has the `label` of each sample as a word. Where that cannot be read, `fault` says why.
    """

    cohort: Cohort
    written: pd.DataFrame | None = None
    fault: InktraceError | None = None


def load_everyone(
    model: Model, source: Cohort | PathLike, target: Target, options: dict[str, Any]
) -> NewPeople:
    """The people, and what was observed of this target. A fault in the labels keeps nobody from a score."""
    column = options.get("target") or target.column
    reading = {n: value for n, value in options.items() if n not in (*_SIDES, "class_order", "target")}
    unlabelled = reading | {"labelled": False}
    if isinstance(source, Cohort):
        everyone = as_cohort(source, **unlabelled)
        if written_labels(source, target, column) is None and column != "label":
            with suppress(InktraceError), _quietly():
                source = as_cohort(source, target=column)  # It may be among a table's features.
        return NewPeople(everyone, _by_sample(source, written_labels(source, target, column)))
    named = {} if column == "label" else {"target": column}
    try:
        cohort = _load(model.inputs, source, reading | named | {"as_written": True})
    except InktraceError as fault:
        return NewPeople(_load(model.inputs, source, unlabelled), None, fault)
    if WRITTEN not in cohort.samples:
        return NewPeople(cohort)
    everyone = with_samples(cohort, all_samples(cohort).drop(columns=WRITTEN))
    return NewPeople(everyone, _by_sample(cohort, cohort.samples[WRITTEN]))


def _by_sample(cohort: Cohort, words: pd.Series | None) -> pd.DataFrame | None:
    return None if words is None else cohort.samples[SAMPLE_KEY].assign(label=words)


def _load(inputs: Inputs, source: PathLike, options: dict[str, Any]) -> Cohort:
    """A table gives the columns that the model learned."""
    if inputs.forms:
        options = options | {"picture_tasks": list(inputs.forms)}
    if inputs.kind == "recordings" or options.get("features"):
        return as_cohort(source, **options)
    names = inputs.headers or inputs.columns
    own = set(map(str.casefold, names))
    try:
        with _quietly():
            guessed = as_cohort(source, **options)
    except InktraceError as error:
        try:
            return as_cohort(source, **options, features=_as_globs(names))
        except InktraceError:
            raise error from None
    if choice := guessed.feature_choice:
        missed = [name for name, _ in choice.left_out if name.casefold() in own]
        kept = [name for name in choice.used if name.casefold() in own or not inputs.headers]
        if missed or (inputs.lacking(guessed) and 0 < len(kept) < len(choice.used)):
            stated = as_cohort(source, **options, features=_as_globs([*kept, *missed]))
            assert stated.feature_choice is not None
            if refused := [
                f"{name} ({why})" for name, why in stated.feature_choice.left_out if name.casefold() in own
            ]:
                raise InktraceError(
                    f"{stated.name}: the model needs columns that cannot be read as features: "
                    f"{some_of(refused)}. Correct their values."
                )
            return stated
    for line in guessed.notes:
        log.info("%s", line)
    return guessed


def _as_globs(names: list[str]) -> list[str]:
    """A comma would part a name in two."""
    return [name.replace(",", "?") for name in names]


def observed(new: NewPeople, target: Target, options: dict[str, Any]) -> tuple[pd.Series | None, list[str]]:
    """Each sample's label by the target, NaN where it has none, and cautions. None without labels."""
    cohort, column = new.cohort, options.get("target") or target.column
    if (sides := _sides(options)) and target.kind != "binary":
        raise UsageError("--positive and --negative are for a model of two classes. Leave them out.")
    if new.written is None:
        fault = new.fault or InktraceError(f"{cohort.name}: {NO_LABELS}")
        if options.get("target") and not new.fault:
            target_column(column, cohort.samples, {}, cohort.name)
        if sides or options.get("target") or options.get("class_order"):
            raise fault
        return None, [f"No validation. {fault.message}"] * bool(new.fault or "labels" in options)
    rows = cohort.samples[SAMPLE_KEY].merge(new.written, "left", SAMPLE_KEY)
    words = rows["label"]
    codes = _by_sides(rows, sides, cohort.name) if sides else _codes(rows, target, cohort)
    cautions = []
    if (rest := codes.isna()).any():
        wanted = f"a value of {column}" if target.kind == "number" else f"one of {', '.join(target.classes)}"
        names = ((rows["participant"] + " " + rows["visit"]).str.strip() + (": " + words).fillna(""))[rest]
        remedy = " To count other labels, name them with --positive and --negative."
        cautions.append(
            f"Not validated, as their label is not {wanted}: {len(names):,} ({some_of(names.tolist())})."
            + remedy * (target.kind == "binary" and bool(words[rest].notna().any()))
        )
    return (None if rest.all() else codes), cautions


def _codes(rows: pd.DataFrame, target: Target, cohort: Cohort) -> pd.Series:
    """A cohort's own `positive` and `negative` hold, unless it and the model both name their diagnoses."""
    words = rows["label"]
    codes = encoded(words, target)
    named = target != Target() and any(map(are_diagnoses, (words.dropna(), words[codes.notna()])))
    if target.kind == "binary" and not named and (sides := _sides(cohort.settings)):
        with suppress(InktraceError):  # They may be about another column.
            return _by_sides(rows, sides, cohort.name)
    if target.kind == "binary" and codes.nunique() == 1 and words[codes.isna()].dropna().str.isdigit().any():
        return codes.mask(words.str.isdigit().fillna(False).astype(bool))  # Beside 2, 1 may be either class.
    return codes


def _sides(options: Mapping[str, Any]) -> Wishes | None:
    given = options_for(None, {name: options.get(name) for name in _SIDES})
    return Wishes(given.positive, given.negative) if given.positive or given.negative else None


def _by_sides(rows: pd.DataFrame, sides: Wishes, source: str) -> pd.Series:
    return with_target(rows, "label", sides, source, [])[0]["label"].astype(float).reindex(rows.index)


@contextmanager
def _quietly() -> Iterator[None]:
    """A reading that may not be the one used logs no notes."""

    def is_serious(record: logging.LogRecord) -> bool:
        return record.levelno > logging.INFO

    log.addFilter(is_serious)
    try:
        yield
    finally:
        log.removeFilter(is_serious)
