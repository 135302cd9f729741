"""`default` on few features with repeats."""

import numpy as np
import pandas as pd
import pytest
from planted import TARGETS, labels_for, skill
from sklearn.metrics import roc_auc_score

import inktrace
from inktrace.cohort import Cohort
from inktrace.methods.default import Default
from inktrace.methods.layout import MOST_REPEATS, repeat_cube
from inktrace.methods.learners.forest import Forest
from inktrace.methods.running import fitted_copy, scores_of


def repeated(values, labels, target=TARGETS["binary"]):
    """From `[person, repeat, feature]`."""
    names = [f"p{k}" for k in range(len(values))]
    records = pd.MultiIndex.from_product([names, range(values.shape[1])], names=["participant", "repeat"])
    table = pd.DataFrame(values.reshape(-1, values.shape[2])).add_prefix("f")
    people = pd.DataFrame({"participant": names, "label": labels})
    return Cohort.from_features(people, records.to_frame(index=False).assign(task="a"), table, target=target)


def halves(cohort):
    middle = len(cohort) // 2
    return cohort.subset(cohort.participants[:middle]), cohort.subset(cohort.participants[middle:])


def test_rows_of_repeats():
    records = pd.DataFrame({"participant": [*"aaaaab", *"c" * 17], "task": [*"xxxyzy", *"x" * 17]})
    table = pd.DataFrame({"f": np.arange(23.0)})
    cohort = Cohort.from_features(pd.DataFrame({"participant": [*"abc"]}), records, table)
    cube, owners = repeat_cube(cohort, cohort.feature_values(), ["x", "y"], ["f", "absent"])
    assert owners.tolist() == [0, 0, 0, 1, *[2] * MOST_REPEATS] and np.isnan(cube[..., 1]).all()
    np.testing.assert_equal(
        cube[:, :6, 0], [[0, 1, 2, np.nan, (6 + 22) / 2, 7], [3, 3, 3, 5, np.nan, np.nan]]
    )


def test_it_finds_what_the_mean_of_the_repeats_hides():
    values, labels = np.random.default_rng(0).normal(size=(80, 4, 3)), np.arange(80) % 2
    values[labels == 1, :, 0] += [3, -3, 3, -3]
    aucs = []
    for given in (values, values.mean(axis=1, keepdims=True)):
        train, test = halves(repeated(given, labels))
        aucs.append(roc_auc_score(test.labels, Default().fit(train).predict_proba(test)))
    assert aucs[0] > 0.95 and aucs[1] < 0.7


def test_held_out_scores_cannot_recognise_a_person_by_their_other_repeats():
    random = np.random.default_rng(1)
    values = random.normal(size=(80, 1, 6)) + 0.01 * random.normal(size=(80, 4, 6))
    cohort = repeated(values, np.arange(80) % 2)
    assert roc_auc_score(cohort.labels, Default().fit(cohort).held_out_) < 0.68


@pytest.mark.parametrize("kind", TARGETS)
def test_every_kind_of_target_and_a_person_without_features(kind):
    random = np.random.default_rng(2)
    levels = random.permutation(80) / 80
    values = random.normal(size=(80, 3, 4)) + 6 * levels[:, None, None] * [1, 0, 0, 0]
    values[[0, -1]], values[1, 0] = np.nan, np.nan
    train, test = halves(repeated(values, labels_for(TARGETS[kind], levels), TARGETS[kind]))
    fitted = fitted_copy(Default(), train, 0)
    scores = scores_of(fitted, test, test.target)
    assert not fitted.is_additive and np.isnan(scores[-1]).all() and np.isnan(fitted.held_out_[0]).all()
    assert skill(test.subset(test.participants[:-1]), scores[:-1]) > 0.6
    assert scores_of(fitted, test.subset(["p41"]), test.target) == pytest.approx(scores[[1]])


def test_a_saved_model_scores_the_same(tmp_path):
    values, labels = np.random.default_rng(3).normal(size=(40, 3, 3)), np.arange(40) % 2
    train, test = halves(repeated(values + labels[:, None, None], labels))
    model = inktrace.train(train, out=tmp_path / "a.model", folds=2, repeats=1, jobs=1)
    opened = inktrace.load_model(tmp_path / "a.model")
    assert not opened.method.is_additive
    assert opened.method.predict_proba(test).tolist() == model.method.predict_proba(test).tolist()


def test_a_forest_predicts_the_means_of_a_number():
    inputs = np.repeat([[0.0], [1.0], [2.0]], 20, axis=0)
    forest = Forest(20).fit(inputs, np.repeat([0.1, 0.9, 0.4], 20))
    assert forest.predict(inputs[::20]) == pytest.approx([0.1, 0.9, 0.4])
