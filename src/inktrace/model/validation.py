"""External validation: a model's scores against what was observed in people whom it has not seen."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.cohort.selection import all_samples, samples_to_learn, with_samples
from inktrace.cohort.visits import SAMPLE_KEY
from inktrace.compute.threads import one_thread
from inktrace.errors import InktraceError, some_of
from inktrace.evaluation.predictions import FEWEST_FOR_A_NUMBER, Predictions
from inktrace.model.card import Fault, Performance, checklist_cautions, serious_faults
from inktrace.model.core import Model, Scores, intervals_of, thresholds_of


@dataclass(frozen=True)
class Validation:
    """`performance` is None where too few are left. It is `external` if all training people were sought."""

    performance: Performance | None = None
    external: bool = False
    in_training: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()


def validate(model: Model, scores: Scores, given: Cohort, labels: pd.Series, visit: str | None) -> Validation:
    """`labels` has the encoded target, or NaN, for each sample of `given`, which is what was scored."""
    from inktrace.audit import audit
    from inktrace.model.overlap import training_people

    target, samples = model.target, all_samples(given).assign(label=labels)[labels.notna()]
    samples = samples.astype({"label": float if target.kind == "number" else "int64"})
    labelled = replace(with_samples(given, samples), target=target)
    with one_thread():
        seen, unchecked = training_people(model, scores.given or scores.cohort)
    if model.sketch is None and labelled.digest(personal=False) == model.card.data_sha256:
        seen = labelled.participants
    ids = given.samples["participant"]
    seen = ids[np.isin(given.groups, given.groups[ids.isin(seen)])].unique().tolist()
    caveats = [f"Left out, being in the training cohort: {_people(seen)}."] * bool(seen)
    if len(labelled) == labelled.people.index.isin(seen).sum():
        caveats = ["No validation: these are the people that the model was trained on."]
        return Validation(None, False, tuple(seen), tuple(caveats))
    try:
        chosen = samples_to_learn(labelled, visit)
    except InktraceError as error:
        if visit is not None:
            raise
        return Validation(None, False, tuple(seen), (*caveats, f"No validation. {error.message}"))
    if chosen.sample_count < labelled.sample_count:
        which = f"the visit '{visit}'" if visit else "each person's first visit"
        caveats.append(f"The figures are those of {which}.")

    def rows_of(cohort: Cohort) -> np.ndarray:
        everyone, wanted = (pd.MultiIndex.from_frame(t[SAMPLE_KEY]) for t in (scores.table, cohort.samples))
        return everyone.get_indexer(wanted)

    new = ~chosen.samples["participant"].isin(seen).to_numpy()
    scored = Predictions.of_samples(chosen, scores.values[rows_of(chosen)]).scored
    if unscored := chosen.samples["participant"][new & ~scored].unique().tolist():
        caveats.append(f"Left out, having no score: {_people(unscored)}.")
    tested = chosen.keep_samples(new & scored)
    if shortage := _shortage(tested):
        return Validation(None, False, tuple(seen), (*caveats, f"No validation: it needs {shortage}."))
    found = audit(tested, repair=False)
    rows = rows_of(found.cohort)
    predictions, models = (
        Predictions.of_samples(found.cohort, scores.values[rows]),
        [scores.models[i] for i in rows],
    )
    performance = Performance.of(predictions, thresholds_of(models))
    if model.interval:
        low, high = intervals_of(models, predictions.scores)
        performance.coverage = float(np.mean((low <= predictions.labels) & (predictions.labels <= high)))
    if absent := [name for name, size in zip(target.classes, performance.sizes, strict=False) if not size]:
        caveats.append(f"Nobody is in {some_of(absent)}, so there are no figures over all classes.")
    if faults := serious_faults(Fault.of(each, found.cohort) for each in found.findings):
        caveats.append(
            f"In this cohort, {faults}, which can inflate the figures. Run `inktrace check` on it."
        )
    caveats += checklist_cautions({check.name: check.status for check in found.checks}, "this cohort")
    return Validation(performance, not unchecked, tuple(seen), (*filter(None, [unchecked]), *caveats))


def _shortage(tested: Cohort) -> str:
    varies = len(set(tested.labels)) > 1
    if tested.target.kind == "number":
        enough = varies and len(tested) >= FEWEST_FOR_A_NUMBER
        return "" if enough else f"{FEWEST_FOR_A_NUMBER} new people whose {tested.target.column} varies"
    return "" if varies else "new people of at least two of the model's classes"


def _people(names: list[str]) -> str:
    return f"{len(names):,} ({some_of(names)})"
