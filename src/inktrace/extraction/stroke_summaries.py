"""The strokes of a recording, summarised, and how they change from its start to its end."""

from __future__ import annotations

import numpy as np

from inktrace.compute.kernels import inner, kernel
from inktrace.extraction import strokes as s
from inktrace.extraction import summaries
from inktrace.extraction.definitions import BRIEF
from inktrace.extraction.definitions import Definition as D
from inktrace.kinematics import Motion
from inktrace.recording import Floats, Recording

_AIR = (s.DURATION, s.HEIGHT, s.WIDTH, s.LENGTH, s.MEAN_SPEED, s.NORMAL_JERK, s.PEAKS)
_PAPER = (
    *_AIR,
    s.PEAK_VY,
    s.PEAK_AY,
    s.STRAIGHTNESS,
    s.LOOP,
    s.TIME_TO_PEAK,
    s.PRIMARY_TIME,
    s.MEAN_PRESSURE,
)
_TRENDS = {"duration": s.DURATION, "size": s.SIZE, "speed": s.MEAN_SPEED, "pressure": s.MEAN_PRESSURE}
_TREND_COLUMNS = tuple(_TRENDS.values())
_TURNS = (
    ("interval", "s", "Time between successive vertical {}s"),
    ("spacing", "L", "Horizontal distance between successive vertical {}s"),
    ("height", "L", "Height of a vertical {} above the lowest ink"),
    ("speed", "L/s", "Mean speed of the stroke that ends in a vertical {}"),
)


def _summarised(state: str, columns: tuple[int, ...]) -> list[D]:
    where = state.replace("_", "-")
    each = [s.DEFINITIONS[column] for column in columns]
    return [
        D(f"{state}_stroke_{d.name}", d.unit, f"Stroke feature `{d.name}` of the {where} strokes", BRIEF)
        for d in each
    ]


DEFINITIONS = (
    *_summarised("on_paper", _PAPER),
    *_summarised("in_air", _AIR),
    *(
        D(f"{turn}_{name}", unit, text.format(turn), BRIEF)
        for turn in ("peak", "valley")
        for name, unit, text in _TURNS
    ),
    D("on_paper_stroke_count", "count", "Strokes on paper"),
    D("in_air_stroke_count", "count", "Strokes in the air"),
    D("on_paper_stroke_rate", "1/s", "Strokes on paper, over their time"),
    D("secondary_share", "ratio", "Share of on-paper strokes with a secondary submovement"),
    D("writing_slant", "rad", "Mean lean of on-paper strokes to the right of upright, weighted by length"),
    D("slant_consistency", "ratio", "1 if all on-paper strokes are parallel, 0 if they point every way"),
    *(
        D(
            f"stroke_{name}_trend",
            "ratio",
            f"Change in stroke {name} from first to last on-paper stroke, by a fitted line, over its mean",
        )
        for name in _TRENDS
    ),
)


def compute(recording: Recording, motion: Motion) -> Floats:
    strokes = s.strokes_of(motion, "velocity", recording.lifts_timed)
    series = np.full((len(_PAPER) + len(_AIR) + 2 * len(_TURNS), len(strokes)), np.nan)
    totals = np.empty(6 + len(_TREND_COLUMNS))
    _gather(strokes, series, totals)
    return np.concatenate((summaries.brief(series), totals))


@kernel("const f8[:,:], f8[:,:], f8[:]")
def _gather(strokes: Floats, series: Floats, totals: Floats) -> None:
    turns_at = len(_PAPER) + len(_AIR)
    count = time = secondary = length = sine = cosine = 0.0
    for i, stroke in enumerate(strokes):
        if not stroke[s.ON_PAPER]:
            for row, column in enumerate(_AIR):
                series[len(_PAPER) + row, i] = stroke[column]
            continue
        for row, column in enumerate(_PAPER):
            series[row, i] = stroke[column]
        count, time, secondary = count + 1, time + stroke[s.DURATION], secondary + stroke[s.SECONDARY]
        if not np.isnan(stroke[s.SLANT]):
            length += stroke[s.LENGTH]
            sine += stroke[s.LENGTH] * np.sin(2 * stroke[s.SLANT])
            cosine += stroke[s.LENGTH] * np.cos(2 * stroke[s.SLANT])
        if i and strokes[i - 1, s.ON_PAPER]:
            row = turns_at + (0 if strokes[i - 1, s.SLANT] > 0 else len(_TURNS))
            series[row + 2, i], series[row + 3, i] = stroke[s.START_Y], strokes[i - 1, s.MEAN_SPEED]
            if i > 2 and strokes[i - 2, s.ON_PAPER] and strokes[i - 3, s.ON_PAPER]:
                series[row, i] = stroke[s.START_TIME] - strokes[i - 2, s.START_TIME]
                series[row + 1, i] = abs(stroke[s.START_X] - strokes[i - 2, s.START_X])
    totals[0], totals[1], totals[2], totals[3] = count, len(strokes) - count, count / time, secondary / count
    totals[4] = np.arctan2(sine, -cosine) / 2 if length else np.nan
    totals[5] = np.sqrt(sine**2 + cosine**2) / length
    for offset, column in enumerate(_TREND_COLUMNS):
        totals[6 + offset] = _trend(strokes, column, count)


@inner
def _trend(strokes: Floats, column: int, count: float) -> float:
    rank, total, moment = 0, 0.0, 0.0
    for stroke in strokes:
        if stroke[s.ON_PAPER]:
            total += stroke[column]
            moment += stroke[column] * (rank - (count - 1) / 2)
            rank += 1
    return 12 * moment / ((count + 1) * total) if count >= 3 and total > 0 else np.nan
