"""Several classes, numbers and follow-up visits, on tables whose signal is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import TARGETS, feature_cohort, labels_for, skill
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import StratifiedKFold

import inktrace
from inktrace.cohort import Cohort, Target
from inktrace.errors import UsageError
from inktrace.methods.baselines import Covariates, baselines_for
from inktrace.methods.default import Default
from inktrace.methods.layout import feature_cube
from inktrace.methods.learners.truth import Truth
from inktrace.methods.running import fitted_copy, scores_of
from inktrace.methods.shortened import Shortened
from inktrace.statistics.ranks import auc

each_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)


def scores(method, train, test):
    return scores_of(fitted_copy(method, train, 0), test, test.target)


@each_target
def test_an_effect_is_found_and_shuffled_targets_give_chance(target):
    train, test = feature_cohort(target), feature_cohort(target, 300, seed=1)
    assert skill(test, scores(Default(), train, test)) > 0.6
    assert skill(test, scores(Shortened(count=1), *with_durations(train, test))) > 0.45
    rng = np.random.default_rng(0)
    shuffled = [[c.relabelled(rng.permutation(c.labels)) for c in (train, test)] for _ in range(10)]
    assert np.mean([skill(b, scores(Default(), a, b)) for a, b in shuffled]) == pytest.approx(0, abs=0.05)


def with_durations(*cohorts):
    return [each.with_feature_values(each.feature_values().assign(duration=5.0)) for each in cohorts]


@each_target
def test_held_out_scores_do_not_recognise_a_person_by_another_visit(target):
    cohort = feature_cohort(target, effect=0, visits=3, features=60)
    assert skill(cohort, Default().fit(cohort).held_out_) < 0.25
    strangers = Cohort.from_features(
        pd.DataFrame({"participant": range(270), "label": cohort.labels}),
        pd.DataFrame({"participant": cohort.sample_of, "task": cohort.records["task"]}),
        cohort.feature_values(),
        target=target,
    )
    assert skill(strangers, Default().fit(strangers).held_out_) > 0.9
    one_person = replace(strangers, people=strangers.people.assign(person=cohort.groups))
    assert skill(strangers, Default().fit(one_person).held_out_) < 0.25


@each_target
def test_inner_folds_keep_people_whole_and_each_person_counts_once(target):
    rng = np.random.default_rng(0)
    groups = rng.integers(60, size=200)
    truth = Truth(labels_for(target, rng.random(200)), groups, target)
    folds = truth.folds(5, 0)
    assert (pd.Series(folds).groupby(groups).nunique() == 1).all()
    assert set(folds) == set(range(5))
    classes = max(len(target.classes), 1)
    assert np.bincount(truth.classes, truth.weights) == pytest.approx([len(set(groups)) / classes] * classes)


def test_repeats_are_averaged_and_visits_are_not():
    records = pd.DataFrame(
        {"participant": "p", "task": "a", "visit": ["v1", "v1", "v2"], "repeat": [1, 2, 1]}
    )
    cohort = Cohort.from_features(pd.DataFrame(index=["p"]), records, pd.DataFrame({"f": [1, 2, 9]}))
    assert feature_cube(cohort, ["a"], ["f"]).ravel().tolist() == [1.5, 9]


@pytest.mark.parametrize("kind", ["classes", "ordered"])
def test_several_classes_are_calibrated_as_if_equally_common(kind):
    everyone, test = (feature_cohort(TARGETS[kind], n, 2.0, seed=n) for n in (900, 3000))
    train = everyone.keep_samples(np.arange(900) % 6 < np.array([6, 2, 1])[everyone.labels])
    found = scores(Default(), train, test)
    assert found.mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.04)
    observed = test.labels[:, None] == np.arange(3)
    for low, high in ((0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 1)):
        part = (found > low) & (found <= high)
        assert observed[part].mean() == pytest.approx(found[part].mean(), abs=0.05)


def test_an_order_helps_where_it_holds_and_does_not_blind_where_it_does_not():
    def loss(kind, seed, order):
        train, test = (feature_cohort(TARGETS[kind], n, 5.0, seed=seed + n, features=30) for n in (45, 300))
        train, test = (each.relabelled(np.array(order)[each.labels]) for each in (train, test))
        return -np.log(scores(Default(), train, test)[np.arange(300), test.labels]).mean()

    kept, broken = (
        [np.mean([loss(kind, seed, order) for seed in range(5)]) for kind in ("ordered", "classes")]
        for order in ([0, 1, 2], [0, 2, 1])
    )
    assert kept[0] < kept[1] - 0.03
    assert broken[0] < broken[1] + 0.05


def test_a_number_is_predicted_in_its_own_unit_and_range():
    train, test = feature_cohort(TARGETS["number"]), feature_cohort(TARGETS["number"], 300, 9.0, seed=1)
    fitted = Default().fit(train)
    found = fitted.predict(test)
    assert train.labels.min() <= found.min() < found.max() <= train.labels.max()
    rescaled = Default().fit(train.relabelled(5 - 1e6 * train.labels)).predict(test)
    assert rescaled == pytest.approx(5 - 1e6 * found)
    with pytest.raises(UsageError, match="learned a number"):
        fitted.predict_proba(test)
    assert fitted.fit(feature_cohort(TARGETS["binary"])).predict_proba(test).max() < 1


def people(target, count, seed, risk):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 3))).add_prefix("acquisition:")
    table = table.assign(age=rng.normal(70, 8, count), sex=rng.choice(["F", "M"], count))
    levels = (risk(table) + rng.normal(size=count)).rank().to_numpy() / (count + 1)
    cohort = feature_cohort(target, count)
    table = table.assign(label=labels_for(target, levels)).set_axis(cohort.people.index)
    return replace(cohort, people=table)


@pytest.mark.parametrize(
    "risk", [lambda t: t["age"] / 6, lambda t: abs(t["age"] - 70) / 3], ids=["rising", "U"]
)
def test_the_baseline_nearly_matches_the_true_risk_among_idle_columns(risk):
    test = people(Target(), 2000, 99, risk)
    baseline = Covariates(columns=tuple(test.people.columns.drop("label")))
    found = [auc(test.labels, scores(baseline, people(Target(), 80, seed, risk), test)) for seed in range(6)]
    assert np.mean(found) > auc(test.labels, risk(test.people).to_numpy()) - 0.025


@each_target
def test_the_baseline_takes_words_gaps_and_every_target(target):
    train, test = (
        people(target, 150, seed, lambda t: t["age"] / 4 + 2 * (t["sex"] == "F")) for seed in (0, 1)
    )
    train.people.loc[["p3", "p4"], "age"] = test.people.loc[["p0", "p1"], "age"] = np.nan
    test.people.loc[["p0", "p2"], "sex"] = [None, "other"]
    baseline = baselines_for(train)["demographics only"]
    found = scores(baseline, train, test)
    assert np.isnan(found[0]).all()
    assert skill(test.keep_samples(np.arange(150) > 0), found[1:]) > 0.5
    assert "to age and sex, with" in baseline.summary


def test_no_baseline_is_given_the_target_but_a_site_that_matches_it_stays():
    cohort = people(Target(), 40, 0, lambda t: t["age"])
    cohort.people["site"] = np.where(cohort.labels, "porto", "cork")
    assert baselines_for(cohort)["acquisition only"].variables == ["0", "1", "2", "site"]
    for column in ("age", "AgeAtVisit"):
        aged = replace(cohort.relabelled(cohort.people["age"]), target=Target.of_number(column))
        assert baselines_for(aged)["demographics only"].columns == ("sex",)
    sexed = cohort.relabelled((cohort.people["sex"] == "M").astype(int))
    sexed = replace(sexed, target=Target.of_classes(("female", "male"), column="Gender"))
    assert baselines_for(sexed)["demographics only"].columns == ("age",)


@pytest.mark.parametrize(("kind", "least"), [("number", 0.41), ("ordered", 0.66)])
def test_childrens_age_is_read_from_their_writing(kind, least, children):
    """The bounds allow for the luck of five repeats."""
    ages = children.people["age"].to_numpy(float)
    labels = ages if kind == "number" else np.digitize(ages, [10.5, 13.5])
    cohort, found = replace(children.relabelled(labels), target=TARGETS[kind]), []
    for seed in range(5):
        predictions = np.empty(len(cohort))
        for parts in StratifiedKFold(shuffle=True, random_state=seed).split(
            ages, cohort.target.strata(labels)
        ):
            train, test = (cohort.subset(cohort.people.index[part]) for part in parts)
            predictions[parts[1]] = Default().fit(train).predict(test)
        found.append((r2_score if kind == "number" else balanced_accuracy_score)(labels, predictions))
    assert np.mean(found) > least


@pytest.fixture(scope="module")
def children(unpacked):
    layout = {"pattern": "*/{participant}/*/*.svc", "labels": "data2_SciRep_pub.xlsx"}
    return inktrace.load_cohort(unpacked / "dysgraphia", **layout)


@each_target
def test_the_baseline_bears_columns_that_are_empty_or_constant_in_training(target):
    cohort = feature_cohort(target, 30)
    late = np.arange(30) >= 20
    extra = {
        "age": np.where(late, 70, np.nan),
        "site": np.where(late, "b", None),
        "education": 8,
        "flag": late,
    }
    cohort = replace(cohort, people=cohort.people.assign(**extra))
    found = scores(Covariates(columns=tuple(extra)), cohort.keep_samples(~late), cohort)
    train = cohort.labels[~late]
    assert found == pytest.approx(1 / len(target.classes) if target.classes else train.mean(), abs=0.01)


def test_a_rerun_into_the_same_folder_follows_an_edited_helper(tmp_path):
    code = """
class Mine(inktrace.Method):
    def fit(self, cohort):
        return self

    def predict_proba(self, cohort):
        return squashed(cohort.features()["f0"].to_numpy() - 2)
"""
    exec(code, cell := {"__name__": "__main__", "inktrace": inktrace, "np": np})
    cohort, found = feature_cohort(TARGETS["binary"], 40, tasks=["a"]), []
    for sign in "-+":
        exec(f"def squashed(x): return 1 / (1 + np.exp({sign}x))", cell)
        table = inktrace.evaluate(cohort, tmp_path, methods=cell["Mine"](), repeats=1, jobs=1).predictions
        found.append(auc(table["label"].to_numpy(), table["probability"].to_numpy()))
    assert 1 - found[1] == pytest.approx(found[0])
    assert found[0] > 0.7
