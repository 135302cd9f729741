"""What a study hands to the report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from inktrace.cohort import Cohort
from inktrace.cohort.contents import Measure
from inktrace.errors import some_of
from inktrace.evaluation.outcome import Evaluation
from inktrace.evaluation.tables import Table


@dataclass(frozen=True, kw_only=True, repr=False)
class Study:
    """`headline` names the few methods of `evaluation` that lead the report; the first gets the verdict.

    It is fixed before the run, never picked by its test results. `cautions` and then `summary`, whose first
    sentence is its answer, open the first screen. `folded` gives a title to each table, by its name, that is
    for look-up. `descriptions` say what the headline methods are, and `protocol` how people were split.

    A study of part of a cohort gives that part as `cohort`, and says in `selection` which it is.
    """

    title: str
    evaluation: Evaluation
    headline: tuple[str, ...]
    tables: tuple[Table, ...]
    notes: tuple[str, ...] = ()
    summary: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    folded: Mapping[str, str] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    measures: tuple[Measure, ...] = ()
    protocol: str = ""
    cohort: Cohort | None = None
    selection: str = ""

    def __repr__(self) -> str:
        return f"<Study: {self.title}; tables {some_of([table.name for table in self.tables], 20)}>"
