import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid
from scipy.stats import lognorm

from inktrace.simulation.lognormal import trajectory


@given(st.integers(0, 2**32), st.integers(1, 6), st.floats(0.1, 0.4))
def test_the_path_is_the_integral_of_the_models_velocity(seed, strokes, sigma):
    """The reference is the textbook form: lognormal speeds along headings that follow the distance done."""
    rng = np.random.default_rng(seed)
    length, heading, turn = rng.uniform((1, -3, -3), (20, 3, 3), (strokes, 3)).T
    onset, median = rng.uniform((0, 0.1), (1, 0.3), (strokes, 2)).T
    t = np.arange(6000)[:, None] / 2000
    profile = lognorm(sigma, onset, median)
    velocity = (length * profile.pdf(t) * np.exp(1j * (heading + turn * profile.cdf(t)))).sum(axis=1)
    expected = cumulative_trapezoid(velocity, t[:, 0], initial=0)[::10]

    chord = length * np.sinc(turn / 2 / np.pi) * np.exp(1j * (heading + turn / 2))
    np.testing.assert_allclose(trajectory(600, 200, chord, turn, onset, median, sigma), expected, atol=0.01)


def test_a_straight_stroke_is_half_done_at_its_median_and_ends_on_its_target():
    path = trajectory(200, 100, np.array([3 + 4j]), np.zeros(1), np.array([0.2]), np.array([0.3]), 0.25)
    np.testing.assert_allclose(path[[0, 20, 50, -1]], [0, 0, 1.5 + 2j, 3 + 4j], atol=1e-5)
