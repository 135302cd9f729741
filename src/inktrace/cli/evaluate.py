"""The `evaluate`, `study` and `shorten` commands."""

import logging
from typing import Annotated, Any, Literal

from typer import Argument, Option

from inktrace.cli.cohort_options import with_cohort_options
from inktrace.cli.options import (
    Backbone,
    CohortPath,
    Device,
    Folds,
    Jobs,
    NoRepair,
    OutFolder,
    Repeats,
    Scheduler,
    Seed,
    Task,
    Weights,
)

_REPORT = "The report"
_METHODS = (
    "default, signal, vote, weighted-vote, ranking, stacking; with the deep extra also rnn, lstm, gru, "
    "attention, spiral, fusion. Repeatable; the first leads the report."
)
Prevalence = Annotated[
    float, Option(help="The share of patients where it would be used.", rich_help_panel=_REPORT)
]
Figures = Annotated[
    Literal["png", "pdf", "svg"] | None,
    Option(help="Also save each figure, for a paper.", rich_help_panel=_REPORT),
]


@with_cohort_options
def evaluate(
    cohort: CohortPath,
    out: OutFolder,
    options: dict[str, Any],
    method: Annotated[list[str] | None, Option(metavar="NAME", help=_METHODS)] = None,
    folds: Folds = 5,
    repeats: Repeats = 10,
    seed: Seed = 0,
    splits: Annotated[
        str | None, Option(metavar="FILE", help="Your own test sets: repeat, fold, participant.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Hold out whole groups, such as site.")
    ] = None,
    no_repair: NoRepair = False,
    permutations: Annotated[
        int,
        Option(
            metavar="N", min=0, max=100_000, help="Shuffles for a permutation test.", rich_help_panel=_REPORT
        ),
    ] = 0,
    prevalence: Prevalence = 0.1,
    figures: Figures = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: Device = None,
    backbone: Backbone = None,
    weights: Weights = None,
    task: Task = None,
) -> None:
    """Find out how well handwriting separates the groups, and whether to believe it."""
    given = _arguments(locals())
    from inktrace.workflows.evaluate import evaluate as run

    _finish(run(methods=given.pop("method") or "default", **given), out)


@with_cohort_options
def study(
    name: Annotated[Literal["strokes", "spiral"], Argument(metavar="strokes|spiral", help="Which paper.")],
    cohort: CohortPath,
    out: OutFolder,
    options: dict[str, Any],
    quick: Annotated[bool, Option("--quick", help="A small grid, for a first look.")] = False,
    folds: Annotated[
        int | None, Option(metavar="N", min=2, help="Folds, in the stroke study. Default: 5.")
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", min=1, help="Repeats, in the stroke study. Default: 1.")
    ] = None,
    seed: Seed = 0,
    no_repair: NoRepair = False,
    as_published: Annotated[
        bool,
        Option("--as-published", help="Take the images' grey range from everyone, as the spiral paper does."),
    ] = False,
    prevalence: Prevalence = 0.1,
    figures: Figures = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: Device = None,
    backbone: Backbone = None,
    weights: Weights = None,
    task: Task = None,
) -> None:
    """Rerun the stroke paper or the spiral paper on a cohort."""
    given = _arguments(locals())
    from inktrace.workflows.study import study as run

    _finish(run(**given), out)


@with_cohort_options
def shorten(
    cohort: CohortPath,
    out: OutFolder,
    options: dict[str, Any],
    folds: Folds = 5,
    repeats: Repeats = 4,
    seed: Seed = 0,
    no_repair: NoRepair = False,
    time_feature: Annotated[
        str | None,
        Option(metavar="NAME", help="In a table, the feature with a task's duration, in --time-unit."),
    ] = None,
    figures: Figures = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """See which few tasks suffice: accuracy against minutes of writing."""
    given = _arguments(locals())
    from inktrace.workflows.shorten import shorten as run

    results = run(**given)
    assert results.study is not None
    print(results.study.tables[0].rows.to_string(index=False), end="\n\n")
    _finish(results, out)


def _arguments(given: dict[str, Any]) -> dict[str, Any]:
    """A command's parameters as those of its function."""
    own = {name: value for name, value in given.items() if name not in ("options", "no_repair")}
    return {**own, **given["options"], "repair": not given["no_repair"], "progress": True}


def _finish(results: Any, out: str) -> None:
    print(results.summary())
    logging.getLogger("inktrace").info("\nWrote %s/report.html", out.rstrip("/"))
