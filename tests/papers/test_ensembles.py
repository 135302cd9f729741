import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import noise, shifted, stroke_cohort
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from inktrace.audit import audit
from inktrace.cohort.loading import load_cohort
from inktrace.errors import UsageError
from inktrace.evaluation import cross_validate, stratified_folds
from inktrace.papers.strokes.ensembles import RULES, vote
from inktrace.papers.strokes.task_experts import TaskExperts
from inktrace.registry import method
from inktrace.statistics.ranks import auc

NAN = np.nan
TASKS = tuple("abcde")


def recognisable(rng, label, task):
    """No effect, but all of a record's strokes are alike, so a classifier that saw one knows the rest."""
    return rng.normal(size=3) + rng.normal(size=(10, 3)) / 100


@pytest.mark.parametrize(
    ("probabilities", "weights", "expected"),
    [
        ([0.6, 0.6, 0.0], [1, 1, 1], (2 + 0.4) / 4),
        ([0.9, 0.3, NAN], [1, 1, 1], (1 + 0.6) / 3),
        ([0.6, 0.2, NAN], [1, 1, 1], (1 + 0.4) / 3),
        ([0.6, 0.2, 0.4], [3, 1, 1], (1.8 + 0.4) / 4),
        ([NAN, 0.8, 0.6], [1, 0, 0], (2 + 0.7) / 3),
        ([NAN, NAN, NAN], [1, 1, 1], NAN),
    ],
)
def test_votes_by_hand(probabilities, weights, expected):
    assert vote(np.array([probabilities]), np.array(weights, float))[0] == pytest.approx(
        expected, nan_ok=True
    )


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(1, 20)), min_size=1, max_size=8))
def test_the_decision_is_the_weighted_majority(tasks):
    percent, weights = np.array(tasks).T
    margin = (weights * np.where(percent >= 50, 1, -1)).sum() or percent.mean() - 50
    probability = vote(percent[None] / 100, weights / 20)[0]
    assert 0 <= probability <= 1
    assert probability == pytest.approx(0.5) if margin == 0 else (probability >= 0.5) == (margin > 0)


def test_learned_rules_find_the_one_task_that_matters():
    train, test = stroke_cohort(shifted, 60, TASKS), stroke_cohort(shifted, 200, TASKS, seed=1)
    fitted = {rule: method(rule, trees=30).fit(train) for rule in RULES}
    right = {rule: np.mean((m.predict_proba(test) >= 0.5) == test.labels) for rule, m in fitted.items()}
    assert right["vote"] < 0.85 < 0.95 < min(right["ranking"], right["stacking"])
    assert fitted["ranking"].details()["voting_tasks"][0] == "a"
    assert fitted["weighted-vote"].weights_.tolist() == list(
        fitted["vote"].details()["task_accuracy"].values()
    )
    assert fitted["weighted-vote"].weights_[0] > 0.97 > 0.7 > fitted["weighted-vote"].weights_[1:].max()


def test_the_four_rules_share_one_fit_of_the_base_classifiers(monkeypatch):
    calls, fit_predict = [], TaskExperts.fit_predict
    monkeypatch.setattr(TaskExperts, "fit_predict", lambda *args: calls.append(1) or fit_predict(*args))
    cohort = stroke_cohort(shifted, 20)
    splits, rules = stratified_folds(cohort, 2, 1, 0), {rule: method(rule, trees=10) for rule in RULES}
    together = cross_validate(cohort, rules, splits)
    assert len(calls) == 2
    alone = cross_validate(cohort, {"stacking": rules["stacking"]}, splits)
    assert (
        alone.of("stacking").table()["probability"].tolist()
        == together.of("stacking").table()["probability"].tolist()
    )


@pytest.mark.parametrize("classifier", [None, KNeighborsClassifier(1)])
def test_inner_accuracy_comes_from_people_that_the_base_classifier_never_saw(classifier):
    cohort = stroke_cohort(recognisable, 100)
    fitted = method("vote", classifier=classifier).fit(cohort)
    assert auc(cohort.labels, fitted.predict_proba(cohort)) == 1
    assert fitted.accuracies_ == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("classifier", [LogisticRegression(), LinearSVC()])
def test_any_classifier_serves_with_missing_values_and_uneven_classes(classifier):
    def gappy(rng, label, task):
        strokes = noise(rng, label, task) + label
        return np.where(rng.random(strokes.shape) < 0.2, NAN, strokes)

    train, test = stroke_cohort(gappy, 60, label=np.arange(60) % 10 == 0), stroke_cohort(gappy, 100, seed=1)
    assert (
        np.mean((method("vote", classifier=classifier).fit(train).predict_proba(test) >= 0.5) == test.labels)
        > 0.95
    )


def test_features_of_the_whole_recording_are_left_out_unless_asked_for():
    cohort = stroke_cohort(lambda rng, *_: np.c_[rng.normal(size=5), np.full(5, rng.random())], 12)
    features = [
        method("vote", trees=3, **given).fit(cohort).experts_.features_
        for given in ({"recording_wide": True}, {})
    ]
    assert features == [["f0", "f1"], ["f0"]]


@pytest.mark.parametrize("settings", [{"rule": "lottery"}, {"trees": 0}, {"classifier": "svm"}])
def test_wrong_settings_are_refused(settings):
    with pytest.raises(UsageError):
        method("vote", **settings).check(stroke_cohort(noise, 4))


def test_on_realigned_darwin_the_ensembles_are_near_the_papers_figures(data):
    cohort = audit(load_cohort(data / "darwin.csv")).cohort
    evaluation = cross_validate(
        cohort, {rule: method(rule) for rule in RULES}, stratified_folds(cohort, 5, 1, 0)
    )
    for rule in RULES:
        assert 0.72 < evaluation.metrics(rule)["accuracy"].value < 0.85
