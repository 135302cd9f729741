import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from inktrace.cohort import Target
from inktrace.evaluation import clinical
from inktrace.evaluation.comparisons import paired_difference
from inktrace.evaluation.metrics import scoring_of
from inktrace.evaluation.predictions import PERSON_WEIGHT, Predictions, interval
from inktrace.evaluation.tables import Cell, Table

TWO, THREE, NUMBER = Target(), Target.of_classes(("HC", "MCI", "AD"), True), Target.of_number("mmse")


def predictions(labels, *repeats, target=TWO, groups=None):
    rows = pd.DataFrame({"participant": [f"p{k:03}" for k in range(len(labels))], "label": labels})
    rows = rows.assign(visit="", fold=rows.index % 5, group=rows.index if groups is None else groups)
    return Predictions(
        target, pd.concat([rows.assign(repeat=k) for k in range(len(repeats))]), np.concatenate(repeats)
    )


def noisy(people=100, separation=1.0, seed=0):
    labels = np.arange(people) % 2
    return labels, stats.norm.cdf(np.random.default_rng(seed).normal(separation * (labels - 0.5)))


def weighted(target, labels, scores, weights):
    found = scoring_of(target).weighted(labels[None], scores[None], weights[None])
    return {name: values[0] for name, values in found.items()}


def width(found, metric="auc"):
    return np.diff(found.estimates[metric].ci95)[0]


@given(st.integers(0, 10_000), st.integers(4, 60))
def test_two_classes_match_scikit_learn_ties_included(seed, people):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, random.integers(2, size=people)]
    scores, weights = random.integers(11, size=len(labels)) / 10, random.random(len(labels)) + 0.01
    called, balanced = scores >= 0.5, weights / np.bincount(labels, weights)[labels]
    assert weighted(TWO, labels, scores, weights) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(labels, called, sample_weight=weights),
            "balanced_accuracy": reference.balanced_accuracy_score(labels, called, sample_weight=weights),
            "sensitivity": reference.recall_score(labels, called, sample_weight=weights),
            "specificity": reference.recall_score(labels, called, sample_weight=weights, pos_label=0),
            "auc": reference.roc_auc_score(labels, scores, sample_weight=weights),
            "brier": reference.brier_score_loss(labels, scores, sample_weight=balanced),
        }
    )


@given(st.integers(0, 10_000), st.integers(4, 40))
def test_several_classes_match_scikit_learn_where_a_weight_repeats_a_person(seed, people):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, 2, random.integers(3, size=people)]
    scores, times = random.multinomial(8, [1 / 3] * 3, len(labels)) / 8, random.integers(1, 4, len(labels))
    found = weighted(THREE, labels, scores, times * 1.0)
    labels, scores = labels.repeat(times), scores.repeat(times, axis=0)
    called, pair = scores.argmax(axis=1), labels > 0
    each_way = [reference.roc_auc_score(labels[pair] == code, scores[pair, code]) for code in (1, 2)]
    balanced = THREE.weights(labels)
    expected = {
        "accuracy": reference.accuracy_score(labels, called),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, called),
        "auc": reference.roc_auc_score(labels, scores, multi_class="ovo"),
        "brier": np.average(((scores - np.eye(3)[labels]) ** 2).sum(axis=1), weights=balanced) / 2,
        "sensitivity_MCI": reference.recall_score(labels == 1, called == 1),
        "specificity_MCI": reference.recall_score(labels != 1, called != 1, sample_weight=balanced),
        "auc_MCI_vs_AD": np.mean(each_way),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@given(st.integers(0, 10_000), st.integers(4, 60))
def test_a_number_matches_scikit_learn_and_scipy(seed, people):
    random = np.random.default_rng(seed)
    labels, scores = np.c_[[[10, 30], [29, 12]], random.integers(18, 31, (2, people))].astype(float)
    times = random.integers(1, 4, len(labels))
    found = weighted(NUMBER, labels, scores, times * 1.0)
    labels, scores = labels.repeat(times), scores.repeat(times)
    assert found == pytest.approx(
        {
            "mae": reference.mean_absolute_error(labels, scores),
            "r2": reference.r2_score(labels, scores),
            "spearman": stats.spearmanr(labels, scores).statistic,
            "rmse": reference.root_mean_squared_error(labels, scores),
        },
        abs=1e-9,
    )


