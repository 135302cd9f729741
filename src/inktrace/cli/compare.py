"""`inktrace compare`."""

from typing import Annotated, Any

from typer import Argument, Option

import inktrace
from inktrace.cli.cohort_options import with_cohort_options
from inktrace.cli.options import OutFolder
from inktrace.cli.run_options import with_run_options
from inktrace.workflows.options import COMPARE

_SUITE = "One of darwin, uci, dysgraphia, handpd, newhandpd, chula, zham, moca, age. Repeatable."


@with_cohort_options
@with_run_options(COMPARE)
def compare(
    out: OutFolder,
    options: dict[str, Any],
    cohorts: Annotated[
        list[str] | None, Argument(metavar="[COHORT]...", help="Your own cohorts, in place of the suite.")
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Any method of evaluate. Repeatable.")
    ] = None,
    suite: Annotated[list[str] | None, Option(metavar="TARGET", help=_SUITE)] = None,
    data: Annotated[
        str | None, Option(metavar="DIR", help="The suite's data. Default: INKTRACE_DATA.")
    ] = None,
) -> None:
    """Rank methods beside the usual peers, on many targets at once."""
    chosen: dict[str, Any] = {"cohorts": cohorts or None, "suite": suite, "data": data}
    print(inktrace.compare(method or "default", out, **chosen, **options).summary())
