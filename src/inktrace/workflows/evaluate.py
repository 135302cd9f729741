"""`inktrace evaluate`: how well methods predict a cohort's target, and whether to believe it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.evaluation import Split, cross_validate, importance
from inktrace.evaluation.comparisons import permutation_test
from inktrace.evaluation.folds import start_workers
from inktrace.evaluation.results import Results
from inktrace.files import PathLike
from inktrace.methods.baselines import OneTask
from inktrace.methods.default import Default
from inktrace.workflows import steps
from inktrace.workflows.options import EVALUATE
from inktrace.workflows.provenance import provenance


def evaluate(
    cohort: Cohort | PathLike,
    out: PathLike | None = None,
    *,
    methods: Any = "default",
    splits: PathLike | Sequence[Split] | None = None,
    group: str | None = None,
    permutations: int = 0,
    **options: Any,
) -> Results:
    """Audit a cohort, cross-validate methods on its participants, and say whether to believe the result.

    Parameters
    ----------
    cohort : Cohort or path
        A folder or archive of recordings, or a table of features.
    out : path, optional
        The folder for the report. Without it, nothing is written.
    methods : str, Method, scikit-learn estimator, or a list or dict of these
        The first leads the report.
    splits : path or sequence of Split, optional
        Your own test sets, in place of repeated stratified folds.
    group : str, optional
        A column, such as "site", whose values are held out in turn.
    permutations : int
        Shuffles of the target for a permutation test. Each makes every fit of the lead method again.
    **options
        Those of `RunOptions`, such as `folds`, `repeats`, `seed`, `adjust` and `jobs`; and those of
        `load_cohort`, such as `target`, `class_order`, `features` and `pattern`.

    Returns
    -------
    Results

    Examples
    --------
    >>> results = inktrace.evaluate("cohort", "results", target="mmse", repeats=2)
    >>> results.metrics()["r2"].ci95
    """
    run, reading = EVALUATE.split(options)
    chosen = steps.name_methods(methods, run)
    name, lead = next(iter(chosen.items()))
    loaded = as_cohort(cohort, **reading)
    samples = steps.choose_samples(loaded, chosen, run)
    folder, store = steps.claim_results(out, "evaluate", loaded, run, cohort, splits)
    start_workers(samples, run.folds * (run.repeats * len(chosen) + len(samples.tasks)), run.runner)
    steps.measure_once(samples, [Default(), *chosen.values()], run)
    audit = steps.audit_and_repair(samples, run)
    plan = steps.plan_splits(audit, run, splits, group)

    data, few, fitting = audit.cohort, plan.first_repeats, run.pick("seed", "runner")
    evaluation = cross_validate(
        data, chosen, plan.splits, **fitting, store=store, probe=importance.probe, probed_splits=len(few)
    )
    by_task = cross_validate(data, {task: OneTask(task=task) for task in data.tasks}, few, **fitting)
    as_given = shuffled = None
    if audit.realigned:
        as_given = cross_validate(audit.as_given, {name: lead}, plan.splits, **fitting, store=store)
    if permutations:
        shuffled = permutation_test(data, lead, plan, evaluation.of(name), permutations, **fitting)

    settings = run.pick(
        *(("folds", "repeats") if plan.stratified else ()), "seed", "repair", "visit", "adjust"
    )
    settings |= {"group": group, "splits": "given in Python" if isinstance(splits, list | tuple) else splits}
    results = Results(
        audit=audit,
        evaluation=evaluation,
        headline=tuple(chosen),
        descriptions={name: method.summary_for(data) for name, method in chosen.items()},
        measures=lead.measures(data),
        protocol=plan.description,
        visits_used=steps.visits_used(loaded, samples, run),
        repaired=run.repair,
        prevalence=run.prevalence,
        as_given=as_given,
        by_task=by_task.held_out,
        best_features=importance.single_features(data, few),
        permutation=shuffled,
        provenance=provenance("evaluate", cohort, audit.as_given, settings, chosen),
    )
    results = steps.add_baselines(results, run, held_out=plan.group)
    if folder:
        steps.write_results(results, folder, run)
    return results
