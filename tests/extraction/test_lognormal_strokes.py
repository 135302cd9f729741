import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid
from scipy.signal import butter, sosfiltfilt
from scipy.stats import lognorm

import inktrace
from inktrace.extraction.lognormal import snr_db
from inktrace.extraction.lognormal_summaries import DEFINITIONS, LOGNORMAL_DEFINITIONS
from inktrace.extraction.pen_lines import timed_lines

STROKES = np.array(
    [
        [0.05, 10.0, -1.6, 0.25, 0.3, 0.9],
        [0.20, 7.0, -1.7, 0.20, -2.5, -1.6],
        [0.33, 12.0, -1.5, 0.30, 1.2, 0.2],
        [0.58, 5.0, -1.8, 0.22, -1.0, -1.3],
    ]
)


def velocity(strokes, t):
    """The textbook's formula, which shares nothing with the extractor."""
    t0, size, mu, sigma, start, end = strokes.T
    profile, t = lognorm(sigma, t0, np.exp(mu)), t[:, None]
    return (size * profile.pdf(t) * np.exp(1j * (start + (end - start) * profile.cdf(t)))).sum(axis=1)


def written(strokes=STROKES, rate=200, seconds=1.3, noise=0.0, t=None):
    fine = np.arange(0, seconds + 0.01, 1 / 2000)
    t = np.arange(0, seconds, 1 / rate) if t is None else t
    path = np.interp(t, fine, cumulative_trapezoid(velocity(strokes, fine), fine, initial=0))
    dx, dy = noise * np.random.default_rng(0).normal(size=(2, len(t)))
    return inktrace.Recording(t, path.real + dx, path.imag + dy, np.ones(len(t), bool), length_unit="mm")


def only_line(recording):
    (line,) = inktrace.lognormals(recording)
    return line


def peaks(strokes):
    return strokes[:, 0] + np.exp(strokes[:, 2] - strokes[:, 3] ** 2)


@pytest.mark.parametrize("rate", [100, 133, 200, 1000])
def test_a_known_sum_comes_back(rate):
    line = only_line(written(rate=rate))
    assert line.snr_db > 35
    np.testing.assert_array_less(
        np.abs(line.strokes - STROKES).max(axis=0), [0.01, 0.1, 0.05, 0.012, 0.03, 0.03]
    )


@pytest.mark.parametrize(
    "how",
    [
        {"noise": 0.02},
        {"rate": 60},
        {"seconds": 12.0, "noise": 0.01},
        {"t": np.cumsum(np.r_[0, np.random.default_rng(1).uniform(0.004, 0.012, 150)])},
    ],
    ids=["noise", "60 Hz", "a long rest", "uneven times"],
)
def test_the_strokes_are_found_in_a_poorer_recording(how):
    found = only_line(written(**how)).strokes
    assert len(found) == len(STROKES)
    np.testing.assert_allclose(peaks(found), peaks(STROKES), atol=0.006)
    np.testing.assert_allclose(found[:, 1], STROKES[:, 1], rtol=0.08)


def test_a_stroke_that_makes_no_peak_of_its_own_is_found():
    strokes = np.array([[0.05, 10, -1.5, 0.25, 0, 0.5], [0.17, 5, -1.6, 0.25, 0.9, 1.2]])
    speed = np.abs(velocity(strokes, np.arange(0.15, 0.6, 0.005)))
    assert np.count_nonzero(np.diff(np.sign(np.diff(speed)))) == 1
    np.testing.assert_allclose(only_line(written(strokes)).strokes, strokes, rtol=0.03, atol=0.03)


def test_a_long_line_loses_and_gains_no_stroke_between_its_windows():
    strokes = np.concatenate([STROKES + np.eye(6)[0] * 0.79 * k for k in range(22)])
    line = only_line(written(strokes, 100, 18.0))
    assert len(line.strokes) == len(strokes)
    np.testing.assert_allclose(line.strokes[:, 1], strokes[:, 1], rtol=0.03)
    assert snr_db(velocity(strokes, line.t), velocity(line.strokes, line.t)) > 40


