"""The steps that `evaluate`, `study`, `shorten` and `train` share, in the order in which they are taken."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from inktrace.audit import Audit, audit, measure_with_audit
from inktrace.audit.findings import counted
from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.cohort.covariates import covariates_of
from inktrace.cohort.selection import late_starters, samples_to_learn
from inktrace.compute.store import FitStore
from inktrace.compute.threads import one_thread
from inktrace.errors import InktraceError, UsageError, listing
from inktrace.evaluation import Split, group_folds, read_splits, stratified_folds
from inktrace.evaluation.added_value import AddedValue, added_value
from inktrace.evaluation.folds import cross_validate_baselines
from inktrace.evaluation.predictions import Predictions
from inktrace.evaluation.results import Results
from inktrace.evaluation.splits import Plan, check_training, group_column
from inktrace.files import PathLike, write_atomically
from inktrace.methods.base import Method
from inktrace.methods.baselines import STOPWATCH, Baseline, baselines_for, stopwatch_for
from inktrace.methods.running import check_target, forget_edited
from inktrace.outputs import OutputFolder, claim_folder
from inktrace.registry import as_method
from inktrace.workflows.options import FOR_METHODS, RunOptions
from inktrace.workflows.outputs import inputs_of

if TYPE_CHECKING:
    from inktrace.plotting.charts import Chart

_COMPILED = ("extraction", "audit.warping", "methods.learners.profiles", "methods.learners.trees")
_FILES_OF_A_PLAN = ("learning-curve", "plan.json", "tables/learning-curve.csv", "tables/sample-size.csv")
_FILES_OF_AN_EVALUATION = ("roc", "methods.txt", "tables/tripod-ai.csv", "tables/added-value.csv")
"""A figure's name, and the files that `claim_folder` does not expect by itself."""


def name_methods(given: Any, run: RunOptions) -> dict[str, Method]:
    """Methods by the names that results use, from one, several or a dict of anything `as_method` takes."""
    if not isinstance(given, Mapping):
        several = list(given) if isinstance(given, list | tuple) else [given]
        several = [
            each for k, each in enumerate(several) if not (isinstance(each, str) and each in several[:k])
        ]
        names = [each if isinstance(each, str) else type(each).__name__ for each in several]
        if len(set(names)) < len(names):
            raise UsageError("Two methods have the same name. Pass a dict from names to methods.")
        given = dict(zip(names, several, strict=True))
    if not given:
        raise UsageError("Name at least one method.")
    methods = {name: as_method(each, **run.pick(*FOR_METHODS)) for name, each in given.items()}
    for option in run.pick("backbone", "weights", "task"):
        if not any(hasattr(each, option) for each in methods.values()):
            raise UsageError(
                f"--{option} is for the image methods, spiral and fusion."
                + " To leave tasks out, use --ignore, or Cohort.only in Python." * (option == "task")
            )
    return methods


def choose_samples(loaded: Cohort, methods: Mapping[str, Method], run: RunOptions) -> Cohort:
    """The visits to learn from. No target, a method for another kind or a wrong `--adjust` is refused."""
    loaded.labels  # noqa: B018
    for name, method in methods.items():
        check_target(name, method, loaded)
    if run.adjust is not None:
        covariates_of(loaded, run.adjust)
    return samples_to_learn(loaded, run.visit)


def visits_used(loaded: Cohort, chosen: Cohort, run: RunOptions) -> str:
    """A sentence for the first screen, where there was a choice."""
    if chosen.has_follow_ups:
        return "Each visit is a sample with its own label; a person's visits stay on one side of every split."
    if chosen.sample_count == loaded.sample_count:
        return ""
    which = f"the visit '{run.visit}'" if run.visit else "each person's first visit"
    others = counted(loaded.sample_count - chosen.sample_count, "other visit")
    text = f"Only {which} is used, and {others} left out."
    if not run.visit and (late := late_starters(chosen, loaded)):
        text += f" For {counted(len(late), 'participant')}, the first usable visit is a follow-up."
    return text


