"""The reasons and the history on a participant's page, as rounded rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from inktrace.evaluation.plain_names import kind_title
from inktrace.model.reasons import TOGETHER, Reasons

PARTS_SHOWN, VISITS_SHOWN = 5, 5


class Part(NamedTuple):
    """`reach` is the length of its bar, from -1 to 1."""

    label: str
    amount: str
    reach: float


class Style(NamedTuple):
    """How a score is written: as a whole number of steps of `10 ** -decimals`, in percent for a chance."""

    chance: bool
    decimals: int = 0

    @classmethod
    def of_span(cls, span: tuple[float, float]) -> Style:
        """A number has at least 40 steps over its range."""
        return cls(False, int(max(0, np.ceil(np.log10(40 / (span[1] - span[0]))))))

    @property
    def factor(self) -> int:
        return 100 if self.chance else 10**self.decimals

    def steps(self, score: float) -> int:
        """Never 0% or 100%: no model of this size can be certain."""
        return round(self.factor * float(np.clip(score, 0.01, 0.99) if self.chance else score))

    def score(self, score: float) -> str:
        return f"{self.steps(score) / 10**self.decimals:,.{self.decimals}f}" + "%" * self.chance

    def amount(self, steps: int) -> str:
        return f"{steps / 10**self.decimals:{'+' if steps else ''}z,.{self.decimals}f}".replace("-", "\u2212")


def part_tables(reasons: Reasons, style: Style, titles: dict[str, str]) -> dict[str, list[Part]]:
    """By "task" and by "measure", where there are several. Each adds up to the score as it is written."""
    total = style.steps(reasons.score) - style.steps(reasons.start)
    names = {"measure": kind_title, "task": lambda task: titles.get(task) or str(task)}
    tables = {
        noun: _shortened(parts, noun, names[noun]) * style.factor
        for noun, parts in (("measure", reasons.measures), ("task", reasons.tasks))
        if parts is not None and len(parts.drop(TOGETHER, errors="ignore")) > 1
    }
    steps = {noun: rounded_to(parts.to_numpy(), total) for noun, parts in tables.items()}
    longest = max([0.1 * style.factor * style.chance, 1, *(np.abs(each).max() for each in steps.values())])
    return {
        noun: [
            Part(name, style.amount(n), n / longest) for name, n in zip(parts.index, steps[noun], strict=True)
        ]
        for noun, parts in tables.items()
    }


def rounded_to(values: np.ndarray, total: int) -> np.ndarray:
    """The nearest whole numbers that have this sum."""
    whole = np.round(values).astype(int)
    while gap := np.sign(total - whole.sum()):
        whole[np.argmax(gap * (values - whole))] += gap
    return whole


def _shortened(parts: pd.Series, noun: str, name_of: Callable[[str], str]) -> pd.Series:
    own = parts.drop(TOGETHER, errors="ignore")
    room = PARTS_SHOWN - (TOGETHER in parts)
    count = len(own) if len(own) <= room + 1 else room
    rows = [(name_of(name), value) for name, value in own.iloc[:count].items()]
    if count < len(own):
        rows.append(
            (f"{len(own) - count} other {'kinds' if noun == 'measure' else 'tasks'}", own.iloc[count:].sum())
        )
    if TOGETHER in parts:
        rows.append((TOGETHER.capitalize(), parts[TOGETHER]))
    return pd.Series([value for _, value in rows], [name for name, _ in rows])


def visit_rows(history: pd.DataFrame, results: list[str], since: str | None) -> list[dict[str, Any]]:
    """The latest visits and the one compared with, under their own names. Inconclusive has no figure."""
    rows = [
        {
            "name": visit_name(row["visit"]),
            "date": "" if pd.isna(row["date"]) else f"{row['date']:%Y-%m-%d}",
            "result": "no result"
            if pd.isna(row["prediction"])
            else "inconclusive"
            if row["inconclusive"]
            else result,
            "conclusive": pd.notna(row["prediction"]) and not row["inconclusive"],
            "compared": row["visit"] == since,
        }
        for row, result in zip(history.to_dict("records"), results, strict=True)
    ]
    kept = sorted(range(len(rows)), key=lambda k: (not rows[k]["compared"], -k))[:VISITS_SHOWN]
    return [rows[k] for k in sorted(kept)]


def visit_name(name: str) -> str:
    """Only files at the top of a person's folder, which come first, have no visit's name."""
    return name[:24] or "the first visit"
