"""`inktrace calibrate`: a model for another tablet, from about ten controls who wrote on it."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Any

from inktrace.cohort import Cohort, Target
from inktrace.cohort.labels import meaning
from inktrace.compute import Runner
from inktrace.errors import InktraceError
from inktrace.files import PathLike
from inktrace.model import Model, load_model
from inktrace.model.calibration import calibration_for
from inktrace.outputs import claim_file
from inktrace.workflows.new_people import NewPeople, load_everyone, observed
from inktrace.workflows.outputs import inputs_of
from inktrace.workflows.train import save_model

log = logging.getLogger("inktrace")


def calibrate(
    model: Model | PathLike,
    controls: Cohort | PathLike,
    out: PathLike | None = None,
    *,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Model:
    """Learn another tablet's length unit and pressure curve from healthy people who wrote on it.

    Parameters
    ----------
    model : Model or path
        A model of pen recordings. A calibration that it has is replaced.
    controls : Cohort or path
        At least eight controls like those of the training. Where there are diagnoses, others are left out.
    out : path, optional
        The new model's file. Without it, nothing is written.
    force : bool
        Whether to replace a file that `calibrate` did not write.
    jobs : int, optional
        Processes. By default every core, on long jobs.
    progress : bool
        Whether to show a progress bar.
    **options
        Those of `load_cohort`.

    Returns
    -------
    Model
        It scores that tablet's recordings with the calibration, and any others without.

    Examples
    --------
    >>> inktrace.calibrate("study.model", "our-controls", "ours.model").calibration.length_factor
    """
    opened = model if isinstance(model, Model) else load_model(model)
    if opened.training_tablet is None:
        raise InktraceError(
            "Only a model of pen recordings can be calibrated, and this one learned from none."
        )
    diagnosis = opened.target if opened.target.column == "label" else Target()
    new = load_everyone(opened, controls, diagnosis, options)
    file = (
        None if out is None else claim_file(out, "calibrate", inputs_of(new.cohort, controls, model), force)
    )
    known, _ = opened.inputs.narrow(_controls(opened, new, diagnosis, options))
    known.measure(opened.measures(known), Runner(jobs, progress=progress))
    usable, notes = opened.inputs.usable(known)
    for note in notes:
        log.info("%s", note)
    calibrated = replace(opened, calibration=calibration_for(opened, usable.without_pictures()))
    if file:
        save_model(calibrated, file)
    return calibrated


def _controls(model: Model, new: NewPeople, diagnosis: Target, options: dict[str, Any]) -> Cohort:
    people = new.cohort
    if model.card.reference_group != "controls":
        log.warning("The model knows no controls, so these people must be like its whole training cohort.")
        return people
    labels = None
    if options.get("labelled") is not False:
        labels, cautions = observed(new, diagnosis, options)
        if labels is None and cautions:
            raise InktraceError(
                f"{people.name}: its diagnoses cannot be read. {cautions[0].removeprefix('No validation. ')} "
                "If all are controls, pass --no-labels."
            )
    if labels is None:
        log.info("There are no diagnoses, so everyone counts as a control.")
        return people
    classes = diagnosis.classes
    healthy = (
        [0] if len(classes) == 2 else [k for k, name in enumerate(classes) if meaning(name) == "control"]
    )
    if not (chosen := labels.isin(healthy)).any():
        raise InktraceError(f"{people.name}: has no controls. A calibration needs about ten.")
    if not chosen.all():
        log.info("Only the controls are used: %d of %d.", chosen.sum(), len(chosen))
    return people.keep_samples(chosen)
