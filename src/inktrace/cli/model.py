"""The commands that save a model and use it."""

from typing import Annotated, Any

from typer import Argument, Option

from inktrace.cli.cohort_options import with_cohort_options
from inktrace.cli.options import (
    Backbone,
    CohortPath,
    Device,
    Folds,
    Jobs,
    Repeats,
    Scheduler,
    Seed,
    Task,
    Weights,
)


@with_cohort_options
def train(
    cohort: CohortPath,
    options: dict[str, Any],
    out: Annotated[str, Option("--out", metavar="MODEL", help="The model file to write.")],
    method: Annotated[str, Option(metavar="NAME", help="Any method that `evaluate` takes.")] = "default",
    sensitivity: Annotated[
        float | None, Option(help="Set the threshold to find this share of patients, such as 0.9.")
    ] = None,
    folds: Folds = 5,
    repeats: Repeats = 3,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: Device = None,
    backbone: Backbone = None,
    weights: Weights = None,
    task: Task = None,
) -> None:
    """Fit a method on a whole cohort, and save it with its cross-validated results."""
    from inktrace.workflows.train import train

    model = train(
        cohort,
        out,
        method,
        sensitivity=sensitivity,
        folds=folds,
        repeats=repeats,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
        device=device,
        backbone=backbone,
        weights=weights,
        task=task,
        **options,
    )
    print(model.summary())


@with_cohort_options
def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A file that `train` wrote.")],
    path: Annotated[str, Argument(metavar="PATH", help="A recording, one person's folder, or a cohort.")],
    options: dict[str, Any],
    out: Annotated[
        str | None, Option("--out", metavar="FILE", help=".csv or .parquet for scores, .html for reports.")
    ] = None,
    participant: Annotated[str | None, Option(metavar="ID", help="Only this person of the cohort.")] = None,
    no_labels: Annotated[
        bool, Option("--no-labels", help="Score everyone, whether diagnosed or not, and validate nothing.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Score new people. Given their diagnoses, also validate the model on them."""
    from inktrace.workflows.predict import predict

    options |= {"labelled": False} if no_labels else {}
    print(predict(model, path, out, participant=participant, jobs=jobs, progress=True, **options).summary())