def claim_results(
    out: PathLike | None, command: str, loaded: Cohort, run: RunOptions, *inputs: object
) -> tuple[OutputFolder | None, FitStore | None]:
    """The folder for the results, and the store of finished fits in it. A wrong `--out` shows now."""
    if out is None:
        return None, None
    figure, *names = _FILES_OF_A_PLAN if command == "plan" else _FILES_OF_AN_EVALUATION
    names += [f"figures/{figure}.{run.figures}"] if run.figures else []
    folder = claim_folder(out, command, inputs_of(loaded, *inputs, run.weights), run.force, names)
    return folder, store_in(folder)


def store_in(folder: OutputFolder) -> FitStore:
    fits = folder.path / ".fits"
    write_atomically(fits / "README.txt", "Finished fits, kept so that a run can resume. Safe to delete.\n")
    return FitStore(fits)


def measure_once(cohort: Cohort, methods: Iterable[Method], run: RunOptions, *others: Measure) -> None:
    """Read each recording once, for the audit and for all that these methods need."""
    needed = [measure for method in methods for measure in method.measures(cohort)]
    forget_edited(cohort, needed)
    with run.runner.precompiling([f"inktrace.{name}" for name in _COMPILED if cohort.kind == "recordings"]):
        measure_with_audit(cohort, [*others, *needed], run.runner)


def audit_and_repair(cohort: Cohort, run: RunOptions) -> Audit:
    """The audit, whose `cohort` is the one to analyse."""
    found = audit(cohort, repair=run.repair, seed=run.seed, runner=run.runner)
    if found.excluded and len(set(found.cohort.labels)) < max(2, len(cohort.target.classes)):
        reasons = (f"{who}: {reason}" for who, reason in found.excluded.items())
        whom = "too few people" if cohort.target.kind == "number" else "no one of a class"
        headline = f"{cohort.name}: the audit leaves {whom}. It left out:"
        raise InktraceError(listing(headline, reasons, "Run `inktrace check` to see why."))
    return found


def plan_splits(
    found: Audit, run: RunOptions, splits: PathLike | Sequence[Split] | None = None, group: str | None = None
) -> Plan:
    """Repeated stratified folds, unless the user gave splits or a group to hold out."""
    cohort = found.cohort
    if splits is not None and group is not None:
        raise UsageError("Give --splits or --group, not both.")
    if group is not None:
        return Plan(
            group_folds(cohort, group), f"each {group} held out in turn", None, group_column(cohort, group)
        )
    if splits is None:
        drawn = run.folds, run.repeats, run.seed
        description = f"{run.folds} folds of participants, {counted(run.repeats, 'repeat')}"
        return Plan(stratified_folds(cohort, *drawn), description, drawn)
    if isinstance(splits, Sequence) and not isinstance(splits, str):
        given = [split.without(found.excluded) for split in splits]
        check_training(cohort, given)
    else:
        given = read_splits(splits, cohort, found.excluded)
    return Plan(given, f"{counted(len(given), 'given split')} of participants")


def add_baselines(results: Results, run: RunOptions, held_out: str | None = None) -> Results:
    """What is reached without handwriting or with a stopwatch, on the same splits, and what the lead adds."""
    cohort = results.cohort
    results = replace(results, added_value=added_value_of(cohort, results.lead, run))
    methods: dict[str, Baseline] = dict(baselines_for(cohort, held_out))
    if stopwatch := stopwatch_for(cohort):
        methods[STOPWATCH] = stopwatch
    if not methods:
        return results
    found = cross_validate_baselines(cohort, methods, results.evaluation.splits, run.runner)
    variables = {name: method.variables for name, method in methods.items()}
    return replace(results, baselines=found, baseline_variables=variables)


def added_value_of(cohort: Cohort, held_out: Predictions, run: RunOptions) -> AddedValue:
    """Whether held-out scores add to the covariates of `--adjust`."""
    with one_thread():
        return added_value(cohort, held_out, covariates_of(cohort, run.adjust), run.seed)


def write_results(
    results: Results, folder: OutputFolder, run: RunOptions, pictures: Sequence[Chart] = ()
) -> None:
    """The report and the files beside it, all or none."""
    from inktrace.report.evaluation_report import report_files

    folder.write(report_files(results, run.figures, pictures))