@given(st.integers(0, 2**32), st.integers(1, 120))
def test_any_scribble_gives_finite_strokes_that_rebuild_the_fit(seed, samples):
    rng = np.random.default_rng(seed)
    x, y = (rng.normal(size=(2, samples)).cumsum(axis=1).cumsum(axis=1) * 10 ** rng.uniform(-2, 3)).round()
    t = np.arange(samples) / rng.choice([20, 60, 133, 500])
    for line in inktrace.lognormals(inktrace.Recording(t, x, y, rng.random(samples) < 0.98)):
        assert np.isfinite(line.strokes).all() and (line.strokes[:, [1, 3]] > 0).all()
        assert line.snr_db > 0
        assert snr_db(velocity(line.strokes, line.t), line.fitted) > 35


def test_features_follow_their_units_and_ignore_place_and_direction():
    recording = written(noise=0.02)
    moved = replace(recording, x=7e3 - 40 * recording.y, y=40 * recording.x - 300, length_unit="device")
    own, other = map(inktrace.lognormal_features, (recording, moved))
    for name, definition in LOGNORMAL_DEFINITIONS.items():
        scale = {"L": 40, "L/s": 40, "1/L": 1 / 40}.get(definition.unit, 1)
        assert other[name] == pytest.approx(scale * own[name], rel=1e-4), name


def test_features_have_their_exact_values():
    recording = written()
    profile = lognorm(STROKES[:, 3], STROKES[:, 0], np.exp(STROKES[:, 2]))
    starts = profile.ppf(0.025)
    expected = {
        "count": 4,
        "rate": 4 / recording.t[-1],
        "count_per_line": 4,
        "count_per_length": 4 / np.hypot(np.diff(recording.x), np.diff(recording.y)).sum(),
        "snr": only_line(recording).snr_db,
        "snr_per_stroke": only_line(recording).snr_db / 4,
        "amplitude_median": 8.5,
        "mu_mean": -1.65,
        "sigma_mean": 0.2425,
        "duration_mean": (profile.ppf(0.975) - starts).mean(),
        "peak_speed_mean": (STROKES[:, 1] * profile.pdf(peaks(STROKES))).mean(),
        "turn_mean": 0.7,
        "interval_mean": 0.53 / 3,
        "overlap_mean": profile.sf(np.roll(starts, -1))[:3].mean(),
    }
    found = inktrace.lognormal_features(recording)
    assert {name: found[f"lognormal_{name}"] for name in expected} == pytest.approx(expected, rel=0.02)


def test_lines_that_cannot_be_fitted_keep_their_numbers_and_time_counts_from_the_first_sample():
    word = written()
    down = np.r_[[True] * 3, [False] * 7, [True] * 60, [False] * 30, word.pen_down]
    x, y = (np.r_[np.arange(10.0), np.zeros(90), each] for each in (word.x, word.y))
    line = only_line(inktrace.Recording(np.arange(len(x)) / 200, x, y, down))
    assert line.line == 3
    np.testing.assert_allclose(line.strokes[:, 0], STROKES[:, 0] + 0.5, atol=0.01)


def test_a_pen_at_rest_or_in_the_air_has_no_strokes_and_no_features():
    resting = written(STROKES * [1, 0, 1, 1, 1, 1], seconds=5.0, noise=0.02)
    for recording in (resting, replace(written(), pen_down=np.zeros(260, bool))):
        assert inktrace.lognormals(recording) == []
        assert np.isnan(list(inktrace.lognormal_features(recording).values())).all()


def test_signatures_are_rebuilt_with_few_strokes(unpacked):
    counts, own, independent = [], [], []
    for writer in range(1, 41):
        recording = inktrace.read(unpacked / f"svc2004-genuine/U{writer}S1.TXT")
        line = max(inktrace.lognormals(recording), key=lambda line: len(line.t))
        x, y, t = timed_lines(recording)[line.line - 1].T
        smooth = sosfiltfilt(butter(4, 15, fs=100, output="sos"), x + 1j * y, padlen=len(t) - 1)
        counts.append(len(line.strokes))
        own.append(snr_db(line.velocity, velocity(line.strokes, line.t)))
        independent.append(snr_db(np.gradient(smooth, t), velocity(line.strokes, t)))
    assert np.median(counts) <= 10 and np.median(own) >= 25 and np.median(independent) >= 22


def test_the_page_lists_every_feature():
    page = (Path(__file__).parents[2] / "docs" / "lognormal.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| `(lognormal_\w+?)(_\*)?` \| (.+?) \|", page)
    assert listed == [(each.name, "_*" * bool(each.statistics), each.unit) for each in DEFINITIONS]
