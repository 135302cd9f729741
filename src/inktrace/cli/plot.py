"""The command that draws a recording."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

from inktrace.cli.cohort_options import with_cohort_options
from inktrace.cli.options import Force


@with_cohort_options
def plot(
    path: Annotated[str, Argument(metavar="PATH", help="A recording, or a cohort that holds it.")],
    out: Annotated[str, Option("--out", metavar="FILE", help="The picture: .png, .svg or .pdf.")],
    options: dict[str, Any],
    participant: Annotated[str | None, Option(metavar="ID", help="Whose, if PATH holds several.")] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="Default: the spiral, or the only task.")] = None,
    visit: Annotated[str | None, Option(metavar="NAME", help="Default: the first.")] = None,
    repeat: Annotated[
        str | None, Option(metavar="NAME", help="If the task was repeated at that visit. Default: the first.")
    ] = None,
    segmentation: Annotated[
        Literal["velocity", "speed", "pen"], Option(help="Where strokes end.")
    ] = "velocity",
    level: Annotated[
        Literal["recording", "lognormal"], Option(help="Draw the recording, or its lognormal strokes.")
    ] = "recording",
    start: Annotated[float, Option(metavar="SECONDS", help="Show lognormal strokes from this time.")] = 0.0,
    force: Force = False,
) -> None:
    """Save a picture of a recording's hybrid images, strokes and signals, or of its lognormal strokes."""
    from inktrace.workflows.plot import plot

    plot(
        path,
        out,
        participant=participant,
        task=task,
        visit=visit,
        repeat=repeat,
        segmentation=segmentation,
        level=level,
        start=start,
        force=force,
        **options,
    )
    print(out)