def test_values_pool_each_repeat_and_the_spread_is_over_folds():
    found = predictions(noisy()[0], *(noisy(seed=k)[1] for k in range(3)))
    by_repeat, by_fold = (
        [
            reference.roc_auc_score(part["label"], part["probability"])
            for _, part in found.table().groupby(keys)
        ]
        for keys in ("repeat", ["repeat", "fold"])
    )
    auc = found.estimates["auc"]
    assert (auc.value, auc.fold_mean, auc.fold_sd) == pytest.approx(
        (np.mean(by_repeat), np.mean(by_fold), np.std(by_fold, ddof=1))
    )


def test_neither_repeats_nor_visits_narrow_an_interval_and_more_people_do():
    labels, scores = noisy()
    once = width(predictions(labels, scores))
    assert width(predictions(labels, *[scores] * 20)) == pytest.approx(once, rel=0.02)
    visits = predictions(labels.repeat(4), scores.repeat(4), groups=np.arange(100).repeat(4))
    assert width(visits) == pytest.approx(once, rel=0.05)
    assert width(predictions(*noisy(400))) == pytest.approx(once / 2, rel=0.2)


@pytest.mark.parametrize("right", [9, 15])
def test_the_interval_of_a_proportion_is_a_beta_posterior(right):
    expected = stats.beta(0.8 * right + 0.25, 0.8 * (15 - right) + 0.25).ppf([0.025, 0.975])
    scores = np.r_[np.full(right, 0.1), np.full(15 - right, 0.9), np.full(30, 0.8)]
    two = predictions([0] * 15 + [1] * 30, scores)
    three = predictions([0] * 15 + [1, 2] * 15, np.c_[1 - scores, scores, 0 * scores], target=THREE)
    assert two.estimates["specificity"].ci95 == pytest.approx(expected, abs=0.015)
    assert three.estimates["sensitivity_HC"].ci95 == pytest.approx(expected, abs=0.015)


def test_no_score_is_in_no_metric_and_a_tie_is_a_score():
    found = predictions([0, 0, 0, 0, 1, 1, 1], np.array([0.1, 0.5, np.nan, np.nan, 0.9, 0.8, np.nan]))
    assert (found.values["specificity"], found.values["sensitivity"], found.values["auc"]) == (0.5, 1, 1)
    assert found.sizes().tolist() == [2, 2]
    assert found.table()["prediction"].fillna(-1).tolist() == [0, 1, -1, -1, 1, 1, -1]


def test_the_prediction_interval_holds_95_in_100_new_values():
    random = np.random.default_rng(0)
    margins = [predictions(np.zeros(59), random.normal(size=59), target=NUMBER).margin() for _ in range(300)]
    assert np.mean(2 * stats.norm.cdf(margins) - 1) == pytest.approx(0.95, abs=0.006)


def test_pairing_detects_a_gain_that_separate_intervals_would_hide():
    labels, scores = noisy(120)
    plain, better = predictions(labels, scores), predictions(labels, np.clip(scores + 0.06 * labels, 0, 1))
    assert better.estimates["auc"].ci95[0] < plain.values["auc"]
    gain = paired_difference(better, plain)
    assert gain.ci95[0] > 0
    assert gain.p_value < 0.01
    assert paired_difference(plain, plain).p_value == 1


def differing(people, wins, losses=0):
    """Two methods that call everyone rightly, but for those whom only one of them does."""
    labels, order = np.arange(people) % 2, np.arange(people)
    wrong = (wins <= order) & (order < wins + losses), order < wins
    return [predictions(labels, np.where(labels != each, 0.9, 0.1)) for each in wrong]


@pytest.mark.parametrize(
    ("people", "wins", "losses"),
    [*((40, wins, 0) for wins in range(1, 8)), (20, 5, 1), (20, 11, 1), (20, 0, 1), (450, 1, 0), (450, 0, 7)],
)
def test_an_interval_excludes_zero_only_where_mcnemars_exact_test_does(people, wins, losses):
    found = paired_difference(*differing(people, wins, losses), "accuracy")
    assert found.value == pytest.approx((wins - losses) / people)
    exact = stats.binomtest(wins, wins + losses).pvalue < 0.05
    assert (not found.ci95[0] <= 0 <= found.ci95[1]) == (found.p_value < 0.05) == exact


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (3, 0), (6, 0), (6, 2)])
def test_the_p_value_is_that_of_the_beta_posterior_with_a_uniform_prior(wins, losses):
    exact = 2 * stats.beta.cdf(0.5, PERSON_WEIGHT * wins + 1, PERSON_WEIGHT * losses + 1)
    found = paired_difference(*differing(200, wins, losses), "accuracy")
    assert found.p_value == pytest.approx(exact, rel=0.15, abs=0.01)


