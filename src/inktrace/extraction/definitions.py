"""How a feature is declared: beside the code that computes it, with its unit and meaning."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

STATISTICS = {
    "mean": "mean",
    "sd": "standard deviation",
    "median": "median",
    "iqr": "interquartile range",
    "p05": "5th percentile",
    "p95": "95th percentile",
}
FULL = tuple(STATISTICS)
BRIEF = ("mean", "median", "iqr")


@dataclass(frozen=True)
class Definition:
    """In `unit`, L is the length unit and P the device's pressure unit.

    With `statistics`, it stands for one feature `<name>_<statistic>` for each.
    """

    name: str
    unit: str
    meaning: str
    statistics: tuple[str, ...] = ()

    def expanded(self) -> Iterator[Definition]:
        if not self.statistics:
            yield self
        for statistic in self.statistics:
            yield Definition(
                f"{self.name}_{statistic}", self.unit, f"{self.meaning} ({STATISTICS[statistic]})"
            )
