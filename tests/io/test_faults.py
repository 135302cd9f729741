"""Each ordinary fault gives the clean recording's features, and a line in the quality record."""

import numpy as np
import pytest
from pen_files import motion, put, rows

from inktrace import InktraceError, read
from inktrace.extraction import RECORDING_FEATURES, recording_values
from inktrace.kinematics import motion_of

CLEAN = motion()
AIR = np.flatnonzero(CLEAN["pen"] == 0)
EVERY = np.arange(len(CLEAN["t"]))


def changed(**columns):
    return {**CLEAN, **columns}


def kept(rows):
    return {name: values[rows] for name, values in CLEAN.items()}


FAULTS = {
    "slow clock": (changed(t=CLEAN["t"] // 20 * 20), "repeated-time"),
    "flipping interval": (changed(t=CLEAN["t"] + 4 * (EVERY % 2)), "uneven-time"),
    "small step back": (changed(t=CLEAN["t"] - 13 * (EVERY == 220)), "backward-time"),
    "large step back": (changed(t=CLEAN["t"] - 3000 * (EVERY >= 100)), "backward-time"),
    "phantom row": ({name: np.r_[0, values] for name, values in CLEAN.items()}, "phantom-row"),
    "lift as one row": (kept(np.setdiff1d(EVERY, AIR[1:])), "lift-row"),
    "out of range": (kept(np.setdiff1d(EVERY, AIR)), "gap"),
    "pressure in the air": (changed(p=CLEAN["p"] + 7 * np.isin(EVERY, AIR[:3])), "pen-state"),
    "pressure of 0 or 0.5": (changed(p=CLEAN["pen"] / 2), "no-pressure"),
}


def measured(folder, m):
    text = rows([m[name] for name in ("t", "x", "y", "pen", "p")], ",", "t_ms,x,y,pen_down,pressure")
    recording = read(put(folder, {"a.csv": text}) / "a.csv")
    values = dict(zip(RECORDING_FEATURES, recording_values(recording), strict=True))
    return values, {note.code for note in motion_of(recording).quality}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_mended_and_recorded(fault, tmp_path):
    (clean, clean_codes), (faulty, code) = measured(tmp_path, CLEAN), FAULTS[fault]
    values, codes = measured(tmp_path, faulty)
    assert code in codes - clean_codes
    assert not np.isinf(list(values.values())).any()
    for name in ("duration", "on_paper_time", "pen_down_count", "on_paper_length", "on_paper_speed_mean"):
        assert values[name] == pytest.approx(clean[name], rel=0.02), name


@pytest.mark.parametrize(
    ("faulty", "code"),
    [
        (kept(EVERY[:150]), "no-air"),
        (changed(pen=CLEAN["pen"] + (EVERY == 200), p=CLEAN["p"] + (EVERY == 200)), "brief-contact"),
        (changed(x=CLEAN["x"][np.maximum(EVERY, 9)], y=CLEAN["y"][np.maximum(EVERY, 9)]), "still-points"),
    ],
)
def test_an_oddity_is_recorded(faulty, code, tmp_path):
    values, codes = measured(tmp_path, faulty)
    assert code in codes
    assert np.isfinite(values["on_paper_speed_mean"])
    assert not np.isinf(list(values.values())).any()


def test_one_wild_timestamp_is_refused_by_its_sample(tmp_path):
    with pytest.raises(InktraceError, match=r"the limit is 4\b.*sample 400"):
        measured(tmp_path, changed(t=CLEAN["t"] + 10**12 * (EVERY == 399)))
