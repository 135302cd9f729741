from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from motions import table_cohort
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from inktrace.cohort import Cohort, Target
from inktrace.compute import Runner
from inktrace.compute.store import FitStore
from inktrace.errors import InktraceError
from inktrace.evaluation import cross_validate, folds, importance, stratified_folds
from inktrace.methods.base import Method
from inktrace.methods.default import Default
from inktrace.registry import as_method

HERE = Runner(jobs=1)


def run(cohort, method="default", repeats=1, **more):
    more.setdefault("runner", HERE)
    return cross_validate(cohort, {"m": as_method(method)}, stratified_folds(cohort, 5, repeats), **more)


@dataclass(kw_only=True)
class Spy(Method):
    answer: float = 0.5
    fits: ClassVar[list] = []

    def fit(self, cohort):
        self.trained_ = set(cohort.records["participant"])
        self.fits.append(self.seed)
        return self

    def predict_proba(self, cohort):
        assert not cohort.labelled
        assert not self.trained_ & set(cohort.records["participant"])
        return np.full(len(cohort), self.answer)


def test_a_method_never_sees_test_labels_or_test_records_and_each_fit_has_its_own_seed():
    Spy.fits.clear()
    found = run(table_cohort(repeats=3), Spy(), repeats=2, seed=100)
    assert Spy.fits == list(range(100, 110))
    assert list(found.predictions) == [
        "method",
        "repeat",
        "fold",
        "participant",
        "label",
        "probability",
        "prediction",
    ]
    assert found.predictions["participant"].value_counts().eq(2).all()


def test_a_method_that_gives_no_probabilities_is_named():
    with pytest.raises(InktraceError, match="'m' must give one probability"):
        run(table_cohort(), Spy(answer=1.5))


def test_stored_fits_are_reused_only_for_the_same_data_settings_and_seed(tmp_path):
    cohort, store = table_cohort(), FitStore(tmp_path)

    def fits(cohort, method, **more):
        Spy.fits.clear()
        run(cohort, method, store=store, **more)
        return len(Spy.fits)

    assert [fits(cohort, Spy()), fits(cohort, Spy())] == [5, 0]
    next(tmp_path.glob("*.json")).write_text("{cut sho")
    assert fits(cohort, Spy()) == 1
    changed = cohort.feature_values().copy()
    changed.iloc[0, 0] += 1e-9
    assert fits(Cohort.from_features(cohort.people, cohort.records, changed), Spy()) == 5
    assert [fits(cohort, Spy(answer=0.6)), fits(cohort, Spy(), seed=7)] == [5, 5]


@pytest.mark.parametrize("threads", [False, True])
def test_predictions_do_not_depend_on_the_number_of_jobs(threads, monkeypatch):
    monkeypatch.setattr(folds, "_LARGE_VALUES", 0 if threads else 10**9)
    cohort = table_cohort(60, columns=30)
    methods = {"default": as_method("default"), "forest": as_method(RandomForestClassifier(10))}
    one, two = (
        cross_validate(cohort, methods, stratified_folds(cohort, 5, 8), runner=Runner(jobs))
        for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.predictions, two.predictions, check_exact=True)


def test_a_scikit_learn_classifier_gives_what_it_gives_by_hand():
    cohort = table_cohort(tasks=1)
    found = run(cohort, LogisticRegression())
    split = found.splits[0]
    train, test = cohort.subset(split.train), cohort.subset(split.test)
    by_hand = make_pipeline(StandardScaler(), LogisticRegression()).fit(train.feature_values(), train.labels)
    assert found.predictions["probability"][: len(test)].tolist() == pytest.approx(
        by_hand.predict_proba(test.feature_values())[:, 1]
    )
    assert run(table_cohort(effect=3), LinearSVC()).metrics("m")["auc"].value > 0.85


@pytest.mark.parametrize("labels", [np.arange(45) % 2, np.arange(45) % 3, np.arange(45) * 0.7])
def test_the_defaults_quick_importance_is_what_scoring_each_changed_cohort_gives(labels):
    class Slow(Default):
        pass

    whole = table_cohort(45, columns=6)
    values = whole.feature_values().mask(np.random.default_rng(0).random(whole.feature_values().shape) < 0.1)
    target = {2: Target(), 3: Target.of_classes(("a", "b", "c"))}.get(len(set(labels)), Target.of_number("y"))
    cohort = Cohort.from_features(whole.people.assign(label=labels), whole.records, values, target=target)
    cohort = cohort.keep_records((cohort.owners < 43) | (cohort.records["task"] == "t1"))
    train, test = cohort.subset(cohort.participants[:30]), cohort.subset(cohort.participants[30:])
    quick, slow = (importance.probe(kind().fit(train), test) for kind in (Default, Slow))
    for what in ("task", "features"):
        assert list(quick[what]) == list(slow[what]) != []
        np.testing.assert_allclose(list(quick[what].values()), list(slow[what].values()), atol=1e-9)
    assert np.isnan(quick["task"]["t1"][-1]).all()


def test_importance_finds_the_one_task_and_feature_that_carry_the_signal():
    cohort = table_cohort(100, effect=0)
    values = cohort.feature_values().copy()
    values["f2"] += 3 * (cohort.records["task"] == "t1") * cohort.labels[cohort.owners]
    cohort = Cohort.from_features(cohort.people, cohort.records, values)
    found = run(cohort, probe=importance.probe, probed_splits=5)
    for what, name in (("task", "t1"), ("features", "f2")):
        losses = importance.importances(found.probes["m"], what, found.of("m").scoring)
        assert losses.index[0] == name
        assert losses.iloc[0] > 3 * losses.iloc[1]
    best = importance.single_features(cohort, found.splits).sort_values("held_out").iloc[-1]
    assert (best["task"], best["feature"], best["higher"]) == ("t1", "f2", 1)


def test_the_strongest_of_many_useless_features_does_not_look_useful():
    cohort = table_cohort(60, tasks=1, columns=400, effect=0)
    relabelled = replace(cohort, people=cohort.people.assign(label=np.arange(60) % 2))
    assert (
        importance.single_features(relabelled, stratified_folds(relabelled, 5, 1))["held_out"].mean() < 0.62
    )
