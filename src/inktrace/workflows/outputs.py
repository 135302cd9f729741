"""Keeping an output from replacing what the user cannot make again."""

from __future__ import annotations

from inktrace.cohort import Cohort
from inktrace.cohort.loading import LABEL_SHEET
from inktrace.errors import UsageError
from inktrace.files import PathLike, locate


def refuse_overwriting(out: PathLike | None, cohort: Cohort, *inputs: object) -> None:
    """`out` may not be a label sheet, one of the cohort's files, or any of the inputs that are paths."""
    if out is None or not (target := locate(out)).exists():
        return
    given = [each for each in inputs if isinstance(each, PathLike)]
    sources = [*map(str, given), cohort.settings.get("labels", ""), *cohort.records["source"].unique()]
    suspects = (locate(source) for source in sources if source.casefold().endswith(target.suffix.casefold()))
    if LABEL_SHEET.fullmatch(target.name) or any(path.resolve() == target.resolve() for path in suspects):
        raise UsageError(f"{out}: is an input, and would be lost. Give --out another name.")
