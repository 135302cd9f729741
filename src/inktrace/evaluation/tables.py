"""Tables for a report. A page shows a figure and its interval in one cell, and a CSV file in three."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from inktrace.evaluation.predictions import Estimate
from inktrace.evaluation.wording import with_interval


@dataclass(frozen=True)
class Cell:
    """`text` is for pages. `numbers` are for files, each under its column's name and its own suffix."""

    text: str
    numbers: Mapping[str, float | str]

    @classmethod
    def named(cls, title: str, name: str) -> Cell:
        """A task or a feature: everyday words on a page, and its real name in a file."""
        return cls(title, {"": name})

    @classmethod
    def with_interval(cls, text: str, value: float, ci95: tuple[float, float]) -> Cell:
        return cls(text, {"": value, " low": ci95[0], " high": ci95[1]})

    @classmethod
    def with_spread(cls, text: str, mean: float, sd: float) -> Cell:
        return cls(text, {"": mean, " SD": sd})

    @classmethod
    def of(cls, metric: str, estimate: Estimate | None) -> Cell:
        """A metric as the report writes it. None stands for too few people."""
        if estimate is None:
            return cls.with_interval("too few", np.nan, (np.nan, np.nan))
        return cls.with_interval(with_interval(metric, estimate), estimate.value, estimate.ci95)


@dataclass(frozen=True, repr=False)
class Table:
    """Shown in the report as `rows`, and saved as `tables/<name>.csv` as `values`."""

    name: str
    caption: str
    cells: pd.DataFrame

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.rows.to_string(index=False, max_rows=40)}"

    @property
    def rows(self) -> pd.DataFrame:
        """The table for readers."""
        texts = {
            name: column.map(lambda cell: cell.text if isinstance(cell, Cell) else cell)
            for name, column in self.cells.items()
            if column.dtype == object
        }
        return self.cells.assign(**texts)

    @property
    def values(self) -> pd.DataFrame:
        """The table for programs, with each number in a column of its own."""
        columns: dict[Hashable, pd.Series] = {}
        for name, column in self.cells.reset_index(drop=True).items():
            numbers = [cell.numbers if isinstance(cell, Cell) else {} for cell in column]
            for suffix in dict.fromkeys(suffix for each in numbers for suffix in each):
                found = [each.get(suffix, np.nan) for each in numbers]
                named = any(isinstance(value, str) for value in found)
                columns[f"{name}{suffix}"] = pd.Series(found, dtype=object if named else float)
            if not any(isinstance(cell, Cell) for cell in column):
                columns[name] = column
        return pd.DataFrame(columns)
