"""The `features` command."""

import logging
from typing import Annotated, Any, Literal

from typer import Argument, Option

from inktrace.cli.cohort_options import with_cohort_options
from inktrace.cli.options import Force, Jobs, Scheduler


@with_cohort_options
def features(
    path: Annotated[str, Argument(metavar="PATH", help="One recording, or a cohort.")],
    out: Annotated[str, Option("--out", metavar="FILE", help="The table to write: .csv or .parquet.")],
    options: dict[str, Any],
    level: Annotated[
        Literal["recording", "stroke", "lognormal"], Option(help="What a row stands for.")
    ] = "recording",
    segmentation: Annotated[
        Literal["velocity", "speed", "pen"], Option(help="Where strokes end, at stroke level.")
    ] = "velocity",
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the features of each recording, stroke or lognormal stroke."""
    from inktrace.workflows.features import features as run

    table = run(
        path,
        out,
        level=level,
        segmentation=segmentation,
        force=force,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
        **options,
    )
    logging.getLogger("inktrace").info("Wrote %s: %s %s rows.", out, f"{len(table):,}", level)
