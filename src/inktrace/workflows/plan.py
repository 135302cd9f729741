"""`inktrace plan`: from a pilot cohort to the size of the next study."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from inktrace.cohort import Cohort
from inktrace.cohort.loading import as_cohort
from inktrace.evaluation import cross_validate
from inktrace.evaluation.planning import Aims, StudyPlan, learning_curve, trained_on
from inktrace.evaluation.results import Results
from inktrace.files import PathLike
from inktrace.methods.default import Default
from inktrace.workflows import steps
from inktrace.workflows.options import PLAN
from inktrace.workflows.provenance import provenance


def plan(
    cohort: Cohort | PathLike,
    out: PathLike | None = None,
    *,
    method: Any = "default",
    precision: float = 0.05,
    difference: float = 0.05,
    effect_size: float | None = None,
    power: float = 0.8,
    **options: Any,
) -> StudyPlan:
    """Draw a method's learning curve on a pilot cohort, and say how many people a study needs.

    Parameters
    ----------
    cohort : Cohort or path
        The pilot study.
    out : path, optional
        The folder for the report. Without it, nothing is written.
    method : str, Method or scikit-learn estimator
        A name such as "default", or an unfitted method or estimator.
    precision : float
        Half the width of the 95% confidence interval that is wanted.
    difference : float
        A difference in AUC, or in R², from a baseline.
    effect_size : float, optional
        A single feature's standardised difference (0.5) or, for a number, its correlation (0.3).
    power : float
        The chance of showing such a difference.
    **options
        Those of `RunOptions`, with 3 repeats by default, and those of `load_cohort`.

    Returns
    -------
    StudyPlan

    Examples
    --------
    >>> inktrace.plan("cohort", precision=0.03).needs[0].people
    """
    run, reading = PLAN.split(options)
    aims, chosen = Aims(precision, difference, effect_size, power), steps.name_methods([method], run)
    ((name, lead),) = chosen.items()
    loaded = as_cohort(cohort, **reading)
    samples = steps.choose_samples(loaded, chosen, run)
    aims = aims.for_target(samples)
    folder, store = steps.claim_results(out, "plan", loaded, run, cohort)
    steps.measure_once(samples, [Default(), lead], run)
    audit = steps.audit_and_repair(samples, run)
    folds, fitting = steps.plan_splits(audit, run), run.pick("seed", "runner")

    settings = run.pick("folds", "repeats", "seed", "repair", "visit", "adjust") | asdict(aims)
    pilot = Results(
        audit=audit,
        evaluation=cross_validate(audit.cohort, chosen, folds.splits, **fitting, store=store),
        headline=(name,),
        protocol=folds.description,
        visits_used=steps.visits_used(loaded, samples, run),
        repaired=run.repair,
        prevalence=run.prevalence,
        provenance=provenance("plan", cohort, audit.as_given, settings, chosen),
    )
    curve = learning_curve(audit.cohort, lead, folds.splits, **fitting, store=store)
    found = StudyPlan(steps.add_baselines(pilot, run), curve | {trained_on(folds.splits): pilot.lead}, aims)
    if folder:
        from inktrace.report.plan_report import plan_files

        folder.write(plan_files(found, run.figures))
    return found
