"""One printable page for a participant, in plain words."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort
from inktrace.model.core import Model, Scores
from inktrace.model.reference import Standing
from inktrace.model.thresholds import CLOSE_ODDS, with_odds_times
from inktrace.report.page import render
from inktrace.report.participant_pictures import TASKS_DRAWN, traces_picture, visits_picture

MEASURES_SHOWN = 6
EXAMPLE_PREVALENCE = 0.1
_SIGNATURES = ("t01", "1", "signature")


@dataclass(frozen=True)
class MeasureRow:
    """`now` and `first` are places on a strip from 0 to 100, on which the controls' range is 30 to 70."""

    label: str
    verdict: str
    value: str
    usual: str
    outside: bool
    now: float
    first: float | None


def participant_report(model: Model, scores: Scores) -> str:
    """A page for each person who was scored, about their latest visit."""
    people = [
        _page(model, scores, str(who), rows) for who, rows in scores.table.groupby("participant", sort=False)
    ]
    close = [with_odds_times(model.threshold, factor) for factor in (1 / CLOSE_ODDS, CLOSE_ODDS)]
    cautions = model.card.cautions()
    if scores.cohort.simulated and not model.card.simulated:
        cautions.append("This handwriting is simulated.")
    return render(
        "participant.html",
        people=people,
        card=model.card,
        threshold=model.threshold,
        close=close,
        cautions=cautions,
        # Notes on a whole cohort can name other people.
        notes=[note for note in scores.notes if len(people) == 1 or not note.startswith("Not scored")],
        today=date.today(),
        percent=percent,
    )


def percent(probability: float) -> str:
    """Never 0% or 100%: no model of this size can be certain."""
    return f"{np.clip(probability, 0.01, 0.99):.0%}"


def _page(model: Model, scores: Scores, who: str, visits: pd.DataFrame) -> dict[str, Any]:
    person, latest = scores.cohort.subset([who]), visits.iloc[-1]
    scored = visits.dropna(subset="probability")
    page = {"code": who, "visits": len(visits), "scored": pd.notna(latest["probability"]), **latest}
    if not page["scored"]:
        return page
    now, first = (
        person.keep_records(person.records["visit"] == name) for name in scored["visit"].iloc[[-1, 0]]
    )
    standings = _explained(model, now)
    earlier = _explained(model, first) if len(scored) > 1 else {}
    ranked = sorted(standings, key=lambda label: -abs(standings[label].departure))
    return page | {
        "in_screening": with_odds_times(latest["probability"], EXAMPLE_PREVALENCE / (1 - EXAMPLE_PREVALENCE)),
        "tasks": len(now.tasks),
        "traces": traces_picture(now, _tasks_to_draw(model, now)) if now.kind == "recordings" else None,
        "history": visits_picture(scored, model.threshold) if len(scored) > 1 else None,
        "first_probability": scored["probability"].iloc[0],
        "compared": len(standings),
        "outside": sum(not each.low <= each.value <= each.high for each in standings.values()),
        "measures": [
            _row(label, standings[label], earlier.get(label), now) for label in ranked[:MEASURES_SHOWN]
        ],
    }


def _explained(model: Model, person: Cohort) -> dict[str, Standing]:
    """By label: for recordings the measures that have everyday names, and for a table its own columns."""
    standings = model.reference.standings(person)
    if person.kind != "recordings":
        return {name.replace("_", " "): standing for name, standing in standings.items()}
    from inktrace.extraction import PLAIN_MEASURES

    return {label: standings[name] for name, label in PLAIN_MEASURES.items() if name in standings}


def _tasks_to_draw(model: Model, person: Cohort) -> list[str]:
    """Those that depart most from the controls. A signature is left off a page that bears only a code."""
    tasks = [task for task in person.tasks if task.lower() not in _SIGNATURES] or person.tasks
    if len(tasks) <= TASKS_DRAWN:
        return tasks

    def departure(task: str) -> float:
        return sum(min(abs(each.departure), 3) for each in _explained(model, person.only([task])).values())

    chosen = sorted(tasks, key=departure)[-TASKS_DRAWN:]
    return [task for task in tasks if task in chosen]


def _row(label: str, standing: Standing, first: Standing | None, person: Cohort) -> MeasureRow:
    unit, factor = _unit(standing.name, person)
    value, low, high = (_number(factor * each) for each in (standing.value, standing.low, standing.high))
    side = "Higher" if standing.value > standing.high else "Lower" if standing.value < standing.low else ""
    verdict = f"{side} than usual" if side else "Within the usual range"
    if side and abs(standing.departure) > 2:
        verdict = f"Much {verdict.lower()}"
    return MeasureRow(
        label,
        verdict,
        value + unit,
        f"{low} to {high}{unit}",
        bool(side),
        _place(standing),
        _place(first) if first else None,
    )


def _unit(name: str, person: Cohort) -> tuple[str, int]:
    if person.kind != "recordings":
        return "", 1
    from inktrace.extraction import DEFINITIONS, PLAIN_MEASURES

    if PLAIN_MEASURES[name].startswith("Share"):
        return "%", 100
    unit = DEFINITIONS[name].unit.replace("L", "mm" if person.length_unit == "mm" else "units")
    return ("" if unit in ("ratio", "count", "P") else f" {unit}"), 1


def _number(value: float) -> str:
    return (
        f"{value:,.0f}"
        if abs(value) >= 100
        else np.format_float_positional(value, 3 if abs(value) >= 1 else 2, fractional=False, trim="-")
    )


def _place(standing: Standing) -> float:
    return float(np.clip(30 + 40 * (standing.value - standing.low) / (standing.high - standing.low), 2, 98))
