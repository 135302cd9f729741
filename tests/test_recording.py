import numpy as np
import pytest
from motions import circle, drawn, times

from inktrace.errors import InktraceError
from inktrace.recording import Recording, content_digest


def test_a_recording_cannot_be_changed_even_through_the_arrays_it_was_made_from():
    t = times(1, 100)
    recording = circle(t)
    t[3] = 99
    assert recording.t[3] == 0.03
    with pytest.raises(ValueError, match="read-only"):
        recording.x[0] = 1


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0, 1], "a.csv: x must hold one value for each time"),
        ([0, np.nan, 2], "x is not a number at sample 2"),
    ],
)
def test_faulty_channels_are_named(x, message):
    with pytest.raises(InktraceError, match=message):
        Recording(t=[0, 1, 2], x=x, y=[0, 0, 0], pen_down=[1, 1, 1], source="a.csv")


def test_the_digest_follows_the_samples_and_not_their_origin():
    t = times(1, 100)
    digest = content_digest(drawn(t, t, t))
    assert digest == content_digest(drawn(t, t, t, source="other.csv", start_clock_s=5.0))
    assert digest != content_digest(drawn(t, t, t + 1e-9))
    assert digest != content_digest(drawn(t, t, t, length_unit="mm"))
