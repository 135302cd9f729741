"""One printable page for a participant, in plain words."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from inktrace.cohort import Cohort, Target
from inktrace.cohort.labels import meaning
from inktrace.evaluation.plain_names import feature_title, task_titles
from inktrace.model.core import Model, Scores
from inktrace.model.explanation import explain
from inktrace.model.history import Retest
from inktrace.model.reference import Standing
from inktrace.model.thresholds import PredictionInterval, close_band, with_odds_times
from inktrace.report import participant_pictures as pictures
from inktrace.report.page import render
from inktrace.report.participant_reasons import Style, part_tables, visit_name, visit_rows

MEASURES_SHOWN = 5
EXAMPLE_PREVALENCE = 0.1
_PLAIN_NAMES = {
    "control": "healthy controls",
    "scd": "subjective cognitive decline",
    "emci": "early mild cognitive impairment",
    "mci": "mild cognitive impairment",
    "lmci": "late mild cognitive impairment",
    "alzheimer": "Alzheimer\u2019s disease",
    "parkinson": "Parkinson\u2019s disease",
}


@dataclass(frozen=True)
class MeasureRow:
    """`place` is on a strip from 0 to 100, on which the usual range is 30 to 70."""

    label: str
    verdict: str
    value: str
    usual: str
    outside: bool
    place: float
    percentile: str


def participant_report(model: Model, scores: Scores) -> str:
    """A page for each person who was scored, about their latest visit."""
    scores.cohort.require_visit_order()
    target, retest = model.target, model.reference.retest_
    # Two classes that are not patients and controls are shown as several are.
    layout = "classes" if target.kind == "binary" and target.column != "label" else target.kind
    style = Style.of_span(model.interval.span) if model.interval else Style(chance=True)
    people = [_page(model, scores, layout, who, style) for who in scores.cohort.participants]
    return render(
        "participant.html",
        people=people,
        layout=layout,
        subject="score" if target.column == "label" else target.column.replace("_", " "),
        # Notes on a whole cohort can name other people.
        notes=[note for note in scores.notes if len(people) == 1 or not note.startswith("Not scored")],
        today=date.today(),
        percent=percent,
        number=_number,
        figure=style.score,
        visit_name=visit_name,
        retest=retest and Retest(*retest),
        has_norms=model.reference.norms_ is not None,
        personal=model.method.covariates(),
    )


def percent(probability: float) -> str:
    return Style(chance=True).score(probability)


def _groups(model: Model) -> list[dict[str, Any]]:
    """Each class with its size, and the share of it that cross-validation placed rightly."""
    target, tested = model.target, model.card.cross_validation
    keys = (
        ["specificity", "sensitivity"]
        if target.kind == "binary"
        else [f"sensitivity_{n}" for n in target.classes]
    )
    return [
        {"name": name, "plain": _plain_name(name, target), "size": size, "found": tested.metrics.get(key)}
        for name, size, key in zip(target.classes, tested.sizes, keys, strict=False)
    ]


def _plain_name(name: str, target: Target) -> str:
    plain = _PLAIN_NAMES.get(meaning(name), "") if target.column == "label" and len(name) > 1 else ""
    return plain if plain and len(name) < 5 else ""


def _page(model: Model, scores: Scores, layout: str, who: str, style: Style) -> dict[str, Any]:
    found, titles = (
        explain(model, scores, who),
        task_titles(scores.given or scores.cohort) | (model.reference.titles_ or {}),
    )
    model, simulated = found.model, scores.cohort.simulated and not model.card.simulated
    history, values = found.history, scores.values[found.history.index]
    latest, drawn = history.iloc[-1], found.tasks_to_draw(pictures.TASKS_DRAWN)
    results = [_result(model, layout, row, style) for _, row in history.iterrows()]
    named = {task: "Not scored: " * (task in found.withheld) + titles[task] for task in drawn}
    shown = list(found.standings.items())[:MEASURES_SHOWN]
    page = {
        **latest,
        "code": who,
        "model": model,
        "groups": _groups(model),
        "close": close_band(model.threshold),
        "cautions": [*model.card.cautions(), *["This handwriting is simulated."] * simulated],
        "scored": pd.notna(latest["prediction"]),
        "day": "" if pd.isna(latest["date"]) else f"{latest['date']:%Y-%m-%d}",
        "visits": len(history),
        "history": visit_rows(history, results, found.change.since if found.change else None),
        "withheld": found.withheld,
        "change": found.change,
        "reasons": found.reasons,
        "parts": part_tables(found.reasons, style, titles) if found.reasons else {},
        "tasks": len(found.visit.tasks),
        "traces": drawn and pictures.traces_picture(found.written, named, bool(found.reasons), model),
        "compared": len(found.standings),
        "outside": sum(each.outside for each in found.standings.values()),
        "measures": [_row(label, standing, found.visit) for label, standing in shown],
        "controls": max((each.controls for _, each in shown), default=0),
        "matched_on": found.matched_on,
        "unmatched": found.unmatched,
    }
    if found.reasons is None:
        return page
    return page | {"binary": _of_two, "classes": _of_several, "number": _of_number}[layout](model, values[-1])


def _result(model: Model, layout: str, visit: pd.Series, style: Style) -> str:
    if pd.isna(visit["prediction"]):
        return ""
    if layout != "classes":
        return style.score(visit["prediction" if layout == "number" else "probability"])
    return model.target.classes[int(visit["prediction"])] if "probability" in visit else visit["prediction"]


def _of_two(model: Model, value: float) -> dict[str, Any]:
    return {"in_screening": with_odds_times(value, EXAMPLE_PREVALENCE / (1 - EXAMPLE_PREVALENCE))}


def _of_several(model: Model, value: Any) -> dict[str, Any]:
    """The likeliest classes get a bar each, in the target's order."""
    chances = value if np.ndim(value) else np.array([1 - value, value])
    shown = sorted(np.argsort(-chances, kind="stable")[: len(pictures.CLASS_COLOURS)].tolist())
    return {
        "called": int(chances.argmax() if np.ndim(value) else value >= model.threshold),
        "bars": list(zip(shown, chances[shown], pictures.CLASS_COLOURS, strict=False)),
    }


