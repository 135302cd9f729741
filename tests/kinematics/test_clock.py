import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motions import circle, drawn, features, times

from inktrace.errors import InktraceError
from inktrace.kinematics import motion_of
from inktrace.kinematics.clock import clock_of
from inktrace.recording import Recording

TRUE = times(4, 133)
SPEED = 2 * np.pi * 10


def stamped(stamps):
    true = circle(TRUE)
    return drawn(stamps - stamps[0], true.x, true.y)


def with_value(position, value):
    stamps = TRUE.copy()
    stamps[position] = value
    return stamps


FAULTS = {
    "a clock that ticks at half the rate": (np.floor(TRUE / 0.0156) * 0.0156, "repeated-time"),
    "steps of 4 and 8 ms": (np.round(TRUE / 0.004) * 0.004, "uneven-time"),
    "47 ms backwards": (TRUE - 0.047 * (TRUE > 2), "backward-time"),
    "seconds backwards": (TRUE - 1.5 * (TRUE > 2), "backward-time"),
    "one stamp a year late": (with_value(200, 3e7), "backward-time"),
    "one stamp of zero": (with_value(200, 0), "backward-time"),
    "two stamps swapped": (with_value([200, 201], TRUE[[201, 200]]), "backward-time"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_clock_gives_the_true_motion_and_a_quality_note(fault):
    stamps, code = FAULTS[fault]
    recording = stamped(stamps)
    found = features(recording)
    assert found["duration"] == pytest.approx(4, rel=0.005)
    assert found["on_paper_speed_mean"] == pytest.approx(SPEED, rel=0.01)
    assert found["on_paper_speed_sd"] < 0.03 * SPEED
    assert found["pen_down_count"] == 1
    assert code in [note.code for note in motion_of(recording).quality]


def test_uneven_but_true_stamps_are_kept():
    t = np.r_[0, np.cumsum(np.random.default_rng(0).uniform(0.004, 0.012, 500))]
    assert clock_of(circle(t)).t == pytest.approx(t, abs=1e-6)


def test_a_gap_is_in_air_time_and_is_never_bridged():
    t = np.r_[times(1, 100), 4 + times(1, 100)]
    found = features(drawn(t, np.where(t < 2, 10 * t, 500 + 10 * t), 0))
    assert found[["on_paper_time", "in_air_time", "pen_down_count"]].tolist() == pytest.approx([2, 3, 2])
    assert found[["on_paper_length", "on_paper_speed_p95"]].tolist() == pytest.approx([20, 10])
    assert np.isnan(found["in_air_speed_mean"])


def test_a_wild_last_stamp_is_refused_with_its_place():
    with pytest.raises(InktraceError, match="largest jump in time is at sample 533"):
        motion_of(stamped(with_value(-1, 1e9)))


def test_a_clock_that_stands_still_is_refused():
    with pytest.raises(InktraceError, match="never moves forward"):
        motion_of(stamped(0 * TRUE))


@given(
    st.lists(st.sampled_from([0, 0, 0.004, 0.008, 0.008, 0.03, -0.005, -2, 0.3, 9]), max_size=150),
    st.integers(0, 1000),
)
def test_any_clock_comes_out_rising_with_features_that_add_up(steps, seed):
    random = np.random.default_rng(seed)
    t = np.cumsum([0, 0.008, *steps])
    x, y, pressure = np.cumsum(random.integers(-2, 3, (3, len(t))), axis=1)
    recording = Recording(
        t=t, x=x, y=y, pen_down=np.cumsum(random.random(len(t)) < 0.1) % 2, pressure=pressure
    )
    assert (np.diff(clock_of(recording).t) > 0).all()
    found = features(recording)
    assert not np.isinf(found).any()
    assert found["on_paper_time"] + found["in_air_time"] == pytest.approx(found["duration"])
