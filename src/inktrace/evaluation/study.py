"""What a study hands to the report."""

from __future__ import annotations

from dataclasses import dataclass

from inktrace.errors import some_of
from inktrace.evaluation.outcome import Evaluation
from inktrace.evaluation.tables import Table


@dataclass(frozen=True, kw_only=True, repr=False)
class Study:
    """`headline` names the few methods of `evaluation` that lead the report; the first gets the verdict.

    It is fixed before the run, never picked by its test results. `cautions` and then `summary`, whose first
    sentence is its answer, open the first screen.
    """

    title: str
    evaluation: Evaluation
    headline: tuple[str, ...]
    tables: tuple[Table, ...]
    notes: tuple[str, ...] = ()
    summary: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Study: {self.title}; tables {some_of([table.name for table in self.tables], 20)}>"