def _of_number(model: Model, value: Any) -> dict[str, Any]:
    assert model.interval is not None
    ends, (low, high) = _scale_of(model.interval), model.interval.around(value)
    return {"ends": ends, "places": np.interp([low, value, high], ends, (0, 100))}


def _scale_of(interval: PredictionInterval) -> tuple[float, float]:
    """Wide enough for the interval of any training person's value."""
    low, high = interval.around(np.array(interval.span))
    return float(low[0]), float(high[1])


def _row(label: str, standing: Standing, person: Cohort) -> MeasureRow:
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
        standing.outside,
        _place(standing),
        _percentile(standing),
    )


def _percentile(standing: Standing) -> str:
    """No finer at either end than so many controls can tell."""
    if standing.percentile is None:
        return ""
    least = -(-100 // (standing.controls + 1))
    shown = int(np.clip(round(standing.percentile), least, 100 - least))
    side = "below " if standing.percentile < least else "above " if standing.percentile > 100 - least else ""
    ending = {1: "st", 2: "nd", 3: "rd"}.get(shown % 10 * (shown // 10 != 1), "th")
    return f"{side}{shown}{ending}"


def _unit(name: str, person: Cohort) -> tuple[str, float]:
    if person.kind != "recordings":
        return "", 1
    from inktrace.extraction.figures import definition_of

    if feature_title(name).startswith("Share"):
        return "%", 100
    if not (known := definition_of(name)):
        return "", 1
    if known.unit == "rad":
        return "°", 180 / np.pi
    unit = known.unit.replace("L", "mm" if person.length_unit == "mm" else "units")
    return ("" if unit in ("ratio", "count", "P") else f" {unit}"), 1


def _number(value: float) -> str:
    return (
        f"{value:,.0f}"
        if abs(value) >= 100
        else np.format_float_positional(value + 0.0, 3 if abs(value) >= 1 else 2, fractional=False, trim="-")
    )


def _place(standing: Standing) -> float:
    return float(np.clip(30 + 40 * (standing.value - standing.low) / (standing.high - standing.low), 2, 98))
