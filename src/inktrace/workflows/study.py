"""`inktrace study` and `inktrace shorten`: a fixed list of methods and splits, run on a cohort."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, Literal

from inktrace.audit.findings import counted
from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.cohort.target import KIND_NAMES
from inktrace.errors import UsageError, require_extra
from inktrace.evaluation import shortening
from inktrace.evaluation.results import Results
from inktrace.evaluation.study import Study
from inktrace.files import PathLike
from inktrace.methods.base import Method
from inktrace.methods.default import Default
from inktrace.workflows import steps
from inktrace.workflows.options import SHORTEN, STUDY, RunOptions
from inktrace.workflows.provenance import provenance

_OWN_OPTIONS = {"strokes": ("folds", "repeats"), "spiral": ("backbone", "weights", "task", "as_published")}


def study(
    name: Literal["strokes", "spiral"],
    cohort: Cohort | PathLike,
    out: PathLike | None = None,
    *,
    quick: bool = False,
    as_published: bool = False,
    **options: Any,
) -> Results:
    """Run one of the two papers on a cohort of two classes.

    Parameters
    ----------
    name : {"strokes", "spiral"}
        Which paper.
    cohort : Cohort or path
        A folder or archive of recordings, or a table of features.
    out : path, optional
        The folder for the report. Without it, nothing is written.
    quick : bool
        A small grid, for a first look.
    as_published : bool
        In the spiral study, take the images' grey range from everyone, as the paper does.
    **options
        Those of `RunOptions` and of `load_cohort`. `folds` and `repeats` belong to the stroke study, and
        `backbone`, `weights` and `task` to the spiral study.

    Returns
    -------
    Results
        The paper's tables are in `.study.tables`.

    Examples
    --------
    >>> inktrace.study("strokes", "cohort", quick=True).study.tables[0].rows
    """
    if name not in _OWN_OPTIONS:
        raise UsageError(f"There is no study '{name}'. Choose from: {', '.join(_OWN_OPTIONS)}.")
    run, reading = STUDY.split(options)
    given = options | {"as_published": as_published or None}
    own = {key: given[key] for keys in _OWN_OPTIONS.values() for key in keys if given.get(key) is not None}
    if foreign := [key for key in own if key not in _OWN_OPTIONS[name]]:
        raise UsageError(f"The {name} study has no option --{foreign[0].replace('_', '-')}.")
    settings = {"quick": quick, **own, **run.pick("device")}
    perform = partial(import_module(f"inktrace.papers.{name}.study").run, **settings)
    figures = f"inktrace.papers.{name}.figures"
    return _performed(f"study {name}", cohort, out, run, reading, perform, settings, [], figures)


def shorten(
    cohort: Cohort | PathLike, out: PathLike | None = None, *, time_feature: str | None = None, **options: Any
) -> Results:
    """Cross-validate the default method on ever more tasks, to find the few that suffice for two classes.

    Parameters
    ----------
    cohort : Cohort or path
        A folder or archive of recordings, or a table of features.
    out : path, optional
        The folder for the report. Without it, nothing is written.
    time_feature : str, optional
        In a table, the feature that holds a task's duration. The option `time_unit` gives its unit.
    **options
        Those of `RunOptions`, with 4 repeats by default, and those of `load_cohort`.

    Returns
    -------
    Results
        The table is `.study.tables[0].rows`.

    Examples
    --------
    >>> inktrace.shorten("darwin.csv", time_feature="total_time", time_unit="ms").study.tables[0]
    """
    run, reading = SHORTEN.split(options)
    settings = {**run.pick("folds", "repeats"), "time_feature": time_feature}
    perform, figures = partial(shortening.run, **settings), "inktrace.report.shortening"
    return _performed("shorten", cohort, out, run, reading, perform, settings, [Default()], figures)


def _performed(
    command: str,
    cohort: Cohort | PathLike,
    out: PathLike | None,
    run: RunOptions,
    reading: dict[str, Any],
    perform: Callable[..., Study],
    settings: dict[str, Any],
    measured_for: list[Method],
    figures: str,
) -> Results:
    """`figures` names the module that draws the study."""
    loaded = as_cohort(cohort, **reading)
    if command != "shorten" and loaded.kind != "features":
        require_extra("deep", f"`inktrace {command}` on {loaded.kind}")
    samples = steps.choose_samples(loaded, {}, run)
    if samples.target.kind != "binary":
        raise UsageError(
            f"{command} compares two classes, and {samples.target.subject} of {samples.name} is "
            f"{KIND_NAMES[samples.target.kind]}. Choose two with --positive and --negative, or use evaluate."
        )
    folder, store = steps.claim_results(out, command.split()[0], loaded, run, cohort)
    steps.measure_once(samples, measured_for, run)
    audit = steps.audit_and_repair(samples, run)
    done = perform(audit.cohort, seed=run.seed, runner=run.runner, store=store)
    lead = next(iter(measured_for), None)
    results = Results(
        audit=audit if done.cohort is None else replace(audit, cohort=done.cohort),
        evaluation=done.evaluation,
        headline=done.headline,
        protocol=done.protocol or f"{counted(len(done.evaluation.splits), 'split')} of participants",
        visits_used=f"{steps.visits_used(loaded, samples, run)} {done.selection}".strip(),
        descriptions=done.descriptions
        if lead is None
        else {done.headline[0]: lead.summary_for(audit.cohort)},
        measures=done.measures if lead is None else lead.measures(audit.cohort),
        repaired=run.repair,
        prevalence=run.prevalence,
        study=done,
        provenance=provenance(
            command, cohort, audit.as_given, settings | run.pick("seed", "repair", "visit", "adjust"), {}
        ),
    )
    results = steps.add_baselines(results, run)
    if folder:
        steps.write_results(results, folder, run, import_module(figures).pictures(done))
    return results
