import numpy as np
import pytest
from drawings import trace
from hypothesis import given
from hypothesis import strategies as st

from inktrace.errors import InktraceError
from inktrace.images.ranges import fit_canvas
from inktrace.images.render import LINE_PX, LOWEST_GREY, MARGIN_PX, SIZE_PX, Canvas
from inktrace.images.tracks import track_of

SIDE = SIZE_PX - 2 * MARGIN_PX  # One pixel for each length unit.
MIDDLE = SIZE_PX // 2
LINE = np.arange(200.0)  # Centred, sample k falls on column 12 + k.


def test_grey_levels_follow_a_ramp():
    image = Canvas("pressure", SIDE, 0, 199).draw(track_of(trace(LINE, 0, pressure=LINE)))
    expected = LOWEST_GREY + (255 - LOWEST_GREY) * LINE / 199
    assert image[MIDDLE, 12:212] == pytest.approx(expected, abs=1)


def test_the_lowest_value_shows_and_values_beyond_the_range_take_its_ends():
    image = Canvas("pressure", SIDE, 50, 150).draw(track_of(trace(LINE, 0, pressure=LINE)))
    assert (image[0, 0], image[MIDDLE, 20], image[MIDDLE, 200]) == (0, LOWEST_GREY, 255)


@given(st.floats(0, np.pi), st.sampled_from([2, 7, 1000]))
def test_a_line_has_the_same_amount_of_ink_at_any_angle_and_sampling(angle, samples):
    along = np.linspace(0, 150, samples)
    image = Canvas("raw", SIDE).draw(track_of(trace(along * np.cos(angle), along * np.sin(angle))))
    assert image.sum() / 255 == pytest.approx(150 * LINE_PX + np.pi * (LINE_PX / 2) ** 2, rel=0.03)


def test_up_is_up_and_position_on_the_tablet_does_not_matter():
    image, moved = (Canvas("raw", SIDE).draw(track_of(trace(LINE + at, LINE - at))) for at in (0, 1e7))
    assert (image[20, 203], image[203, 203]) == (255, 0)
    assert (image == moved).all()


@pytest.mark.parametrize(("length", "pixels"), [(50, 50), (100, 100), (5000, SIDE)])
def test_drawings_share_a_scale_until_one_must_shrink_to_fit(length, pixels):
    image = Canvas("raw", SIDE).draw(track_of(trace(np.linspace(0, length, 50), 0)))
    assert image[MIDDLE].sum() / 255 == pytest.approx(pixels + LINE_PX, abs=0.5)


def test_in_air_points_are_in_the_hybrid_views_only():
    track = track_of(trace(LINE, 0, pen_down=abs(LINE - 100) > 20, altitude=np.ones(200)))
    assert Canvas("raw", SIDE).draw(track)[MIDDLE, MIDDLE] == 0
    assert Canvas("altitude", SIDE, 0, 1).draw(track)[MIDDLE, MIDDLE] == 255


def test_hovering_does_not_dim_the_ink_and_may_leave_the_canvas():
    x, down = np.r_[LINE, LINE[::-1], -1e9], np.arange(401) < 200
    image = Canvas("pressure", SIDE, 0, 1).draw(track_of(trace(x, 0, pen_down=down, pressure=down)))
    assert (image[MIDDLE, MIDDLE], image[MIDDLE, 0]) == (255, LOWEST_GREY)


@pytest.mark.parametrize(
    "lift", [{"t": np.r_[0:100, 200:300] / 100}, {"pen_down": np.arange(200) != 100}], ids=["gap", "lift row"]
)
def test_nothing_is_drawn_or_differentiated_where_the_pen_was_not_followed(lift):
    track = track_of(trace(np.r_[0:100, 150:250] / 1.25, 0, **lift))
    assert Canvas("velocity", SIDE, 0, 100).draw(track)[MIDDLE, MIDDLE] == 0
    assert track.values["velocity"][track.pen_down] == pytest.approx(80)


def test_velocity_and_acceleration_are_the_papers_forward_differences():
    t = LINE / 100
    values = track_of(trace(3 * t**2, 4 * t**2)).values
    assert values["velocity"][:-1] == pytest.approx(10 * (t[:-1] + 0.005), rel=1e-5)
    assert values["acceleration"] == pytest.approx(10, rel=1e-5)


def test_speed_hides_the_sampling_rate_that_velocity_shows():
    def median(view, interval_s):
        t = np.arange(0, 10, interval_s)
        return np.median(track_of(trace(np.round(100 * t), 0, t=t)).values[view])

    assert [median("velocity", s) for s in (0.007, 0.009)] == pytest.approx([1 / 0.007, 1 / 0.009])
    assert [median("speed", s) for s in (0.007, 0.009)] == pytest.approx([100, 100], rel=0.01)


def test_a_single_point_is_a_dot_in_every_view():
    track = track_of(trace([5.0], 5.0))
    assert not track.has("pressure")
    for view in ("raw", "velocity", "acceleration", "speed"):
        assert fit_canvas(view, [track]).draw(track)[MIDDLE, MIDDLE] >= LOWEST_GREY


def test_a_recording_without_ink_is_named():
    with pytest.raises(InktraceError, match=r"P7/spiral\.csv: has no on-paper points"):
        track_of(trace(LINE, 0, pen_down=np.zeros(200), source="P7/spiral.csv"))


def test_the_three_rules_for_a_range():
    steady = [track_of(trace(LINE, 0, pressure=np.linspace(130, 900, 200))) for _ in range(5)]
    tracks = [*steady, track_of(trace(9 * LINE, 0, pressure=np.r_[5000, np.full(199, 500)]))]
    found = {rule: fit_canvas("pressure", tracks, rule) for rule in ("exact", "rounded", "typical")}
    assert found == {
        "exact": Canvas("pressure", 256, 130, 5000),
        "rounded": Canvas("pressure", 256, 0, 6144),
        "typical": Canvas("pressure", 256, 0, 1024),
    }


@given(st.integers(-5000, 5000), st.integers(1, 5000))
def test_a_rounded_range_holds_the_values_in_at_least_half_of_its_greys(low, width):
    canvas = fit_canvas("pressure", [track_of(trace([0.0, 1], 0, pressure=[low, low + width]))])
    assert canvas.low <= low < low + width <= canvas.high <= canvas.low + 2 * width
