import numpy as np
import pytest
from motions import RATES, drawn, strokes, times
from scipy.signal import butter, sosfiltfilt

from inktrace.errors import UsageError
from inktrace.io import read
from inktrace.kinematics import SEGMENTATIONS, motion_of, stroke_bounds
from inktrace.kinematics.clock import clock_of
from inktrace.kinematics.motion import AZIMUTH, VX, X


@pytest.mark.parametrize(("hz", "gain"), [(1, 1), (4, 1), (10, 0.5), (20, 0), (45, 0)])
def test_the_filter_halves_10_hz_and_shifts_nothing(hz, gain):
    t = times(4, 200)
    wave = np.sin(2 * np.pi * hz * t)
    filtered = motion_of(drawn(t, wave, 0)).signals[X] + wave.min()
    assert filtered[100:-100] == pytest.approx(gain * wave[100:-100], abs=0.005)


def test_velocity_agrees_with_a_butterworth_filter_on_writing_like_motion():
    t = times(6, 200)
    x = 5 * np.sin(2 * np.pi * 1.3 * t) + 2 * np.sin(2 * np.pi * 3.1 * t) + 0.02 * np.sin(2 * np.pi * 40 * t)
    reference = np.gradient(sosfiltfilt(butter(4, 10, fs=200, output="sos"), x), t)
    assert motion_of(drawn(t, x, 0)).signals[VX][100:-100] == pytest.approx(reference[100:-100], abs=0.1)


def test_an_azimuth_that_crosses_north_stays_near_north():
    t = times(1, 133)
    azimuth = motion_of(drawn(t, t, t, azimuth=(0.1 * np.sin(20 * t) + 0.02) % (2 * np.pi))).signals[AZIMUTH]
    assert np.ptp(azimuth) < 0.21


@pytest.mark.parametrize("rate", RATES)
def test_the_three_segmentations_cut_where_they_say(rate):
    t = times(2, rate)
    # Vertical velocity reverses every 0.25 s; speed is least where the larger, horizontal swing turns.
    recording = drawn(t, 40 * np.cos(2 * np.pi * t), np.sin(4 * np.pi * t))
    assert strokes(recording)["start_time"][1:].tolist() == pytest.approx(
        0.125 + 0.25 * np.arange(8), abs=1e-3
    )
    assert strokes(recording, "speed")["start_time"].tolist() == pytest.approx([0, 0.5, 1, 1.5], abs=1e-3)
    assert len(strokes(recording, "pen")) == 1


def test_a_lift_too_brief_to_be_a_stroke_joins_a_neighbour():
    t = times(1, 200)
    found = strokes(drawn(t, 10 * t, 0, pen_down=(t < 0.5) | (t > 0.52)), "pen")
    assert found["on_paper"].tolist() == [1, 1]
    assert found["relative_pen_down_duration"].tolist() == pytest.approx([1, 0.475 / 0.505])


@pytest.mark.parametrize("segmentation", SEGMENTATIONS)
def test_strokes_tile_real_recordings(unpacked, segmentation):
    paths = [
        *sorted(unpacked.glob("pahaw*/*/*.svc"))[::6],
        *sorted(unpacked.glob("dysgraphia/**/*.svc"))[::40],
    ]
    assert len(paths) > 20
    for path in paths:
        recording = read(path)
        found = strokes(recording, segmentation)
        assert found["duration"].min() >= 0.04 - 1e-9
        assert found["duration"].cumsum().tolist() == pytest.approx(
            [*found["start_time"][1:], clock_of(recording).t[-1]]
        )


def test_an_unknown_segmentation_names_the_choices():
    t = times(1, 100)
    with pytest.raises(UsageError, match="velocity, speed, pen"):
        stroke_bounds(motion_of(drawn(t, t, t)), "curvature")
