"""Features of motions whose values are known in closed form, within 1% at each usual rate."""

import numpy as np
import pytest
from motions import RATES, circle, drawn, features, strokes, times

pytestmark = pytest.mark.parametrize("rate", RATES)


def assert_close(found, rel=0.01, **expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=rel, abs=1e-3)


def test_line(rate):
    t = times(2, rate)
    recording = drawn(t, 30 * t, 40 * t, pressure=100 + 50 * t, altitude=0.9 + 0 * t)
    assert_close(
        features(recording),
        duration=2,
        on_paper_time=2,
        in_air_time=0,
        pen_down_count=1,
        on_paper_length=100,
        on_paper_speed_mean=50,
        on_paper_x_speed_median=30,
        on_paper_y_speed_p95=40,
        on_paper_acceleration_mean=0,
        on_paper_width=60,
        on_paper_height=80,
        on_paper_pressure_mean=150,
        on_paper_pressure_iqr=50,
        on_paper_pressure_rate_mean=50,
        on_paper_altitude_mean=0.9,
        writing_slant=np.arctan2(3, 4),
        slant_consistency=1,
        speed_change_count=0,
        self_crossing_count=0,
        pause_count=0,
    )
    (stroke,) = strokes(recording).to_dict("records")
    assert_close(
        stroke,
        slant=np.arctan2(4, 3),
        straightness_error=0,
        road_length=100,
        absolute_size=100,
        relative_initial_slant=0,
        average_pen_pressure=150,
        peak_vertical_velocity=40,
        peak_acceleration_points=0,
    )


def test_circle(rate):
    radius, omega = 10, 2 * np.pi * 2
    assert_close(
        features(circle(times(3, rate), radius, 2)),
        on_paper_speed_mean=radius * omega,
        on_paper_acceleration_mean=radius * omega**2,
        on_paper_jerk_mean=radius * omega**3,
        on_paper_x_speed_mean=2 / np.pi * radius * omega,
        on_paper_length=3 * radius * omega,
        turning_rate=omega,
        on_paper_width=20,
        peak_interval_median=0.5,
        peak_height_median=20,
        on_paper_stroke_duration_median=0.25,
        on_paper_stroke_road_length_median=np.pi * radius,
        y_change_count=12,
    )


def test_sinusoid(rate):
    t, omega = times(3, rate), 2 * np.pi * 2
    found = strokes(drawn(t, 0, 5 * np.cos(omega * t)))
    assert len(found) == 12
    for stroke in found.to_dict("records"):
        assert_close(
            stroke,
            duration=0.25,
            vertical_size=10,
            road_length=10,
            peak_vertical_velocity=5 * omega,
            average_absolute_velocity=40,
            relative_time_to_peak_vertical_velocity=0.5,
            frequency_of_secondary=0,
            relative_duration_of_primary=1,
            stroke_count=12,
            relative_pen_down_duration=1,
        )
    for stroke in found[1:-1].to_dict("records"):
        assert_close(
            stroke,
            peak_vertical_acceleration=5 * omega**2,
            absolute_y_jerk=5 * omega**3 / 2**0.5,
            normalized_jerk=7.75,
        )


@pytest.mark.parametrize("seconds", [0.3, 1.0])
def test_minimum_jerk_and_half_cosine_strokes(rate, seconds):
    t = times(seconds, rate)
    u = t / t[-1]
    smoothest = drawn(t, 0, 20 * (10 * u**3 - 15 * u**4 + 6 * u**5))
    (stroke,) = strokes(smoothest).to_dict("records")
    assert_close(
        stroke,
        normalized_jerk=18.97,
        normalized_y_jerk=18.97,
        average_normalized_jerk=18.97,
        peak_vertical_velocity=1.875 * 20 / t[-1],
        peak_vertical_acceleration=5.7735 * 20 / t[-1] ** 2,
        peak_acceleration_points=2,
    )
    assert_close(features(smoothest), log_dimensionless_jerk=-np.log(720 / 1.875**2))
    assert_close(strokes(drawn(t, 0, np.cos(np.pi * u))).iloc[0], normalized_jerk=7.75)


