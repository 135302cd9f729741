import numpy as np
import pytest
from drawings import trace

from inktrace.errors import InktraceError
from inktrace.plotting.traces import RAMPS, trace_marks


def drawn(recording, colour_by=None):
    return [mark for mark in trace_marks(recording, colour_by) if len(mark.x)]


def test_ink_is_dark_air_is_faint_and_gaps_are_empty():
    t = np.r_[0:10, 100:103, 200] / 100
    air, dot, ink = drawn(trace(np.arange(14.0), 0, t=t, pen_down=abs(np.arange(14) - 4) > 1))
    np.testing.assert_equal(ink.x, [0, 1, 2, np.nan, 6, 7, 8, 9, np.nan, 10, 11, 12, np.nan])
    np.testing.assert_equal(air.x, [2, 3, 4, 5, 6, np.nan])
    assert list(dot.x) == [13]
    assert air.opacity < 0.5 < ink.opacity


@pytest.mark.parametrize("colour_by", ["speed", "pressure"])
def test_colours_follow_the_key_with_few_lines(colour_by):
    t = np.arange(20_000) / 100
    lines, ramp = drawn(trace(t**2, 0, pressure=2 * t), colour_by), RAMPS[colour_by]
    assert [line.colour for line in lines] == [ramp.at(share) for share in np.linspace(0, 1, 24)]
    assert (lines[0].colour, lines[-1].colour) == (ramp.colours[0], ramp.colours[-1])
    middles = [np.sqrt(np.nanmedian(line.x)) for line in lines[1:-1]]
    np.testing.assert_allclose(middles, 4 + 8 * np.arange(1.5, 23), atol=0.05)


def test_pressure_that_was_not_recorded_cannot_colour():
    with pytest.raises(InktraceError, match="has no pressure to colour by"):
        drawn(trace([0.0, 1], 0), "pressure")
