"""The features that a task has only where its protocol says that it is a clock or a trail."""

from inktrace.extraction import DEFINITIONS, clocks, trails
from inktrace.extraction.definitions import Definition
from inktrace.extraction.lognormal_summaries import LOGNORMAL_DEFINITIONS

FIGURE_DEFINITIONS = {each.name: each for each in (*clocks.DEFINITIONS, *trails.DEFINITIONS)}
"""The meaning of each is its everyday name."""
FIGURE_FEATURES = tuple(FIGURE_DEFINITIONS)
_FOR_ANALYSTS = ("clock_inking_share", "clock_hour_angle", "clock_minute_angle")
PLAIN_FIGURE_MEASURES = tuple(name for name in FIGURE_FEATURES if name not in _FOR_ANALYSTS)
"""Those on a person's page. The others repeat one of these, or have no order."""


def definition_of(name: str) -> Definition | None:
    """Of any feature of a recording."""
    return DEFINITIONS.get(name) or FIGURE_DEFINITIONS.get(name) or LOGNORMAL_DEFINITIONS.get(name)