def test_secondary_submovement(rate):
    # Velocity 1 - cos(4 pi t), less a tilt that makes the first hump the higher, stays above zero throughout.
    t = times(1, rate)
    velocity = 1.5 - np.cos(4 * np.pi * t) - 0.3 * t
    y = 1.5 * t - np.sin(4 * np.pi * t) / (4 * np.pi) - 0.15 * t**2
    (stroke,) = strokes(drawn(t, 0, y)).to_dict("records")
    dip = t[20:-20][velocity[20:-20].argmin()]
    share = np.interp(dip, t, y) / y[-1]
    assert_close(
        stroke,
        rel=0.02,
        frequency_of_secondary=1,
        relative_duration_of_primary=dip,
        relative_size_of_primary=share,
    )


def test_loop_of_a_cubic(rate):
    # x = u^3 - u, y = 1 - u^2 crosses itself at u = -1 and 1, around an area of 8/15.
    t = times(1.5, rate)
    u = 2 * t - 1.5
    recording = drawn(t, u**3 - u, 1 - u**2)
    assert strokes(recording)["loop_surface"].tolist() == pytest.approx([0, 8 / 15], rel=0.01)
    assert_close(features(recording), self_crossing_count=1, line_crossing_count=0)


def test_ellipse_follows_the_power_law(rate):
    t = times(4, rate)
    assert_close(
        features(drawn(t, 20 * np.cos(6 * t), 8 * np.sin(6 * t))), power_law_exponent=1 / 3, power_law_fit=1
    )


def test_two_crossing_lines_with_a_hover_between(rate):
    t = times(3, rate)
    x, y = np.interp(t, [0, 1, 2, 3], [0, 40, 40, 1]), np.interp(t, [0, 1, 2, 3], [0, 30, 0, 31])
    found = features(drawn(t, x, y, pen_down=(t <= 1) | (t >= 2)))
    assert_close(
        found,
        on_paper_time=2,
        in_air_time=1,
        pen_down_count=2,
        lift_duration_mean=1,
        lift_height_mean=30,
        in_air_speed_mean=30,
        line_crossing_count=1,
        self_crossing_count=0,
        line_to_lift_time_median=1,
    )


def test_tremor(rate):
    t = times(10, rate)
    found = features(drawn(t, 20 * t, 0.3 * np.sin(2 * np.pi * 5.3 * t)))
    amplitude = 0.3 * 2 * np.pi * 5.3 / 2**0.5
    assert_close(found, on_paper_tremor_frequency=5.3, on_paper_mean_frequency=5.3, on_paper_power_4_7_hz=1)
    assert_close(found, rel=0.015, on_paper_tremor_amplitude=amplitude)


def test_pause_and_shrinking_strokes(rate):
    t = times(3, rate)
    found = features(drawn(t, np.interp(t, [0, 1, 2, 3], [0, 30, 30, 60]), 0))
    assert found["pause_count"] == 1
    assert 0.92 < found["pause_duration_mean"] < 1, "the filter rounds off each abrupt end by some 30 ms"
    assert found["pause_share"] == pytest.approx(found["pause_duration_mean"] / 3)
    shrinking = features(drawn(t, 0, (10 - 2 * t) * np.cos(4 * np.pi * t)))
    assert_close(shrinking, rel=0.03, stroke_size_trend=-2 * 2.75 / 7, stroke_speed_trend=-2 * 2.75 / 7)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("inward", [False, True])
def test_spiral(rate, direction, inward):
    t = times(12, rate)
    angle = (t[::-1] if inward else t) / 12 * 4 * 2 * np.pi

    def spiral(wobble):
        radius = 1.5 * angle + wobble * np.sin(6 * angle)
        return features(drawn(t, 70 + radius * np.cos(angle), 50 + direction * radius * np.sin(angle)))

    spacing = 2 * np.pi * 1.5
    assert_close(
        spiral(0),
        spiral_spacing=spacing,
        spiral_tightness=1 / spacing,
        spiral_turns=3.6,
        spiral_relative_deviation=0,
    )
    assert_close(
        spiral(0.2),
        rel=0.03,
        spiral_deviation=0.2 / 2**0.5,
        spiral_radial_roughness=0.2 * 6 / 2**0.5 / 1.5,
        spiral_wobble_rate=12,
    )
    assert features(circle(t)).filter(like="spiral").isna().all()