@pytest.mark.parametrize("repeats", [1, 4])
@pytest.mark.parametrize("target", [None, THREE, NUMBER])
def test_one_differing_prediction_proves_nothing_by_any_metric(target, repeats):
    labels, kind = np.arange(24) % (3 if target else 2), {"target": target} if target else {}
    right = np.eye(3)[labels] if target is THREE else labels.astype(float)
    wrong = np.concatenate([right[1:2], right[1:]])
    one, other = (predictions(labels, first, *[right] * (repeats - 1), **kind) for first in (right, wrong))
    for metric in one.scoring.overall:
        found = paired_difference(one, other, metric)
        assert found.ci95[0] < 0 < found.ci95[1]
        assert found.p_value > 0.3


def test_the_same_calls_from_other_scores_leave_room_for_a_difference():
    labels, scores = noisy(30)
    one, other = predictions(labels, scores), predictions(labels, 0.25 + scores / 2)
    low, high = paired_difference(one, other, "accuracy").ci95
    assert high == pytest.approx(-low) == pytest.approx(-np.log(0.05) / 30 / PERSON_WEIGHT, rel=0.02)
    assert paired_difference(one, one).ci95 == (0, 0)


def test_a_difference_among_many_people_keeps_the_bootstraps_width():
    one, other = (predictions(*noisy(150, seed=seed)) for seed in (0, 1))
    found = paired_difference(one, other)
    plain = interval(found.value, one.draws["auc"] - other.draws["auc"])
    assert np.diff(found.ci95) == pytest.approx(np.diff(plain), rel=0.06)


def test_a_method_gains_nothing_by_declining_the_hard_people():
    labels, scores = noisy(120)
    choosy = predictions(labels, np.where((scores >= 0.5) == labels, scores, np.nan))
    assert paired_difference(choosy, predictions(labels, scores)).value == 0


def test_the_confusion_matrix_has_the_tables_rates_where_repeats_test_different_people():
    labels = np.array([0, 1, 1, 1])
    found = predictions(labels, np.array([0, 1, 1, np.nan]), np.array([1, 0, np.nan, 1]))
    counts, shares = clinical.confusion(found)
    assert counts.tolist() == [[0.5, 0.5], [0.5, 1.5]]
    assert (
        shares.diagonal().tolist()
        == [found.values["specificity"], found.values["sensitivity"]]
        == [0.5, 0.75]
    )


def test_clinical_quantities_from_known_rates():
    # Sensitivity 0.8 and specificity 0.9.
    found = predictions([1] * 10 + [0] * 10, [0.9] * 8 + [0.1] * 2 + [0.9] + [0.1] * 9)
    values = clinical.predictive_values(found, 0.1)
    assert (values["positive"].value, values["negative"].value) == pytest.approx((0.08 / 0.17, 0.81 / 0.83))
    benefit, everyone = clinical.net_benefit(found, 0.1, np.array([0.2]))
    assert (benefit[0], everyone[0]) == pytest.approx((0.08 - 0.09 / 4, 0.1 - 0.9 / 4))
    assert clinical.calibration(found).to_numpy().ravel() == pytest.approx([0.1, 2 / 11, 0.9, 8 / 9])
    false_alarms, hits = clinical.roc_curve(found)
    assert -np.trapezoid(hits, false_alarms) == pytest.approx(0.85)
    assert clinical.confusion(found)[0].tolist() == [[9, 1], [2, 8]]


def test_a_file_has_each_number_in_a_column_of_its_own():
    auc = predictions(*noisy()).estimates["auc"]
    table = Table(
        "t", "", pd.DataFrame({"Group": ["a", "b"], "AUC": [Cell.of("auc", auc), Cell.of("auc", None)]})
    )
    assert table.rows["AUC"].tolist() == ["{:.3f} ({:.2f} to {:.2f})".format(auc.value, *auc.ci95), "too few"]
    assert table.values.iloc[0].to_dict() == {
        "Group": "a",
        "AUC": auc.value,
        "AUC low": auc.ci95[0],
        "AUC high": auc.ci95[1],
    }
    assert table.values.iloc[1, 1:].isna().all()
