"""The peers that `compare` runs must be able to learn, or beating them would mean nothing."""

import numpy as np
import pytest
from planted import TARGETS, feature_cohort, skill

from inktrace.methods.peers import PEERS, SERIES_LENGTH, even_series
from inktrace.methods.running import fitted_copy, scores_of
from inktrace.recording import Recording
from inktrace.workflows.simulate import simulated_cohort


@pytest.mark.parametrize("kind", ["binary", "classes", "number"])
@pytest.mark.parametrize("name", ["linear", "SVM", "forest", "boosting"])
def test_a_peer_finds_a_strong_effect_in_new_people(name, kind):
    cohort = feature_cohort(TARGETS[kind], 70, effect=12.0, features=2)
    train, test = cohort.subset(cohort.participants[:40]), cohort.subset(cohort.participants[40:])
    assert skill(test, scores_of(fitted_copy(PEERS[name], train, 0), test, test.target)) > 0.6


def test_a_series_keeps_the_speed_of_a_long_and_of_a_short_recording():
    for seconds in (1, 60):
        t = np.arange(200 * seconds) / 200
        series = even_series(Recording(t=t, x=3 * t, y=4 * t, pen_down=t >= 0))
        assert series.shape == (8, SERIES_LENGTH)
        assert np.median(series[2:], axis=1) == pytest.approx([3, 4, 5, 0, 0, 1], abs=1e-3)


def test_minirocket_finds_a_strong_effect_and_bears_a_missing_task():
    pytest.importorskip("aeon")
    cohort = simulated_cohort(24, 4.0, 1, ["loops", "spiral"])
    people = cohort.people.sort_values("label", kind="stable").index
    test = cohort.subset(people[::4]).only(["spiral"])
    fitted = fitted_copy(PEERS["MiniRocket"], cohort.subset(people.drop(people[::4])), 0)
    scores = scores_of(fitted, test, test.target)
    assert scores[test.labels == 1].mean() > scores[test.labels == 0].mean()
