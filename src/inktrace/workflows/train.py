"""`inktrace train`: from a labelled cohort to a saved model."""

from __future__ import annotations

import logging
from datetime import date
from typing import Any

import numpy as np

from inktrace.audit import Audit
from inktrace.audit.missing_codes import without_missing_codes
from inktrace.audit.overlap import sketch
from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.measures import recording_values
from inktrace.cohort.target import KIND_NAMES
from inktrace.compute.threads import one_thread
from inktrace.devices.capture import capture_of
from inktrace.devices.reduction import Reduction
from inktrace.errors import InktraceError, UsageError, listing
from inktrace.evaluation import cross_validate, stratified_folds
from inktrace.files import PathLike
from inktrace.methods.base import Method
from inktrace.methods.running import fitted_copy
from inktrace.model import Model
from inktrace.model.card import AddedValue, Card, Fault, Performance
from inktrace.model.history import retest_error
from inktrace.model.inputs import Inputs
from inktrace.model.reference import Reference, controls_of
from inktrace.model.refitting import training_table
from inktrace.model.tablets import Tablet
from inktrace.model.thresholds import PredictionInterval, threshold_for, thresholds_held_out
from inktrace.model.tree import Packer
from inktrace.model.withholding import templates_for
from inktrace.outputs import OutputFile, claim_file
from inktrace.workflows import steps
from inktrace.workflows.options import TRAIN, RunOptions
from inktrace.workflows.outputs import inputs_of

log = logging.getLogger("inktrace")


def train(
    cohort: Cohort | PathLike,
    out: PathLike | None = None,
    method: str | Method | Any = "default",
    *,
    sensitivity: float | None = None,
    **options: Any,
) -> Model:
    """Audit and repair a cohort, cross-validate a method for the model's card, and fit it on everyone.

    Parameters
    ----------
    cohort : Cohort or path
        A folder or archive of recordings, or a table of features.
    out : path, optional
        The model's file. Without it, nothing is written.
    method : str, Method or scikit-learn estimator
        A name such as "default", or an unfitted method or estimator.
    sensitivity : float, optional
        For two classes: the threshold is the highest that finds this share of the patients out of fold.
        By default it is 0.5.
    **options
        Those of `RunOptions`, such as `folds`, `repeats` (3), `seed`, `visit`, `adjust` and `force`; and
        those of `load_cohort`, such as `target`, `class_order` and `features`.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = inktrace.train("cohort", "mmse.model", target="mmse")
    >>> model.card.cross_validation.metrics["mae"].ci95
    """
    run, reading = TRAIN.split(options)
    chosen = steps.name_methods([method], run)
    ((name, method),) = chosen.items()
    loaded = as_cohort(cohort, **reading)
    samples = steps.choose_samples(loaded, chosen, run)
    _check_request(samples, sensitivity, run)
    file = _claim_model(out, name, method, loaded, run, cohort)
    steps.measure_once(samples, [method], run, capture_of, recording_values)
    _require_pen(samples)
    audit = steps.audit_and_repair(samples, run)
    _warn_of_faults(audit)
    plan = steps.plan_splits(audit, run)

    data = audit.cohort
    evaluation = cross_validate(data, chosen, plan.splits, **run.pick("seed", "runner"))
    for note in evaluation.notes:
        log.info("%s", note)
    steps.measure_once(data, [method], run, recording_values)
    held_out, fitted = evaluation.of(name), fitted_copy(method, data, run.seed)
    used, controls = data.only(getattr(fitted, "tasks_", data.tasks)), controls_of(data)
    added = steps.added_value_of(data, held_out, run)
    for note in added.notes:
        log.info("%s", note)

    card = Card(
        method=name,
        description=method.summary_for(data),
        cohort=data.name,
        target=data.target,
        simulated=data.simulated,
        trained_on=date.today(),
        data_sha256=samples.digest(personal=False),
        **run.pick("folds", "repeats", "seed"),
        visits_used=steps.visits_used(loaded, samples, run),
        target_sensitivity=sensitivity,
        cross_validation=Performance.of(held_out, thresholds_held_out(held_out, sensitivity)),
        checks={check.name: check.status for check in audit.checks},
        faults=[Fault.of(finding, data) for finding in audit.findings],
        added_value=AddedValue.of(added),
        realigned=audit.realigned,
        reference_group="everyone" if controls is None else "controls",
    )
    loaded = loaded.reduced([Reduction() if drawn else data.reduction for drawn in loaded.pictures])
    pen = used.without_pictures()
    model = Model(
        method=fitted,
        card=card,
        threshold=threshold_for(held_out, sensitivity),
        interval=PredictionInterval.of(held_out) if data.target.kind == "number" else None,
        inputs=Inputs.of(used, samples),
        reference=Reference().fit(used, controls),
        sketch=_sketch_of(used, loaded, samples, run),
        templates=templates_for(used),
        tablet=Tablet.of(pen) if pen.kind == "recordings" and pen.tasks else None,
        training=training_table(fitted, used, run.seed),
    )
    model.reference.retest_ = retest_error(model, loaded, data, plan.splits)
    if file:
        save_model(model, file)
    return model


def save_model(model: Model, file: OutputFile) -> None:
    replaced = file.path.exists()
    file.write(model.to_bytes(file.path))
    log.info("Saved the model as %s%s.", file.path, ", replacing the earlier file" * replaced)


def _check_request(samples: Cohort, sensitivity: float | None, run: RunOptions) -> None:
    """What cannot work is refused before any recording is read."""
    target = samples.target
    if sensitivity is not None and not 0 < sensitivity < 1:
        raise UsageError(f"--sensitivity is a share between 0 and 1, such as 0.9, not {sensitivity:g}.")
    if sensitivity is not None and target.kind != "binary":
        pair = ", or choose two with --positive and --negative" * (target.kind == "classes")
        raise UsageError(
            f"--sensitivity is for two classes, and {target.subject} of {samples.name} is "
            f"{KIND_NAMES[target.kind]}. Leave it out{pair}."
        )
    stratified_folds(samples, run.folds, 1, run.seed)


def _claim_model(
    out: PathLike | None, name: str, method: Method, loaded: Cohort, run: RunOptions, source: object
) -> OutputFile | None:
    """A wrong `--out`, or a method that cannot be saved, shows now."""
    if out is None:
        return None
    Packer().pack(method, name)
    return claim_file(out, "train", inputs_of(loaded, source, run.weights), run.force)


def _require_pen(cohort: Cohort) -> None:
    if cohort.kind != "recordings":
        return
    cohort = cohort.without_pictures()
    others = cohort.records["source"][[not capture.pen for capture in cohort.measured(capture_of)]]
    if len(others):
        headline = "A saved model is for pens, and these were drawn with a mouse or a finger:"
        raise InktraceError(listing(headline, others, "Leave them out with --ignore."))


def _warn_of_faults(audit: Audit) -> None:
    for finding in audit.findings:
        if finding.severity == "serious":
            log.warning("%s", finding)
        elif finding.code == "devices":
            log.info("%s", finding.message)


def _sketch_of(used: Cohort, loaded: Cohort, samples: Cohort, run: RunOptions) -> dict[str, np.ndarray]:
    """Of all the training people's visits: one that was not learned from is no new person either."""
    if samples.sample_count < loaded.sample_count:
        used = without_missing_codes(loaded.subset(used.participants).only(used.tasks))
        steps.measure_once(used, [], run)
    with one_thread():
        return sketch(used)
